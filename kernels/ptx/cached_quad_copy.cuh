// An asynchronous copy of 16 bytes that other warps of the SM will want too.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

// As copy_quad(), but through L1.
__device__ __forceinline__ void copy_cached_quad(std::uint32_t to_shared, const void* from, bool exists) {
  asm volatile(
      "{.reg .pred none; setp.eq.b32 none, %2, 0; cp.async.ca.shared.global [%0], [%1], 16, none;}" ::"r"(to_shared),
      "l"(from), "r"(static_cast<int>(exists))
      : "memory");
}

}  // namespace gemmshim::ptx
