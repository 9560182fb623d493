// The built-in rules, which choose among the GEMM kernels and cuBLAS.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <vector>

#include "shim/policy/builtin_rules.h"
#include "tests/unit/plans/shapes.h"

namespace gemmshim {
namespace {

Choice<GemmProblem> on_h200(const GemmProblem& problem) { return choose_kernel(problem, kH200, {true, kGiB}); }

RC_GTEST_PROP(Rules, FindAKernelThatNeedsNoScratch, ()) {
  const GemmProblem problem = shape(up_to_bits(16), up_to_bits(16), up_to_bits(22));
  const Choice<GemmProblem> choice = choose_kernel(problem, any_hopper(), {.allow_split = true, .scratch_cap = 0});
  RC_ASSERT(choice.kernel != nullptr);
  RC_ASSERT(choice.fit.scratch_bytes == 0U);
}

TEST(Rules, SendEachKindOfShapeToTheKernelThatServesIt) {
  for (const auto& [problem, name] : {std::pair{shape(4000, 5000, 3000), "split_wgmma"},
                                      {shape(9000, 64, 5000), "split_direct"},
                                      {shape(6001, 7000, 12), "fp64_update"},
                                      {shape(90, 70, 80), "fp64_mma"},
                                      {shape(12, 12, 900000), "fp64_mma"},
                                      {shape(5, 5, 5, 300000), "fp64_shallow"}}) {
    const Choice<GemmProblem> choice = on_h200(problem);
    ASSERT_NE(choice.kernel, nullptr);
    EXPECT_EQ(choice.kernel->name, name);
    EXPECT_TRUE(choice.beats_vendor) << name;
  }
}

// A grid, as which shapes lie near a rule's edge changes with every fit of the models.
std::vector<GemmProblem> mid_sized_shapes() {
  std::vector<GemmProblem> all;
  for (std::int64_t m = 100; m < 2000; m += m / 4) {
    for (std::int64_t n = 12; n < 2000; n += n / 4) {
      for (std::int64_t k = 128; k < 10000; k += k / 2) all.push_back(shape(m, n, k));
    }
  }
  return all;
}

TEST(Rules, LeaveToCublasWhatWouldLoseInAGraphForItsTurnAtScratch) {
  constexpr double kTurnUs = 5;
  int would_win_only_eagerly = 0;
  for (const GemmProblem& problem : mid_sized_shapes()) {
    const Choice<GemmProblem> choice = on_h200(problem);
    const double cublas_us = vendor_us(kH200.profile->models.vendor, problem, kH200);
    if (choice.fit.scratch_bytes == 0 || choice.fit.estimated_us + kTurnUs < cublas_us + 1) continue;
    EXPECT_FALSE(choice.beats_vendor) << problem.m << 'x' << problem.n << 'x' << problem.k;
    would_win_only_eagerly += 1.2 * choice.fit.estimated_us < cublas_us ? 1 : 0;
  }
  EXPECT_GT(would_win_only_eagerly, 0);
}

TEST(Rules, TakeAKernelWithNoScratchWhereOnlyThatWinsInAGraph) {
  int passed_over = 0;
  for (const GemmProblem& problem : mid_sized_shapes()) {
    const Choice<GemmProblem> choice = on_h200(problem);
    for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
      const Fit fit = kernel.fit(problem, kH200, kGiB);
      if (!fit.accepted() || fit.estimated_us >= choice.fit.estimated_us) continue;
      ++passed_over;
      EXPECT_TRUE(choice.beats_vendor && choice.fit.scratch_bytes == 0 && fit.scratch_bytes > 0) << kernel.name;
    }
  }
  EXPECT_GT(passed_over, 0);
}

TEST(Rules, NameSplitWgmmaOnlyWhereItSplits) {
  EXPECT_EQ(choose_kernel(shape(8000, 8000, 100), kH200, {true, kGiB}).kernel->name, "split_direct");
}

TEST(Rules, LeaveToCublasWhatItAlreadyRunsAtTheLimit) {
  EXPECT_FALSE(on_h200(shape(15000, 1, 6000)).beats_vendor);
  for (GemmProblem dgemm : {shape(1024, 1024, 1024), shape(16, 16, 200, 10000), shape(158116, 8, 1)}) {
    dgemm = in_type(Type::f64, dgemm);
    EXPECT_FALSE(on_h200(dgemm).beats_vendor) << dgemm.m << 'x' << dgemm.n << 'x' << dgemm.k;
  }
}

TEST(Rules, LeaveLongBatchesOfFp64VectorProductsAndComplexOuterProductsToCublas) {
  EXPECT_FALSE(on_h200(in_type(Type::f64, shape(3, 1, 112, 6461))).beats_vendor);
  for (const GemmProblem& problem : {shape(4, 1, 26, 34132), shape(1, 4, 20, 22922), shape(8, 92691, 1)})
    EXPECT_FALSE(on_h200(in_type(Type::c64, problem)).beats_vendor)
        << problem.m << 'x' << problem.n << 'x' << problem.k;
}

TEST(Rules, RouteFp64ProductsThatLeaveCublasTilesEmpty) {
  for (const Type type : {Type::f64, Type::c64}) {
    for (const GemmProblem& problem :
         {shape(64, 64, 64), shape(4, 4, 4, 100000), shape(8, 8, 1000000), shape(4, 400000, 4), shape(96, 17, 48)})
      EXPECT_TRUE(on_h200(in_type(type, problem)).beats_vendor) << problem.m << 'x' << problem.n << 'x' << problem.k;
    EXPECT_FALSE(on_h200(in_type(type, shape(512, 512, 512))).beats_vendor);
  }
}

TEST(Rules, GiveTheShortestFp64SumsToAKernelThatRoundsThemOnce) {
  const GemmKernel* mma = find_kernel<GemmProblem>("fp64_mma");
  const auto runs = [&](Type type, int k) {
    return choose(in_type(type, shape(300, 200, k)), kH200, {true, kGiB}, mma).kernel->name;
  };
  EXPECT_EQ(runs(Type::f32, 8), "fp64_mma");
  for (const Type type : {Type::f64, Type::c64}) {
    EXPECT_EQ(runs(type, 8), "fp64_shallow");
    EXPECT_EQ(runs(type, 9), "fp64_mma");
  }
}

TEST(Rules, ClaimNoWinOnAGpuThatWasNotMeasured) {
  const Choice<GemmProblem> choice = choose_kernel(shape(4096, 4096, 4096), {86, 84}, {true, kGiB});
  ASSERT_NE(choice.kernel, nullptr);
  EXPECT_EQ(choice.kernel->name, "split_mma");
  EXPECT_FALSE(choice.beats_vendor);
}

}  // namespace
}  // namespace gemmshim
