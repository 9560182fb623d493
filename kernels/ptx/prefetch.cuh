// A hint to the L2 cache.
#pragma once

namespace gemmshim::ptx {

inline constexpr int kCacheLineBytes = 128;

// Starts loading the line that holds `entry`, and does not wait for it.
__device__ __forceinline__ void prefetch_line(const void* entry) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(entry));
}

}  // namespace gemmshim::ptx
