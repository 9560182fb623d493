// FP16 and BF16 by plain arithmetic, so that the references share no conversion with the kernels that they judge.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/host_device.h"
#include "kernels/problem/type.h"

namespace gemmshim {

class HalfFormat {
 public:
  constexpr explicit HalfFormat(Type type)
      : fraction_bits_(type == Type::f16 ? 10 : 7), bias_(type == Type::f16 ? 15 : 127) {}

  [[nodiscard]] GEMMSHIM_HOST_DEVICE double roundoff() const { return ldexp(0.5, -fraction_bits_); }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE double smallest() const { return value_of(1); }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE double largest() const { return value_of(infinity() - 1); }

  [[nodiscard]] GEMMSHIM_HOST_DEVICE double value_of(int bits) const {
    const int size = bits & ~kSign;
    const int binade = size >> fraction_bits_ == 0 ? 0 : (size >> fraction_bits_) - 1;
    const double steps = size < infinity() ? size - (binade << fraction_bits_) : size == infinity() ? HUGE_VAL : NAN;
    return ldexp(size == bits ? steps : -steps, binade + 1 - bias_ - fraction_bits_);
  }

  // Rounds to nearest, with ties to even.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE std::uint16_t bits_of(double value) const {
    if (std::isnan(value)) return kSign - 1;
    const double size = fmin(fabs(value), ldexp(2.0, bias_));
    const int exponent = ilogb(fmax(size, ldexp(2.0, -bias_)));
    const auto steps = static_cast<int>(rint(ldexp(size, fraction_bits_ - exponent)));
    return static_cast<std::uint16_t>((std::signbit(value) ? kSign : 0) + ((exponent + bias_ - 1) << fraction_bits_) +
                                      steps);
  }

 private:
  static constexpr int kSign = 0x8000;

  [[nodiscard]] constexpr int infinity() const { return (2 * bias_ + 1) << fraction_bits_; }

  int fraction_bits_;
  int bias_;
};

}  // namespace gemmshim
