// The level-3 launcher on the fakes' steps, at sizes where it recurses and works in windows.
#include "kernels/level3/recipes.h"

#include <gtest/gtest.h>

#include <bit>

#include "kernels/level3/serial.h"
#include "shim/cuda/kernel_library.h"
#include "tests/unit/device/fake_device.h"
#include "tests/unit/reference/host_call.h"

namespace gemmshim {
namespace {

constexpr std::size_t kGiB = std::size_t{1} << 30;

// The routine's own result, with what it must not write as it was before.
template <class Real>
class Trial {
 public:
  explicit Trial(const Level3Problem& shape) : call_(shape), problem_(call_.problem) {
    const bool in_place = is_triangular(shape.routine);
    before_ = result_ = call_.stored.at(static_cast<std::size_t>(in_place ? Operand::b : Operand::c));
    problem_.c.data = result_.data();
    if (in_place) problem_.b = problem_.c;
  }

  [[nodiscard]] const Level3Problem& problem() const { return problem_; }

  void expect_right() const {
    // Some roundings of each entry are allowed, one for each step that writes it. A wrong step is off by millions.
    const Errors errors = judged();
    EXPECT_LT(errors.largest, 8) << shape_name(problem_);
    EXPECT_EQ(errors.misplaced, 0) << shape_name(problem_);
    int overwritten = 0;
    for (std::size_t place = 0; place < result_.size(); ++place) {
      const auto entry = static_cast<std::int64_t>(place) / parts_of(problem_.type);
      const std::int64_t row = entry % problem_.c.ld;
      if (row < problem_.m && is_written(problem_, row, entry / problem_.c.ld)) continue;
      overwritten += std::bit_cast<Bits>(result_[place]) == std::bit_cast<Bits>(before_[place]) ? 0 : 1;
    }
    EXPECT_EQ(overwritten, 0) << shape_name(problem_);
  }

 private:
  using Bits = std::array<std::byte, sizeof(Real)>;

  [[nodiscard]] Errors judged() const {
    return is_single(problem_.type) ? errors_against_openblas(call_.problem, result_.data())
                                    : errors_against_sums(call_.problem, result_.data(), 0);
  }

  HostCallOf<Real> call_;
  Level3Problem problem_;
  std::vector<Real> before_;
  std::vector<Real> result_;
};

// `compute` gets the problem in host memory.
void expect_right_result(const Level3Problem& shape, auto compute) {
  with_type<kRealTypes>(real_part(shape.type), [&]<class Real>(Real) {
    const Trial<Real> trial(shape);
    compute(trial.problem());
    trial.expect_right();
  });
}

// The order of A, or of a rank update's result, is `order`.
std::vector<Level3Problem> every_call(std::int64_t order, std::int64_t other,
                                      std::initializer_list<Type> types = {Type::f32, Type::c32, Type::f64,
                                                                           Type::c64}) {
  std::vector<Level3Problem> calls;
  for (const Type type : types) {
    for (Level3Problem p : every_level3_call(type, order, order, other)) {
      if (!is_rank_update(p.routine)) (p.left ? p.n : p.m) = other;
      p.alpha = {-0.75, is_complex(type) && !has_real_alpha(p.routine) ? 1.25 : 0};
      if (!is_triangular(p.routine)) p.beta = {2.5, is_complex(type) && !has_real_beta(p.routine) ? -0.5 : 0};
      calls.push_back(p);
    }
  }
  return calls;
}

class Recipes : public FakeDevice {
 protected:
  static void expect_right(const Level3Problem& shape, const level3::Plan& plan, std::size_t cap) {
    const auto launcher = reinterpret_cast<Launcher<Level3Problem>>(kernel_library_symbol("gemmshim_launch_level3"));
    ASSERT_NE(launcher, nullptr);
    std::vector<std::byte> scratch(level3::buffer_under(cap, shape, plan).bytes, std::byte{0xff});
    const Launch launch{.device = {90, 132}, .scratch_cap = cap, .plan = AnyPlan(plan), .scratch = scratch.data()};
    expect_right_result(shape, [&](const Level3Problem& problem) {
      EXPECT_EQ(launcher(&problem, &launch), LaunchStatus::enqueued) << shape_name(problem);
      cuStreamSynchronize(nullptr);
    });
  }

