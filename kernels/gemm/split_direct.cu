// FP32 products on Hopper as six BF16 tensor-core products, split on the fly with no packing.
// Nothing is scaled, so a warp can judge its own sums, and redoes them in FP64 if it must. A block stays on its SM and
// takes one tile of 128 by 32 to 128 after another, or slices of their k. It has half the peak of split_wgmma but one
// launch and one pass over memory, so it wins where a side of the result, or k, is some tens to hundreds.
#include "kernels/enqueue.h"
#include "kernels/gemm/direct_feed.cuh"
#include "kernels/gemm/direct_product.cuh"
#include "kernels/gemm/direct_redo.cuh"
#include "kernels/gemm/direct_slices.cuh"
#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/split_direct_plan.h"

namespace gemmshim::split_direct {
namespace {

constexpr int kThreads = (kMultiplierWarps + kSplitterWarps) * kWarp + kLoaders;

// Where a lane's sums lie in the result: rows `in_long` and 8 on, by every fourth column from `in_short` on.
struct LanePlace {
  int in_long;
  int in_short;

  __device__ static constexpr int index(int row, int column) { return column / 2 * 4 + row * 2 + column % 2; }
};

template <int kSums>
__device__ __forceinline__ void store(const Arguments& arguments, const TilePlace& tile, const LanePlace& place,
                                      const float (&sums)[kSums]) {
  constexpr int kShort = 2 * kSums;
  constexpr int kColumns = kShort / 4;
  if (arguments.exchanged) {
    Vector<float, kColumns> runs[2];
#pragma unroll
    for (int e = 0; e < kSums; ++e) runs[e % 2].at[e / 2] = sums[LanePlace::index(e % 2, e / 2)];
    epilogue_of(arguments.gemm, tile, {kLong, kShort}, true)
        .store_many<false, 4>(runs, {place.in_short, place.in_long, 8});
  } else {
    Vector<float, 2> runs[kColumns];
#pragma unroll
    for (int e = 0; e < kSums; ++e) runs[e / 2].at[e % 2] = sums[LanePlace::index(e % 2, e / 2)];
    epilogue_of(arguments.gemm, tile, {kLong, kShort}).store_many<false, 8>(runs, {place.in_long, place.in_short, 4});
  }
}

template <class Stages>
__device__ __forceinline__ void multiply_and_finish(const Arguments& arguments, const Job& job, Stages& stages,
                                                    typename Stages::Cursor& at, int warp) {
  float sums[Stages::kSums] = {};
  Multiplier<Stages> multiplier(arguments, job, stages, at, warp);
  const bool safe = multiplier.multiply(uniform(job.depth), sums);
  at = multiplier.cursor();
  const unsigned lane = ptx::opaque(threadIdx.x) % kWarp;
  const LanePlace place{static_cast<int>(warp * kWarpRows + Multiplier<Stages>::Reader::row_of(lane / 4)),
                        static_cast<int>(lane % 4)};
  if (__any_sync(kAllLanes, arguments.guarded && !safe)) redo_in_fp64<Stages>(arguments, job, place.in_long, sums);
  if (const SliceOfTile slice = job.slice; __any_sync(kAllLanes, slice.count > 1)) {
    SliceSums slices(sums, warp);
    static_assert(decltype(slices)::inbox_bytes() <= sizeof stages.raw);
    const auto [cluster, rank] = arguments.cluster.divide(slice.index);
    const int clusters = arguments.cluster.divide(slice.count).quotient;
    auto* inbox = reinterpret_cast<float4*>(stages.raw);
    if (arguments.cluster.value() > 1 &&
        !slices.gather_in_cluster(arguments.cluster, rank, inbox, stages.slices_arrived[warp]))
      return;
    if (clusters > 1 && !slices.gather_in_scratch(arguments, slice, cluster, clusters)) return;
  }
  store(arguments, job.tile, place, sums);
}

template <class Stages>
__global__ __launch_bounds__(kThreads, 1) void split_direct(const __grid_constant__ Arguments arguments) {
  static_assert(sizeof(Stages) <= 227 * 1024);
  constexpr int kMultiplierRegisters = Stages::kShort > 96 ? 208 : 192;
  constexpr int kOtherRegisters = 256 - kMultiplierRegisters;
  extern __shared__ __align__(128) std::byte direct_shared[];
  auto& stages = *reinterpret_cast<Stages*>(direct_shared);
  const int warp = uniform(threadIdx.x / kWarp);
  if (warp < kMultiplierWarps && ptx::elect_one()) stages.init(warp);
  __syncthreads();

  if (warp < kMultiplierWarps) {
    ptx::raise_register_limit<kMultiplierRegisters>();
    stages.for_each_job([&](const Job& job, auto& at) { multiply_and_finish(arguments, job, stages, at, warp); });
  } else if (warp < kMultiplierWarps + kSplitterWarps) {
    ptx::lower_register_limit<kOtherRegisters>();
    stages.for_each_job(
        [&](const Job& job, auto& at) { split_short_operand(arguments, job, stages, at, warp - kMultiplierWarps); });
  } else {
    ptx::lower_register_limit<kOtherRegisters>();
    load_jobs(arguments, stages, threadIdx.x % kLoaders);
  }
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  const StridedGemm gemm = plan.exchanged ? exchanged(strided(problem)) : strided(problem);
  const Arguments arguments{
      .gemm = gemm,
      .order = {ceil_div(gemm.m, kLong), ceil_div(gemm.n, kTiles[plan.tile].short_side), band_rows(kLong, gemm.k)},
      .whole_tiles = plan.whole_tiles,
      .sliced_tiles = plan.sliced_tiles,
      .share = Divisor(plan.share),
      .pitch = Divisor(plan.pitch),
      .cluster = Divisor(plan.cluster),
      .exchanged = plan.exchanged,
      .reads_c = may_read_c(problem),
      .guarded = launch.guard,
      .parts = static_cast<float4*>(launch.scratch),
      .counters = launch.counters};
  return status_of_only_launch(with_index<kTiles.size()>(plan.tile, [&](auto index) {
    static constexpr Tile kTile = kTiles[decltype(index)::value];
    return with_layouts(gemm.a, gemm.b, [&](auto a, auto b) {
      using Chosen = Stages<kTile.short_side, kTile.step_depth, decltype(a)::value, decltype(b)::value>;
      return enqueue<split_direct<Chosen>>(launch, {plan.blocks, kThreads, sizeof(Chosen), plan.cluster}, arguments);
    });
  }));
}

}  // namespace gemmshim::split_direct

GEMMSHIM_KERNEL_EXPORT gemmshim::LaunchStatus gemmshim_launch_split_direct(const gemmshim::GemmProblem* problem,
                                                                           const gemmshim::Launch* launch) noexcept {
  using namespace gemmshim::split_direct;
  return run(*problem, gemmshim::best_plan<kModel>(*problem, *launch), *launch);
}
