// Keeps long sums accurate. The tensor core truncates each product to the size of its accumulator, so a sum of one sign
// loses in proportion to its length. After each block of k, the upper 16 bits of a sum therefore move to a register
// that it shares with its neighbour, and only the rest goes on.
#pragma once

#include "kernels/gemm/one_product/patch.cuh"
#include "kernels/ptx/floats.cuh"

namespace gemmshim::one_product {

class UpperTotals {
 public:
  // They stay finite, so that an infinite sum stays in its accumulator and does not meet itself.
  __device__ __forceinline__ void take_from(float (&accum)[kAccum]) {
    add_to(accum);
#pragma unroll
    for (int e = 0; e < kAccum; e += 2) {
      pairs_[e / 2] = ptx::finite_bf16_pair(accum[e], accum[e + 1]);
      accum[e] -= at(e);
      accum[e + 1] -= at(e + 1);
    }
  }

  __device__ __forceinline__ void add_to(float (&accum)[kAccum]) const {
#pragma unroll
    for (int e = 0; e < kAccum; ++e) accum[e] += at(e);
  }

 private:
  __device__ float at(int e) const {
    return __uint_as_float(e % 2 == 0 ? pairs_[e / 2] << 16 : pairs_[e / 2] & ~0xffffU);
  }

  std::uint32_t pairs_[kAccum / 2] = {};
};

}  // namespace gemmshim::one_product
