// One small call for each way in which the kernels share memory. It is what compute-sanitizer's racecheck is run on,
// as the other tests are too slow under it.
#include <gtest/gtest.h>

#include "tests/gpu/accuracy/family_check.h"

namespace gemmshim::test {
namespace {

void expect_kept(std::string_view kernel, const GemmCase& gemm, Family family) {
  GemmOperands operands(gemm);
  auto kernels = kernels_for(operands.problem());
  std::erase_if(kernels, [&](const Contender& contender) { return contender.name != kernel; });
  ASSERT_EQ(kernels.size(), 1U) << kernel << " declines";
  const Judgement judgement = judge_family(operands, kernels, {.family = family}).front();
  EXPECT_TRUE(judgement.kept) << "BROKEN " << judgement.line;
}

// A few more tiles than an H100 has SMs, so that some go to the finishers.
const GemmCase kTwoWaves = dense_case("NN", 1700, 1200, 64);

TEST(Races, FinishersMendEntries) { expect_kept("split_wgmma", kTwoWaves, Family::triangular); }
TEST(Races, RejectedTilesAreRedone) { expect_kept("split_wgmma", kTwoWaves, Family::graded); }
TEST(Races, TilesAreSliced) { expect_kept("split_wgmma", dense_case("TT", 601, 603, 520), Family::normal); }
TEST(Races, HalvesMeet) { expect_kept("split_wgmma", dense_case("NT", 1000, 1020, 256), Family::normal); }
TEST(Races, ClustersPack) { expect_kept("split_wgmma", dense_case("TN", 600, 600, 2080), Family::normal); }
TEST(Races, DirectSlices) { expect_kept("split_direct", dense_case("TN", 70, 65, 3000), Family::uniform); }
TEST(Races, DirectJobsFollowEachOther) {
  expect_kept("split_direct", dense_case("NT", 40, 33, 70, 400), Family::normal);
}
TEST(Races, Dots) { expect_kept("fp64_dots", dense_case("TN", 70, 3, 3000), Family::uniform); }
TEST(Races, DirectRedo) { expect_kept("split_direct", dense_case("NT", 65, 200, 300), Family::non_finite); }
TEST(Races, WarpsAndClustersSlice) { expect_kept("fp64_mma", dense_case("TN", 70, 65, 6000), Family::uniform); }
TEST(Races, ClustersGather) { expect_kept("fp64_mma", dense_case("NN", 16, 8, 40000), Family::uniform); }
TEST(Races, Tiled) { expect_kept("fma_tiled", dense_case("NT", 70, 131, 50), Family::normal); }
TEST(Races, Shallow) { expect_kept("fp64_shallow", dense_case("NT", 70, 131, 9), Family::normal); }

}  // namespace
}  // namespace gemmshim::test
