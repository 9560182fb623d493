// The plans of the portable FP32 kernels.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "kernels/gpus/builtin_profiles.h"
#include "shim/policy/builtin_rules.h"
#include "tests/unit/plans/shapes.h"

namespace gemmshim {
namespace {

const DeviceInfo kAda = describe_device("NVIDIA GeForce RTX 4090", 89, 128);

GemmProblem any_product() {
  return in_type(*rc::gen::element(Type::f32, Type::c32),
                 {.m = up_to_bits(14), .n = up_to_bits(14), .k = up_to_bits(22), .batch = up_to_bits(4)});
}

RC_GTEST_PROP(Fp32Staged, FitsTheSharedMemoryOfEveryGpuAndHasCounters, ()) {
  using namespace fp32_staged;
  const GemmProblem problem = any_product();
  const GemmProblem parts = product_of_parts(problem);
  for_each_plan(kHopperModels.fp32_staged, problem, kAda, [&](const Plan& plan) {
    const Tile& tile = kTiles.at(plan.tile);
    RC_ASSERT(plan.warps * floats_of_warp(problem.k, plan) * sizeof(float) < 99U * 1024);
    RC_ASSERT(plan.slices == 1 || tile_count(parts, tile, is_swapped(parts, tile)) <= std::int64_t{kCounterCount});
    RC_ASSERT(tile.takes_complex || !is_complex(problem.type));
  });
}

RC_GTEST_PROP(Fp32Staged, KeepsLongChainsFromShortSumsAndNarrowResults, ()) {
  using namespace fp32_staged;
  const GemmProblem problem = in_type(Type::f32, any_product());
  const std::int64_t narrow = std::min(problem.m, problem.n);
  for_each_plan(kHopperModels.fp32_staged, problem, kAda, [&](const Plan& plan) {
    RC_ASSERT(problem.k > 8 && (narrow > 1 || plan.tile == kVectorTile));
    RC_ASSERT(kTiles.at(plan.tile).chains == Chains::of_four || (problem.k >= 128 && narrow > 4));
  });
}

RC_GTEST_PROP(Fp32Staged, PlansEveryRealProductWithAVectorWithoutChains, ()) {
  using namespace fp32_staged;
  const GemmProblem problem = shape(up_to_bits(4), up_to_bits(4), 4096);
  const Plan plan = search(kHopperModels.fp32_staged, problem, kAda).plan;
  RC_ASSERT((plan.by_vector != 0) == (std::min(problem.m, problem.n) == 1));
  RC_ASSERT(plan.by_vector == 0 ||
            (plan.tile == kVectorTile && (swaps_operands(problem, plan) ? problem.m : problem.n) == 1));
}

TEST(PortableKernels, SumFloatsInFp32OnHopperOnlyWhereItsFp64IsSlow) {
  DeviceInfo h20 = kH200;
  h20.slow_fp64 = true;
  for (const char* name : {"fp32_staged", "fp32_dots", "fp32_shallow"}) {
    const GemmKernel& kernel = *find_kernel<GemmProblem>(name);
    EXPECT_EQ(eligible(kernel, {.type = Type::f32}, h20), Decline::none) << name;
    EXPECT_EQ(eligible(kernel, {.type = Type::f32}, kH200), Decline::architecture) << name;
  }
}

RC_GTEST_PROP(PortableKernels, TakeEveryProductOfFloatsWithoutSplittingAndHeedATurn, ()) {
  const GemmProblem problem = any_product();
  RC_ASSERT(std::ranges::any_of(kernels_for<GemmProblem>(), [&](const GemmKernel& kernel) {
    return contains(kernel.heeds_turn, problem.type) && kernel.fit(problem, kAda, kGiB, false).accepted();
  }));
}

TEST(PortableKernels, LeaveTheShortestSumsToTheShallowOne) {
  for (const char* name : {"fp32_staged", "fp32_dots"}) {
    const auto runs = [&](std::int64_t k) {
      const GemmProblem problem{.m = 500, .n = 2, .k = k, .a{.op = Op::transpose}};
      return choose(problem, kAda, {true, kGiB}, find_kernel<GemmProblem>(name)).kernel->name;
    };
    EXPECT_EQ(runs(8), "fp32_shallow");
    EXPECT_EQ(runs(9), name);
  }
}

}  // namespace
}  // namespace gemmshim
