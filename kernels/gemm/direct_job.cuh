// What split_direct's launcher tells its blocks, and the job that each number stands for.
#pragma once

#include "kernels/gemm/operands.cuh"
#include "kernels/gemm/split_direct_plan.h"
#include "kernels/gemm/tile_order.h"

namespace gemmshim::split_direct {

// In `gemm`, A is the long operand: where the plan says so, A and B are exchanged, and so are m and n.
struct Arguments {
  StridedGemm gemm;
  TileOrder order;
  int whole_tiles;
  int sliced_tiles;
  Divisor share;
  Divisor pitch;
  Divisor cluster;
  bool exchanged;
  bool reads_c;
  bool guarded;
  float4* parts;
  std::uint32_t* counters;
};

// Which part of a sliced tile a job is.
struct SliceOfTile {
  int tile;        // among the sliced ones
  int first_slot;  // of the tile's parts in scratch
  int index;
  int count;  // 1 for a whole tile
};

// A tile, or a slice of its k. The loaders work it out and leave it in shared memory for the other roles.
struct alignas(16) Job {
  const float* a;  // at the tile's first row and the slice's first entry
  const float* b;
  TilePlace tile;
  int depth;
  SliceOfTile slice;
  bool last;  // of its block
};

// A block's jobs, one after another.
template <int kShort, int kStepDepth>
class Jobs {
 public:
  __device__ explicit Jobs(const Arguments& arguments)
      : next_whole_(blockIdx.x), next_step_(next_whole_ * arguments.share.value()) {}

  __device__ __forceinline__ Job next(const Arguments& arguments) {
    const StridedGemm& gemm = arguments.gemm;
    const int share = arguments.share.value();
    const int pitch = arguments.pitch.value();
    const int end_step = min(static_cast<int>(blockIdx.x + 1) * share, arguments.sliced_tiles * pitch);
    Job job{.depth = depth_to_sum<float>(gemm), .slice = {.count = 1}};
    int number = next_whole_;
    int start = 0;
    if (next_whole_ < arguments.whole_tiles) {
      next_whole_ += gridDim.x;
    } else {
      const auto [sliced, first_step] = arguments.pitch.divide(next_step_);
      const int steps = min(end_step - next_step_, pitch - first_step);
      const int first_block = arguments.share.divide(sliced * pitch).quotient;
      const int last_block = arguments.share.divide((sliced + 1) * pitch - 1).quotient;
      job.slice = {sliced, arguments.cluster.divide(first_block).quotient + sliced,
                   static_cast<int>(blockIdx.x) - first_block, last_block - first_block + 1};
      number = arguments.whole_tiles + sliced;
      start = first_step * kStepDepth;
      job.depth = min(job.depth - start, steps * kStepDepth);
      next_step_ += steps;
    }
    job.last = next_whole_ >= arguments.whole_tiles && next_step_ >= end_step;
    job.tile = arguments.order.place(number);
    if (job.depth > 0) {
      const auto corner = [&](const View& view, int row) {
        return matrix_of<float>(view, gemm.pointer_arrays, job.tile.batch) + view.index(row, start);
      };
      job.a = corner(gemm.a, job.tile.row * kLong);
      job.b = corner(gemm.b, job.tile.column * kShort);
    }
    return job;
  }

 private:
  int next_whole_;
  int next_step_;
};

}  // namespace gemmshim::split_direct
