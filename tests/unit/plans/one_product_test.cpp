// What the device code of tf32_wgmma and half_wgmma takes for granted of their plans.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "kernels/gpus/builtin_profiles.h"
#include "tests/unit/plans/shapes.h"

namespace gemmshim::one_product {
namespace {

template <class Model>
void check_every_plan(const Model& model) {
  const GemmProblem problem{.m = up_to_bits(15), .n = up_to_bits(15), .k = up_to_bits(18), .batch = up_to_bits(3)};
  const auto cap = static_cast<std::size_t>(up_to_bits(36) - 1);
  for_each_plan(model, problem, {90, static_cast<int>(up_to_bits(7))}, [&](const auto& plan) {
    RC_ASSERT(plan.slices <= steps_of(problem.k));
    RC_ASSERT(panel_under(kUsualScratch, problem, plan).has_value());
    const std::optional<GemmProblem> panel = panel_under(cap, problem, plan);
    if (!panel) return;
    RC_ASSERT(ScratchLayout(*panel, plan).end <= cap);
    RC_ASSERT(plan.slices == 1 || Tiling(*panel).tiles * kTileWarps <= std::int64_t{kCounterCount});
  });
}

RC_GTEST_PROP(OneProduct, HasAStepForEachSliceAndACounterForEachWarpUnderAnyCap, ()) {
  check_every_plan(kHopperModels.tf32_wgmma);
  check_every_plan(kHopperModels.half_wgmma);
}

RC_GTEST_PROP(Tf32Packing, HoldsAWholeLineAtOnceWhereAClusterCan, ()) {
  using namespace tf32_wgmma;
  const std::int64_t k = 127 + up_to_bits(18);
  const Packing chosen = packing(k);
  RC_ASSERT(chosen.warps > 0 && chosen.warps <= kMostPackWarps);
  for (const Strip& strip : {chosen.along_k, chosen.across_k}) {
    const int blocks = 1 << strip.blocks_log2;
    RC_ASSERT(blocks <= kMostClusterBlocks && strip.lines() <= kMostStripLines);
    RC_ASSERT(blocks * chosen.warps * kWarp * kPieceEntries >= strip.lines() * k || blocks == kMostClusterBlocks);
  }
}

}  // namespace
}  // namespace gemmshim::one_product
