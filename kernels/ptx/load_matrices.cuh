// Transposes 16-bit entries on their way out of shared memory.
#pragma once

#include "kernels/ptx/barrier.cuh"

namespace gemmshim::ptx {

// Lane 8q + r gives the place of row r of 8 x 8 matrix q. Lane 4g + t gets rows 2t and 2t + 1 of each one's column g.
__device__ __forceinline__ void load_transposed_matrices(std::uint32_t (&matrices)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
               : "r"(shared_address(row))
               : "memory");
}

}  // namespace gemmshim::ptx
