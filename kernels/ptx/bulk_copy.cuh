// Bulk copies between global and shared memory.
#pragma once

#include <cuda.h>

#include "kernels/ptx/barrier.cuh"

namespace gemmshim::ptx {

// To shared memory. It counts its bytes on a barrier.
__device__ __forceinline__ void bulk_copy(void* to, const void* from, int bytes, Barrier& done) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_address(to)),
               "l"(from), "r"(bytes), "r"(done.address())
               : "memory");
}

// The same, to that place and that barrier in both blocks of a cluster.
__device__ __forceinline__ void bulk_copy_to_pair(void* to, const void* from, int bytes, Barrier& done) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], "
      "%4;" ::"r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(done.address()), "h"(std::uint16_t{3})
      : "memory");
}

__device__ __forceinline__ void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// What passes the edge of the map reads as zero, and counts on the barrier too.
__device__ __forceinline__ void load_box(void* to, const CUtensorMap& map, int3 corner, Barrier& done) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
          "r"(shared_address(to)),
      "l"(&map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(done.address())
      : "memory");
}

__device__ __forceinline__ void load_box(void* to, const CUtensorMap& map, int4 corner, Barrier& done) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(shared_address(to)),
      "l"(&map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(corner.w), "r"(done.address())
      : "memory");
}

// From shared memory, whose writers have passed fence_async_proxy().
__device__ __forceinline__ void store_box(const CUtensorMap& map, const void* from, int3 corner) {
  asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2, %3, %4}], [%1];" ::"l"(&map),
               "r"(shared_address(from)), "r"(corner.x), "r"(corner.y), "r"(corner.z)
               : "memory");
}

// Until the boxes that this thread stores have left shared memory.
__device__ __forceinline__ void wait_for_boxes() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

}  // namespace gemmshim::ptx
