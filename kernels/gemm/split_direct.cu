// FP32 products on Hopper as six BF16 tensor-core products, split on the fly with no packing.
// Nothing is scaled, so a warp can judge its own sums, and redoes them in FP64 if it must. A block stays on its SM and
// takes one tile of 128 by 32 to 128 after another, or slices of their k. It has half the peak of split_wgmma but one
// launch and one pass over memory, so it wins where a side of the result, or k, is some tens to hundreds.
#include "kernels/enqueue.h"
#include "kernels/gemm/direct_product.cuh"
#include "kernels/gemm/direct_slices.cuh"
#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/split_direct_plan.h"
#include "kernels/ptx/mma_f64.cuh"

namespace gemmshim::split_direct {
namespace {

constexpr int kThreads = (kMultiplierWarps + kSplitterWarps) * kWarp + kLoaders;

// Where a lane's sums lie in the result: rows `in_long` and 8 on, by every fourth column from `in_short` on.
struct LanePlace {
  int in_long;
  int in_short;

  __device__ static constexpr int index(int row, int column) { return column / 2 * 4 + row * 2 + column % 2; }
};

// FP64 tensor cores leave their sums in the same places.
template <int kSums>
__device__ __forceinline__ void redo_in_fp64(const Arguments& arguments, const Job& job, int in_long,
                                             float (&sums)[kSums]) {
  const StridedGemm& gemm = arguments.gemm;
  const int t = threadIdx.x % 4;
  const int g = threadIdx.x % kWarp / 4;
  const int long_rows = gemm.m - job.tile.row * kLong;
  const int short_rows = gemm.n - job.tile.column * 2 * kSums;
  const int in_short = g / 2 + g % 2 * 4;
  const float* a = job.a;
  const float* b = job.b;
  const int depth = __shfl_sync(kAllLanes, job.depth, 0);
  double wide[kSums / 4][2][2] = {};
#pragma unroll(kSums > 48 ? 1 : 2)
  for (int done = 0; done < depth; done += 4) {
    const auto entry = [&](const float* matrix, const View& view, int row, int rows) {
      return done + t < depth && row < rows ? matrix[view.index(row, done + t)] : 0.0F;
    };
    const float upper = entry(a, gemm.a, in_long, long_rows);
    const float lower = entry(a, gemm.a, in_long + 8, long_rows);
#pragma unroll
    for (int j = 0; j < kSums / 4; ++j)
      ptx::mma_f64(wide[j][0], wide[j][1], upper, lower, entry(b, gemm.b, ptx::opaque(in_short) + 8 * j, short_rows));
  }
#pragma unroll
  for (int e = 0; e < kSums; ++e) sums[e] = static_cast<float>(wide[e / 4][e / 2 % 2][e % 2]);
}

template <int kSums>
__device__ __forceinline__ void store(const Arguments& arguments, const TilePlace& tile, const LanePlace& place,
                                      const float (&sums)[kSums]) {
  constexpr int kColumns = kSums / 2;
  const StridedGemm& gemm = arguments.gemm;
  const int long_row = tile.row * kLong;
  const int short_row = tile.column * 2 * kSums;
  const int long_rows = gemm.m - long_row;
  const int short_rows = gemm.n - short_row;
  if (arguments.exchanged) {
    Vector<float, kColumns> runs[2];
#pragma unroll
    for (int e = 0; e < kSums; ++e) runs[e % 2].at[e / 2] = sums[LanePlace::index(e % 2, e / 2)];
    Epilogue<float>(gemm, tile.batch, short_row, long_row, short_rows, long_rows)
        .store_many<false, 4>(runs, {place.in_short, place.in_long, 8});
  } else {
    Vector<float, 2> runs[kColumns];
#pragma unroll
    for (int e = 0; e < kSums; ++e) runs[e / 2].at[e % 2] = sums[LanePlace::index(e % 2, e / 2)];
    Epilogue<float>(gemm, tile.batch, long_row, short_row, long_rows, short_rows)
        .store_many<false, 8>(runs, {place.in_long, place.in_short, 4});
  }
}

template <class Pipeline>
struct Shared {
  Pipeline pipeline;
  ptx::Barrier slices_arrived[kMultiplierWarps];

