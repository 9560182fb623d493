// What the parts of first_tier.cuh share: the launcher's arguments, shared memory, a block's job and a thread's sums.
#pragma once

#include "kernels/gemm/packed_split/thread_sums.cuh"
#include "kernels/gemm/split_mma/packed_format.cuh"
#include "kernels/ptx/uniform.cuh"

namespace gemmshim::split_mma {

inline constexpr int kStages = 3;
inline constexpr int kStageBytes = 2 * kPackedStepBytes;  // a step of A, and then of B
inline constexpr int kWarps = 8;
inline constexpr int kThreads = kWarps * kWarp;

// A warp's part of the tile is two strips, side by side.
inline constexpr int kStrips = 2;
inline constexpr int kStripRows = 64;
inline constexpr int kStripColumns = 16;
inline constexpr int kStripSums = kStripRows * kStripColumns / kWarp;  // in each thread
using Sums = float[kStrips][kStripSums];

struct ProductArguments : PackedProduct {
  Divisor sliced_tiles;
  Divisor slices;
  int steps;
  int block_steps;
  std::uint32_t* counters;
  Turn turn;
  bool guarded;

  __device__ int first_step_of(int slice) const { return slices.divide(slice * steps).quotient; }
};

// Whole tiles come first, so that the slices fill the last wave.
struct Job {
  int tile_number;
  TilePlace tile;
  int sliced_tile = -1;
  int slice = 0;
  int first_step = 0;
  int end_step;

  __device__ Job(const ProductArguments& arguments, int number) : tile_number(number), end_step(arguments.steps) {
    if (const int whole_tiles = arguments.schedule.whole_tiles; tile_number >= whole_tiles) {
      const auto [quotient, remainder] = arguments.sliced_tiles.divide(tile_number - whole_tiles);
      slice = quotient;
      sliced_tile = remainder;
      tile_number = whole_tiles + sliced_tile;
      first_step = arguments.first_step_of(slice);
      end_step = arguments.first_step_of(slice + 1);
    }
    tile = arguments.rejects.list.place(tile_number);
  }

  __device__ bool is_slice() const { return sliced_tile >= 0; }
};

// A tile on its way to D.
struct Finished {
  alignas(16) float columns[kTile][kTile + 8];  // padded, so that half a warp stages its sums in different banks
  TileMask rejected;
};

struct alignas(128) ProductShared {
  union {
    std::byte stages[kStages * kStageBytes];
    Finished finished;
  };
  TileLines lines;
  Job job;  // the main loop has no registers to keep these two in
  Outlook outlook;
  int arrived_last;
};
static_assert(sizeof(ProductShared) <= 99 * 1024);

// Where a thread's sums of one strip lie in the tile. The upper half of a tile, like the left half, has one warp on
// each of an SM's four schedulers, so a thin tile at an edge ends sooner.
class StripPlace {
 public:
  // A whole warp makes it. In a uniform register, the warp's number takes none of the main loop's.
  __device__ explicit StripPlace(int strip)
      : warp_(ptx::uniform(threadIdx.x / kWarp)), lane_(threadIdx.x % kWarp), strip_(strip) {}

  __device__ unsigned first_row() const { return (warp_ ^ warp_ / 4) % 2 * kStripRows; }
  __device__ unsigned first_column() const { return (warp_ / 2 * kStrips + strip_) * kStripColumns; }
  __device__ unsigned row() const { return first_row() + lane_ % 4 * 2; }
  __device__ unsigned column() const { return first_column() + lane_ / 4; }

 private:
  unsigned warp_;
  unsigned lane_;
  int strip_;
};

}  // namespace gemmshim::split_mma
