// Products of doubles, real and complex, which have no wider type to sum in.
#include <gtest/gtest.h>

#include "tests/gpu/accuracy/trial.h"

namespace gemmshim::test {
namespace {

class Fp64 : public testing::TestWithParam<Type> {
 protected:
  static GemmCase fp64_case(const char* ops, std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch = 1) {
    GemmProblem problem = in_type(GetParam(), dense_case(ops, m, n, k, batch).problem);
    for (Matrix* input : {&problem.a, &problem.b})
      input->op = op_of(input->transposed(), is_complex(GetParam()) && input->conjugated());
    return {problem};
  }

  static std::vector<Contender> kernels_of(const GemmProblem& problem) {
    std::vector<Contender> kernels = contenders_for(problem);
    EXPECT_TRUE(!kernels.empty() || !only_kernel().empty()) << "no kernel takes " << shape_name(problem);
    return kernels;
  }

  static void expect_promise_kept_on_every_family(std::initializer_list<GemmCase> cases) {
    for (const GemmCase& gemm : cases) {
      GemmOperands operands(gemm);
      const std::vector<Contender> kernels = kernels_of(operands.problem());
      for (const FamilyInfo& family : families()) expect_promise_kept(operands, kernels, family.family);
    }
    EXPECT_TRUE(kernel_runner().counters_were_left_zero());
  }
};

TEST_P(Fp64, ShallowProductsKeepThePromise) {
  expect_promise_kept_on_every_family({fp64_case("NC", 5, 5, 5, 2000), fp64_case("NN", 40000, 8, 8),
                                       fp64_case("NC", 16, 16, 16, 300), fp64_case("TT", 3, 9000, 1)});
}

// Only Hopper has kernels for doubles with k above 16.
TEST_P(Fp64, OnHopperSmallProductsKeepThePromise) {
  expect_promise_kept_on_every_family({fp64_case("NN", 64, 64, 64), fp64_case("CN", 2000, 4, 1024)});
}

// Plain FP64 sums break rule 3 on such shapes.
TEST_P(Fp64, OnHopperThePromiseHoldsWhereCublasDividesKFinely) {
  expect_promise_kept_on_every_family({fp64_case("NN", 1, 6633, 14), fp64_case("NN", 4614, 1, 44),
                                       fp64_case("NN", 128, 99, 131), fp64_case("NN", 5, 5, 308, 800),
                                       fp64_case("NN", 5, 7, 2496, 237), fp64_case("NN", 512, 8, 128),
                                       fp64_case("NN", 22672, 10, 10)});
  GemmOperands deep(fp64_case("NN", 2560, 192, 15424));
  expect_promise_kept(deep, kernels_of(deep.problem()), Family::uniform);
}

// A sum of one sign errs by 0.29 to 0.58 units from its last rounding alone. A plain sum at any stage would add to
// that.
TEST_P(Fp64, OnHopperDeepCompensatedSumsAreNearlyCorrectlyRounded) {
  for (const GemmCase& gemm : {fp64_case("CN", 32, 32, 100'000), fp64_case("TN", 700, 2, 30'000),
                               fp64_case("NT", 300, 300, 1000), fp64_case("NN", 9, 9, 600, 500)}) {
    GemmOperands operands(gemm, {Family::uniform});
    std::vector<Contender> kernels = kernels_of(operands.problem());
    std::erase_if(kernels, [](const Contender& kernel) { return kernel.name == "fp64_tiled"; });  // it has plain chains
    const std::vector<PendingErrors> pending = judge_each(kernels, operands, Coverage::every_entry);
    for (std::size_t i = 0; i < kernels.size(); ++i)
      EXPECT_LT(pending[i].wait().rms(), 0.62) << kernels[i].name << ' ' << shape_name(gemm.problem);
  }
}

// Deep enough for clusters and scratch, where sums in pairs of doubles are gathered.
TEST_P(Fp64, OnHopperInfAndNanPassThroughEveryStageOfGathering) {
  GemmCase gemm = fp64_case("CN", 16, 16, 50'000);
  gemm.problem.beta.real = 0.5;
  Trial trial({gemm, {Family::non_finite}});
  trial.run(kernel_runner(), kernels_of(trial.problem()));
}

INSTANTIATE_TEST_SUITE_P(Heavy, Fp64, testing::Values(Type::f64, Type::c64),
                         [](const auto& test) { return is_complex(test.param) ? "c64" : "f64"; });

}  // namespace
}  // namespace gemmshim::test
