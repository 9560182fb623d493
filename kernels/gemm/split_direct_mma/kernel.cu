// FP32 products from Ampere on as six BF16 products on mma.sync, split on the fly with no packing: the portable
// counterpart of split_direct. A block of four warps takes a tile of 128 by 32 to 64, or a slice of its k, and two
// blocks on an SM fill each other's gaps. It has half the peak of split_mma but one launch and one pass over memory, so
// it wins where a side of the result, or k, is some tens to hundreds.
#include "kernels/gemm/split_direct_mma/kernel.cuh"

namespace gemmshim::split_direct_mma {

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  return enqueue_panels(problem, panel_under(launch.scratch_cap, problem, plan), [&](const StridedGemm& panel) {
    const Arguments arguments(panel, plan, launch);
    const std::int64_t blocks = std::int64_t{arguments.tiles.value()} * plan.slices();
    return status_of_only_launch(with_index<kShortSides.size()>(plan.tile, [&](auto index) {
      return enqueue_blocks<decltype(index)::value, false>(launch, arguments, blocks);
    }));
  });
}

}  // namespace gemmshim::split_direct_mma

GEMMSHIM_GEMM_LAUNCHER(split_direct_mma)
