// Computes the entries that the guard rejected in TF32 itself. One launch packs the lines of their tiles again, over
// the halves, and another multiplies those tiles. Both mostly end at once.
#pragma once

#include "kernels/gemm/tf32_wgmma/piece.cuh"
#include "kernels/gemm/tf32_wgmma/rejects.cuh"
#include "kernels/ptx/floats.cuh"

namespace gemmshim::tf32_wgmma {

struct SecondTier : EveryTile {
  struct MaskSurvey : NoSurvey {
    std::uint32_t in_every_patch = kWholePatch;

    __device__ bool tabulate(RowTable& /*scales*/, int /*lane*/) const { return in_every_patch == kWholePatch; }
  };

  Rejects rejects;

  __device__ int tile_count(const Product& /*product*/) const { return rejects.listed_count(); }
  __device__ int tile_at(int index) const { return rejects.listed(index); }
  __device__ bool skips(const Job& job, const TileThread& thread) const { return !rejects.has_warp(job, thread); }

  __device__ MaskSurvey survey(const Product& /*product*/, const Job& job, const TileThread& thread) const {
    MaskSurvey masks;
#pragma unroll
    for (int patch = 0; patch < kPatches; ++patch) masks.in_every_patch &= rejects.mask(job, thread, patch);
    return masks;
  }

  __device__ auto chooser(const Product& /*product*/, const Job& job) const {
    return [&](PatchSums& /*sums*/, int patch, std::uint32_t /*existing*/) {
      return rejects.mask(job, TileThread::mine(), patch);
    };
  }
};

inline constexpr int kRepackWarps = 8;  // each takes 64 entries of the same strip of lines
inline constexpr int kRepackBlocksOfSm = 4;
inline constexpr Strip kRepackedStrip{2, 0};

// The tensor core would truncate. So does this where rounding would overflow.
__device__ __forceinline__ std::uint32_t to_tf32(float x) {
  const std::uint32_t rounded = ptx::rounded_to_tf32(x);
  return isinf(__uint_as_float(rounded)) ? __float_as_uint(x) : rounded;
}

template <bool kAlongK>
__device__ __forceinline__ void repack_lines(const StridedGemm& gemm, const PackedOperand& operand, bool of_b,
                                             const Rejects& rejects) {
  const PiecePlace<kAlongK> place(threadIdx.x, kRepackedStrip.groups_log2);
  const unsigned strips = ceil_div(operand.lines, kRepackedStrip.lines());
  const unsigned per_matrix = strips * ceil_div(steps_of(gemm.k), kRepackWarps);
#pragma unroll 1
  for (unsigned share = blockIdx.x; share < per_matrix * gemm.batch; share += gridDim.x) {
    const int batch = share / per_matrix;
    const int line = share % strips * kRepackedStrip.lines() + place.group * kGroupLines;
    const int step = share % per_matrix / strips * kRepackWarps + place.step;
    if (step >= steps_of(gemm.k) || !rejects.has_line(of_b, operand.line_number(batch, line))) continue;
    Piece<kAlongK> piece;
    piece.load(gemm, operand, batch, line, step, place.chunk);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      std::byte* rows = operand.row_of(batch, line, 2 * step + half);
#pragma unroll
      for (int i = 0; i < kGroupLines; ++i) {
        Chunk chunk;
#pragma unroll
        for (int e = 0; e < 4; ++e) chunk.at[e] = to_tf32(piece(i, 4 * half + e));
        store_chunk(rows + i * kRowBytes, line + i, place.chunk, chunk);
      }
    }
  }
}

__global__ __launch_bounds__(kRepackWarps* kWarp, kRepackBlocksOfSm) void repack_rejected(
    const __grid_constant__ ProductArguments<SecondTier> arguments) {
  const Product& product = arguments.product;
  const Rejects& rejects = arguments.tier.rejects;
  if (missed(product.turn) || !rejects.any()) return;
  rejects.list_tiles(product.tiles);
#pragma unroll 1
  for (int of_b = 0; of_b < 2; ++of_b) {
    const PackedOperand& operand = of_b ? product.b : product.a;
    operand.source.along_k ? repack_lines<true>(product.gemm, operand, of_b, rejects)
                           : repack_lines<false>(product.gemm, operand, of_b, rejects);
  }
}

}  // namespace gemmshim::tf32_wgmma
