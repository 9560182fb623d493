// Asynchronous stores to the shared memory of another block of a cluster.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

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
