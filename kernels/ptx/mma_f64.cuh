// The FP64 tensor-core instruction. It rounds as a chain of fused multiply-adds does.
#pragma once

#include "kernels/twin.h"

namespace gemmshim::ptx {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
constexpr bool kHasWideMmaF64 = false;
#else
constexpr bool kHasWideMmaF64 = kTwin == Twin::hopper;
#endif

// Adds a 16 x 4 by 4 x 8 product. Lane 4g + t gives a(g, t), a(g + 8, t) and b(t, g), and holds columns 2t and 2t + 1
// of row g in `upper` and of row g + 8 in `lower`.
__device__ __forceinline__ void mma_f64(double (&upper)[2], double (&lower)[2], double a_upper, double a_lower,
                                        double b) {
  if constexpr (kHasWideMmaF64) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a_upper), "d"(a_lower), "d"(b));
  } else {
    const auto add_eight_rows = [b](double(&sums)[2], double a) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
          : "+d"(sums[0]), "+d"(sums[1])
          : "d"(a), "d"(b));
    };
    add_eight_rows(upper, a_upper);
    add_eight_rows(lower, a_lower);
  }
}

}  // namespace gemmshim::ptx