  Recipes() { EXPECT_EQ(kernel_library(), KernelLibrary::ready); }
};

TEST_F(Recipes, GiveEachRoutinesResultWhereTheyRecurseAndTheBufferIsShort) {
  std::vector<Level3Problem> calls = every_call(555, 3, {Type::f32, Type::c32});
  std::ranges::copy(every_call(290, 2, {Type::f64, Type::c64}), std::back_inserter(calls));
  ASSERT_FALSE(calls.empty());
  for (const Level3Problem& call : calls) expect_right(call, {.buffered = 1}, 1 << 20);
}

TEST_F(Recipes, UpdateATriangleStraightInCAndThroughTheBuffer) {
  for (const char* flags : {"LN", "UC"}) {
    Level3Problem call = level3_call("her2k", Type::c32, flags, 0, 430, 64);
    call.beta = {0.5};
    for (const int buffered : {0, 1})
      expect_right(call, {.allow_split = 1, .triangle = 1, .buffered = buffered}, 2 << 20);
  }
}

TEST_F(Recipes, UpdateATriangleOfDoublesByMultiplyAddsAlone) {
  for (const char* flags : {"LN", "UC"}) {
    Level3Problem call = level3_call("her2k", Type::c64, flags, 0, 150, 24);
    call.beta = {0.5};
    for (const int buffered : {0, 1}) expect_right(call, {.triangle = 1, .buffered = buffered}, 2 << 20);
  }
}

TEST_F(Recipes, MultiplyByATriangleOfDoublesInWindowsOfColumns) {
  expect_right(level3_call("trmm", Type::c64, "LUCN", 270, 131, 0), {}, 1 << 20);
  expect_right(level3_call("trmm", Type::f64, "RLNU", 131, 520, 0), {}, 1 << 20);
}

TEST(MissedTurn, GivesEachRoutinesResultInPieces) {
  const std::vector<Level3Problem> calls = every_call(19, 5);
  ASSERT_FALSE(calls.empty());
  for (const Level3Problem& call : calls) {
    expect_right_result(call, [](const Level3Problem& problem) {
      with_type<Level3Problem::kTypes>(problem.type, [&]<class T>(T) {
        for (std::int64_t piece = 0; piece < level3::piece_count(problem); ++piece)
          level3::compute_piece<T>(problem, piece);
      });
    });
  }
}

TEST(Pivot, FindsExactQuotientsOfDoubles) {
  for (int d = 1; d < 200; ++d) {
    for (int q = -50; q < 50; ++q) {
      EXPECT_EQ(level3::Pivot<double>(d).divide(q * d), q);
      const level3::Complex divisor{1.0 * d, 7.0 - d};
      const level3::Complex quotient{1.0 * q, q % 3 * 5.0};
      EXPECT_EQ(level3::Pivot<ComplexDouble>(divisor).divide(quotient * divisor), quotient) << d << ' ' << q;
    }
  }
}

TEST(Pivot, DividesAtBothEndsOfTheRange) {
  for (const double size : {0x1p-1070, 0x1p-1010, 0x1p-600, 0x1p600, 0x1p1019}) {
    EXPECT_EQ(level3::Pivot<double>(7 * size).divide(21 * size), 3) << size;
    const level3::Pivot<ComplexDouble> pivot({3 * size, 4 * size});
    EXPECT_EQ(pivot.divide({2 * size, 11 * size}), (level3::Complex{2, 1})) << size;
  }
  EXPECT_EQ(level3::Pivot<double>(0).divide(-2), -INFINITY);
  EXPECT_EQ(level3::Pivot<double>(3).divide(INFINITY), INFINITY);
  EXPECT_EQ(level3::Pivot<double>(INFINITY).divide(2), 0);
  EXPECT_TRUE(std::isnan(level3::Pivot<double>(0).divide(0)));
}

TEST(Level3Plans, OfADeepRankUpdateFitInTheScratchOfACapturedCall) {
  for (const Level3Problem& call :
       {level3_call("syrk", Type::f32, "LN", 0, 4352, 210000), level3_call("syrk", Type::c32, "LN", 0, 5120, 105000)}) {
    for (const Level3Kernel& kernel : kernels_for<Level3Problem>())
      EXPECT_NE(kernel.fit(call, {90, 132}, kGiB * 2 / 5).decline, Decline::scratch_cap) << shape_name(call);
  }
}

TEST(Level3Plans, DoNotFollowTheCapAndStayUnderIt) {
  for (const auto& calls :
       {every_call(3000, 700, {Type::f32, Type::c32}), every_call(3000, 20000, {Type::f32, Type::c32, Type::c64})}) {
    for (Level3Problem call : calls) {
      call = with_dense_layout(call);
      const Level3Kernel& kernel =
          *find_kernel<Level3Problem>(is_single(call.type) ? "level3_split" : "level3_residues");
      const std::size_t cap = is_single(call.type) ? kGiB / 8 : kGiB * 2 / 5;
      const Fit roomy = kernel.fit(call, {90, 132}, kGiB);
      const Fit tight = kernel.fit(call, {90, 132}, cap);
      ASSERT_TRUE(roomy.accepted() && tight.accepted()) << shape_name(call);
      EXPECT_EQ(tight.plan, roomy.plan) << shape_name(call);
      EXPECT_EQ(tight.estimated_us, roomy.estimated_us) << shape_name(call);
      EXPECT_LE(tight.scratch_bytes, cap) << shape_name(call);
    }
  }
}

TEST(Level3Plans, CoverEveryRoutineOnThePortableKernels) {
  const DeviceInfo ampere{.compute_capability = 86, .sm_count = 84, .slow_fp64 = true};
  for (const std::int64_t order : {1, 257, 3000}) {
    for (Level3Problem call : every_call(order, order == 1 ? 5 : 2000)) {
      call = with_dense_layout(call);
      const auto accepted_by = [&](const char* name) {
        return find_kernel<Level3Problem>(name)->fit(call, ampere, kGiB).accepted();
      };
      EXPECT_TRUE(accepted_by("level3_fma")) << shape_name(call);
      EXPECT_TRUE(accepted_by(is_single(call.type) ? "level3_split" : "level3_residues") || order < 3000)
          << shape_name(call);
    }
  }
}

TEST(Level3Plans, ChargeOnlyTheSweepsForSlowFp64) {
  const Level3Kernel& kernel = *find_kernel<Level3Problem>("level3_split");
  for (Level3Problem call : every_call(3000, 3000, {Type::f32, Type::c32})) {
    call = with_dense_layout(call);
    const double slowdown =
        kernel.fit(call, {.compute_capability = 89, .sm_count = 128, .slow_fp64 = true}, kGiB).estimated_us /
        kernel.fit(call, {89, 128}, kGiB).estimated_us;
    EXPECT_TRUE(is_triangular(call.routine) ? slowdown > 2 : slowdown == 1) << shape_name(call) << ' ' << slowdown;
  }
}

}  // namespace
}  // namespace gemmshim
