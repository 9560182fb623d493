// The product of two packed operands. A block stays on its SM and takes one 128 x 128 tile after another, in three
// roles: one thread copies steps into shared memory, two warpgroups multiply them, and three warps guard and store
// the tile before. No block waits for another, but for the two of a cluster.
#pragma once

#include "kernels/gemm/split_finish.cuh"
#include "kernels/gemm/split_multiply.cuh"
#include "kernels/gemm/split_redo.cuh"
#include "kernels/ptx/bulk_copy.cuh"
#include "kernels/ptx/opaque.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace gemmshim::split_wgmma {

__device__ __forceinline__ void copy_steps(const ProductArguments& arguments, ProductShared& shared) {
  const Schedule& schedule = arguments.schedule;
  StageCursor stage;
  for (int number = blockIdx.x; number < schedule.jobs(); number += schedule.blocks) {
    const Job job(arguments, number);
    const std::byte* a = arguments.a.tile_halves(job.tile.batch, job.tile.row, arguments.steps);
    const std::byte* b = arguments.b.tile_halves(job.tile.batch, job.tile.column, arguments.steps);
#pragma unroll 1
    for (std::int64_t step = job.first_step; step < job.first_step + job.steps; ++step, stage.advance()) {
      shared.stage_empty[stage.index].wait(stage.parity ^ 1);
      ptx::Barrier& full = shared.stage_full[stage.index];
      full.arrive_expecting(sizeof(ProductShared::Stage));
      ptx::bulk_copy(shared.stages[stage.index].a, a + step * kPackedStepBytes, kPackedStepBytes, full);
      ptx::bulk_copy(shared.stages[stage.index].b, b + step * kPackedStepBytes, kPackedStepBytes, full);
    }
  }
}

// Only whole sums can be finished in registers. C needs the staged tile, which must hold no earlier block of steps.
__device__ __forceinline__ Target target_of(const ProductArguments& arguments, const Epilogue<float>& epilogue,
                                            const Job& job) {
  const Target through_epilogue{nullptr, job.tile, Finish::none};
  if (!arguments.mapped && min(epilogue.rows(), epilogue.columns()) < kTile) return through_epilogue;
  if (job.is_slice() && (!arguments.schedule.paired || epilogue.changes_sums())) return through_epilogue;
  if (!epilogue.changes_sums()) return {epilogue.corner(), job.tile, Finish::none};
  if (arguments.gemm.activation == Activation::gelu) return through_epilogue;
  if (!epilogue.reads_c()) return {epilogue.corner(), job.tile, Finish::without_c};
  if (!epilogue.updates_quads_in_place() || arguments.steps > arguments.block_steps) return through_epilogue;
  return {epilogue.corner(), job.tile, Finish::with_c};
}

__device__ __forceinline__ auto read_summaries(const ProductArguments& arguments, const TilePlace& tile,
                                               const Finishers& team) {
  StagedTile::Summaries<Finishers> summaries;
#pragma unroll
  for (int index = 0; index < summaries.kCount; ++index) {
    const unsigned line = summaries.line(team, index);
    const bool of_row = line < kTile;
    const int row = (of_row ? tile.row : tile.column) * kTile + line % kTile;
    const RowFacts* facts = (of_row ? arguments.a : arguments.b).tile_facts(tile.batch, 0);
    const bool exists = row < (of_row ? arguments.gemm.m : arguments.gemm.n);
    summaries.bits[index] = exists ? facts[row].bits() : std::bit_cast<std::uint64_t>(RowSummary::absent());
  }
  return summaries;
}

__device__ __forceinline__ void stage_bias(const StridedGemm& gemm, const TilePlace& place, float (&bias)[kTile],
                                           const Finishers& team) {
  if (team.thread >= kTile / 2) return;
  float2 pair{-0.0F, -0.0F};  // as Epilogue::bias_of() has it
  if (gemm.bias.data != nullptr) {
    const Epilogue<float> epilogue = epilogue_of(gemm, place, {kTile, kTile});
    pair = {epilogue.bias_of(2 * team.thread), epilogue.bias_of(2 * team.thread + 1)};
  }
  reinterpret_cast<float2*>(bias)[team.thread] = pair;
}

// The multipliers finish the last job themselves, and then come back to the block's slices: they have nothing else to
// do, and there are more of them.
__device__ __forceinline__ void multiply_jobs(const ProductArguments& arguments, ProductShared& shared) {
  const Schedule& schedule = arguments.schedule;
  const int warpgroup = __shfl_sync(kAllLanes, threadIdx.x / (4 * kWarp), 0);
  StageCursor stage;
  int number = blockIdx.x;
  for (int parity = 0;; number += schedule.blocks, parity ^= 1) {
    const Job job(arguments, number);
    for (int left = job.steps; left > 0;) {
      const int steps = min(left, arguments.block_steps);
      float sums[64] = {};
      float cross[64];
      multiply_steps(steps, shared, stage, warpgroup, sums, cross);
      stage_sums(sums, cross, arguments.gemm, shared, left == job.steps, left == steps, parity);
      left -= steps;
    }
    if (arguments.mapped && shared.tile.has_corner()) ptx::fence_async_proxy();
    if (number + schedule.blocks >= schedule.jobs()) break;
    shared.tile_full.arrive();
  }
  Multipliers::sync();
  const auto team = [] { return Multipliers{ptx::opaque(threadIdx.x)}; };
  finish_job(arguments, shared, number, team());
  Multipliers::sync();
#pragma unroll 1
  for (int index = 0; index < shared.handed_count; ++index) {
    come_back(arguments, shared, index, team());
    Multipliers::sync();
  }
  if (team().thread == 0) ptx::wait_for_boxes();
}

