// The widest wgmma, on operands in swizzled shared memory.
#pragma once

#include "kernels/ptx/wgmma.cuh"

namespace gemmshim::ptx {

enum class WideOperand { u8, f16, bf16, tf32 };

// Describes lines of 128 bytes along k, in the 128-byte swizzle.
__device__ __forceinline__ std::uint64_t swizzled_lines(std::uint32_t shared_address) {
  return std::uint64_t{1} << 62 | plain_matrices(shared_address, 16, 8 * 128);
}

#define GEMMSHIM_4_OF(kind, i) kind(d[i]), kind(d[i + 1]), kind(d[i + 2]), kind(d[i + 3])
#define GEMMSHIM_16_OF(kind, i) \
  GEMMSHIM_4_OF(kind, i), GEMMSHIM_4_OF(kind, i + 4), GEMMSHIM_4_OF(kind, i + 8), GEMMSHIM_4_OF(kind, i + 12)
#define GEMMSHIM_64_OF(kind, i) \
  GEMMSHIM_16_OF(kind, i), GEMMSHIM_16_OF(kind, i + 16), GEMMSHIM_16_OF(kind, i + 32), GEMMSHIM_16_OF(kind, i + 48)
#define GEMMSHIM_TEN(t) ",%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9"
// clang-format off
#define GEMMSHIM_WGMMA_WIDE(kind, form, modifiers)                                                       \
  asm volatile("{.reg .pred keep; setp.ne.b32 keep, %130, 0; wgmma.mma_async.sync.aligned.m64n256" form  \
               " {" GEMMSHIM_NUMBERS64 ",%64,%65,%66,%67,%68,%69"                                        \
               GEMMSHIM_TEN(7) GEMMSHIM_TEN(8) GEMMSHIM_TEN(9) GEMMSHIM_TEN(10) GEMMSHIM_TEN(11)         \
               ",%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, keep" modifiers ";}"              \
               : GEMMSHIM_64_OF(kind, 0), GEMMSHIM_64_OF(kind, 64)                                       \
               : "l"(a), "l"(b), "r"(static_cast<int>(accumulate)))
// clang-format on

// d (64 x 256) = a b' + (accumulate ? d : 0), over 32 bytes of each line. Sums of bytes wrap around.
template <WideOperand kOperand, class Accumulator>
__device__ __forceinline__ void wgmma_wide(Accumulator (&d)[128], std::uint64_t a, std::uint64_t b, bool accumulate) {
  if constexpr (kOperand == WideOperand::u8) {
    GEMMSHIM_WGMMA_WIDE("+r", "k32.s32.u8.u8", "");
  } else if constexpr (kOperand == WideOperand::f16) {
    GEMMSHIM_WGMMA_WIDE("+f", "k16.f32.f16.f16", ", 1, 1, 0, 0");
  } else if constexpr (kOperand == WideOperand::bf16) {
    GEMMSHIM_WGMMA_WIDE("+f", "k16.f32.bf16.bf16", ", 1, 1, 0, 0");
  } else {
    GEMMSHIM_WGMMA_WIDE("+f", "k8.f32.tf32.tf32", ", 1, 1");
  }
}

template <int kCount>
__device__ __forceinline__ void pin(std::uint32_t (&registers)[kCount]) {
#pragma unroll
  for (int e = 0; e < kCount; ++e) asm volatile("" : "+r"(registers[e])::"memory");
}

}  // namespace gemmshim::ptx
