// How each routine becomes steps, for any type. A `take` is called with each step in turn.
//
//   rank updates  a kernel that takes structure computes only the triangle's tiles. Where it cannot apply the scalars,
//                 or another is faster on the whole square, the sums go to a buffer and are merged into C.
//   SYMM, HEMM    A is written out in a buffer, for a plain GEMM.
//   TRMM, TRSM    recursion: two halves of the triangle, and a GEMM between them. So the other triangle never counts
//                 as zeros, and an Inf in B reaches only the rows that depend on it. TRMM's GEMMs add up
//                 in a buffer, so that a diagonal which outweighs them comes last and is rounded once, as in cuBLAS.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "kernels/level3/plan.h"
#include "kernels/level3/steps.h"

namespace gemmshim::level3 {

// Its lines are whole sectors long.
constexpr Matrix in_buffer(const Buffer& buffer, Type type, std::int64_t rows) {
  return {.data = buffer.data, .type = type, .ld = round_up(rows, kBufferLineStep)};
}

// For alpha = 0, or no terms.
constexpr Merge scaling_of(const Level3Problem& problem) {
  const Matrix c = is_triangular(problem.routine) ? problem.c : product_of(problem).d;
  return {.c = c, .rows = problem.m, .columns = problem.n, .beta = beta_of(problem)};
}

constexpr void update_through_buffer(const GemmProblem& product, const Coefficient& alpha, const Coefficient& beta,
                                     const Plan& plan, const Buffer& buffer, auto& take) {
  GemmProblem sums = product;
  sums.alpha = {1};
  sums.beta = {0};
  if (!plan.triangle) sums.d.structure = Structure::general;
  for (std::int64_t column = 0; column < product.n; column += buffer.lines) {
    for (std::int64_t row = 0; row < product.n; row += buffer.lines) {
      if (!is_stored(product.d, row, column)) continue;
      const Window window{row, column, std::min(buffer.lines, product.n - row),
                          std::min(buffer.lines, product.n - column)};
      const Matrix held = in_buffer(buffer, product.type, window.rows);
      GemmProblem part = window_of(sums, window);
      part.c = part.d = part.d.stored_at(held.data, held.ld);
      take(Product{part, sums});
      take(Merge{held, window_of(product, window).d, window.rows, window.columns, alpha, beta});
    }
  }
}

constexpr void update_rank(const Level3Problem& problem, const Plan& plan, const Buffer& buffer, auto& take) {
  const bool hermitian = is_hermitian(problem.routine);
  const bool clears_diagonal = hermitian && !plan.buffered;
  // The kernels for doubles multiply C by a complex beta, which would carry a NaN from the diagonal's imaginary parts.
  if (clears_diagonal && is_double(problem.type) && problem.beta.may_be_nonzero())
    take(RealDiagonal{problem.c, problem.n});
  for (const bool second : {false, true}) {
    if (second && !is_rank_2k(problem.routine)) break;
    const GemmProblem product = product_of(problem, second);
    Coefficient alpha = alpha_of(problem);
    alpha.conjugated = second && hermitian;
    if (plan.buffered) {
      update_through_buffer(product, alpha, second ? Coefficient{{1}} : beta_of(problem), plan, buffer, take);
    } else {
      take(Product{product, product});
    }
  }
  if (clears_diagonal) take(RealDiagonal{problem.c, problem.n});
}

constexpr void multiply_symmetric(const Level3Problem& problem, const Buffer& buffer, auto& take) {
  const auto symmetric_of = [&](GemmProblem& product) -> Matrix& { return problem.left ? product.a : product.b; };
  GemmProblem whole = product_of(problem);
  const Matrix stored = symmetric_of(whole);
  symmetric_of(whole).structure = Structure::general;
  for (std::int64_t first = 0; first < whole.k; first += buffer.lines) {
    const std::int64_t lines = std::min(buffer.lines, whole.k - first);
    const Window of_a = problem.left ? Window{first, 0, lines, whole.k} : Window{0, first, whole.k, lines};
    GemmProblem part =
        window_of(whole, problem.left ? Window{first, 0, lines, whole.n} : Window{0, first, whole.m, lines});
    symmetric_of(part) = in_buffer(buffer, problem.type, of_a.rows);
    take(Mirroring{stored, of_a, symmetric_of(part)});
    take(Product{part, whole});
  }
}

struct Rows {
  std::int64_t first;
  std::int64_t count;
};

constexpr Sweep part_of(Sweep sweep, const Rows& rows) {
  sweep.a = corner_of(sweep.a, rows.first, rows.first);
  sweep.b = corner_of(sweep.b, rows.first, 0);
  sweep.c = corner_of(sweep.c, rows.first, 0);
  sweep.sums = corner_of(sweep.sums, rows.first, 0);
  sweep.order = rows.count;
  return sweep;
}

// What the `earlier` rows give to the `later` ones. A solve applies alpha to rows when it first touches them.
constexpr GemmProblem product_between(const Sweep& sweep, const Rows& earlier, const Rows& later) {
  GemmProblem product{.m = later.count,
                      .n = sweep.columns,
                      .k = earlier.count,
                      .alpha = {sweep.solves ? -1.0 : 1.0},
                      .beta = !sweep.solves         ? Scalar{sweep.adds_sums ? 1.0 : 0.0}
                              : sweep.alpha_applied ? Scalar{1}
                                                    : sweep.alpha.given,
                      .a = corner_of(sweep.a, later.first, earlier.first),
                      .b = corner_of(sweep.b, earlier.first, 0),
                      .c = corner_of(sweep.c, later.first, 0)};
  if (product.c.transposed()) {
    std::swap(product.m, product.n);
    product.a = transpose_of(std::exchange(product.b, transpose_of(product.a)));
    product.c = transpose_of(product.c);
  }
  product.d = product.c;
  return in_type(sweep.c.type, product);
}

// The earlier and the later rows. Halves are powers of two where they can be, so that the products have few shapes and
// stay aligned.
constexpr std::pair<Rows, Rows> halves_of(const Sweep& sweep) {
  const Rows top{0, static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(sweep.order - 1)))};
  const Rows bottom{top.count, sweep.order - top.count};
  return sweep.downwards ? std::pair(top, bottom) : std::pair(bottom, top);
}

