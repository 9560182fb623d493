// How packing leaves an operand for wide_tile's main loop: as [batch][tile][step][line], with a swizzled row of 128
// bytes for each. Entries past the end of k are zeros. Lines past the operand's edge hold anything, and affect no
// result.
#pragma once

#include "kernels/gemm/one_product/plan.h"
#include "kernels/gemm/one_product/window.cuh"

namespace gemmshim::one_product {

using Chunk = Words<4>;  // what the swizzle moves as one
inline constexpr int kRowBytes = wide_tile::kStepBytes;
inline constexpr int kRowChunks = kRowBytes / sizeof(Chunk);

struct PackedOperand {
  View source;
  std::byte* packed;
  int lines;  // of one matrix
  int steps;

  // Among the lines of all the batch's tiles.
  __device__ std::int64_t line_number(int batch, int line) const {
    return std::int64_t{batch} * round_up(lines, kTile) + line;
  }

  __device__ std::byte* row_of(int batch, int line, int step) const {
    const unsigned in_tile = static_cast<unsigned>(line) % kTile;
    return packed + (line_number(batch, line - in_tile) * steps + std::int64_t{step} * kTile + in_tile) * kRowBytes;
  }
};

__device__ __forceinline__ void store_chunk(std::byte* row, unsigned line, unsigned index, const Chunk& chunk) {
  __builtin_assume(__isGlobal(row));
  *reinterpret_cast<uint4*>(row + (index ^ line % 8) * sizeof chunk) = std::bit_cast<uint4>(chunk);
}

}  // namespace gemmshim::one_product
