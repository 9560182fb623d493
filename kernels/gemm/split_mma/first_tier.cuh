// The first tier: the product of two packed operands. A block takes one 128 x 128 tile, or one slice of its k, and all
// of its eight warps copy, multiply and store. No block waits for another.
#pragma once

#include "kernels/gemm/common/register_parts.cuh"
#include "kernels/gemm/split_mma/finish.cuh"
#include "kernels/gemm/split_mma/mainloop.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::split_mma {

inline constexpr int kThreadSums = kStrips * kStripSums;

// Each thread looks at one of the tile's rows and columns.
__device__ __forceinline__ LineSummary own_line(const Rejects& rejects, const TilePlace& tile) {
  static_assert(kThreads == 2 * kTile);
  const LineFacts* side =
      threadIdx.x < kTile ? rejects.of_a.of_tile(tile.batch, tile.row) : rejects.of_b.of_tile(tile.batch, tile.column);
  return side[threadIdx.x % kTile];
}

// The whole block calls it. If some line is out of the ordinary, every warp surveys them all and gets the same answer.
__device__ __forceinline__ Outlook outlook_of(const ProductArguments& arguments, const TilePlace& tile,
                                              const LineSummary& line) {
  const bool odd = line.small != 0 || (line.bits & LineSummary::kUnusual) != 0 || (threadIdx.x == 0 && line.is_zero());
  // The vote tells ptxas that the warp stays together, without which the main loop gets no uniform registers.
  if (!__any_sync(kAllLanes, __syncthreads_or(odd))) return {Doubt::none, true};
  Outlook outlook = Survey(arguments.rejects, tile).outlook(arguments.gemm.k);
  if (!arguments.guarded) outlook.doubt = Doubt::none;
  return outlook;
}

// Adds up the job's running sums, each of which ends with its block of steps or its slice.
__device__ __forceinline__ void sum_steps(const ProductArguments& arguments, const Job& job, Pipeline& pipeline,
                                          const ProductShared& shared, Sums& accum) {
  // Neither registers nor shared memory have room for the total so far, so it waits in local memory.
  volatile float earlier[kThreadSums];
  for (int step = job.first_step, slice = job.slice;;) {
    const int steps = min(arguments.first_step_of(slice + 1) - step, arguments.block_steps);
    Sums cross = {};
#pragma unroll
    for (int e = 0; e < kThreadSums; ++e) accum[e / kStripSums][e % kStripSums] = 0;
    Multiplier().multiply(steps, pipeline, accum, cross);
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip)
      complete_sums(accum[strip], cross[strip], shared.lines, shared.outlook.all_truncated, StripPlace(strip));
    if (step > job.first_step) {
#pragma unroll
      for (int e = 0; e < kThreadSums; ++e) accum[e / kStripSums][e % kStripSums] += earlier[e];
    }
    step += steps;
    if (step == job.end_step) return;
    if (step == arguments.first_step_of(slice + 1)) ++slice;
#pragma unroll
    for (int e = 0; e < kThreadSums; ++e) earlier[e] = accum[e / kStripSums][e % kStripSums];
  }
}

// Whichever slice arrives last adds them all, in their order, as one block would. True in that block.
__device__ __forceinline__ bool join_slices(Sums& accum, const ProductArguments& arguments, ProductShared& shared,
                                            const Job& job) {
  using Parts = RegisterParts<kThreads, kThreadSums>;
  const Parts parts{reinterpret_cast<float(&)[kThreadSums]>(accum)};
  const int slices = arguments.slices.value();
  const auto part = [&](int slice) {
    return arguments.partials + (job.sliced_tile * slices + slice) * Parts::kQuads + threadIdx.x;
  };
  parts.store(part(job.slice));
  if (!arrives_last(arguments.counters + job.sliced_tile, slices, threadIdx.x == 0, shared.arrived_last,
                    [] { __syncthreads(); }))
    return false;
  parts.gather<1>(slices, [&](int slice, int offset) { return __ldcg(part(slice) + offset); });
  return true;
}

__global__ __launch_bounds__(kThreads, 1) void split_mma_product(const __grid_constant__ ProductArguments arguments) {
  extern __shared__ ProductShared product_shared[];
  ProductShared& shared = product_shared[0];
  if (missed(arguments.turn)) return;
  const Job job(arguments, blockIdx.x);
  const LineSummary line = own_line(arguments.rejects, job.tile);  // first, or it would queue behind the copies
  Pipeline pipeline(arguments, job, shared);
  shared.lines.set(threadIdx.x, line, arguments.gemm.k);
  const Outlook outlook = outlook_of(arguments, job.tile, line);
  if (__any_sync(kAllLanes, outlook.doubt == Doubt::rejected)) {
    if (job.slice == 0 && threadIdx.x < kWarp)
      arguments.rejects.post(job.tile_number, job.tile, arguments.gemm.k, true);
    return ptx::wait_for_quads();
  }
  if (job.slice == 0) epilogue_of(arguments.gemm, job.tile, {kTile, kTile}).prefetch_c(threadIdx.x, kThreads);
  if (threadIdx.x == 0) {
    shared.job = job;
    shared.outlook = outlook;
  }
  const TileExtent extent = extent_of(arguments.gemm, job.tile, {kTile, kTile});
  const StripPlace place(0);
  Sums accum = {};
  if (__any_sync(kAllLanes, place.first_row() < extent.rows && place.first_column() < extent.columns)) {
    sum_steps(arguments, job, pipeline, shared, accum);
  } else {
    pipeline.only_copy(job.end_step - job.first_step);
  }
  ptx::wait_for_quads();
  __syncthreads();
  const Job done = shared.job;
  if (!done.is_slice() || join_slices(accum, arguments, shared, done)) finish_tile(accum, arguments, shared, done);
}

}  // namespace gemmshim::split_mma
