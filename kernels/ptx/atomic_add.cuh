// Additions to a counter in global memory that order other accesses. cuda::atomic_ref would use a generic address.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

// Both return what the counter held before.
__device__ __forceinline__ std::uint32_t add_acquiring(std::uint32_t* counter, std::uint32_t step) {
  std::uint32_t earlier = 0;
  asm volatile("atom.acquire.gpu.global.add.u32 %0, [%1], %2;" : "=r"(earlier) : "l"(counter), "r"(step) : "memory");
  return earlier;
}

__device__ __forceinline__ std::uint32_t add_releasing_too(std::uint32_t* counter, std::uint32_t step) {
  std::uint32_t earlier = 0;
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], %2;" : "=r"(earlier) : "l"(counter), "r"(step) : "memory");
  return earlier;
}

}  // namespace gemmshim::ptx
