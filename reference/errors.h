// The error of an entry: its distance from the exact result in units of u (|alpha||A||B| + |beta||C| + |bias|)ij, where
// u is 2^-24 for floats and 2^-53 for doubles, with (k + 1) of the smallest subnormal added to the unit.
// The two parts of a complex entry are judged apart, each by its own terms.
// Calls that allow TF32, and those with 16-bit matrices, sum in FP32 and have its unit.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "reference/layout.h"

namespace gemmshim {

// A sum of products. `low` keeps what `value` rounded away, so that results in doubles can be judged too.
struct Expected {
  double value = 0;
  double low = 0;
  double magnitude = 0;     // the sum of the terms' absolute values
  bool overflowed = false;  // a product of finite doubles did, so the order of summation decides between Inf and NaN

  // For terms from floats, whose products are exact in a double.
  GEMMSHIM_HOST_DEVICE void add_short(double x, double y) {
    value += x * y;
    magnitude += fabs(x * y);
  }

  GEMMSHIM_HOST_DEVICE void add(double x, double y) {
    const double product = fma(x, y, 0.0);  // a plain product could be fused into the sum that follows
    merge({product, fma(x, y, -product), fabs(product), std::isinf(product) && !std::isinf(x) && !std::isinf(y)});
  }

  GEMMSHIM_HOST_DEVICE void merge(const Expected& other) {
    const double sum = value + other.value;
    const double taken = sum - value;
    low += other.low + (value - (sum - taken)) + (other.value - taken);
    value = sum;
    magnitude += other.magnitude;
    overflowed |= other.overflowed;
  }
};

struct Position {
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::int64_t matrix = 0;
  int part = 0;
};

// A complex entry counts as NaN if either part is not finite: which, and how, depends on the order of multiplying.
GEMMSHIM_HOST_DEVICE inline double load_result(Type type, const Matrix& matrix, Position at) {
  const auto part = [&](int which) { return load(type, matrix, at.row, at.column, at.matrix, which); };
  return !is_complex(type) || (fabs(part(0)) <= DBL_MAX && fabs(part(1)) <= DBL_MAX) ? part(at.part) : NAN;
}

// Turns an entry of op(A) op(B) into that entry of D. The problem is strided, and its scalars are on the host.
// `other_part` is that of a complex entry.
GEMMSHIM_HOST_DEVICE inline Expected apply_epilogue(const GemmProblem& problem, const Expected& product, Position at,
                                                    const Expected& other_part = {}) {
  Expected result;
  const auto add_scaled = [&](const Expected& sum, int part, double alpha, double beta) {
    if (problem.alpha.may_be_nonzero()) {
      const double magnitude = result.magnitude + fabs(alpha) * sum.magnitude;
      result.add(alpha, sum.value);
      result.low += alpha * sum.low;
      result.magnitude = magnitude;
      result.overflowed |= sum.overflowed;
    }
    if (may_read_c(problem)) result.add(beta, load(problem.type, problem.c, at.row, at.column, at.matrix, part));
  };
  add_scaled(product, at.part, problem.alpha.real, problem.beta.real);
  if (is_complex(problem.type)) {
    const double sign = at.part == 0 ? -1 : 1;
    add_scaled(other_part, 1 - at.part, sign * problem.alpha.imag, sign * problem.beta.imag);
    if (!(fabs(result.value) <= DBL_MAX)) result.value = NAN;
  }
  if (problem.bias.data != nullptr) result.add(1, load(problem.type, problem.bias, at.row, 0, at.matrix));

  const double x = result.value;
  if (problem.activation == Activation::relu && x < 0) return {0, 0, result.magnitude};
  if (problem.activation == Activation::gelu) {
    constexpr double kSteepestSlope = 1.13;  // by which GELU can magnify an error
    return {0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))), 0,
            kSteepestSlope * result.magnitude};
  }
  return result;
}

struct Sample {
  Position at;
  double got = 0;
  double expected = 0;
};

// What the formats of a call's operands and result may add to the error of its sums.
struct Narrowing {
  double units = 0;
  double underflow = 0;  // is added to the unit

