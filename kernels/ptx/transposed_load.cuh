// Loads a tensor core's operands whose terms lie in separate lines of shared memory.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

// Four 8 x 8 matrices of halves. Lane 8i + r gives the address of row r of matrix i, and lane 4g + t gets entry g of
// rows 2t and 2t + 1 of each.
__device__ __forceinline__ void load_transposed_matrices(std::uint32_t* words, std::uint32_t from_shared) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(from_shared)
               : "memory");
}

}  // namespace gemmshim::ptx
