#include <algorithm>

#include "bench/suite.h"
#include "kernels/gemm/common/cost.h"

namespace gemmshim {

double Bench::floor_us(double flops, double bytes, Type type) const {
  if (gpu.info.profile == nullptr) return 0;
  constexpr double kSplitFlopsPerUs = 242e6;  // a third of the 726 TFLOP/s that cuBLAS reaches in FP16
  constexpr double kDoubleFlopsPerUs = 67e6;  // the tensor cores' rated peak
  constexpr double kEmptyLaunchUs = 4;
  return std::max({flops / (is_single(type) ? kSplitFlopsPerUs : kDoubleFlopsPerUs),
                   bytes / gpu.info.memory_bytes_per_us, kEmptyLaunchUs});
}

}  // namespace gemmshim
