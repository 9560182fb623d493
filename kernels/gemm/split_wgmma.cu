// Any FP32 GEMM on Hopper, as three FP16 tensor-core products with a guard that keeps FP32's accuracy.
// One launch packs both operands (split_pack.cuh) and a second multiplies them (split_product.cuh), panel by panel
// where they would pass the scratch cap. It wins wherever m and n are large enough to pay for packing.
#include "kernels/enqueue.h"
#include "kernels/gemm/split_pack.cuh"
#include "kernels/gemm/split_product.cuh"
#include "kernels/gemm/split_wgmma_plan.h"

namespace gemmshim::split_wgmma {
namespace {

StridedGemm panel_of(const StridedGemm& whole, const Panel& start, const Panel& size) {
  const auto cut = [&](View view, std::int64_t row, std::int64_t column, bool pointer_array) {
    view.offset_bytes += view.index(row, column) * std::int64_t{sizeof(float)};
    if (pointer_array && view.data != nullptr) {
      view.data = static_cast<const void* const*>(view.data) + start.batch;
    } else {
      view.offset_bytes += start.batch * view.batch_bytes;
    }
    return view;
  };
  StridedGemm part = whole;
  part.a = cut(whole.a, start.m, 0, whole.pointer_arrays);
  part.b = cut(whole.b, start.n, 0, whole.pointer_arrays);
  part.c = cut(whole.c, start.m, start.n, whole.pointer_arrays);
  part.d = cut(whole.d, start.m, start.n, whole.pointer_arrays);
  part.bias = cut(whole.bias, start.m, start.n, false);
  part.m = std::min(size.m, whole.m - start.m);
  part.n = std::min(size.n, whole.n - start.n);
  part.batch = std::min(size.batch, whole.batch - start.batch);
  return part;
}

bool enqueue_pack(const StridedGemm& gemm, const Packed& a, const Packed& b, const Packing& packing,
                  const Launch& launch) {
  const auto log2 = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };
  const auto operand = [&](const View& view, const Packed& packed, std::int64_t rows) {
    return PackedOperand{view, packed, static_cast<int>(rows), log2(packing.row_groups),
                         Divisor(ceil_div(rows, 8 * packing.row_groups))};
  };
  PackArguments arguments{.operands = {operand(gemm.a, a, gemm.m), operand(gemm.b, b, gemm.n)},
                          .alpha = gemm.alpha,
                          .k = static_cast<int>(gemm.k),
                          .cluster_log2 = log2(packing.cluster),
                          .pointer_arrays = gemm.pointer_arrays};
  arguments.strips_of_a = static_cast<int>(arguments.operands[0].strips.value() * std::int64_t{gemm.batch});
  const std::int64_t strips = arguments.strips_of_a + arguments.operands[1].strips.value() * gemm.batch;
  return enqueue<split_pack>(launch, {strips * packing.cluster, packing.warps * kWarp, 0, packing.cluster}, arguments);
}

// A panel at an edge may have fewer tiles than planned. It is then not sliced, so that it fits the planned layout.
bool enqueue_panel(const StridedGemm& gemm, const Plan& plan, const Launch& launch) {
  const Panel panel{gemm.m, gemm.n, gemm.k, gemm.batch};
  const bool as_planned = panel.tiles() == plan.panel.tiles();
  const Schedule schedule = as_planned ? plan.schedule : schedule_with(panel, launch.device, 1);
  const ScratchLayout layout = scratch_layout(plan.panel, plan.schedule);
  auto* scratch = static_cast<std::byte*>(launch.scratch);
  ProductArguments arguments{
      .gemm = gemm,
      .a = {scratch, reinterpret_cast<RowFacts*>(scratch + layout.facts_a), static_cast<int>(panel.row_tiles())},
      .b = {scratch + layout.packed_b, reinterpret_cast<RowFacts*>(scratch + layout.facts_b),
            static_cast<int>(panel.column_tiles())},
      .schedule = schedule,
      .order = {panel.row_tiles(), panel.column_tiles(), band_rows(kTile, panel.k)},
      .sliced_tiles = Divisor(std::max(schedule.sliced_tiles, 1)),
      .slices = Divisor(schedule.slices),
      .steps = static_cast<int>(panel.steps()),
      .block_steps = plan.block_steps,
      .rejected_jobs = reinterpret_cast<int*>(scratch + layout.rejected_jobs),
      .slice_sums = reinterpret_cast<SliceSums*>(scratch + layout.slice_sums),
      .counters = launch.counters,
      .guarded = launch.guard};
  arguments.mapped = map_result(gemm, arguments.result_map);
  const Grid grid{schedule.blocks, kProductThreads, sizeof(ProductShared), schedule.paired ? 2 : 1};
  return enqueue_pack(gemm, arguments.a, arguments.b, plan.packing, launch) &&
         enqueue<split_product>(launch, grid, arguments);
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  const StridedGemm whole = strided(problem);
  const Panel& size = plan.panel;
  LaunchStatus on_failure = LaunchStatus::refused;
  for (Panel start{}; start.batch < whole.batch; start.batch += size.batch) {
    for (start.n = 0; start.n < whole.n; start.n += size.n) {
      for (start.m = 0; start.m < whole.m; start.m += size.m) {
        if (!enqueue_panel(panel_of(whole, start, size), plan, launch)) return on_failure;
        on_failure = LaunchStatus::failed;
      }
    }
  }
  return LaunchStatus::enqueued;
}

}  // namespace gemmshim::split_wgmma

GEMMSHIM_KERNEL_EXPORT gemmshim::LaunchStatus gemmshim_launch_split_wgmma(const gemmshim::GemmProblem* problem,
                                                                          const gemmshim::Launch* launch) noexcept {
  using namespace gemmshim;
  if (split_wgmma::splits(*problem)) return run(*problem, best_plan<split_wgmma::kModel>(*problem, *launch), *launch);
  if (split_wgmma::stand_in(*problem, launch->device, launch->scratch_cap).is_split_direct)
    return run(*problem, best_plan<split_direct::kModel>(*problem, *launch), *launch);
  return fma_tiled::run(*problem, *launch);
}
