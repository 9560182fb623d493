// The entries of each family. A "line" is a row of op(A) or a column of op(B), and "depth" is the index along k.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "reference/families.h"
#include "reference/family_scales.h"
#include "reference/layout.h"
#include "reference/random.h"

namespace gemmshim {

namespace family_detail {

struct Place {
  bool first;  // in the operand that the family names first: A, unless it is mirrored
  std::int64_t line;
  std::int64_t depth;
  std::int64_t matrix;
  std::int64_t lines;
  std::int64_t k;
  Random of_line;
  Random of_depth;  // the same in both operands
  bool imaginary;

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Random own() const { return imaginary ? of_line[depth][2] : of_line[depth]; }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE float one_if(bool selected) const { return selected && !imaginary ? 1 : 0; }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE bool on_diagonal() const { return depth == line % k; }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE bool in_marked_channel() const { return depth == 5 % k; }
};

// The entry at one place, computed in float or double. 16-bit entries are rounded from floats.
template <class Real>
struct Entry {
  const Place& at;
  const FamilyScales& scales;
  Real x = normal(at.own());

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real of(Family family) const {
    constexpr std::int64_t kPrime = 1'000'000'007;  // multiplying by it permutes the depths
    switch (family) {
      case Family::normal:
        return x;
      case Family::scaled:
        return times_power_of_two(x, at.of_line, scales.between_lines);
      case Family::uniform:
        return uniform();
      case Family::rounded:
        return at.first ? rounded() : uniform();
      case Family::relu:
        return at.first ? std::fmax(x - Real{0.5}, Real{0}) : x;
      case Family::softmax:
        return at.first ? std::fmin(std::exp(3 * x), real(scales.largest)) : x;
      case Family::outliers:
        return at.first && at.depth % 193 == 7 ? 300 * x : x;
      case Family::gradient:
        return at.first ? real(scales.faint) * x * expf(2 * at.of_depth.normal() + at.own()[0].normal()) : x;
      case Family::triangular:
        return at.first && at.depth > at.line % at.k ? 0 : x;
      case Family::banded:
        return at.first ? banded() : uniform();
      case Family::diagonal:
        return at.first && !at.on_diagonal() ? 0 : x;
      case Family::sparse:
        return at.own()[0].one_in(20) ? x : 0;
      case Family::block_diagonal:
        return at.first && at.depth / 48 != at.line % at.k / 48 ? 0 : x;
      case Family::two_triangles:  // lower times lower, or upper times upper if mirrored
        return at.on_diagonal() || (at.depth < at.line % at.k) == at.first ? x : 0;
      case Family::one_hot_sums:
        return at.first ? one_hot_sums() : x;
      case Family::adjacency:
        return at.first ? adjacency() : uniform();
      case Family::counts:
        return at.first ? counts() : x;
      case Family::cosine:
        return at.first ? cosine() : uniform();
      case Family::gaussian_kernel:
        return at.first ? gaussian_kernel() : x;
      case Family::peaked_softmax:
        return at.first ? peaked_softmax() : x;
      case Family::cancelling:
        return cancelling();
      case Family::near_underflow:
        return x * real(scales.root_of_subnormal);
      case Family::near_overflow:
        return real(!at.first ? scales.largest : at.on_diagonal() ? 0.1 : 0);
      case Family::wide_exponents:
        return times_power_of_two(x, at.own()[0], scales.within_a_line);
      case Family::graded:
        return at.first ? times_power_of_two(x, at.of_depth, scales.along_k)
                        : x / times_power_of_two(1, at.of_depth, scales.along_k);
      case Family::masked_giant:
        return !at.in_marked_channel() ? x : !at.first ? 0 : at.line % 97 == 0 ? real(-scales.giant) : x;
      case Family::disjoint:
        return (at.depth % 2 == 1) == at.first ? x : real(scales.faint) * x;
      case Family::subnormal:
        return x * real(at.first ? scales.subnormal : scales.lifts_subnormal);
      case Family::non_finite:
        return non_finite();
      case Family::single_nan:
        return at.first && at.matrix == 0 && at.line == at.lines / 3 && at.in_marked_channel() ? NAN : x;
      case Family::vandermonde:
        return at.first ? vandermonde() : uniform();
      case Family::constant:
        return real(at.first ? 0.1 : 1.7);
      case Family::identity:
        return at.first ? x : at.one_if(at.on_diagonal());
      case Family::permutation:
        return at.first ? x : at.one_if(at.depth == (at.line * kPrime + 3) % at.k);
      case Family::one_hot:
        return at.first ? x : at.one_if(at.depth == at.of_line.between(0, at.k - 1));
      case Family::integers:
        return at.first ? integer(3000, scales.more_bits) : integer(1, 0);
      case Family::integer_channel:
        return integer(at.in_marked_channel() ? scales.channel : 3, share_of_more_bits());
      case Family::fixed_point:
        return fraction(at.first ? 11 : 6);
      case Family::wide_fixed_point:
        return wide_fixed_point();
    }
    return x;
  }

