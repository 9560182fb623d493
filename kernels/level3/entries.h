// The arithmetic of level 3 on single entries, for the host and the GPU. It is in FP64, whatever the entries' type.
#pragma once

#include <type_traits>

#include "kernels/problem/level3.h"

namespace gemmshim::level3 {

struct Complex {
  double real = 0;
  double imag = 0;

  bool operator==(const Complex&) const = default;
};

constexpr Complex operator+(Complex x, Complex y) { return {x.real + y.real, x.imag + y.imag}; }
constexpr Complex operator-(Complex x, Complex y) { return {x.real - y.real, x.imag - y.imag}; }
constexpr Complex operator*(Complex x, Complex y) {
  return {x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real};
}

constexpr double conjugate(double x) { return x; }
constexpr Complex conjugate(Complex z) { return {z.real, -z.imag}; }
constexpr double without_imag(double x) { return x; }
constexpr Complex without_imag(Complex z) { return {z.real, 0}; }

// A real factor leaves the parts apart, so that an infinite one does not make the other NaN.
constexpr double scaled(double factor, double x) { return factor * x; }
constexpr Complex scaled(Complex factor, Complex z) {
  return factor.imag == 0 ? Complex{factor.real * z.real, factor.real * z.imag} : factor * z;
}

template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, Complex>;

// The type of a part of an entry.
template <class T>
using PartOf = std::conditional_t<std::is_same_v<T, float> || std::is_same_v<T, ComplexFloat>, float, double>;

template <class T>
constexpr Wide<T> widened(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return x;
  } else {
    return {x.real, x.imag};
  }
}

template <class T>
constexpr T rounded(Wide<T> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(x);
  } else {
    return {static_cast<decltype(T::real)>(x.real), static_cast<decltype(T::imag)>(x.imag)};
  }
}

// alpha or beta, as a step of a routine uses it.
struct Coefficient {
  Scalar given;
  bool real = false;  // and so only half an entry long on the device
  bool conjugated = false;

  template <class T>
  [[nodiscard]] constexpr Wide<T> value() const {
    if constexpr (std::is_floating_point_v<T>) {
      return given.device != nullptr ? *static_cast<const T*>(given.device) : given.real;
    } else {
      const auto* parts = static_cast<const decltype(T::real)*>(given.device);
      const Complex z = parts != nullptr ? Complex{parts[0], real ? 0 : parts[1]} : Complex{given.real, given.imag};
      return conjugated ? conjugate(z) : z;
    }
  }
};

constexpr Coefficient alpha_of(const Level3Problem& p) { return {p.alpha, has_real_alpha(p.routine)}; }
constexpr Coefficient beta_of(const Level3Problem& p) { return {p.beta, has_real_beta(p.routine)}; }

constexpr bool is_stored(const Matrix& matrix, std::int64_t i, std::int64_t j) {
  return matrix.structure == Structure::general || (matrix.upper ? i <= j : i >= j);
}

// Entry (i, j) of op(M).
template <class T>
constexpr T& entry_of(const Matrix& matrix, std::int64_t i, std::int64_t j) {
  return static_cast<T*>(const_cast<void*>(matrix.data))[matrix.transposed() ? j + i * matrix.ld : i + j * matrix.ld];
}

// The same with its conjugation, and from the mirror image if the matrix is symmetric or Hermitian.
template <class T>
constexpr Wide<T> value_at(const Matrix& matrix, std::int64_t i, std::int64_t j) {
  const bool stored = is_stored(matrix, i, j);
  const bool hermitian = matrix.structure == Structure::hermitian;
  const Wide<T> value = widened(stored ? entry_of<T>(matrix, i, j) : entry_of<T>(matrix, j, i));
  if (hermitian && i == j) return without_imag(value);
  return matrix.conjugated() != (hermitian && !stored) ? conjugate(value) : value;
}

// C(i, j) = alpha sum() + beta C(i, j), if C stores that entry. As in BLAS, a factor of zero keeps its term from being
// read, and a Hermitian diagonal becomes real unless there is nothing else to do.
template <class T, class Sum>
constexpr void update_entry(const Matrix& c, std::int64_t i, std::int64_t j, Wide<T> alpha, Wide<T> beta, Sum sum) {
  if (!is_stored(c, i, j) || (alpha == Wide<T>{} && beta == Wide<T>{1})) return;
  Wide<T> value{};
  if (beta != Wide<T>{}) value = scaled(beta, value_at<T>(c, i, j));
  if (alpha != Wide<T>{}) value = value + scaled(alpha, sum());
  entry_of<T>(c, i, j) = rounded<T>(c.structure == Structure::hermitian && i == j ? without_imag(value) : value);
}

}  // namespace gemmshim::level3
