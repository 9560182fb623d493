// Moves vectors to or from addresses that are not aligned, by way of the two aligned vectors that they straddle.
#pragma once

#include "kernels/gemm/common/operands.cuh"

namespace gemmshim::one_product {

template <int kCount>
using Words = Vector<std::uint32_t, kCount>;

// The vector that starts `bytes` into `low` and goes on in `high`. `bytes` is a multiple of sizeof(Entry).
template <class Entry, int kCount>
__device__ __forceinline__ Words<kCount> window(const Words<kCount>& low, const Words<kCount>& high, unsigned bytes) {
  std::uint32_t words[2 * kCount];
#pragma unroll
  for (int w = 0; w < 2 * kCount; ++w) words[w] = w < kCount ? low.at[w % kCount] : high.at[w % kCount];
#pragma unroll
  for (int distance = kCount / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (int w = 0; w < kCount + distance; ++w) words[w] = (bytes & 4 * distance) != 0 ? words[w + distance] : words[w];
  }
  Words<kCount> moved;
#pragma unroll
  for (int w = 0; w < kCount; ++w)
    moved.at[w] = sizeof(Entry) == 4 ? words[w] : __funnelshift_r(words[w], words[w + 1], 8 * bytes);
  return moved;
}

}  // namespace gemmshim::one_product
