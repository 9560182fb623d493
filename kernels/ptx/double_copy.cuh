// An asynchronous copy of 8 bytes a thread from global to shared memory. It joins the groups of quad_copy.cuh.
#pragma once

#include "kernels/ptx/quad_copy.cuh"

namespace gemmshim::ptx {

// Writes a zero if the double does not exist.
__device__ __forceinline__ void copy_double(std::uint32_t to_shared, const void* from, bool exists) {
  asm volatile(
      "{.reg .pred none; setp.eq.b32 none, %2, 0; cp.async.ca.shared.global [%0], [%1], 8, none;}" ::"r"(to_shared),
      "l"(from), "r"(static_cast<int>(exists))
      : "memory");
}

}  // namespace gemmshim::ptx
