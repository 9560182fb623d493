// Calls and GPUs for the tests of decide().
#pragma once

#include "kernels/gpus/profile.h"
#include "shim/policy/decide.h"

namespace gemmshim::test {

inline const DeviceInfo kH100 = describe_device("NVIDIA H100", 90, 132);
inline constexpr DeviceInfo kAda{89, 58};
inline constexpr DeviceInfo kB200{100, 148};
inline constexpr DeviceInfo kVolta{70, 80};

inline GemmCall sgemm(std::int64_t m = 4096, std::int64_t n = 4096, std::int64_t k = 4096) {
  GemmCall call;
  call.seq = 1;
  call.state.math_mode = MathMode::standard;
  call.problem = {.m = m, .n = n, .k = k, .a{.ld = m}, .b{.ld = k + 8}, .c{.ld = m}, .d{.ld = m}};
  return call;
}

inline GemmCall typed(Type type, GemmCall call) {
  call.problem = is_half(type) ? in_half(type, call.problem) : in_type(type, call.problem);
  return call;
}

inline ReductionCall dasum(std::int64_t n = 1000) {
  ReductionCall call;
  call.seq = 1;
  call.problem.n = n;
  return call;
}

}  // namespace gemmshim::test
