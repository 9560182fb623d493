// Named barriers, and Hopper's shared-memory and cluster barriers.
#pragma once

#include <cstdint>

namespace gemmshim::ptx {

__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// __syncthreads for some of a block's warps.
template <int kId>
__device__ __forceinline__ void sync_threads(int threads) {
  asm volatile("bar.sync %0, %1;" ::"n"(kId), "r"(threads) : "memory");
}

// Counts towards that barrier, and goes on.
template <int kId>
__device__ __forceinline__ void arrive_threads(int threads) {
  asm volatile("bar.arrive %0, %1;" ::"n"(kId), "r"(threads) : "memory");
}

template <int kId, int kThreads>
__device__ __forceinline__ bool sync_threads_or(bool vote) {
  int any = 0;
  asm volatile("{.reg .pred p; setp.ne.b32 p, %1, 0; bar.red.or.pred p, %2, %3, p; selp.b32 %0, 1, 0, p;}"
               : "=r"(any)
               : "r"(static_cast<int>(vote)), "n"(kId), "n"(kThreads)
               : "memory");
  return any != 0;
}

__device__ __forceinline__ void cluster_arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
// Orders no memory, so it does not wait for this thread's stores to land.
__device__ __forceinline__ void cluster_arrive_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ __forceinline__ void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

__device__ __forceinline__ void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}

// True in one lane of the warp. Unlike a test of the lane number, it takes no register.
__device__ __forceinline__ bool elect_one() {
  int elected = 0;
  asm volatile("{.reg .pred one; elect.sync _|one, 0xffffffff; selp.b32 %0, 1, 0, one;}" : "=r"(elected));
  return elected != 0;
}

// An mbarrier object. It lives in shared memory.
class Barrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
  }

  __device__ void arrive() { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory"); }

  __device__ void arrive(int count) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(count) : "memory");
  }

  // At the same barrier in a block of the cluster.
  __device__ void arrive_in(int block) {
    asm volatile(
        "{.reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [there];}" ::
            "r"(address()),
        "r"(block)
        : "memory");
  }

  __device__ void expect(int bytes) {
    asm volatile("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(bytes) : "memory");
  }

  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes) : "memory");
  }

  // Waits for the phase of this parity to end. Parity 1 of a new barrier counts as ended.
  __device__ void wait(int parity) {
    asm volatile(
        "{.reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again;}" ::"r"(
            address()),
        "r"(parity)
        : "memory");
  }

  // The same for a first phase that other blocks of the cluster complete.
  __device__ void wait_for_cluster() {
    asm volatile(
        "{.reg .pred done; again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], 0;"
        "@!done bra again;}" ::"r"(address())
        : "memory");
  }

  __device__ std::uint32_t address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

// Makes the barriers that this thread has started visible to the cluster at its next arrival, even a relaxed one.
__device__ __forceinline__ void fence_barrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Makes this thread's shared-memory writes visible to TMA and the tensor cores.
__device__ __forceinline__ void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

}  // namespace gemmshim::ptx
