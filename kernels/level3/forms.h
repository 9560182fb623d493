// The two forms to which all ten routines come down: a product with structure, and a sweep through a triangle.
#pragma once

#include <utility>

#include "kernels/level3/entries.h"
#include "kernels/problem/gemm.h"

namespace gemmshim::level3 {

constexpr Matrix transpose_of(Matrix matrix, bool conjugated = false) {
  matrix.op = op_of(!matrix.transposed(), matrix.conjugated() != conjugated);
  return matrix;
}

// A rank update, SYMM or HEMM. A rank-2k update adds its `second` product to its first.
constexpr GemmProblem product_of(const Level3Problem& p, bool second = false) {
  const auto structured = [&](Matrix matrix) {
    matrix.structure = is_hermitian(p.routine) ? Structure::hermitian : Structure::symmetric;
    matrix.upper = p.upper;
    return matrix;
  };
  GemmProblem product{.m = p.m, .n = p.n, .k = depth_of(p), .alpha = p.alpha, .beta = second ? Scalar{1} : p.beta};
  if (is_rank_update(p.routine)) {
    product.a = second ? p.b : p.a;
    product.b = transpose_of(second ? p.a : p.b, is_hermitian(p.routine));
    product.c = product.d = structured(p.c);
  } else {
    product.a = p.left ? structured(p.a) : p.b;
    product.b = p.left ? p.b : structured(p.a);
    product.c = product.d = p.c;
  }
  return in_type(p.type, product);
}

// TRMM or TRSM with A on the left: on the right, all three matrices are transposed. Each column of B is on its own.
struct Sweep {
  Matrix a;
  Matrix b;
  Matrix c;
  std::int64_t order;
  std::int64_t columns;
  Coefficient alpha;
  bool solves;
  bool unit_diagonal;
  bool downwards;              // op(A) is lower triangular
  bool alpha_applied = false;  // to B, by an earlier step of a solve
  bool adds_sums = false;      // a product starts from the terms of earlier rows, which lie as C does
  Matrix sums{};

  // The row that comes `place`th in the order of substitution.
  [[nodiscard]] constexpr std::int64_t row_at(std::int64_t place) const {
    return downwards ? place : order - 1 - place;
  }
};

constexpr Sweep sweep_of(const Level3Problem& p) {
  const auto turned = [&](const Matrix& matrix) { return p.left ? matrix : transpose_of(matrix); };
  return {.a = turned(p.a),
          .b = turned(p.b),
          .c = turned(p.c),
          .order = depth_of(p),
          .columns = p.left ? p.n : p.m,
          .alpha = alpha_of(p),
          .solves = p.routine == Level3::trsm,
          .unit_diagonal = p.unit_diagonal,
          .downwards = p.upper == turned(p.a).transposed()};
}

}  // namespace gemmshim::level3
