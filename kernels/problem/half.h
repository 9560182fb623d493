// The values of 16-bit numbers, for host code that has no CUDA headers.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/problem/type.h"

namespace gemmshim {

// `type` is f16 or bf16. Exact, and with no arithmetic on a subnormal float, which the application may have flushed.
constexpr float half_value(std::uint16_t bits, Type type) {
  if (type == Type::bf16) return std::bit_cast<float>(std::uint32_t{bits} << 16);
  const std::uint32_t exponent = bits >> 10 & 31U;
  const std::uint32_t fraction = bits & 1023U;
  const std::uint32_t rebased = exponent == 31 ? 255 : exponent + 127 - 15;
  const float magnitude =
      exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F : std::bit_cast<float>(rebased << 23 | fraction << 13);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace gemmshim
