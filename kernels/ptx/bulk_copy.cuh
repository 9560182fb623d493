// Asynchronous reads of global memory: bulk copies, which count their bytes on a barrier, and copies of quads.
#pragma once

#include "kernels/ptx/barrier.cuh"

namespace gemmshim::ptx {

__device__ __forceinline__ void bulk_copy(void* to, const void* from, int bytes, Barrier& done) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_address(to)),
               "l"(from), "r"(bytes), "r"(done.address())
               : "memory");
}

// Copies 16 aligned bytes past L1, or writes zeros if they do not exist.
__device__ __forceinline__ void copy_quad(std::uint32_t to_shared, const void* from, bool exists) {
  asm volatile(
      "{.reg .pred none; setp.eq.b32 none, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, none;}" ::"r"(to_shared),
      "l"(from), "r"(static_cast<int>(exists))
      : "memory");
}

// Reads only the first `bytes` of them, and writes zeros for the rest.
__device__ __forceinline__ void copy_part_of_quad(std::uint32_t to_shared, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to_shared), "l"(from), "r"(bytes) : "memory");
}

// Counts as this thread's arrival once the quads that it has asked for so far have landed.
__device__ __forceinline__ void arrive_after_quads(Barrier& landed) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(landed.address()) : "memory");
}

__device__ __forceinline__ void wait_for_quads() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// The same place in the shared memory of another block of the cluster.
__device__ __forceinline__ std::uint32_t in_block(int rank, std::uint32_t shared_address) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(shared_address) : "r"(rank));
  return shared_address;
}

// Both addresses come from in_block(). The bytes are counted on that barrier.
__device__ __forceinline__ void send_quad(std::uint32_t to, float4 quad, std::uint32_t barrier) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1,%2,%3,%4}, [%5];" ::"r"(to),
               "f"(quad.x), "f"(quad.y), "f"(quad.z), "f"(quad.w), "r"(barrier)
               : "memory");
}

}  // namespace gemmshim::ptx
