// Every layout, scalar and epilogue, and the bits that programs rely on.
#include <complex>

#include "kernels/gemm/residues/plan.h"
#include "tests/gpu/accuracy/dice.h"
#include "tests/gpu/accuracy/trial.h"
#include "tests/gpu/residues/cases.h"

namespace gemmshim::test {
namespace {

class Calls : public OfBothTypes {
 protected:
  // A seeded call of any kernel's tests, in sizes that have edges in every direction and that the host can check.
  static RandomCase drawn_case(std::uint64_t seed) {
    RandomCase drawn = is_complex(GetParam()) ? random_complex_case(seed, GetParam()) : random_case(seed);
    Dice dice(~seed);
    GemmProblem problem = in_type(GetParam(), drawn.gemm.problem);
    problem.m = dice.between(128, 300);
    problem.n = dice.between(128, 280);
    problem.k = dice.between(128, 300);
    problem.batch = dice.among({1, 1, 2});
    if (problem.activation == Activation::gelu) problem.activation = Activation::relu;
    drawn.gemm.problem = with_dense_layout(problem, dice.among({0, 1, 4}));
    drawn.gemm.problem.bias = {.type = problem.type, .ld = problem.m};
    // These have both tiers in one tile, and lines to gather.
    if (dice.one_in(2)) drawn.data.family = dice.among({Family::triangular, Family::masked_giant});
    drawn.scratch_cap = dice.among<std::size_t>({kDefaultScratchCap, std::size_t{5} * parts_of(problem.type) << 20});
    return drawn;
  }

  static Contender with_plan(const GemmKernel& kernel, const GemmProblem& problem, const residues::Plan& plan,
                             std::size_t cap) {
    const auto scratch =
        std::make_shared<DeviceBuffer>(residues::divide_under(cap, problem, plan).value().scratch_bytes);
    scratch->set_bytes(0xff);
    return {std::string(kernel.name) + " in slices",
            kernel_runner().prepare_plan(kernel, problem, AnyPlan(plan), scratch, cap)};
  }

  static void sweep(std::uint64_t first_seed, int count) {
    for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
      const RandomCase drawn = drawn_case(seed);
      Trial trial(drawn);
      const residues::Plan sliced{residues::steps_of(trial.problem().k), 64};
      trial.run(kernel_runner(), {contender(trial.problem(), drawn.scratch_cap),
                                  with_plan(kernel(), trial.problem(), sliced, drawn.scratch_cap)});
    }
  }
};

TEST_P(Calls, AreRightAndTouchNothingElse) { sweep(0, 4); }

using HeavyCalls = Calls;

TEST_P(HeavyCalls, AreRightAndTouchNothingElse) { sweep(100, 24); }

TEST_P(HeavyCalls, HaveTheSameBitsUnderAnyCapAndOnBothKernels) {
  const GemmKernel& portable = *find_kernel<GemmProblem>("residue_mma");
  for (const GemmCase& gemm :
       {case_of("NC", 2900, 1300, 300), case_of("TN", 700, 3100, 1000), case_of("NN", 500, 300, 200, 9)}) {
    for (const Family family : {Family::normal, Family::two_triangles, Family::masked_giant}) {
      GemmOperands operands(gemm, {family});
      const GemmProblem& problem = operands.problem();
      const auto plan = kernel().fit(problem, kernel_runner().gpu().info, kDefaultScratchCap).plan.as<residues::Plan>();
      const auto whole = operands.output_of<std::uint64_t>(contender(problem).enqueue);
      EXPECT_TRUE(operands.output_of<std::uint64_t>(with_plan(portable, problem, plan, kDefaultScratchCap).enqueue) ==
                  whole)
          << shape_name(problem);
      for (const std::size_t megabytes : {60, 25, 10}) {
        EXPECT_TRUE(operands.output_of<std::uint64_t>(
                        contender(problem, megabytes * parts_of(GetParam()) << 20).enqueue) == whole)
            << shape_name(problem) << " under " << megabytes;
      }
    }
  }
}

// The finite entries of a square D that are not their mirror's conjugate.
int unlike_their_mirror(const GemmOperands& operands, int side, int parts) {
  const std::vector<double> d = operands.output().buffer.download<double>();
  const auto entry = [&](int i, int j) {
    return std::complex(d[parts * (j * side + i)], parts == 2 ? d[2 * (j * side + i) + 1] : 0);
  };
  int unlike = 0;
  for (int e = 0; e < side * side; ++e) {
    const std::complex<double> own = entry(e % side, e / side);
    unlike +=
        std::isfinite(own.real()) && std::isfinite(own.imag()) && own != std::conj(entry(e / side, e % side)) ? 1 : 0;
  }
  return unlike;
}

TEST_P(HeavyCalls, GiveAMatrixTimesItsAdjointThatIsHermitian) {
  constexpr int kSide = 437;
  const int parts = parts_of(GetParam());
  for (const char* ops : {"NC", "CN"}) {
    GemmOperands operands(case_of(ops, kSide, kSide, 600));
    GemmProblem problem = operands.problem();
    problem.b.data = problem.a.data;
    problem.alpha = {-0.75};
    const Contender product = contender(problem);
    for (const FamilyInfo& family : families()) {
      operands.fill({family.family});
      product.enqueue();
      EXPECT_EQ(unlike_their_mirror(operands, kSide, parts), 0) << ops << ' ' << family.name;
    }
  }
}

// Puts entries of about this size on the diagonals of A and B.
void give_peaks(GemmOperands& operands, double size) {
  for (const Operand operand : {Operand::a, Operand::b}) {
    const GemmProblem& problem = operands.plain();
    const Extent extent = stored_extent(problem, operand);
    const std::int64_t bytes = bytes_of(problem.type);
    const std::vector<ComplexDouble> peaks(std::min(extent.rows, extent.columns), {size * 1.1, size * -0.3});
    check(cudaMemcpy2D(operands.storage(operand).matrix(), (extent.rows + 1) * bytes, peaks.data(),
                       sizeof(ComplexDouble), bytes, peaks.size(), cudaMemcpyHostToDevice),
          "writing a diagonal");
  }
}

// By FP64's chains, every term after a peak would be rounded at its size, for an rms of over 1.
TEST_P(HeavyCalls, WithADominantDiagonalGoByResiduesAndStayHermitian) {
  constexpr int kSide = 601;
  const int parts = parts_of(GetParam());
  for (const char* ops : {"NN", "CN", "NC", "TC"}) {
    for (const double size : {100.0, 1e9}) {
      GemmOperands operands(case_of(ops, kSide, kSide, kSide));
      give_peaks(operands, size);
      const Errors errors = judge_each({contender(operands.problem())}, operands, Coverage::every_entry).at(0).wait();
      EXPECT_LT(errors.rms(), 0.5) << ops << ' ' << size;
      EXPECT_LT(errors.largest, 1.5) << ops << ' ' << size;
      if (ops[0] == ops[1] || ops[0] == 'T') continue;
      GemmProblem own = operands.problem();
      own.b.data = own.a.data;
      contender(own).enqueue();
      EXPECT_EQ(unlike_their_mirror(operands, kSide, parts), 0) << ops << ' ' << size;
    }
  }
}

GEMMSHIM_FOR_BOTH_TYPES(Calls);
GEMMSHIM_FOR_BOTH_TYPES(HeavyCalls);

}  // namespace
}  // namespace gemmshim::test