  GEMMSHIM_HOST_DEVICE static Narrowing of(const GemmProblem& problem) {
    constexpr double kTruncatedTwice = 0x1p15 + 0x1p4;  // (1 + 2^-10)^2 - 1
    if (!is_half(problem.d.type)) return {problem.allows_tf32 && is_single(problem.type) ? kTruncatedTwice : 0};
    const HalfFormat format(problem.d.type);
    const double units = format.roundoff() * 0x1p24;
    return {units, format.smallest() / 2 / units};
  }
};

// What the entries of one result add up to.
struct Errors {
  std::int64_t finite = 0;  // entries that have an error
  double sum_of_squares = 0;
  double signed_sum = 0;  // an error counts as positive if it is away from zero
  double largest = 0;
  Sample worst;
  std::int64_t misplaced = 0;  // entries with an Inf or NaN that should not be there, or without one that should
  Sample misplaced_sample;
  std::int64_t inexact = 0;  // entries that differ at all, of those whose magnitude is under 1 / u quanta
  Sample inexact_sample;
  double narrowing = 0;  // Narrowing::units: above 0 just if the call asks for less than its sums' precision

  [[nodiscard]] double rms() const { return finite == 0 ? 0 : sqrt(sum_of_squares / static_cast<double>(finite)); }

  // The mean signed error: positive if results are too large in magnitude.
  [[nodiscard]] double bias() const { return finite == 0 ? 0 : signed_sum / static_cast<double>(finite); }

  // `quantum` is the product of the operands' steps: 1 for integers, and less for fixed-point fractions.
  GEMMSHIM_HOST_DEVICE void add(const GemmProblem& problem, Position at, double got, const Expected& expected,
                                double quantum = 1) {
    const bool single = is_single(problem.type);
    const double roundoff = single ? 0x1p-24 : 0x1p-53;
    const double depth = static_cast<double>(problem.k * parts_of(problem.type));
    const Sample sample{at, got, expected.value};
    const Narrowing formats = Narrowing::of(problem);
    narrowing = formats.units;
    const double unit =
        roundoff * expected.magnitude + (depth + 1) * (single ? 0x1p-149 : 0x1p-1074) + formats.underflow;

    if (!(fabs(got) <= DBL_MAX && fabs(expected.value) <= DBL_MAX)) {
      // Where the terms' magnitudes overflow, the order of summation decides whether the sum does.
      const bool may_overflow = fabs(expected.value) <= DBL_MAX &&
                                expected.magnitude * (1 + (depth + 8) * roundoff) > (single ? FLT_MAX : DBL_MAX);
      const bool rounds_to_infinity = is_half(problem.d.type) && got * expected.value > 0 &&
                                      fabs(expected.value) + (depth + 8) * unit > HalfFormat(problem.d.type).largest();
      const bool same = got == expected.value || (std::isnan(got) && std::isnan(expected.value)) ||
                        (expected.overflowed && !(fabs(got) <= DBL_MAX));
      if (!same && !may_overflow && !rounds_to_infinity && misplaced++ == 0) misplaced_sample = sample;
      return;
    }
    const double excess = (got - expected.value - expected.low) / unit;
    const double error = fabs(excess);
    ++finite;
    sum_of_squares += error * error;
    signed_sum += expected.value > 0 ? excess : expected.value < 0 ? -excess : error;
    if (error > largest) {
      largest = error;
      worst = sample;
    }
    if (got != expected.value && expected.magnitude * roundoff < quantum && inexact++ == 0) inexact_sample = sample;
  }

  GEMMSHIM_HOST_DEVICE void merge(const Errors& other) {
    if (other.largest > largest) {
      largest = other.largest;
      worst = other.worst;
    }
    if (misplaced == 0) misplaced_sample = other.misplaced_sample;
    if (inexact == 0) inexact_sample = other.inexact_sample;
    finite += other.finite;
    sum_of_squares += other.sum_of_squares;
    signed_sum += other.signed_sum;
    misplaced += other.misplaced;
    inexact += other.inexact;
    narrowing = fmax(narrowing, other.narrowing);
  }
};

}  // namespace gemmshim
