// The main loop of a 128 x 256 tile on Hopper: a producer thread fills a ring of stages by TMA, and two consumer
// warpgroups each multiply 64 narrow lines by all the wide ones. The ring runs on from one job to the next.
//
// Both blocks of a cluster take the same wide lines and the same steps, and each fetches half for both.
#pragma once

#include <cstddef>

#include "kernels/gemm/wide_tile/sizes.h"
#include "kernels/integer_math.h"
#include "kernels/ptx/bulk_copy.cuh"
#include "kernels/ptx/wgmma_wide.cuh"

namespace gemmshim::wide_tile {

inline constexpr int kStages = 4;
inline constexpr int kWarpgroup = 4 * kWarp;
inline constexpr int kConsumers = 2 * kWarpgroup;  // the block's first threads
inline constexpr int kThreads = kConsumers + kWarpgroup;

struct Stage {
  std::byte narrow[kNarrowStepBytes];
  std::byte wide[kWideStepBytes];
};

// Must start dynamic shared memory, in a kernel with no static one: the swizzle needs 1024-byte alignment.
struct alignas(128) Ring {
  Stage stages[kStages];
  ptx::Barrier full[kStages];
  ptx::Barrier empty[kStages];
};

class Producer {
 public:
  __device__ explicit Producer(Ring& ring) : ring_(ring) {}

  // From packed operands. The steps of the wide one are neighbours, and those of the narrow one so many bytes apart.
  __device__ __forceinline__ void load(const std::byte* narrow, int narrow_apart, const std::byte* wide, int steps) {
    constexpr int kShare = kWideStepBytes / kCluster;
    const int mine = blockIdx.x % kCluster * kShare;
#pragma unroll 1
    for (; steps > 0; --steps, narrow += narrow_apart, wide += kWideStepBytes) {
      const unsigned index = step_ % kStages;
      Stage& stage = ring_.stages[index];
      ring_.empty[index].wait((step_++ / kStages & 1) ^ 1);
      ring_.full[index].arrive_expecting(sizeof(Stage));
      ptx::bulk_copy(stage.narrow, narrow, kNarrowStepBytes, ring_.full[index]);
      ptx::bulk_copy_to_pair(stage.wide + mine, wide + mine, kShare, ring_.full[index]);
    }
  }

 private:
  Ring& ring_;
  unsigned step_ = 0;
};

class Consumer {
 public:
  __device__ explicit Consumer(Ring& ring)
      : ring_(ring), own_lines_(__shfl_sync(~0U, threadIdx.x / kWarpgroup, 0) * (kNarrowStepBytes / 2)) {}

  // Replaces `accum` by the product of the next steps, of which there is at least one. Lane 4g + t of warp w holds, in
  // accum[4q + 2h + e], narrow line 16w + 8h + g by wide line 8q + 2t + e.
  template <ptx::WideOperand kOperand, class Accumulator>
  __device__ __forceinline__ void multiply(Accumulator (&accum)[kWideLines / 2], int steps) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step) start_step<kOperand>(accum, step == 0, step > 0);
    finish(accum);
  }

  // The same in parts. While a step runs, the caller may do whatever leaves `accum` alone. The `first` step is
  // the one after a finish().
  template <ptx::WideOperand kOperand, class Accumulator>
  __device__ __forceinline__ void start_step(Accumulator (&accum)[kWideLines / 2], bool first, bool adds) {
    constexpr int kInstructionBytes = 32;
    const Stage& stage = ring_.stages[step_ % kStages];
    const std::uint64_t narrow = ptx::swizzled_lines(ptx::shared_address(stage.narrow) + own_lines_);
    const std::uint64_t wide = ptx::swizzled_lines(ptx::shared_address(stage.wide));
    ring_.full[step_ % kStages].wait(step_ / kStages & 1);
    ptx::wgmma_fence();
#pragma unroll
    for (int at = 0; at < kStepBytes; at += kInstructionBytes)
      ptx::wgmma_wide<kOperand>(accum, ptx::moved(narrow, at / 16), ptx::moved(wide, at / 16), at > 0 || adds);
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
    if (!first) release_last_stage();
    ++step_;
  }

  template <class Accumulator>
  __device__ __forceinline__ void finish(Accumulator (&accum)[kWideLines / 2]) {
    ptx::wgmma_wait<0>();
    ptx::pin(accum);
    release_last_stage();
  }

 private:
  __device__ __forceinline__ void release_last_stage() {
    ptx::Barrier& empty = ring_.empty[(step_ - 1) % kStages];
    if (const unsigned lane = threadIdx.x % kWarp; lane < kCluster) empty.arrive_in(lane);
  }

  Ring& ring_;
  int own_lines_;
  unsigned step_ = 0;
};

// The body of a kernel with __launch_bounds__(kThreads, 1). One thread calls `produce(Producer&)`, and the consumers
// call `consume(Consumer&)` with 232 registers each.
template <class Produce, class Consume>
__device__ __forceinline__ void run_roles(Ring& ring, Produce produce, Consume consume) {
  if (threadIdx.x < kStages) {
    ring.full[threadIdx.x].init(1);
    ring.empty[threadIdx.x].init(kCluster * kConsumers / kWarp);
    ptx::fence_barrier_init();
    ptx::fence_async_proxy();
  }
  ptx::cluster_sync();
  if (threadIdx.x >= kConsumers) {
    ptx::lower_register_limit<40>();
    if (Producer producer(ring); threadIdx.x == kConsumers) produce(producer);
    __syncwarp();
  } else {
    ptx::raise_register_limit<232>();
    Consumer consumer(ring);
    consume(consumer);
  }
  // The other block may still arrive at our barriers.
  ptx::cluster_arrive_relaxed();
  ptx::cluster_wait();
}

}  // namespace gemmshim::wide_tile
