// Shapes and GPUs for the tests of plans and rules.
#pragma once

#include <rapidcheck.h>

#include "kernels/gpus/profile.h"
#include "reference/product_kinds.h"

namespace gemmshim {

inline const DeviceInfo kH200 = describe_device("NVIDIA H200", 90, 132);
inline constexpr std::size_t kGiB = std::size_t{1} << 30;

inline std::int64_t between(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

inline std::int64_t up_to_bits(int bits) { return between(1, std::int64_t{1} << between(0, bits)); }

inline GemmProblem shape(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch = 1) {
  return {.m = m, .n = n, .k = k, .batch = batch};
}

inline GemmProblem any_shape() { return shape(up_to_bits(20), up_to_bits(20), up_to_bits(22), up_to_bits(4)); }
inline GemmProblem of_any_kind(const GemmProblem& problem) {
  return kProductKinds.at(between(0, std::ssize(kProductKinds) - 1)).applied_to(problem);
}
inline DeviceInfo any_hopper() { return {90, static_cast<int>(between(1, 144))}; }

}  // namespace gemmshim
