// Division by an entry of a triangle's diagonal, with multiply-adds alone, for the host and the GPU.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/host_device.h"
#include "kernels/level3/entries.h"

namespace gemmshim::level3 {

// x / d is (x factor) / (d factor), with a factor that makes the divisor real. A complex reciprocal would leave a
// residue where a part should be zero. For floats, FP64 has precision and range to spare. For doubles, the factor also
// keeps the divisor and its inverse in range, and the quotient is corrected once. So an exact one stays exact,
// unless x factor or the divisor is itself rounded.
template <class T>
class alignas(16) Pivot {
 public:
  Pivot() = default;

  GEMMSHIM_HOST_DEVICE explicit Pivot(Wide<T> d) {
    if constexpr (std::is_floating_point_v<T>) {
      factor_ = lift_of(std::fabs(d));
      divisor_ = factor_ * d;
    } else {
      factor_ = kHasDoubles ? turn_of(d) : conjugate(d);
      divisor_ = std::fma(d.real, factor_.real, -d.imag * factor_.imag);
    }
    inverse_ = 1 / divisor_;
    if (inverse_ == 0) divisor_ = 0;  // so that the correction meets no Inf
  }

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Wide<T> divide(Wide<T> x) const {
    if constexpr (std::is_floating_point_v<T>) {
      return over_divisor(kHasDoubles ? factor_ * x : x);
    } else {
      const Complex turned = scaled(factor_, x);
      return {over_divisor(turned.real), over_divisor(turned.imag)};
    }
  }

 private:
  static constexpr bool kHasDoubles = std::is_same_v<PartOf<T>, double>;

  GEMMSHIM_HOST_DEVICE static double lift_of(double size) { return kHasDoubles && size < 0x1p-1000 ? 0x1p80 : 1; }

  // The conjugate, scaled by a power of two so that its parts are under 1/2 before the lift.
  GEMMSHIM_HOST_DEVICE static Complex turn_of(Complex d) {
    const double size = std::fmax(std::fabs(d.real), std::fabs(d.imag));
    if (d.imag == 0) return {lift_of(size), 0};
    int exponent = 0;
    std::frexp(size, &exponent);
    return scaled({lift_of(size)}, {std::ldexp(d.real, -exponent - 1), std::ldexp(-d.imag, -exponent - 1)});
  }

  [[nodiscard]] GEMMSHIM_HOST_DEVICE double over_divisor(double x) const {
    const double quotient = x * inverse_;
    if (!kHasDoubles) return quotient;
    const double corrected = std::fma(std::fma(-divisor_, quotient, x), inverse_, quotient);
    return std::fabs(quotient) <= DBL_MAX ? corrected : quotient;
  }

  Wide<T> factor_;
  double divisor_;
  double inverse_;
};

}  // namespace gemmshim::level3
