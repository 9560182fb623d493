// The promise on every family, and the guard's part in keeping it.
#include <algorithm>

#include "tests/gpu/residues/cases.h"

namespace gemmshim::test {
namespace {

class HeavyFamilies : public OfBothTypes {
 protected:
  static void expect_promise_kept_on_every_family(const GemmCase& gemm) {
    GemmOperands operands(gemm);
    const std::vector kernels{contender(operands.problem())};
    for (const FamilyInfo& family : families()) expect_promise_kept(operands, kernels, family.family);
    EXPECT_TRUE(kernel_runner().counters_were_left_zero());
  }
};

TEST_P(HeavyFamilies, KeepThePromiseInLargeResults) {
  expect_promise_kept_on_every_family(case_of("NN", 1300, 1290, 520));
}
TEST_P(HeavyFamilies, KeepThePromiseInSmallResults) {
  expect_promise_kept_on_every_family(case_of("CN", 301, 257, 1100));
}
TEST_P(HeavyFamilies, KeepThePromiseInBatches) { expect_promise_kept_on_every_family(case_of("TC", 130, 260, 128, 5)); }

TEST_P(HeavyFamilies, KeepThePromiseOverSlices) {
  GemmOperands operands(case_of("NC", 600, 512, 8300));
  for (const Family family :
       {Family::normal, Family::uniform, Family::gradient, Family::triangular, Family::non_finite, Family::permutation})
    expect_promise_kept(operands, {contender(operands.problem())}, family);
}

// Slices that were each added to D would each round at C's size.
TEST_P(HeavyFamilies, KeepThePromiseOverSlicesWhereCOutweighsTheProduct) {
  GemmCase gemm = case_of("CN", 768, 700, 17'000);
  gemm.problem.alpha.real = 1e-8;
  gemm.problem.beta.real = 1;
  GemmOperands operands(gemm);
  for (const Family family : {Family::normal, Family::sparse}) {
    operands.fill({family});
    EXPECT_LT(judge_each({contender(operands.problem())}, operands, Coverage::sample).at(0).wait().rms(), 0.5);
  }
}

TEST_P(HeavyFamilies, BreakThePromiseWithTheGuardOff) {
  GemmOperands operands(case_of("NN", 512, 512, 1024));
  const std::vector unguarded{contender(operands.problem(), kDefaultScratchCap, false)};
  for (const Family family : {Family::sparse, Family::graded, Family::masked_giant, Family::disjoint, Family::subnormal,
                              Family::single_nan, Family::identity}) {
    const Judgement judgement = judge_family(operands, unguarded, {family}).at(0);
    EXPECT_FALSE(judgement.kept) << judgement.line;
  }
}

// The second tier would keep the promise too, but slowly.
TEST_P(HeavyFamilies, PassTheGuardWhereTheyAreDense) {
  GemmOperands operands(case_of("NT", 700, 600, 3000));
  const auto share_by_residues = [&](const Data& data) {
    operands.fill(data);
    const auto guarded = operands.output_of<std::uint64_t>(contender(operands.problem()).enqueue);
    const auto unguarded =
        operands.output_of<std::uint64_t>(contender(operands.problem(), kDefaultScratchCap, false).enqueue);
    double same = 0;
    for (std::size_t e = 0; e < guarded.size(); ++e) same += guarded[e] == unguarded[e] ? 1 : 0;
    return same / static_cast<double>(guarded.size());
  };
  for (const Family family :
       {Family::normal, Family::scaled, Family::uniform, Family::cosine, Family::relu, Family::wide_fixed_point}) {
    EXPECT_EQ(share_by_residues({family}), 1) << info(family).name;
    EXPECT_EQ(share_by_residues({.family = family, .imaginary_scale = 0}), 1) << info(family).name;
  }
  EXPECT_GT(share_by_residues({Family::single_nan}), 0.99);
}

GEMMSHIM_FOR_BOTH_TYPES(HeavyFamilies);

class HeavyParts : public OfBothTypes {};

TEST_P(HeavyParts, StayAccurateWhereOneIsTinyOrHasAnotherStructure) {
  GemmOperands operands(case_of("CN", 400, 380, 700));
  std::vector<Data> draws;
  for (const double scale : {0.5, 0.2, 1e-3, 1e-10, 1e-20, 0.0, 30.0}) {
    for (const Family family : {Family::normal, Family::uniform})
      draws.push_back({.family = family, .imaginary_scale = scale});
  }
  for (const Family imaginary : {Family::normal, Family::diagonal, Family::sparse, Family::relu, Family::fixed_point}) {
    for (const bool mirrored : {false, true}) draws.push_back({.mirrored = mirrored, .imaginary_family = imaginary});
  }
  for (const Data& data : draws) {
    const Judgement judgement = judge_family(operands, {contender(operands.problem())}, data).at(0);
    EXPECT_TRUE(judgement.kept) << judgement.line << " at " << data.imaginary_scale;
  }
}

INSTANTIATE_TEST_SUITE_P(Residues, HeavyParts, testing::Values(Type::c64));

}  // namespace
}  // namespace gemmshim::test
