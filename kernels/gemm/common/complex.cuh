// The arithmetic of complex entries, for the epilogue and for kernels that compute a product of parts
// (kernels/problem/real_form.h).
#pragma once

#include <type_traits>

#include "kernels/problem/real_form.h"

namespace gemmshim {

template <class T>
inline constexpr int kParts = std::is_same_v<T, ComplexFloat> ? 2 : 1;

// Where `x` is real and the others are finite, each part of these has the bits of the real operation.
__device__ __forceinline__ ComplexFloat operator*(ComplexFloat x, ComplexFloat y) {
  return {fmaf(x.real, y.real, -x.imag * y.imag), fmaf(x.real, y.imag, x.imag * y.real)};
}

__device__ __forceinline__ ComplexFloat multiply_add(ComplexFloat x, ComplexFloat y, ComplexFloat z) {
  return {fmaf(x.real, y.real, fmaf(-x.imag, y.imag, z.real)), fmaf(x.real, y.imag, fmaf(x.imag, y.real, z.imag))};
}

template <class Real>
__device__ __forceinline__ Real multiply_add(Real x, Real y, Real z) {
  return fma(x, y, z);
}

// Entry (row, l) of a patch, where the two parts of a complex row count as two rows.
template <class Entries>
__device__ __forceinline__ double part_at(const Entries& patch, int row, int l) {
  if constexpr (kParts<decltype(patch(0, 0))> == 2) {
    return row % 2 == 0 ? patch(row / 2, l).real : patch(row / 2, l).imag;
  } else {
    return patch(row, l);
  }
}

// Entry (i, j) of a result, rounded once. `sum(i, j)` gives an entry of the product of parts.
template <class T, class Sum>
__device__ __forceinline__ T rounded_entry(Sum sum, int i, int j, Conjugation conjugated) {
  if constexpr (kParts<T> == 2) {
    const auto term = [&](int of_a, int of_b) {
      const double value = sum(2 * i + of_a, 2 * j + of_b);
      return (of_a == 1 && conjugated.a) != (of_b == 1 && conjugated.b) ? -value : value;
    };
    return {static_cast<float>(term(0, 0) - term(1, 1)), static_cast<float>(term(1, 0) + term(0, 1))};
  } else {
    return static_cast<T>(sum(i, j));
  }
}

}  // namespace gemmshim
