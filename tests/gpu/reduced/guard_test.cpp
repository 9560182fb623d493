// What tf32_wgmma's guard is needed for, and what it lets pass.
#include <cmath>

#include "tests/gpu/accuracy/result_bits.h"
#include "tests/gpu/reduced/cases.h"

namespace gemmshim::test {
namespace {

class HopperTf32Guard : public testing::Test {
 protected:
  static constexpr int kSide = 1280;
  static constexpr int kDepth = 256;

  // Of row 0 of op(A), or of column 0 of op(B).
  void set_line(Operand operand, std::vector<float> first_entries, float rest) {
    first_entries.resize(kDepth, rest);
    check(cudaMemcpy(operands_.storage(operand).matrix(), first_entries.data(), kDepth * sizeof(float),
                     cudaMemcpyHostToDevice),
          "setting a line");
  }

  float first_entry(const Contender& kernel) {
    return std::bit_cast<float>(bits_of_result(operands_, kernel.enqueue).front());
  }

  GemmOperands operands_{kTf32.applied_to(dense_case("TN", kSide, kSide, kDepth))};
  Contender guarded_ = kTf32.contender(operands_.problem());
  Contender unguarded_ = kTf32.contender(operands_.problem(), kDefaultScratchCap, false);
};

// Otherwise the test of the families would not show that it works.
TEST_F(HopperTf32Guard, IsNeededToKeepThePromise) {
  for (const Family family : {Family::graded, Family::masked_giant}) {
    const std::vector<Judgement> judgements = judge_family(operands_, {guarded_, unguarded_}, {.family = family});
    EXPECT_TRUE(judgements[0].kept) << judgements[0].line;
    EXPECT_FALSE(judgements[1].kept) << judgements[1].line;
  }
}

TEST_F(HopperTf32Guard, ChangesNoBitOfDataThatScalingAloneBringsIntoRange) {
  for (const Family family : {Family::normal, Family::scaled, Family::relu, Family::subnormal, Family::near_overflow,
                              Family::near_underflow, Family::non_finite}) {
    operands_.fill({.family = family});
    EXPECT_TRUE(bits_of_result(operands_, guarded_.enqueue) == bits_of_result(operands_, unguarded_.enqueue))
        << info(family).name;
  }
}

TEST_F(HopperTf32Guard, KeepsALoneTermFarBelowItsLinesLargest) {
  set_line(Operand::a, {0x1p50F, 3}, 0);
  set_line(Operand::b, {0, 5}, 1);
  EXPECT_EQ(first_entry(guarded_), 15);
  EXPECT_EQ(first_entry(unguarded_), 0);
}

TEST_F(HopperTf32Guard, KeepsTheInfinityThatMeetsASmallEntry) {
  set_line(Operand::a, {-0x1p-50F}, 1);
  set_line(Operand::b, {INFINITY}, 1);
  EXPECT_EQ(first_entry(guarded_), -INFINITY);
  EXPECT_TRUE(std::isnan(first_entry(unguarded_)));
}

TEST_F(HopperTf32Guard, DoesNotRoundTheLargestFloatToInfinity) {
  set_line(Operand::a, {std::numeric_limits<float>::max(), 3}, 0);
  set_line(Operand::b, {0, 5}, 1);
  EXPECT_EQ(first_entry(guarded_), 15);

  // With no small entry, the first tier keeps the sum.
  set_line(Operand::a, {std::numeric_limits<float>::lowest()}, 0);
  set_line(Operand::b, {1}, 0);
  EXPECT_EQ(first_entry(guarded_), -0x1.ffcp127F);
}

}  // namespace
}  // namespace gemmshim::test
