#include "tools/measure/level3_call.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <stdexcept>
#include <string>

#include "reference/level3_shapes.h"

namespace gemmshim {
namespace {

// Such as "cublasStrsm_v2".
std::string symbol_name(const Level3Problem& problem) {
  std::string name = shape_name(problem);
  name.resize(name.find(' '));
  name[0] = static_cast<char>(std::toupper(name[0]));
  return "cublas" + name + (name.ends_with('x') ? "" : "_v2");
}

// The types of a routine differ only in what their pointers point to.
cublasStatus_t enqueue(void* symbol, cublasHandle_t handle, const Level3Problem& p, const void* alpha,
                       const void* beta) {
  const auto [m, n, k, lda, ldb, ldc] =
      std::array{static_cast<int>(p.m),    static_cast<int>(p.n),    static_cast<int>(p.k),
                 static_cast<int>(p.a.ld), static_cast<int>(p.b.ld), static_cast<int>(p.c.ld)};
  const cublasSideMode_t side = p.left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  const cublasFillMode_t uplo = p.upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  const cublasDiagType_t diag = p.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  const cublasOperation_t op = operation_of(p.a);
  const auto [a, b, c] = std::array{p.a.data, p.b.data, p.c.data};
  if (!takes_b(p.routine)) return call_cublas(symbol, handle, uplo, op, n, k, alpha, a, lda, beta, c, ldc);
  if (is_rank_update(p.routine))
    return call_cublas(symbol, handle, uplo, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (p.routine == Level3::trsm) return call_cublas(symbol, handle, side, uplo, op, diag, m, n, alpha, a, lda, c, ldc);
  if (p.routine == Level3::trmm)
    return call_cublas(symbol, handle, side, uplo, op, diag, m, n, alpha, a, lda, b, ldb, c, ldc);
  return call_cublas(symbol, handle, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
}

}  // namespace

ScalarBytes scalar_bytes(const Scalar& scalar, Type type) {
  if (!is_single(type)) return {{scalar.real, scalar.imag}};
  return std::bit_cast<ScalarBytes>(
      std::array<float, 4>{static_cast<float>(scalar.real), static_cast<float>(scalar.imag)});
}

std::function<void()> prepare_level3(Door door, cublasHandle_t handle, const Level3Problem& problem) {
  if (std::max({problem.m, problem.n, problem.k, problem.a.ld, problem.b.ld, problem.c.ld}) > INT32_MAX)
    throw std::runtime_error("sizes past 2^31 - 1 cannot be measured");
  const bool on_device = problem.alpha.device != nullptr;
  const auto mode = on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
  check(GEMMSHIM_CUBLAS(door, cublasSetPointerMode_v2)(handle, mode), "cublasSetPointerMode");
  const std::string name = symbol_name(problem);
  return [=, symbol = cublas_symbol(door, name.c_str()), alpha = scalar_bytes(problem.alpha, problem.type),
          beta = scalar_bytes(problem.beta, problem.type)] {
    check(enqueue(symbol, handle, problem, on_device ? problem.alpha.device : &alpha,
                  on_device ? problem.beta.device : &beta),
          name);
  };
}

}  // namespace gemmshim
