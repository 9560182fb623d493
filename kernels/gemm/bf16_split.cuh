// An FP32 value as three BF16 pieces, which hold all its 24 bits and have its range, and the few cases in which
// products of such pieces are not as good as FP32.
#pragma once

#include <cuda_bf16.h>

#include <cstdint>

#include "kernels/gemm/operands.cuh"

namespace gemmshim::split_direct {

inline constexpr std::uint32_t kBf16Bits = 0xffff0000;  // of a float

enum Piece : std::uint8_t { kHigh, kMiddle, kLow, kPieces };

// A lane's entries of 16 rows by 16.
struct RawFragment {
  Quad rows[2];
};

// 16 rows by 16 entries, each piece as the four registers of a tensor-core operand.
struct Pieces {
  std::uint32_t of[kPieces][4];
};

class Splitter {
 public:
  __device__ __forceinline__ Pieces split(const RawFragment& raw) {
    Pieces pieces;
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      float x = raw.rows[r % 2].at[r / 2 * 2];
      float y = raw.rows[r % 2].at[r / 2 * 2 + 1];
#pragma unroll
      for (int piece = kHigh; piece < kLow; ++piece) {
        const __nv_bfloat162 rounded = __floats2bfloat162_rn(x, y);
        const std::uint32_t bits = pieces.of[piece][r] = reinterpret_cast<const std::uint32_t&>(rounded);
        x -= __uint_as_float(bits << 16);
        y -= __uint_as_float(bits & kBf16Bits);
      }
      pieces.of[kLow][r] = __byte_perm(__float_as_uint(x), __float_as_uint(y), 0x7632);
      last_pieces_ |= __float_as_uint(x) | __float_as_uint(y);
    }
    return pieces;
  }

  // Whether some entry was so tiny that its last piece fell below BF16's range.
  __device__ bool lost_bits() const { return (last_pieces_ & 0xffff) != 0; }

 private:
  std::uint32_t last_pieces_ = 0;
};

// `rest` is the part of each sum that did not come from two high pieces. Inf and NaN do not split, and rounding a piece
// up can overflow. It can also lift a sum of integers past 2^24, where it is rounded though FP32 holds the true sum.
template <int kCount>
__device__ __forceinline__ bool may_differ_from_fp32(const float (&sums)[kCount], const float (&rest)[kCount]) {
  constexpr float kNearLongIntegers = 0.97F * 0x1p24F;
  constexpr float kPastLongIntegers = 1.001F * 0x1p24F;
  bool large = false;
#pragma unroll
  for (const float sum : sums) large |= !(fabsf(sum) < kNearLongIntegers);
  if (!large) return false;
  bool unsafe = false;
#pragma unroll
  for (int e = 0; e < kCount; ++e) {
    const float size = fabsf(sums[e]);
    unsafe |=
        !(size < 0x1p127F) || (size >= kNearLongIntegers && size <= kPastLongIntegers && rest[e] == rintf(rest[e]));
  }
  return unsafe;
}

}  // namespace gemmshim::split_direct
