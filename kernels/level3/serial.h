// Level 3 in independent pieces that need no scratch, for a thread each. A call that misses its turn runs so.
#pragma once

#include "kernels/level3/forms.h"
#include "kernels/level3/pivot.h"
#include "kernels/wide_sum.h"

namespace gemmshim::level3 {

// A sum of products. Those of doubles are compensated.
template <class T>
class Terms {
 public:
  GEMMSHIM_HOST_DEVICE void add(Wide<T> x, Wide<T> y) {
    if constexpr (std::is_floating_point_v<T>) {
      add(real_, x, y);
    } else {
      add(real_, x.real, y.real);
      add(real_, -x.imag, y.imag);
      add(imag_, x.real, y.imag);
      add(imag_, x.imag, y.real);
    }
  }

  [[nodiscard]] GEMMSHIM_HOST_DEVICE Wide<T> sum() const {
    if constexpr (std::is_floating_point_v<T>) {
      return value_of(real_);
    } else {
      return {value_of(real_), value_of(imag_)};
    }
  }

 private:
  static constexpr void add(WideSum<float>& sum, double x, double y) { sum.sum += x * y; }
  GEMMSHIM_HOST_DEVICE static void add(WideSum<double>& sum, double x, double y) { sum.add_product(x, y); }
  static constexpr double value_of(const WideSum<float>& sum) { return sum.sum; }
  GEMMSHIM_HOST_DEVICE static double value_of(const WideSum<double>& sum) { return sum.rounded(); }

  WideSum<PartOf<T>> real_;
  WideSum<PartOf<T>> imag_;
};

// A product goes backwards, so that in place it reads only rows that it has not yet written.
template <class T>
constexpr void sweep_column(const Sweep& sweep, std::int64_t j) {
  const Wide<T> alpha = sweep.alpha.value<T>();
  for (std::int64_t count = 0; count < sweep.order; ++count) {
    const std::int64_t place = sweep.solves ? count : sweep.order - 1 - count;
    const std::int64_t i = sweep.row_at(place);
    Wide<T> result{};
    if (alpha != Wide<T>{}) {
      Terms<T> earlier;
      if (sweep.adds_sums) earlier.add(Wide<T>{1}, value_at<T>(sweep.sums, i, j));
      for (std::int64_t before = 0; before < place; ++before) {
        const std::int64_t l = sweep.row_at(before);
        earlier.add(value_at<T>(sweep.a, i, l), value_at<T>(sweep.b, l, j));
      }
      const Wide<T> diagonal = sweep.unit_diagonal ? Wide<T>{1} : value_at<T>(sweep.a, i, i);
      const Wide<T> b = value_at<T>(sweep.b, i, j);
      result = sweep.solves ? Pivot<T>(diagonal).divide((sweep.alpha_applied ? b : scaled(alpha, b)) - earlier.sum())
                            : scaled(alpha, earlier.sum() + scaled(diagonal, b));
    }
    entry_of<T>(sweep.c, i, j) = rounded<T>(result);
  }
}

template <class T>
constexpr Wide<T> sum_at(const GemmProblem& product, std::int64_t i, std::int64_t j) {
  Terms<T> terms;
  for (std::int64_t l = 0; l < product.k; ++l) terms.add(value_at<T>(product.a, i, l), value_at<T>(product.b, l, j));
  return terms.sum();
}

constexpr std::int64_t piece_count(const Level3Problem& p) {
  return is_triangular(p.routine) ? sweep_of(p).columns : p.m * p.n;
}

template <class T>
constexpr void compute_piece(const Level3Problem& p, std::int64_t piece) {
  if (is_triangular(p.routine)) return sweep_column<T>(sweep_of(p), piece);
  const std::int64_t i = piece % p.m;
  const std::int64_t j = piece / p.m;
  const GemmProblem product = product_of(p);
  const Wide<T> alpha = product.k == 0 ? Wide<T>{} : alpha_of(p).value<T>();
  update_entry<T>(product.d, i, j, Wide<T>{alpha == Wide<T>{} ? 0.0 : 1.0}, beta_of(p).value<T>(), [&] {
    const Wide<T> first = scaled(alpha, sum_at<T>(product, i, j));
    if (!is_rank_2k(p.routine)) return first;
    return first + scaled(is_hermitian(p.routine) ? conjugate(alpha) : alpha, sum_at<T>(product_of(p, true), i, j));
  });
}

}  // namespace gemmshim::level3
