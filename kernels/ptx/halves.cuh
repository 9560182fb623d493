// Moves the 16-bit halves of registers about, in one instruction each.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

// Two floats as a pair of BF16, rounded toward zero.
__device__ __forceinline__ std::uint32_t upper_halves(float low, float high) {
  return __byte_perm(__float_as_uint(low), __float_as_uint(high), 0x7632);
}

// Fills each half with its sign bit.
__device__ __forceinline__ std::uint32_t signs_of_halves(std::uint32_t pair) {
  asm("prmt.b32 %0, %0, 0, 0xbb99;" : "+r"(pair));
  return pair;
}

// Of two pairs of BF16, half by half, with any sign. A NaN is passed over.
__device__ __forceinline__ std::uint32_t larger_magnitudes(std::uint32_t first, std::uint32_t second) {
  asm("max.xorsign.abs.bf16x2 %0, %0, %1;" : "+r"(first) : "r"(second));
  return first;
}

}  // namespace gemmshim::ptx