 private:
  static constexpr bool kDouble = std::is_same_v<Real, double>;

  static constexpr Real real(auto value) { return static_cast<Real>(value); }

  // Doubles get low bits that no float has.
  GEMMSHIM_HOST_DEVICE static Real lengthened(float value, Random random) {
    return kDouble ? real(value * (1 + 0x1p-24 * random[1].uniform() + 0x1p-48 * random[3].uniform())) : value;
  }
  GEMMSHIM_HOST_DEVICE static Real normal(Random random) { return lengthened(random.normal(), random); }
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real uniform() const { return lengthened(at.own().uniform(), at.own()); }

  GEMMSHIM_HOST_DEVICE static Real times_power_of_two(Real value, Random random, int limit) {
    return std::ldexp(value, static_cast<int>(random.between(-limit, limit)));
  }

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real cancelling() const {
    const Real shared = normal(at.of_line[at.depth & ~std::int64_t{1}]);
    return at.first && at.depth % 2 == 1 ? -shared * (1 + x * real(scales.cancelling)) : shared;
  }

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real non_finite() const {
    const bool marked_line = at.line % (at.first ? 13 : 29) == 2;
    if (marked_line && at.depth == at.of_line.between(0, at.k - 1))
      return x > 0.4F ? INFINITY : x < -0.4F ? -INFINITY : NAN;
    return at.first ? x : x > 0 ? 1.0F : 0.0F;
  }

  // Uniform, with the bits of FP16 and of BF16 in turn, and now and then a line of ones. Doubles have FP32's for
  // FP16's.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE float rounded() const {
    if (at.line % 61 == 9) return 1;
    const int bits = at.line % 2 == 1 ? 8 : kDouble ? 24 : 11;
    int exponent = 0;
    const float significand = frexpf(at.own().uniform(), &exponent);
    return ldexpf(rintf(ldexpf(significand, bits)), exponent - bits);
  }

  // The five diagonals around the main one. A row adds up to about 1, as in a Markov chain or a smoothing stencil.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real banded() const {
    const std::int64_t offset = at.depth - at.line % at.k;
    return offset >= -2 && offset <= 2 ? real(0.4) * uniform() : 0;
  }

