// The INT8 tensor-core instruction that every GPU has from Ampere on.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

// As mma_f16(), with two unsigned bytes in the place of each half.
__device__ __forceinline__ void mma_u8(std::uint32_t* sums, const std::uint32_t (&a)[4], const std::uint32_t* b) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

}  // namespace gemmshim::ptx
