#include "reference/host_level3.h"

#include <cblas.h>

#include <array>

namespace gemmshim {
namespace {

// What the routine may not read becomes 0.
std::vector<double> in_doubles(const Level3Problem& p, Operand operand, std::int64_t ld) {
  const Extent extent = stored_extent(p, operand);
  const int parts = parts_of(p.type);
  std::vector<double> values(ld * extent.columns * parts);
  for (std::int64_t column = 0; column < extent.columns; ++column) {
    for (std::int64_t row = 0; row < extent.rows; ++row) {
      for (int part = 0; part < parts; ++part) {
        if (is_read(p, operand, row, column, part))
          values[(column * ld + row) * parts + part] = load(p.type, matrix_of(p, operand), row, column, 0, part);
      }
    }
  }
  return values;
}

CBLAS_TRANSPOSE transpose_of(Op op) {
  return op == Op::none ? CblasNoTrans : op == Op::transpose ? CblasTrans : CblasConjTrans;
}

// `amend` may change what the sums expect of an entry.
Errors judge_entries(const Level3Problem& problem, const void* result, double quantum, auto amend) {
  const Level3Problem product = judged_product(problem, result);
  Errors errors;
  for (std::int64_t column = 0; column < problem.n; ++column) {
    for (std::int64_t row = 0; row < problem.m; ++row) {
      if (!is_written(problem, row, column)) continue;
      ExpectedEntry entry = expected_entry(product, row, column);
      amend(entry, Position{row, column});
      judge_entry(errors, problem, result, {row, column}, entry, quantum);
    }
  }
  return errors;
}

}  // namespace

std::vector<double> openblas_result(const Level3Problem& p) {
  const std::vector<double> a_values = in_doubles(p, Operand::a, p.a.ld);
  const std::vector<double> b_values = in_doubles(p, Operand::b, p.b.ld);
  std::vector<double> result = in_doubles(p, is_triangular(p.routine) ? Operand::b : Operand::c, p.c.ld);
  const double* a = a_values.data();
  const double* b = b_values.data();
  double* c = result.data();
  const auto [m, n, k, lda, ldb, ldc] =
      std::array{static_cast<blasint>(p.m),    static_cast<blasint>(p.n),    static_cast<blasint>(p.k),
                 static_cast<blasint>(p.a.ld), static_cast<blasint>(p.b.ld), static_cast<blasint>(p.c.ld)};
  const CBLAS_SIDE side = p.left ? CblasLeft : CblasRight;
  const CBLAS_UPLO uplo = p.upper ? CblasUpper : CblasLower;
  const CBLAS_DIAG diag = p.unit_diagonal ? CblasUnit : CblasNonUnit;
  const CBLAS_TRANSPOSE op = transpose_of(p.a.op);
  const CBLAS_TRANSPOSE other_op = transpose_of(p.a.transposed() ? Op::none : op_of(true, is_hermitian(p.routine)));
  const std::array complex_alpha{p.alpha.real, p.alpha.imag};
  const std::array complex_beta{p.beta.real, p.beta.imag};
  const double* alpha = complex_alpha.data();
  const double* beta = complex_beta.data();
  const bool real = !is_complex(p.type);
  constexpr CBLAS_ORDER kOrder = CblasColMajor;

  switch (p.routine) {
    case Level3::syrk:
      real ? cblas_dsyrk(kOrder, uplo, op, n, k, *alpha, a, lda, *beta, c, ldc)
           : cblas_zsyrk(kOrder, uplo, op, n, k, alpha, a, lda, beta, c, ldc);
      break;
    case Level3::herk:
      cblas_zherk(kOrder, uplo, op, n, k, *alpha, a, lda, *beta, c, ldc);
      break;
    case Level3::syr2k:
      real ? cblas_dsyr2k(kOrder, uplo, op, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc)
           : cblas_zsyr2k(kOrder, uplo, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
      break;
    case Level3::her2k:
      cblas_zher2k(kOrder, uplo, op, n, k, alpha, a, lda, b, ldb, *beta, c, ldc);
      break;
    case Level3::syrkx:  // BLAS has neither, so the other triangle is computed too
    case Level3::herkx:
      real ? cblas_dgemm(kOrder, op, other_op, n, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc)
           : cblas_zgemm(kOrder, op, other_op, n, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
      for (std::int64_t i = 0; i < p.n && is_hermitian(p.routine); ++i) result[2 * i * (p.c.ld + 1) + 1] = 0;
      break;
    case Level3::symm:
      real ? cblas_dsymm(kOrder, side, uplo, m, n, *alpha, a, lda, b, ldb, *beta, c, ldc)
           : cblas_zsymm(kOrder, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
      break;
    case Level3::hemm:
      cblas_zhemm(kOrder, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
      break;
    case Level3::trmm:
      real ? cblas_dtrmm(kOrder, side, uplo, op, diag, m, n, *alpha, a, lda, c, ldc)
           : cblas_ztrmm(kOrder, side, uplo, op, diag, m, n, alpha, a, lda, c, ldc);
      break;
    case Level3::trsm:
      real ? cblas_dtrsm(kOrder, side, uplo, op, diag, m, n, *alpha, a, lda, c, ldc)
           : cblas_ztrsm(kOrder, side, uplo, op, diag, m, n, alpha, a, lda, c, ldc);
      break;
  }
  return result;
}

Errors errors_against_sums(const Level3Problem& problem, const void* result, double quantum) {
  return judge_entries(problem, result, quantum, [](ExpectedEntry&, Position) {});
}

Errors errors_against_openblas(const Level3Problem& problem, const void* result, double quantum) {
  const std::vector<double> values = openblas_result(judged_product(problem, result));
  const int parts = parts_of(problem.type);
  return judge_entries(problem, result, quantum, [&](ExpectedEntry& entry, Position at) {
    const double* value = &values[offset_of(problem.c, at.row, at.column, 0) * parts];
    for (int part = 0; part < parts; ++part) entry.parts[part] = {value[part], 0, entry.parts[part].magnitude};
  });
}

}  // namespace gemmshim
