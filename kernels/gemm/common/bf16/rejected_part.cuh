// What a second tier keeps in shared memory of a rejected tile.
#pragma once

#include "kernels/gemm/common/bf16/raw_loader.cuh"
#include "kernels/gemm/common/bf16/sizes.h"
#include "kernels/gemm/common/rejects.cuh"

namespace gemmshim::split_direct {

// LineFacts::second_tier_scale of each line of a job's tile.
struct JobScales {
  float of_long[kLong];
  float of_short[kLong];

  // Applied twice, it unscales a sum. One factor could leave FP32's range, and two unequal ones would round differently
  // with the lines swapped.
  __device__ float root(int i, int j) const { return inverse_root(of_long[i]) * inverse_root(of_short[j]); }

  // The part of that which waits until a tile's slices are added up. So no slice overflows alone, and yet a small sum
  // that FP64 has redone does not underflow.
  __device__ float last_root(int i, int j) const { return fminf(root(i, j), 4); }

 private:
  __device__ static float inverse_root(float scale) {
    return __uint_as_float(0x5f400000 - (__float_as_uint(fabsf(scale)) >> 1));
  }
};

// What the second tier reads of a job's tile, beside the operands.
struct RejectedPart {
  JobScales scales;
  packed_split::TileMask mask;  // unless the whole tile is rejected
};

// It lands with the job's first step.
template <class Job>
__device__ __forceinline__ void copy_rejected(const packed_split::Rejects& rejects, const Job& job, RejectedPart& to,
                                              unsigned thread) {
  static_assert(kLoaders == kLong && sizeof to.mask == kLoaders * sizeof(Quad));
  const auto copy_scale = [&](float* scales, const packed_split::OperandFacts& operand, int tile) {
    ptx::copy_cached<4>(ptx::shared_address(scales + thread),
                        &operand.of_tile(job.tile.batch, tile)[thread].second_tier_scale, true);
  };
  copy_scale(to.scales.of_long, rejects.of_a, job.tile.row);
  copy_scale(to.scales.of_short, rejects.of_b, job.tile.column);
  ptx::copy_quad(ptx::shared_address(&to.mask) + thread * sizeof(Quad),
                 reinterpret_cast<const Quad*>(rejects.masks + job.tile_number) + thread, !job.whole);
}

}  // namespace gemmshim::split_direct
