// The entries of each family. A "line" is a row of op(A) or a column of op(B), and "depth" is the index along k.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "reference/families.h"
#include "reference/layout.h"
#include "reference/random.h"

namespace gemmshim {

namespace family_detail {

struct Place {
  bool first;  // in the operand that the family names first: A, unless it is mirrored
  std::int64_t line;
  std::int64_t depth;
  std::int64_t k;
  Random of_line;
  Random of_depth;  // the same in both operands

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Random own() const { return of_line[depth]; }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE bool on_diagonal() const { return depth == line % k; }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE bool in_marked_channel() const { return depth == 5 % k; }
};

GEMMSHIM_HOST_DEVICE inline float times_power_of_two(float x, Random random, int limit) {
  return ldexpf(x, static_cast<int>(random.between(-limit, limit)));
}

GEMMSHIM_HOST_DEVICE inline float cancelling(const Place& at, float x) {
  const float shared = at.of_line[at.depth & ~std::int64_t{1}].normal();
  return at.first && at.depth % 2 == 1 ? -shared * (1 + x * 0x1p-12F) : shared;
}

GEMMSHIM_HOST_DEVICE inline float non_finite(const Place& at, float x) {
  const bool marked_line = at.line % (at.first ? 13 : 29) == 2;
  if (marked_line && at.depth == at.of_line.between(0, at.k - 1))
    return x > 0.4F ? INFINITY : x < -0.4F ? -INFINITY : NAN;
  return at.first ? x : x > 0 ? 1.0F : 0.0F;
}

// Uniform, with the bits of FP16 and of BF16 in turn, and now and then a line of ones.
GEMMSHIM_HOST_DEVICE inline float rounded(const Place& at) {
  if (at.line % 61 == 9) return 1;
  const int bits = at.line % 2 == 0 ? 11 : 8;
  int exponent = 0;
  const float fraction = frexpf(at.own().uniform(), &exponent);
  return ldexpf(rintf(ldexpf(fraction, bits)), exponent - bits);
}

GEMMSHIM_HOST_DEVICE inline float integer(const Place& at, int limit) {
  return static_cast<float>(at.own().between(-limit, limit));
}

GEMMSHIM_HOST_DEVICE inline float entry(Family family, const Place& at) {
  constexpr std::int64_t kPrime = 1'000'000'007;  // multiplying by it permutes the depths
  const float x = at.own().normal();
  switch (family) {
    case Family::normal:
      return x;
    case Family::scaled:
      return times_power_of_two(x, at.of_line, 40);
    case Family::uniform:
      return at.own().uniform();
    case Family::rounded:
      return at.first ? rounded(at) : at.own().uniform();
    case Family::relu:
      return at.first ? fmaxf(x - 0.5F, 0) : x;
    case Family::softmax:
      return at.first ? expf(3 * x) : x;
    case Family::outliers:
      return at.first && at.depth % 193 == 7 ? 300 * x : x;
    case Family::gradient:
      return at.first ? 1e-7F * x * expf(2 * at.of_depth.normal() + at.own()[0].normal()) : x;
    case Family::triangular:
      return at.first && at.depth > at.line % at.k ? 0 : x;
    case Family::cancelling:
      return cancelling(at, x);
    case Family::near_underflow:
      return x * 0x1p-64F;
    case Family::near_overflow:
      return at.first ? (at.on_diagonal() ? 0.1F : 0) : FLT_MAX;
    case Family::wide_exponents:
      return times_power_of_two(x, at.own()[0], 25);
    case Family::graded:
      return at.first ? times_power_of_two(x, at.of_depth, 24) : x / times_power_of_two(1, at.of_depth, 24);
    case Family::masked_giant:
      return !at.in_marked_channel() ? x : !at.first ? 0 : at.line % 97 == 0 ? -1e30F : x;
    case Family::disjoint:
      return (at.depth % 2 == 1) == at.first ? x : 1e-7F * x;
    case Family::subnormal:
      return x * (at.first ? 0x1p-132F : 0x1p100F);
    case Family::non_finite:
      return non_finite(at, x);
    case Family::constant:
      return at.first ? 0.1F : 1.7F;
    case Family::identity:
      return at.first ? x : at.on_diagonal() ? 1 : 0;
    case Family::permutation:
      return at.first ? x : at.depth == (at.line * kPrime + 3) % at.k ? 1 : 0;
    case Family::one_hot:
      return at.first ? x : at.depth == at.of_line.between(0, at.k - 1) ? 1 : 0;
    case Family::integers:
      return integer(at, at.first ? 3000 : 1);
    case Family::integer_channel:
      return integer(at, at.in_marked_channel() ? 3000 : 3);
  }
  return x;
}

}  // namespace family_detail

// One operand of a problem as it lies in memory, and what belongs at each of its entries. C and the bias are normal.
class OperandSource {
 public:
  OperandSource(const GemmProblem& problem, Operand operand, const Data& data)
      : extent(stored_extent(problem, operand)),
        family_(operand == Operand::a || operand == Operand::b ? data.family : Family::normal),
        operand_(operand),
        first_((operand == Operand::a) != data.mirrored),
        lines_are_rows_(operand == Operand::a ? !problem.transa : operand == Operand::b && problem.transb),
        lengthen_(problem.element == Element::f64 && info(family_).kind != DataKind::exact),
        seed_(data.seed) {}

  [[nodiscard]] GEMMSHIM_HOST_DEVICE double at(std::int64_t row, std::int64_t column, std::int64_t matrix) const {
    const std::int64_t line = lines_are_rows_ ? row : column;
    const std::int64_t depth = lines_are_rows_ ? column : row;
    const family_detail::Place place{first_,
                                     line,
                                     depth,
                                     lines_are_rows_ ? extent.columns : extent.rows,
                                     seed_[static_cast<int>(operand_)][matrix][line],
                                     seed_[-1][depth]};
    const double value = family_detail::entry(family_, place);
    return lengthen_ ? value * (1 + 0x1p-24 * place.own()[1].uniform()) : value;
  }

  Extent extent;

 private:
  Family family_;
  Operand operand_;
  bool first_;
  bool lines_are_rows_;
  bool lengthen_;  // doubles get low bits that no float has
  Random seed_;
};

}  // namespace gemmshim
