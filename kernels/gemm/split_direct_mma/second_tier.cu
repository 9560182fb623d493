// Computes the entries that split_mma's guard rejected, as six BF16 products of the original operands.
//
// It is split_direct_mma's kernel with three changes. Its tiles come from the guard's list, so it mostly ends at once.
// It skips the ends of k where a tile's lines are zero. And it scales each line, so that only sums of huge lines may
// have to be redone.
#include "kernels/gemm/split_direct_mma/kernel.cuh"
#include "kernels/gemm/split_direct_mma/second_tier.h"

namespace gemmshim::split_direct_mma {

static_assert(has_counters(kHalves * kMostTilesWithParts, {.group_slices = kMostParts}));

bool load_second_tier(const StridedGemm& gemm, const Launch& launch) {
  return with_stages<kWidestTile, true>(gemm, [&]<class Chosen>(std::type_identity<Chosen>) {
    return loaded_kernel<split_direct_mma<Chosen>>(launch) != nullptr;
  });
}

bool enqueue_second_tier(const StridedGemm& gemm, const packed_split::Rejects& rejects, int slices, int block_depth,
                         const Launch& launch) {
  constexpr double kStepUs = 3;  // roughly, to bound the life of a block
  const Plan plan{.tile = kWidestTile, .group_slices = slices, .block_depth = block_depth};
  Arguments arguments(gemm, plan, launch);
  arguments.rejects = rejects;
  arguments.grid = {kBlocksOnSm * launch.device.sm_count, (slice_steps(gemm.k, plan) + 1) * kStepUs};
  const int tiles = ceil_div(gemm.m, kLong) * ceil_div(gemm.n, kLong) * gemm.batch;
  return enqueue_blocks<kWidestTile, true>(launch, arguments, arguments.grid.blocks(kHalves * tiles * slices));
}

}  // namespace gemmshim::split_direct_mma
