// The accuracy promise on every family, beside cuBLAS on the same call.
#include "tests/gpu/reduced/cases.h"

namespace gemmshim::test {
namespace {

void expect_every_family_kept(const Reduced& reduced, const GemmCase& gemm) {
  GemmOperands operands(reduced.applied_to(gemm));
  const Contender kernel = reduced.contender(operands.problem());
  ASSERT_FALSE(families().empty());
  for (const FamilyInfo& family : families()) expect_promise_kept(operands, {kernel}, family.family);
}

using ReducedFamilies = OfEveryKind;
using HeavyReducedFamilies = OfEveryKind;

TEST_P(ReducedFamilies, KeepThePromiseOnASmallUnalignedProduct) {
  expect_every_family_kept(GetParam(), dense_case("NT", 1043, 901, 301));
}

TEST_P(HeavyReducedFamilies, KeepThePromiseInEveryLayout) {
  for (const GemmCase& gemm : {dense_case("NN", 1024, 1280, 768), dense_case("TN", 1301, 900, 2100),
                               dense_case("NT", 768, 1024, 4096), dense_case("TT", 515, 390, 533, 3)})
    expect_every_family_kept(GetParam(), gemm);
}

// Tensor cores truncate as they add, so on sums of one sign the error follows the length of a slice. Some of these
// lines are also too long for packing to hold.
TEST_P(HeavyReducedFamilies, KeepThePromiseWhereCublasMayDivideK) {
  const auto with_aligned_lds = [](GemmCase gemm) {
    for (Matrix* matrix : {&gemm.problem.a, &gemm.problem.b, &gemm.problem.c, &gemm.problem.d}) {
      matrix->stride = matrix->stride / matrix->ld * round_up(matrix->ld, 8);
      matrix->ld = round_up(matrix->ld, 8);
    }
    return gemm;
  };
  for (const GemmCase& gemm :
       {dense_case("NT", 768, 3072, 8192), dense_case("TN", 1536, 1536, 16384), dense_case("NN", 640, 640, 50257),
        dense_case("NN", 2049, 2048, 2047), with_aligned_lds(dense_case("NT", 2049, 2049, 8191))}) {
    GemmOperands operands(GetParam().applied_to(gemm));
    const Contender kernel = GetParam().contender(operands.problem());
    for (const Family family : {Family::uniform, Family::softmax, Family::gaussian_kernel, Family::graded})
      expect_promise_kept(operands, {kernel}, family);
  }
}

// Small enough for racecheck. Between them the calls use each way in which these kernels share memory.
using ReducedRaces = OfEveryKind;

TEST_P(ReducedRaces, StripsPatchesAndSlicesAreHandedOn) {
  GemmCase gemm = dense_case("NN", 601, 603, 1100);
  gemm.problem.beta.real = 1;
  GemmOperands operands(GetParam().applied_to(gemm));
  const std::vector plans{GetParam().in_slices(operands.problem(), 1), GetParam().in_slices(operands.problem(), 3)};
  for (const Family family : {Family::normal, Family::masked_giant}) {
    for (const Judgement& judgement : judge_family(operands, plans, {.family = family}))
      EXPECT_TRUE(judgement.kept) << "BROKEN " << judgement.line;
  }
}

GEMMSHIM_FOR_EVERY_KIND(ReducedFamilies);
GEMMSHIM_FOR_EVERY_KIND(HeavyReducedFamilies);
GEMMSHIM_FOR_EVERY_KIND(ReducedRaces);

}  // namespace
}  // namespace gemmshim::test
