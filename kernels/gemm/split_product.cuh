// The product of two packed operands. A block stays on its SM and takes one 128 x 128 tile after another, in three
// roles: one thread copies steps into shared memory, two warpgroups multiply them, and three warps guard and store
// the tile before. No block waits for another, but for the two of a cluster.
#pragma once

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

// Where in D the staged tile can be copied as it is, or null. The multipliers add C where the tile has room for it,
// which is where it holds no earlier block of steps.
__device__ __forceinline__ float* corner_if_copied(const ProductArguments& arguments, const Epilogue<float>& epilogue,
                                                   const Job& job) {
  if (job.sliced_tile >= 0 || min(epilogue.rows(), epilogue.columns()) < kTile) return nullptr;
  if (epilogue.is_plain()) return epilogue.corner_if_copied();
  return arguments.steps <= arguments.block_steps ? epilogue.corner_if_updated() : nullptr;
}

// What of a tile is left for this block to finish.
struct Share {
  Columns columns;
  bool watched;
};

// Adds the other slices of a sliced tile to this one. A slice's sums are lower bounds on |A||B| too, so one slice that
// passes the screen clears the tile. All slices are asked, or the bits would depend on which comes last.
template <class Team>
__device__ __forceinline__ Share join_slices(const ProductArguments& arguments, StagedTile& tile, const Job& job,
                                             const Team& team) {
  if (std::is_same_v<Team, Multipliers> && arguments.schedule.paired) {
    const auto [other, watched] = tile.meet_pair(1 - job.slice, team);
    const int middle = watched ? kTile : kTile / 2;  // the guard needs the whole tile in one block
    const Columns mine = job.slice == 0 ? Columns{0, middle} : Columns{middle, kTile};
    tile.add_from_pair(other, mine, team);
    return {mine, watched};
  }
  if (job.sliced_tile < 0) return {{0, kTile}, tile.watched()};
  const int slices = arguments.schedule.slices;
  const std::int64_t first = std::int64_t{job.sliced_tile} * slices;
  int* watched = arguments.slices_watched + first;
  if (team.thread == 0) watched[job.slice] = tile.watched() ? 1 : 0;
  if (!tile.gather_slices(arguments.slice_sums + first * kTile * kTile, job.slice, slices,
                          arguments.counters + job.sliced_tile, team))
    return {};
  if (tile.doubt() != Doubt::screened) return {{0, kTile}, tile.watched()};
  return {{0, kTile}, __all_sync(kAllLanes, __ldcg(watched + min(team.lane(), slices - 1)) != 0) != 0};
}

// False if the guard leaves the whole tile to be redone.
template <class Team>
__device__ __forceinline__ bool guard_tile(const ProductArguments& arguments, ProductShared& shared, int number,
                                           const TilePlace& place, const Team& team) {
  const TileOperands operands{extent_of(arguments.gemm, place, {kTile, kTile}),
                              arguments.a.tile_facts(place.batch, place.row),
                              arguments.b.tile_facts(place.batch, place.column)};
  if (shared.guard.mend(shared.tile, arguments.gemm, operands, arguments.guarded, team)) return true;
  if (team.thread == 0) arguments.rejected_jobs[shared.rejected_count++ * gridDim.x + blockIdx.x] = number;
  return false;
}

template <class Team>
__device__ __forceinline__ void finish_job(const ProductArguments& arguments, ProductShared& shared, int number,
                                           const Team& team) {
  if (!shared.tile.can_be_copied() || shared.tile.watched()) {
    const Job job(arguments, number);
    const auto [mine, watched] = join_slices(arguments, shared.tile, job, team);
    if (mine.first == mine.end) return;
    if (watched && !guard_tile(arguments, shared, number, job.tile, team)) return;
    if (!shared.tile.can_be_copied())
      return shared.tile.store(epilogue_of(arguments.gemm, job.tile, {kTile, kTile}), mine, team);
  }
  shared.tile.copy(arguments.gemm.d.ld, team);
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

// The multipliers finish the last tile themselves: they have nothing else to do, and there are more of them.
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
    if (number + schedule.blocks >= schedule.jobs()) break;
    shared.tile_full.arrive();
  }
  Multipliers::sync();
  finish_job(arguments, shared, number, Multipliers{ptx::opaque(threadIdx.x)});
  Multipliers::sync();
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
    if (job.slice == 0) epilogue.prefetch_c(team().thread, Finishers::kThreads);
    return corner_if_copied(arguments, epilogue, job);
  };
  float* corner = look_at(blockIdx.x);
  for (int number = blockIdx.x, parity = 0;; number += schedule.blocks, parity ^= 1) {
    const bool adds_c = value_of<float>(arguments.gemm.beta) != 0;
    if (shared.tile.prepare(summaries, corner, adds_c, arguments.gemm.c.ld, team()) == Doubt::screened)
      shared.guard.set_screen(summaries, team());
    shared.tile_empty.arrive();
    if (number + schedule.blocks >= schedule.jobs()) return;
    corner = look_at(number + schedule.blocks);
    shared.tile_full.wait(parity);
    finish_job(arguments, shared, ptx::opaque(number), team());
  }
}

// Unsplit: the tiles that the guard rejected, or every tile where alpha == 0 and nothing was packed.
__device__ __forceinline__ void redo_tiles(const ProductArguments& arguments, ProductShared& shared, bool every_tile) {
  const Schedule& schedule = arguments.schedule;
#pragma unroll 1
  for (int index = 0; every_tile || index < shared.rejected_count; ++index) {
    const int number =
        every_tile ? blockIdx.x + index * schedule.blocks : arguments.rejected_jobs[index * gridDim.x + blockIdx.x];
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
      shared.rejected_count = 0;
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
