// How far the families reach in each type, so that each strains the same limits of its own range and precision.
#pragma once

#include <cfloat>

#include "kernels/problem/type.h"

namespace gemmshim {

// The defaults are FP32's.
struct FamilyScales {
  int between_lines = 40;  // exponents lie within this much of 0
  int within_a_line = 25;
  int along_k = 24;
  double cancelling = 0x1p-12;  // what is left of two terms: half of the significand
  double faint = 1e-7;          // is nearly lost when added to 1
  double giant = 1e30;
  double largest = FLT_MAX;
  double root_of_subnormal = 0x1p-64;
  double subnormal = 0x1p-132;
  double lifts_subnormal = 0x1p100;
  int channel = 3000;  // an integer whose square is exact, and finite
  int more_bits = 0;   // in a term of exact data

  static constexpr FamilyScales of(Type type) {
    if (is_double(type)) return {400, 54, 53, 0x1p-26, 2e-16, 1e300, DBL_MAX, 0x1p-512, 0x1p-1028, 0x1p996, 3000, 29};
    if (type == Type::f16) return {4, 5, 6, 0x1p-5, 1e-3, 6e4, 65504, 0x1p-9, 0x1p-17, 0x1p10, 45};
    if (type == Type::bf16) return {.cancelling = 0x1p-4, .largest = 0x1.fep127, .subnormal = 0x1p-128};
    return {};
  }
};

}  // namespace gemmshim
