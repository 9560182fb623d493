// Bulk copies from global to shared memory, which count their bytes on a barrier.
#pragma once

#include "kernels/ptx/barrier.cuh"

namespace gemmshim::ptx {

__device__ __forceinline__ void bulk_copy(void* to, const void* from, int bytes, Barrier& done) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_address(to)),
               "l"(from), "r"(bytes), "r"(done.address())
               : "memory");
}

}  // namespace gemmshim::ptx
