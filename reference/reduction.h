// Reductions in extended precision on the host, and the error of a result.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <ostream>
#include <utility>

#include "kernels/reduce/reduce_plan.h"

namespace gemmshim {

// A sum, or a position from 1. Only a dot product of complex vectors has an imaginary part.
struct ReductionValue {
  long double real;
  long double imag;

  ReductionValue(long double real_part = 0, long double imag_part = 0)  // NOLINT(google-explicit-constructor)
      : real(real_part), imag(imag_part) {}
  bool operator==(const ReductionValue&) const = default;

  friend std::ostream& operator<<(std::ostream& out, const ReductionValue& value) {
    return value.imag == 0 ? out << value.real : out << '(' << value.real << ", " << value.imag << ')';
  }
};

// Takes the vectors' reals in order. long double has the range for any product of doubles, and with a compensated sum
// the result is good to a thousandth of a double's last place.
class ReductionReference {
  static_assert(std::numeric_limits<long double>::digits >= 64);

 public:
  ReductionReference(Reduction operation, Type type) : operation_(operation), type_(type) {}

  // `times` above 1 stands for copies of the entry that come after all the others.
  void take(long double x, long double y = 1, std::int64_t times = 1) {
    terms_ += times;
    if (!pairs_parts(operation_, type_)) return take_item({x}, {y}, times);
    if (std::exchange(has_real_parts_, !has_real_parts_)) return take_item({real_x_, x}, {real_y_, y}, times);
    real_x_ = x;
    real_y_ = y;
  }

  [[nodiscard]] ReductionValue value() const {
    if (operation_ == Reduction::iamax) return static_cast<long double>(largest_at_);
    return {operation_ == Reduction::nrm2 ? std::sqrt(real_.value()) : real_.value(), imag_.value()};
  }

  // In units of the type's roundoff times the sum of the terms' sizes (for nrm2, times the norm), so that the nearest
  // value to the true one is within 1. Of a complex result, the worse part's. A wrong position, Inf or NaN is
  // infinitely wrong.
  [[nodiscard]] double error_of(const ReductionValue& result) const {
    constexpr double kWrong = std::numeric_limits<double>::infinity();
    const ReductionValue exact = value();
    if (operation_ == Reduction::iamax) return result == exact ? 0 : kWrong;
    if (!std::isfinite(result.real) || !std::isfinite(result.imag)) return kWrong;
    const bool single = is_single(type_);
    const long double underflow = static_cast<long double>(terms_ + 1) * (single ? 0x1p-149L : 0x1p-1074L);
    const auto in_units = [&](long double error, long double size) {
      return static_cast<double>(std::abs(error) / (size * (single ? 0x1p-24L : 0x1p-53L) + underflow));
    };
    return std::max(in_units(result.real - exact.real, operation_ == Reduction::nrm2 ? exact.real : real_.sizes),
                    in_units(result.imag - exact.imag, imag_.sizes));
  }

 private:
  struct Sum {
    long double sum = 0;
    long double lost = 0;
    long double sizes = 0;

    void add(long double term) {
      const long double next = sum + term;
      lost += std::abs(sum) >= std::abs(term) ? (sum - next) + term : (term - next) + sum;
      sum = next;
      sizes += std::abs(term);
    }
    [[nodiscard]] long double value() const { return sum + lost; }
  };

  // BLAS's |re| + |im|, rounded in the vector's precision.
  [[nodiscard]] long double size_of(const ReductionValue& x) const {
    const auto in = [&]<class Real>(Real) {
      return std::abs(static_cast<Real>(x.real)) + std::abs(static_cast<Real>(x.imag));
    };
    return is_single(type_) ? in(float{}) : in(double{});
  }

  void take_item(ReductionValue x, const ReductionValue& y, std::int64_t times) {
    ++position_;
    if (operation_ == Reduction::iamax && size_of(x) > largest_) {
      largest_ = size_of(x);
      largest_at_ = position_;
    }
    if (operation_ == Reduction::asum) real_.add(times * std::abs(x.real));
    if (operation_ == Reduction::nrm2) real_.add(times * (x.real * x.real));
    if (!is_dot(operation_)) return;
    real_.add(times * (x.real * y.real));
    if (!is_complex(type_)) return;
    if (operation_ == Reduction::dotc) x.imag = -x.imag;
    real_.add(-times * (x.imag * y.imag));
    imag_.add(times * (x.real * y.imag));
    imag_.add(times * (x.imag * y.real));
  }

  Reduction operation_;
  Type type_;
  bool has_real_parts_ = false;  // of an entry whose imaginary parts come next
  long double real_x_ = 0;
  long double real_y_ = 0;
  std::int64_t position_ = 0;
  std::int64_t terms_ = 0;
  std::int64_t largest_at_ = 1;
  long double largest_ = 0;
  Sum real_;
  Sum imag_;
};

inline ReductionValue value_of_result(const ReductionProblem& problem, ResultBits bits) {
  if (problem.operation == Reduction::iamax)
    return problem.wide_index ? static_cast<std::uint64_t>(bits) : static_cast<std::uint32_t>(bits);
  const auto part = [&](int index) -> long double {
    if (is_single(problem.type)) return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32 * index));
    return std::bit_cast<double>(static_cast<std::uint64_t>(bits >> 64 * index));
  };
  return {part(0), has_complex_result(problem) ? part(1) : 0};
}

// What rounding the true value once can cost, with room for the reference's own error.
inline constexpr double kRoundedOnce = 1.01;

// Of the errors in one result.
inline bool is_right_beside(double error, double vendor_error) {
  return std::isfinite(error) && error <= std::max(kRoundedOnce, 2 * vendor_error);
}

}  // namespace gemmshim