  // Each depth belongs to one line, with Zipf's frequencies, as in an embedding's gradient or a sum by labels.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE float one_hot_sums() const {
    const auto rank = static_cast<std::int64_t>(powf(static_cast<float>(at.lines + 1), at.of_depth.uniform()));
    return (rank - 1) % at.lines == at.line ? 1 : 0;
  }

  // A graph with self-loops and log-normal degrees, most near 8. Each row is divided by its expected degree.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real adjacency() const {
    const Real degree = ceilf(8 * expf(at.of_line.normal()));
    return at.on_diagonal() || at.own()[0].uniform() * real(at.k) < degree ? 1 / (degree + 1) : 0;
  }

  // Words in documents: geometric counts, whose means follow Zipf's law along k and the document's length.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE float counts() const {
    const float mean = 50 * expf(at.of_line.normal()) / static_cast<float>(at.depth + 1);
    return floorf(fabsf(logf(at.own()[0].uniform())) / log1pf(1 / mean));
  }

  // The DCT-II. It is computed in doubles, so its zeros come out near 1e-16.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real cosine() const {
    const auto phase = static_cast<double>((2 * at.depth + 1) * (at.line % at.k) % (4 * at.k));
    return real(cos(1.5707963267948966 * phase / static_cast<double>(at.k)));
  }

  // Between points in the unit square, with a length scale of 0.05. Floats run from 1 through the subnormals to 0.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real gaussian_kernel() const {
    const Real dx = at.of_line[-1].uniform() - at.of_depth[0].uniform();
    const Real dy = at.of_line[-2].uniform() - at.of_depth[1].uniform();
    return std::exp(-200 * (dx * dx + dy * dy));
  }

  // Logits with a standard deviation of 10, less the largest to be expected among k. One entry is the peak.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real peaked_softmax() const {
    const Real peak = 1 - Real{0.5} * std::pow(real(at.of_line[-1].uniform()), Real{4});
    if (at.depth == at.of_line.between(0, at.k - 1)) return peak;
    return peak * std::exp(-10 * std::fabs(x - sqrtf(2 * logf(static_cast<float>(at.k + 1)))));
  }

  // Rising powers of nodes spaced evenly in (0, 1].
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real vandermonde() const {
    return std::pow(real(at.line + 1) / real(at.lines), real(at.depth));
  }

  // Exact data in doubles has the same steps as in floats, and so many more of them that its sums fill 53 bits.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE int share_of_more_bits() const { return (scales.more_bits + at.first) / 2; }

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real integer(std::int64_t limit, int more_bits) const {
    return real(at.own().between(-(limit << more_bits), limit << more_bits));
  }

  // Floats lie in [0, 1).
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real fraction(int bits) const {
    return std::ldexp(real(at.own().between(0, (1 << (bits + share_of_more_bits())) - 1)), -bits);
  }

  // Samples of 12 to 16 bits, times filters whose taps are fewer as they are wider, so that many sums fit in 24 bits.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE Real wide_fixed_point() const {
    if (at.first) return integer((1 << (12 + at.line % 5)) - 1, share_of_more_bits()) * 0x1p-16F;
    const std::int64_t sort = at.line % 4;
    const std::int64_t taps = sort == 0 ? at.k : sort == 1 ? 256 : sort == 2 ? 16 : 2;
    const int limit = sort < 2 ? 3 : sort == 2 ? 63 : 4095;
    return at.own()[0].between(0, at.k - 1) < taps ? integer(limit, share_of_more_bits()) * 0x1p-12F : 0;
  }
};

}  // namespace family_detail

// One operand of a problem as it lies in memory, and what belongs at each of its entries. C and the bias are normal.
class OperandSource {
 public:
  OperandSource(const GemmProblem& problem, Operand operand, const Data& data)
      : extent(stored_extent(problem, operand)),
        family_(operand == Operand::a || operand == Operand::b ? data.family : Family::normal),
        operand_(operand),
        first_((operand == Operand::a) != data.mirrored),
        lines_are_rows_(operand == Operand::a ? !problem.a.transposed()
                                              : operand == Operand::b && problem.b.transposed()),
        in_doubles_(is_double(problem.type)),
        scales_(FamilyScales::of(stored_type(problem.type, problem.a))),
        imaginary_family_(data.imaginary_family.value_or(family_)),
        imaginary_scale_(data.imaginary_family && !first_ ? 0 : data.imaginary_scale),
        seed_(data.seed) {}

  [[nodiscard]] GEMMSHIM_HOST_DEVICE double at(std::int64_t row, std::int64_t column, std::int64_t matrix,
                                               int part = 0) const {
    const std::int64_t line = lines_are_rows_ ? row : column;
    const std::int64_t depth = lines_are_rows_ ? column : row;
    const family_detail::Place place{first_,
                                     line,
                                     depth,
                                     matrix,
                                     lines_are_rows_ ? extent.rows : extent.columns,
                                     lines_are_rows_ ? extent.columns : extent.rows,
                                     seed_[static_cast<int>(operand_)][matrix][line],
                                     seed_[-1][depth],
                                     part == 1};
    const Family family = part == 0 ? family_ : imaginary_family_;
    const double value = in_doubles_ ? family_detail::Entry<double>{place, scales_}.of(family)
                                     : family_detail::Entry<float>{place, scales_}.of(family);
    return part == 0 ? value : imaginary_scale_ * value;
  }

  Extent extent;

 private:
  Family family_;
  Operand operand_;
  bool first_;
  bool lines_are_rows_;
  bool in_doubles_;
  FamilyScales scales_;
  Family imaginary_family_;
  double imaginary_scale_;
  Random seed_;
};

}  // namespace gemmshim
