// Operations on floats that have an instruction but no function.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

// Unlike fmaxf, it keeps a NaN.
__device__ __forceinline__ float max_or_nan(float x, float y) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
  return x;
}

// To nearest, or to even on a tie. From compute capability 9.0 on.
__device__ __forceinline__ std::uint32_t rounded_to_tf32(float x) {
  std::uint32_t bits = 0;
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return bits;
}

// Rounded to nearest. What would be infinite becomes the largest number.
__device__ __forceinline__ std::uint32_t finite_bf16_pair(float low, float high) {
  std::uint32_t pair = 0;
  asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

}  // namespace gemmshim::ptx
