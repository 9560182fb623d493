// FP32 products on Hopper as six BF16 tensor-core products, split on the fly with no packing.
// Nothing is scaled, so a warp can judge its own sums, and redoes in FP64 those that it must. A block takes one tile of
// 128 by 32 to 128 after another, or slices of their k. It has half the peak of split_wgmma but one launch and one pass
// over memory, so it wins where a side of the result, or k, is some tens to hundreds.
#include "kernels/gemm/split_direct/kernel.cuh"
#include "kernels/gemm/split_direct/plan.h"

namespace gemmshim::split_direct {

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  return enqueue_panels(problem, panel_under(launch.scratch_cap, problem, plan), [&](const StridedGemm& panel) {
    Arguments arguments(panel, plan, launch);
    return status_of_only_launch(with_index<kTiles.size()>(
        plan.tile, [&](auto index) { return enqueue_direct<decltype(index)::value, false>(launch, arguments); }));
  });
}

}  // namespace gemmshim::split_direct

GEMMSHIM_GEMM_LAUNCHER(split_direct)