__device__ __forceinline__ void finish_jobs(const ProductArguments& arguments, ProductShared& shared) {
  const Schedule& schedule = arguments.schedule;
  const auto team = [] { return Finishers{ptx::opaque(threadIdx.x) - Multipliers::kThreads}; };
  StagedTile::Summaries<Finishers> summaries;
  // A job is looked at a tile early: later, its reads would wait behind that tile's stores.
  const auto look_at = [&](int number) {
    const Job job(arguments, number);
    summaries = read_summaries(arguments, job.tile, team());
    const Epilogue<float> epilogue = epilogue_of(arguments.gemm, job.tile, {kTile, kTile});
    if (!job.is_slice() || (schedule.paired && job.slice == 0)) epilogue.prefetch_c(team().thread, Finishers::kThreads);
    return target_of(arguments, epilogue, job);
  };
  if (arguments.mapped && team().thread == 0) ptx::prefetch_map(arguments.result_map);
  Target target = look_at(blockIdx.x);
  for (int number = blockIdx.x, parity = 0;; number += schedule.blocks, parity ^= 1) {
    const Doubt doubt = shared.tile.prepare(summaries, target, team());
    if (doubt == Doubt::screened) shared.for_multipliers.screen.set(summaries, team());
    if (target.finish != Finish::none) stage_bias(arguments.gemm, target.place, shared.for_multipliers.bias, team());
    const bool holds_c = target.finish == Finish::with_c && doubt <= Doubt::screened;
    if (!arguments.mapped) {
      if (holds_c) shared.tile.load_c(target.corner, arguments.gemm.c.ld, team());
    } else if (team().thread == 0) {
      ptx::wait_for_boxes();
      if (holds_c) shared.tile.fetch_c(arguments.result_map, shared.tile_empty);
    }
    shared.tile_empty.arrive();
    if (number + schedule.blocks >= schedule.jobs()) return;
    target = look_at(number + schedule.blocks);
    shared.tile_full.wait(parity);
    finish_job(arguments, shared, ptx::opaque(number), team());
  }
}

// Unsplit: the tiles that the guard rejected, or every tile where alpha == 0 and nothing was packed.
__device__ __forceinline__ void redo_tiles(const ProductArguments& arguments, ProductShared& shared, bool every_tile) {
  const Schedule& schedule = arguments.schedule;
#pragma unroll 1
  for (int index = 0; every_tile || index < shared.rejected_count; ++index) {
    const int slot = blockIdx.x + index * schedule.blocks;
    const int number = every_tile ? slot : arguments.rejected_jobs[slot];
    if (number >= schedule.jobs()) return;
    const Job job(arguments, number);
    if (every_tile && job.slice > 0) continue;
    redo_tile<Multipliers::kBarrier>(arguments.gemm, job.tile, shared.redo, ptx::opaque(threadIdx.x));
  }
}

__global__ __launch_bounds__(kProductThreads,
                             1) void split_product(const __grid_constant__ ProductArguments arguments) {
  extern __shared__ ProductShared product_shared[];
  ProductShared& shared = product_shared[0];
  // One warp would take 0.4 us to start all the barriers.
  if (const int warp = __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0); warp <= kStages && ptx::elect_one()) {
    if (warp < kStages) {
      shared.stage_full[warp].init(1);
      shared.stage_empty[warp].init(Multipliers::kWarps);
    } else {
      shared.tile_full.init(Multipliers::kThreads);
      shared.tile_empty.init(Finishers::kThreads);
      shared.rejected_count = shared.handed_count = 0;
    }
    ptx::fence_async_proxy();
  }
  __syncthreads();
  const bool nothing_to_sum = value_of<float>(arguments.gemm.alpha) == 0;

  if (threadIdx.x < Multipliers::kThreads) {
    ptx::raise_register_limit<208>();
    if (!nothing_to_sum) multiply_jobs(arguments, shared);
    redo_tiles(arguments, shared, nothing_to_sum);
  } else {
    ptx::lower_register_limit<88>();
    if (nothing_to_sum) return;
    if (threadIdx.x < Multipliers::kThreads + Finishers::kThreads) {
      finish_jobs(arguments, shared);
    } else if (threadIdx.x % kWarp == 0) {
      copy_steps(arguments, shared);
    }
  }
}

}  // namespace gemmshim::split_wgmma
