// Split-K. Adds up the slices of a tile, warp by warp and in a fixed order: first those of a cluster, through shared
// memory, then those of several clusters, through scratch.
#pragma once

#include "kernels/gemm/common/register_parts.cuh"
#include "kernels/gemm/split_direct/job.cuh"
#include "kernels/ptx/barrier.cuh"

namespace gemmshim::split_direct {

template <int kAccum>
class SplitKGather {
 public:
  static constexpr int kQuads = RegisterParts<kWarp, kAccum>::kQuads;

  static constexpr std::size_t inbox_bytes() {
    int warps = 0;
    for (const int blocks : kClusters) warps = std::max(warps, round_up(kConsumerWarps, blocks));
    return warps * kQuads * sizeof(float4);
  }

  __device__ SplitKGather(float (&accum)[kAccum], int warp) : mine_{accum}, warp_(warp), lane_(threadIdx.x % kWarp) {}

  // The blocks take turns to receive a warp's sums. True in the warp that did. Every consumer warp calls it, and it
  // waits for the other warps to end. `inbox` is free by then: all that was read from it has been used.
  __device__ __forceinline__ bool gather_in_cluster(const Divisor& cluster, int rank, float4* inbox,
                                                    ptx::Barrier& arrived) {
    const int blocks = cluster.value();
    const auto [turn, receiver] = cluster.divide(warp_);
    float4* parts = inbox + turn * blocks * kQuads + lane_;
    ptx::cluster_arrive_relaxed();
    if (rank == receiver && lane_ == 0) arrived.arrive_expecting((blocks - 1) * kQuads * sizeof(float4));
    const std::uint32_t to = ptx::in_block(receiver, ptx::shared_address(parts + rank * kQuads));
    const std::uint32_t barrier = ptx::in_block(receiver, arrived.address());
    ptx::sync_threads<1>(kConsumerWarps * kWarp);  // the relaxed arrival orders no read before a plain store
    ptx::cluster_wait();
    if (rank != receiver) {
      mine_.send(to, barrier);
      return false;
    }
    mine_.store(parts + rank * kQuads);  // sending it to itself would take as long as to another block
    arrived.wait_for_cluster();
    mine_.template gather<2>(blocks, [&](int part, int offset) { return parts[part * kQuads + offset]; });
    return true;
  }

  // True in the warp that arrives last.
  __device__ __forceinline__ bool gather_in_scratch(const Arguments& arguments, int slot, int part) {
    const int count = arguments.parts;
    const int sum = slot * kConsumerWarps + warp_;
    float4* parts = arguments.partials + sum * count * kQuads + lane_;
    mine_.store(parts, part * kQuads);
    __syncwarp();
    if (!__any_sync(kAllLanes, lane_ == 0 && counts_last(arguments.counters + sum, count))) return false;
    __syncwarp();
    mine_.template gather<kAccum <= 32 ? 4 : 2>(
        count, [&](int other, int offset) { return __ldcg(parts + (other * kQuads + offset)); });
    return true;
  }

 private:
  RegisterParts<kWarp, kAccum> mine_;
  int warp_;
  unsigned lane_;
};

}  // namespace gemmshim::split_direct
