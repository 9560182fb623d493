// What split_direct's launcher tells its blocks, and the job that each number stands for.
#pragma once

#include "kernels/gemm/common/operands.cuh"
#include "kernels/gemm/common/persistent_grid.h"
#include "kernels/gemm/common/rejects.cuh"
#include "kernels/gemm/common/tile_order.h"
#include "kernels/gemm/split_direct/operand_map.cuh"
#include "kernels/gemm/split_direct/plan.h"

namespace gemmshim::split_direct {

// In `gemm`, A is the long operand: where the plan says so, A and B are swapped, and so are m and n.
struct Arguments {
  StridedGemm gemm;
  TileOrder order;
  Divisor tiles;
  PersistentGrid grid;
  int slices;
  int slice_depth;
  int block_depth;
  Divisor cluster;
  int parts;
  bool swapped;
  bool reads_c;
  bool guarded;
  float4* partials;
  std::uint32_t* counters;
  Turn turn;
  packed_split::Rejects rejects;  // only as split_wgmma's second tier, which takes its tiles from this list
  bool mapped = false;
  OperandMap long_map;  // if mapped
  OperandMap short_map;

  Arguments(const StridedGemm& panel, const Plan& plan, const Launch& launch)
      : gemm(plan.swapped ? with_swapped_operands(panel) : panel),
        order(ceil_div(gemm.m, kLong), ceil_div(gemm.n, kTiles[plan.tile].short_side), band_rows(kLong, gemm.k)),
        tiles(tile_count({.m = gemm.m, .n = gemm.n, .batch = gemm.batch}, plan.tile, false)),
        grid(plan.cluster > 1 ? tiles.value() * plan.slices : launch.device.sm_count, job_us(gemm.k, plan)),
        slices(plan.slices),
        slice_depth(slice_steps(gemm.k, plan) * kTiles[plan.tile].step_depth),
        block_depth(plan.block_depth),
        cluster(plan.cluster),
        parts(parts_of(plan)),
        swapped(plan.swapped),
        reads_c(gemm.beta.device != nullptr || gemm.beta.bits != 0),
        guarded(launch.guard),
        partials(static_cast<float4*>(launch.scratch)),
        counters(launch.counters),
        turn(launch.turn),
        rejects(),
        long_map(),
        short_map() {}

  template <class Stages>
  void map_operands() {
    // Narrow tiles wait for memory, and TMA is up to 13% slower than the loaders on lines that start inside a sector.
    const bool slower = Stages::kShort <= 64 && gemm.a.along_k && gemm.a.ld % 8 != 0;
    mapped = !gemm.pointer_arrays && !slower &&
             long_map.describe<typename Stages::LongStep>(gemm.a, gemm.m, gemm.k, gemm.batch) &&
             short_map.describe<typename Stages::ShortStep>(gemm.b, gemm.n, gemm.k, gemm.batch);
  }

  [[nodiscard]] int blocks() const { return grid.blocks(tiles.value() * slices); }
};

// A tile, or a slice of its k. The loaders work it out and leave it in shared memory for the other roles.
struct alignas(16) Job {
  const float* a;  // at the tile's first row and the job's first entry
  const float* b;
  TilePlace tile;
  int depth;
  int long_rows;  // that the operand has from the tile on; 0 if nothing is read
  int short_rows;
  int slot;  // of the tile's parts in scratch
  int slice;
  bool last;  // of its block

  // Only in the second tier.
  bool whole;
  bool delicate;
  int tile_number;
  int skipped;  // entries at the slice's start, where every term is zero
};

template <bool kSecondTier>
__device__ __forceinline__ JobNumber job_of_block(const Arguments& arguments, int index) {
  const int tiles = kSecondTier ? *arguments.rejects.count : arguments.tiles.value();
  return arguments.grid.job_of(blockIdx.x, index, tiles * arguments.slices);
}

template <int kShort, int kStepDepth, bool kSecondTier>
__device__ __forceinline__ Job job_of(const Arguments& arguments, int index) {
  const JobNumber number = job_of_block<kSecondTier>(arguments, index);
  const StridedGemm& gemm = arguments.gemm;
  // All tiles have their first part done before any has its second. So blocks read the same range of k together, and
  // the adding up comes last and falls to many of them.
  const auto [cluster, rank] =
      kSecondTier ? Divisor::Result{number.number, 0} : arguments.cluster.divide(number.number);
  const auto of_rejected = [&](unsigned tiles) {
    return Divisor::Result{static_cast<int>(cluster / tiles), static_cast<int>(cluster % tiles)};
  };
  const auto [part, slot] = kSecondTier ? of_rejected(*arguments.rejects.count) : arguments.tiles.divide(cluster);
  const int slice = kSecondTier ? part : part * arguments.cluster.value() + rank;
  Job job{.slot = slot, .slice = slice, .last = number.last};
  int start = slice * arguments.slice_depth;
  int depth = min(depth_to_sum<float>(gemm) - start, arguments.slice_depth);
  if constexpr (kSecondTier) {
    const packed_split::RejectedTile rejected = arguments.rejects.tiles[slot];
    job.whole = rejected.whole;
    job.delicate = rejected.delicate;
    job.tile_number = rejected.tile;
    job.skipped = max(rejected.first / kStepDepth * kStepDepth - start, 0);
    depth = min(depth, round_up(rejected.last + 1, kStepDepth) - start) - job.skipped;
    start += job.skipped;
  }
  job.depth = depth;
  job.tile = kSecondTier ? arguments.rejects.list.place(job.tile_number) : arguments.order.place(slot);
  if (depth > 0) {
    const auto corner = [&](const View& view, int row) {
      return matrix_of<float>(view, gemm.pointer_arrays, job.tile.batch) + view.index(row, start);
    };
    job.long_rows = gemm.m - job.tile.row * kLong;
    job.short_rows = gemm.n - job.tile.column * kShort;
    job.a = corner(gemm.a, job.tile.row * kLong);
    job.b = corner(gemm.b, job.tile.column * kShort);
  }
  return job;
}

}  // namespace gemmshim::split_direct
