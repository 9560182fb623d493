// The FP16 tensor-core instruction that every GPU has from Ampere on, and the load of its operands.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

// Four 8 x 8 matrices of halves. Lane 8i + g gives the address of row g of matrix i, and lane 4g + t gets word t of row
// g of each.
__device__ __forceinline__ void load_half_matrices(std::uint32_t* words, std::uint32_t from_shared) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(from_shared)
               : "memory");
}

// Four 8 x 8 matrices of halves. Lane 8i + r gives the address of row r of matrix i, and lane 4g + t gets entry g of
// rows 2t and 2t + 1 of each.
__device__ __forceinline__ void load_transposed_matrices(std::uint32_t* words, std::uint32_t from_shared) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(from_shared)
               : "memory");
}

// Adds a 16 x 16 by 16 x 8 product to four sums. `a` is the upper and the lower matrix of the first 8 terms, and then
// of the last 8. Lane 4g + t holds columns 2t and 2t + 1 of row g, and then of row g + 8.
__device__ __forceinline__ void mma_f16(float* sums, const std::uint32_t (&a)[4], std::uint32_t b_first,
                                        std::uint32_t b_last) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_first), "r"(b_last));
}

}  // namespace gemmshim::ptx
