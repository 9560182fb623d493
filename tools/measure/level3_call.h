// cuBLAS's routines of level 3, called from a description.
#pragma once

#include <array>
#include <functional>

#include "kernels/problem/level3.h"
#include "tools/measure/cublas.h"

namespace gemmshim {

// A scalar as cuBLAS reads it. Its first part serves where the routine takes a real one.
struct alignas(ComplexDouble) ScalarBytes {
  std::array<double, 2> parts;
};

ScalarBytes scalar_bytes(const Scalar& scalar, Type type);

// A function that enqueues the problem, and throws if cuBLAS refuses it. The handle was made through the same door.
// Its pointer mode is set now, not at each call.
[[nodiscard]] std::function<void()> prepare_level3(Door door, cublasHandle_t handle, const Level3Problem& problem);

}  // namespace gemmshim
