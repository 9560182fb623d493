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
    const Errors errors = errors_against_openblas(call_.problem, result_.data());
    EXPECT_LT(errors.largest, 8) << shape_name(problem_);
    EXPECT_EQ(errors.misplaced, 0) << shape_name(problem_);
    int overwritten = 0;
    for (std::size_t place = 0; place < result_.size(); ++place) {
      const auto entry = static_cast<std::int64_t>(place) / parts_of(problem_.type);
      const std::int64_t row = entry % problem_.c.ld;
      if (row < problem_.m && is_written(problem_, row, entry / problem_.c.ld)) continue;
      overwritten += std::bit_cast<int>(result_[place]) == std::bit_cast<int>(before_[place]) ? 0 : 1;
    }
    EXPECT_EQ(overwritten, 0) << shape_name(problem_);
  }

 private:
  HostCall call_;
  Level3Problem problem_;
  std::vector<float> before_;
  std::vector<float> result_;
};

// The order of A, or of a rank update's result, is `order`.
std::vector<Level3Problem> every_call(std::int64_t order, std::int64_t other) {
  std::vector<Level3Problem> calls;
  for (const Type type : {Type::f32, Type::c32}) {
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
    const Trial trial(shape);
    const auto launcher = reinterpret_cast<Launcher<Level3Problem>>(kernel_library_symbol("gemmshim_launch_level3"));
    ASSERT_NE(launcher, nullptr);
    std::vector<std::byte> scratch(level3::buffer_under(cap, shape, plan).bytes, std::byte{0xff});
    const Launch launch{.device = {90, 132}, .scratch_cap = cap, .plan = AnyPlan(plan), .scratch = scratch.data()};
    ASSERT_EQ(launcher(&trial.problem(), &launch), LaunchStatus::enqueued);
    cuStreamSynchronize(nullptr);
    trial.expect_right();
  }

  Recipes() { EXPECT_EQ(kernel_library(), KernelLibrary::ready); }
};

TEST_F(Recipes, GiveEachRoutinesResultWhereTheyRecurseAndTheBufferIsShort) {
  const std::vector<Level3Problem> calls = every_call(555, 3);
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

TEST(MissedTurn, GivesEachRoutinesResultInPieces) {
  const std::vector<Level3Problem> calls = every_call(19, 5);
  ASSERT_FALSE(calls.empty());
  for (const Level3Problem& call : calls) {
    const Trial trial(call);
    with_type<kSingleTypes>(call.type, [&]<class T>(T) {
      for (std::int64_t piece = 0; piece < level3::piece_count(call); ++piece)
        level3::compute_piece<T>(trial.problem(), piece);
    });
    trial.expect_right();
  }
}

TEST(Level3Plans, OfADeepRankUpdateFitInTheScratchOfACapturedCall) {
  for (const Level3Problem& call :
       {level3_call("syrk", Type::f32, "LN", 0, 4352, 210000), level3_call("syrk", Type::c32, "LN", 0, 5120, 105000)}) {
    for (const Level3Kernel& kernel : kernels_for<Level3Problem>())
      EXPECT_NE(kernel.fit(call, {90, 132}, kGiB * 2 / 5).decline, Decline::scratch_cap) << shape_name(call);
  }
}

TEST(Level3Plans, DoNotFollowTheCapAndStayUnderIt) {
  const Level3Kernel& kernel = *find_kernel<Level3Problem>("level3_split");
  for (const std::int64_t other : {700, 20000}) {
    for (Level3Problem call : every_call(3000, other)) {
      call = with_dense_layout(call);
      const Fit roomy = kernel.fit(call, {90, 132}, kGiB);
      const Fit tight = kernel.fit(call, {90, 132}, kGiB / 8);
      ASSERT_TRUE(roomy.accepted() && tight.accepted()) << shape_name(call);
      EXPECT_EQ(tight.plan, roomy.plan) << shape_name(call);
      EXPECT_EQ(tight.estimated_us, roomy.estimated_us) << shape_name(call);
      EXPECT_LE(tight.scratch_bytes, kGiB / 8) << shape_name(call);
    }
  }
}

TEST(Level3Plans, CoverEveryRoutineOnThePortableKernels) {
  const DeviceInfo ampere{80, 108};
  for (const std::int64_t order : {1, 257, 3000}) {
    for (Level3Problem call : every_call(order, order == 1 ? 5 : 2000)) {
      call = with_dense_layout(call);
      const auto accepted_by = [&](const char* name) {
        return find_kernel<Level3Problem>(name)->fit(call, ampere, kGiB).accepted();
      };
      EXPECT_TRUE(accepted_by("level3_fma")) << shape_name(call);
      EXPECT_TRUE(accepted_by("level3_split") || order < 3000) << shape_name(call);
    }
  }
}

TEST(Level3Plans, ChargeOnlyTheSweepsForSlowFp64) {
  const Level3Kernel& kernel = *find_kernel<Level3Problem>("level3_split");
  for (Level3Problem call : every_call(3000, 3000)) {
    call = with_dense_layout(call);
    const double slowdown =
        kernel.fit(call, {.compute_capability = 89, .sm_count = 128, .slow_fp64 = true}, kGiB).estimated_us /
        kernel.fit(call, {89, 128}, kGiB).estimated_us;
    EXPECT_TRUE(is_triangular(call.routine) ? slowdown > 2 : slowdown == 1) << shape_name(call) << ' ' << slowdown;
  }
}

}  // namespace
}  // namespace gemmshim
