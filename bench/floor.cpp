#include <algorithm>

#include "bench/suite.h"
#include "kernels/gemm/common/cost.h"

namespace gemmshim {

namespace {

// Each arithmetic is some number of products on the tensor cores.
double flops_per_us(Type type, bool allows_tf32) {
  constexpr double kHalf = 726e6;  // what cuBLAS reaches in FP16
  constexpr double kInt8 = 2 * kHalf;
  if (type == Type::f64) return kInt8 / 14;            // one for each modulus
  if (type == Type::c64) return 4 * kInt8 / (2 * 15);  // two for each modulus do the work of four
  return is_half(type) || (allows_tf32 && type == Type::f32) ? kHalf : kHalf / 3;
}

}  // namespace

double Bench::floor_us(double flops, double bytes, Type type, bool allows_tf32) const {
  if (gpu.info.profile == nullptr) return 0;
  constexpr double kEmptyLaunchUs = 4;
  return std::max({flops / flops_per_us(type, allows_tf32), bytes / gpu.info.memory_bytes_per_us, kEmptyLaunchUs});
}

}  // namespace gemmshim
