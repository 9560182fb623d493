// What the roles of split_product.cuh share: the launcher's arguments, shared memory, and the job behind each number.
#pragma once

#include "kernels/gemm/register_tile.cuh"
#include "kernels/gemm/split_guard.cuh"
#include "kernels/gemm/split_slices.cuh"
#include "kernels/gemm/tile_order.h"

namespace gemmshim::split_wgmma {

inline constexpr int kStages = 5;
using Multipliers = Team<1, 8>;
using Finishers = Team<2, 3>;
inline constexpr int kProductThreads = Multipliers::kThreads + Finishers::kThreads + kWarp;
static_assert(kTile == fma_tiled::kTile && Multipliers::kThreads == fma_tiled::kThreads);

struct ProductArguments {
  StridedGemm gemm;
  Packed a;
  Packed b;
  Schedule schedule;
  TileOrder order;
  Divisor sliced_tiles;
  Divisor slices;
  int steps;
  int block_steps;
  int* rejected_jobs;
  SliceSums* slice_sums;
  std::uint32_t* counters;
  bool guarded;
  bool mapped;
  CUtensorMap result_map;  // if mapped
};

struct ProductShared {
  struct Stage {
    std::byte a[kPackedStepBytes];
    std::byte b[kPackedStepBytes];
  };

  struct ForMultipliers {
    Screen screen;
    alignas(float2) float bias[kTile];
  };

  union alignas(1024) {
    Stage stages[kStages];
    fma_tiled::Shared redo;
  };
  StagedTile tile;  // at a multiple of 1024 bytes, for its swizzle
  union {           // there is no room for both
    ForMultipliers for_multipliers;
    Guard guard;
  };
  ptx::Barrier stage_full[kStages];
  ptx::Barrier stage_empty[kStages];
  ptx::Barrier tile_full;
  ptx::Barrier tile_empty;
  int rejected_count;
  int handed_count;
  HandedSlice handed[kMostSlicesOfBlock];
};
static_assert(sizeof(ProductShared) <= 227 * 1024 && offsetof(ProductShared, tile) % 1024 == 0);

// Slices come first, so that they have all been handed in when the blocks come back to them.
struct Job {
  TilePlace tile;
  int sliced_tile = -1;
  int slice = 0;
  int first_step = 0;
  int steps;

  __device__ Job(const ProductArguments& arguments, int number) : steps(arguments.steps) {
    int tile_number = number - arguments.schedule.pieces();
    if (tile_number < 0) {
      const auto [quotient, remainder] = arguments.sliced_tiles.divide(number);
      slice = arguments.schedule.paired ? number % 2 : quotient;
      sliced_tile = arguments.schedule.paired ? number / 2 : remainder;
      tile_number = arguments.schedule.whole_tiles + sliced_tile;
      first_step = arguments.slices.divide(slice * arguments.steps).quotient;
      steps = arguments.slices.divide((slice + 1) * arguments.steps).quotient - first_step;
    }
    tile = arguments.order.place(tile_number);
  }

  __device__ bool is_slice() const { return sliced_tile >= 0; }

  // Of all its tile's slices.
  __device__ SliceSums* slice_sums(const ProductArguments& arguments) const {
    return arguments.slice_sums + sliced_tile * arguments.schedule.slices;
  }

  __device__ SliceCounter counter(const ProductArguments& arguments) const {
    return {arguments.counters + sliced_tile, arguments.schedule.slices};
  }
};

struct StageCursor {
  int index = 0;
  int parity = 0;

  __device__ void advance() {
    if (++index < kStages) return;
    index = 0;
    parity ^= 1;
  }
};

}  // namespace gemmshim::split_wgmma