  static_assert(SliceSums<Pipeline::kSums>::inbox_bytes() <= Pipeline::spare_bytes());
};

template <class Pipeline>
__device__ __forceinline__ void multiply_and_finish(const Arguments& arguments, const Job& job,
                                                    Shared<Pipeline>& shared, typename Pipeline::Cursor& at, int warp) {
  float sums[Pipeline::kSums] = {};
  const bool safe = shared.pipeline.multiply(arguments, job, at, warp, sums);
  const unsigned lane = ptx::opaque(threadIdx.x) % kWarp;
  const LanePlace place{static_cast<int>(warp * kWarpRows + Pipeline::LongReader::row_of(lane / 4)),
                        static_cast<int>(lane % 4)};
  if (__any_sync(kAllLanes, arguments.guarded && !safe)) redo_in_fp64(arguments, job, place.in_long, sums);
  if (const SliceOfTile slice = job.slice; __any_sync(kAllLanes, slice.count > 1)) {
    SliceSums slices(sums, warp);
    const auto [cluster, rank] = arguments.cluster.divide(slice.index);
    const int clusters = arguments.cluster.divide(slice.count).quotient;
    if (arguments.cluster.value() > 1 &&
        !slices.gather_in_cluster(arguments.cluster, rank, shared.pipeline.spare_memory(), shared.slices_arrived[warp]))
      return;
    if (clusters > 1 && !slices.gather_in_scratch(arguments, slice, cluster, clusters)) return;
  }
  store(arguments, job.tile, place, sums);
}

template <class Pipeline>
__global__ __launch_bounds__(kThreads, 1) void split_direct(const __grid_constant__ Arguments arguments) {
  extern __shared__ __align__(128) std::byte direct_shared[];
  auto& shared = *reinterpret_cast<Shared<Pipeline>*>(direct_shared);
  const int warp = __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0);
  if (warp < kMultiplierWarps && ptx::elect_one()) {
    shared.pipeline.init(warp);
    shared.slices_arrived[warp].init(1);
    ptx::fence_barrier_init();
  }
  __syncthreads();
  Pipeline& pipeline = shared.pipeline;
  constexpr int kMultiplierRegisters = Pipeline::kShort > 96 ? 208 : 192;
  constexpr int kOtherRegisters = 256 - kMultiplierRegisters;
  if (warp < kMultiplierWarps) {
    ptx::raise_register_limit<kMultiplierRegisters>();
    pipeline.for_each_job([&](const Job& job, auto& at) { multiply_and_finish(arguments, job, shared, at, warp); });
  } else if (warp < kMultiplierWarps + kSplitterWarps) {
    ptx::lower_register_limit<kOtherRegisters>();
    pipeline.for_each_job(
        [&](const Job& job, auto& at) { pipeline.split(arguments, job, at, warp - kMultiplierWarps); });
  } else {
    ptx::lower_register_limit<kOtherRegisters>();
    pipeline.load_jobs(arguments, threadIdx.x % kLoaders);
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
      .guarded = launch.guard,
      .parts = static_cast<float4*>(launch.scratch),
      .counters = launch.counters};
  return status_of_only_launch(with_index<kTiles.size()>(plan.tile, [&](auto index) {
    static constexpr Tile kTile = kTiles[decltype(index)::value];
    return with_layouts(gemm.a, gemm.b, [&](auto a, auto b) {
      using Chosen = Pipeline<kTile.short_side, kTile.step_depth, decltype(a)::value, decltype(b)::value>;
      static_assert(sizeof(Shared<Chosen>) <= 227 * 1024);
      return enqueue<split_direct<Chosen>>(launch, {plan.blocks, kThreads, sizeof(Shared<Chosen>), plan.cluster},
                                           arguments);
    });
  }));
}

}  // namespace gemmshim::split_direct

GEMMSHIM_KERNEL_EXPORT gemmshim::LaunchStatus gemmshim_launch_split_direct(const gemmshim::GemmProblem* problem,
                                                                           const gemmshim::Launch* launch) noexcept {
  using namespace gemmshim::split_direct;
  return run(*problem, gemmshim::best_plan<kModel>(*problem, *launch), *launch);
}
