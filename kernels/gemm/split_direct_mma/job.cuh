// What split_direct_mma's launcher tells its blocks, and the job that each number stands for.
#pragma once

#include "kernels/gemm/common/operands.cuh"
#include "kernels/gemm/common/persistent_grid.h"
#include "kernels/gemm/common/rejects.cuh"
#include "kernels/gemm/common/tile_order.h"
#include "kernels/gemm/split_direct_mma/plan.h"

namespace gemmshim::split_direct_mma {

// The second tier takes a rejected tile in halves, each as one of the widest tiles.
inline constexpr int kWidestTile = kShortSides.size() - 1;
inline constexpr int kHalves = 2;
static_assert(kLong == packed_split::kTile && kHalves * kShortSides[kWidestTile] == packed_split::kTile);

// In `gemm`, A is the long operand: where the plan says so, A and B are swapped, and so are m and n.
struct Arguments {
  StridedGemm gemm;
  Plan plan;
  int slice_depth;
  int block_depth;
  bool swapped;
  bool guarded;
  float4* partials;
  std::uint32_t* counters;
  Turn turn;

  // Not in the second tier.
  TileOrder order;
  Divisor tiles;

  // Only in the second tier, whose blocks take one job after another, as the host does not know how many there are.
  packed_split::Rejects rejects{};
  PersistentGrid grid;

  Arguments(const StridedGemm& panel, const Plan& chosen, const Launch& launch)
      : gemm(chosen.swapped != 0 ? with_swapped_operands(panel) : panel),
        plan(chosen),
        slice_depth(slice_steps(gemm.k, plan) * kStepDepth),
        block_depth(plan.block_depth),
        swapped(plan.swapped != 0),
        guarded(launch.guard),
        partials(static_cast<float4*>(launch.scratch)),
        counters(launch.counters),
        turn(launch.turn),
        order(ceil_div(gemm.m, kLong), ceil_div(gemm.n, kShortSides[plan.tile]), band_rows(kLong, gemm.k)),
        tiles(tile_count({.m = panel.m, .n = panel.n, .batch = panel.batch}, plan)) {}
};

// A tile, or a slice of its k. It lies in shared memory, as the main loop needs all registers.
struct Job {
  const float* a;  // at the tile's first row and the job's first entry; only if depth > 0
  const float* b;
  TilePlace tile;  // in the second tier, of the whole rejected one
  int depth;
  int long_rows;  // that the operand has from the tile on
  int short_rows;
  int slot;  // of the tile's parts in scratch
  int slice;

  // Only in the second tier.
  bool whole;
  bool delicate;
  int tile_number;
  int first_column;  // of this half
  int skipped;       // entries at the slice's start, where every term is zero

  // threadIdx.x by way of memory. Otherwise ptxas keeps what is derived from it through the main loop, and spills.
  unsigned zero;
  __device__ unsigned thread() const { return threadIdx.x + zero; }
};

// All tiles have their first slice done before any has its second, so blocks read the same range of k together.
template <int kShort, bool kSecondTier>
__device__ __forceinline__ Job job_of(const Arguments& arguments, int number) {
  const StridedGemm& gemm = arguments.gemm;
  const int slots = kSecondTier ? kHalves * *arguments.rejects.count : 1;
  const auto [slice, slot] =
      kSecondTier ? Divisor::Result{number / slots, number % slots} : arguments.tiles.divide(number);
  const int start = slice * arguments.slice_depth;
  Job job{.depth = min(depth_to_sum<float>(gemm) - start, arguments.slice_depth), .slot = slot, .slice = slice};
  if constexpr (kSecondTier) {
    const packed_split::RejectedTile rejected = arguments.rejects.tiles[slot / kHalves];
    job.tile = arguments.rejects.list.place(rejected.tile);
    job.whole = rejected.whole;
    job.delicate = rejected.delicate;
    job.tile_number = rejected.tile;
    job.first_column = slot % kHalves * kShort;
    job.skipped = max(rejected.first / kStepDepth * kStepDepth - start, 0);
    job.depth = min(job.depth, round_up(rejected.last + 1, kStepDepth) - start) - job.skipped;
  } else {
    job.tile = arguments.order.place(slot);
  }
  const int row = job.tile.row * kLong;
  const int column = job.tile.column * (kSecondTier ? kHalves * kShort : kShort) + job.first_column;
  job.long_rows = gemm.m - row;
  job.short_rows = gemm.n - column;
  if (job.depth > 0) {
    job.a = matrix_of<float>(gemm.a, gemm.pointer_arrays, job.tile.batch) + gemm.a.index(row, start + job.skipped);
    job.b = matrix_of<float>(gemm.b, gemm.pointer_arrays, job.tile.batch) + gemm.b.index(column, start + job.skipped);
  }
  return job;
}

}  // namespace gemmshim::split_direct_mma