constexpr void solve_by_halves(const Sweep& sweep, auto& take) {
  if (is_one_sweep(sweep.order, sweep.c.type)) return take(sweep);
  const auto [earlier, later] = halves_of(sweep);
  const GemmProblem product = product_between(sweep, earlier, later);
  solve_by_halves(part_of(sweep, earlier), take);
  take(Product{product, product});
  Sweep rest = part_of(sweep, later);
  rest.alpha_applied = true;
  solve_by_halves(rest, take);
}

// `sweep` has some of `all_columns` columns.
constexpr void multiply_by_halves(const Sweep& sweep, std::int64_t all_columns, auto& take) {
  if (is_one_sweep(sweep.order, sweep.c.type)) return take(sweep);
  const std::pair<Rows, Rows> rows = halves_of(sweep);
  const auto product_in = [&](std::int64_t columns) {
    Sweep into_sums = sweep;
    into_sums.c = sweep.sums;
    into_sums.columns = columns;
    return product_between(into_sums, rows.first, rows.second);
  };
  take(Product{product_in(sweep.columns), product_in(all_columns)});
  multiply_by_halves(part_of(sweep, rows.first), all_columns, take);
  Sweep rest = part_of(sweep, rows.second);
  rest.adds_sums = true;
  multiply_by_halves(rest, all_columns, take);
}

constexpr void multiply_through_buffer(const Sweep& whole, const Buffer& buffer, auto& take) {
  for (std::int64_t first = 0; first < whole.columns; first += buffer.lines) {
    Sweep window = whole;
    window.b = corner_of(whole.b, 0, first);
    window.c = corner_of(whole.c, 0, first);
    window.columns = std::min(buffer.lines, whole.columns - first);
    window.sums = in_buffer(buffer, whole.c.type, whole.c.transposed() ? window.columns : whole.order);
    window.sums.op = whole.c.op;
    multiply_by_halves(window, whole.columns, take);
  }
}

constexpr void for_each_step(const Level3Problem& problem, const Plan& plan, const Buffer& buffer, auto take) {
  if (depth_of(problem) == 0) return take(scaling_of(problem));
  if (multiplies_through_buffer(problem)) return multiply_through_buffer(sweep_of(problem), buffer, take);
  if (problem.routine == Level3::trmm) return take(sweep_of(problem));
  if (problem.routine == Level3::trsm) return solve_by_halves(sweep_of(problem), take);
  is_rank_update(problem.routine) ? update_rank(problem, plan, buffer, take)
                                  : multiply_symmetric(problem, buffer, take);
}

}  // namespace gemmshim::level3
