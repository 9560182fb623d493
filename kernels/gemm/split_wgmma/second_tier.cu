// Computes the entries that split_wgmma's guard rejected, as six BF16 products of the original operands. Those keep all
// 24 bits and FP32's range, and still take half of cuBLAS's time.
//
// It is split_direct's kernel with three changes. Its tiles come from the guard's list, so it mostly ends at once. It
// skips the ends of k where a tile's lines are zero. And it scales each line, so that tiny and non-finite entries
// need no FP64, and huge ones seldom do.
#include "kernels/gemm/split_direct/kernel.cuh"
#include "kernels/gemm/split_wgmma/second_tier.cuh"

namespace gemmshim::split_wgmma {

constexpr int kTileIndex = second_tier_plan(1).tile;
static_assert(split_direct::kLong == kTile && split_direct::kTiles[kTileIndex].short_side == kTile,
              "both tiers must number their tiles alike");

bool load_second_tier(const StridedGemm& gemm, const Launch& launch) {
  return split_direct::with_stages<kTileIndex, true>(gemm, [&]<class Stages>(std::type_identity<Stages>) {
    return loaded_kernel<split_direct::split_direct<Stages>>(launch) != nullptr;
  });
}

bool enqueue_second_tier(const StridedGemm& gemm, const Rejects& rejects, const Plan& plan, const Launch& launch) {
  split_direct::Plan direct = second_tier_plan(plan.second_tier_slices);
  direct.block_depth = plan.second_tier_block_depth;
  split_direct::Arguments arguments(gemm, direct, launch);
  arguments.rejects = rejects;
  return split_direct::enqueue_direct<kTileIndex, true>(launch, arguments);
}

}  // namespace gemmshim::split_wgmma
