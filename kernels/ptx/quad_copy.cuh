// Asynchronous copies of up to 16 bytes a thread from global to shared memory.
#pragma once

#include "kernels/ptx/barrier.cuh"

namespace gemmshim::ptx {

// Copies 16 aligned bytes past L1, or writes zeros if they do not exist.
__device__ __forceinline__ void copy_quad(std::uint32_t to_shared, const void* from, bool exists) {
  asm volatile(
      "{.reg .pred none; setp.eq.b32 none, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, none;}" ::"r"(to_shared),
      "l"(from), "r"(static_cast<int>(exists))
      : "memory");
}

// The same for 4, 8 or 16 bytes, through L1.
template <int kBytes>
__device__ __forceinline__ void copy_cached(std::uint32_t to_shared, const void* from, bool exists) {
  asm volatile(
      "{.reg .pred none; setp.eq.b32 none, %2, 0; cp.async.ca.shared.global [%0], [%1], %3, none;}" ::"r"(to_shared),
      "l"(from), "r"(static_cast<int>(exists)), "n"(kBytes)
      : "memory");
}

// Reads only the first `bytes` of a quad, and writes zeros for the rest.
__device__ __forceinline__ void copy_part_of_quad(std::uint32_t to_shared, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to_shared), "l"(from), "r"(bytes) : "memory");
}

// As copy_part_of_quad(), word by word. compute-sanitizer takes that to read all 16 bytes, which at the end of an
// allocation it reports.
__device__ __forceinline__ void copy_words_of_quad(std::uint32_t to_shared, const void* from, int bytes) {
#pragma unroll
  for (int byte = 0; byte < 16; byte += 4)
    copy_cached<4>(to_shared + byte, static_cast<const char*>(from) + byte, byte < bytes);
}

// Counts as this thread's arrival once the quads that it has asked for so far have landed.
__device__ __forceinline__ void arrive_after_quads(Barrier& landed) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(landed.address()) : "memory");
}

__device__ __forceinline__ void wait_for_quads() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Ends a group of this thread's copies.
__device__ __forceinline__ void commit_quads() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of its groups but the latest ones.
template <int kGroups>
__device__ __forceinline__ void wait_for_quads_but() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kGroups) : "memory");
}

}  // namespace gemmshim::ptx
