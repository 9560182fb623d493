// Asynchronous stores to the shared memory of another block of a cluster.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/ptx/barrier.cuh"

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

// To the twins of `place` and `arrived` in a block of the cluster.
template <class Value>
__device__ __forceinline__ void send(const Value& value, int rank, Value& place, Barrier& arrived) {
  constexpr int kQuads = sizeof(Value) / sizeof(float4);
  float4 quads[kQuads];
  static_assert(sizeof quads == sizeof value && alignof(Value) == alignof(float4));
  memcpy(quads, &value, sizeof value);
#pragma unroll
  for (int q = 0; q < kQuads; ++q)
    send_quad(in_block(rank, shared_address(&place)) + q * sizeof(float4), quads[q], in_block(rank, arrived.address()));
}

}  // namespace gemmshim::ptx
