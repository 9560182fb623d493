#include <cblas.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "reference/layout.h"
#include "tests/fakes/cublas/fake_cublas.h"
#include "tests/fakes/driver/fake_cuda.h"

namespace fake {
namespace {

bool runs_in_tf32(const Product& product, cublasMath_t mode, bool ignores_environment) {
  const char* variable = std::getenv("NVIDIA_TF32_OVERRIDE");
  const std::string_view forced = variable == nullptr || ignores_environment ? "" : variable;
  if (product.type != CUDA_R_32F || product.compute_type == CUBLAS_COMPUTE_32F_PEDANTIC || forced == "0") return false;
  if (product.compute_type == CUBLAS_COMPUTE_32F_FAST_TF32) return true;
  return mode != CUBLAS_PEDANTIC_MATH &&
         (forced == "1" || mode == CUBLAS_TENSOR_OP_MATH || mode == CUBLAS_TF32_TENSOR_OP_MATH);
}

double to_tf32(double value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(value)) + 0x1000U) & ~0x1FFFU);
}

double activate(std::uint32_t epilogue, double x) {
  if ((epilogue & CUBLASLT_EPILOGUE_RELU) != 0) return std::max(x, 0.0);
  if ((epilogue & CUBLASLT_EPILOGUE_GELU) == 0) return x;
  return x / (1 + std::exp(-2 * std::sqrt(2 / M_PI) * x * (1 + 0.044715 * x * x)));
}

void write_mask_bit(const Matrix& mask, std::int64_t item, std::int64_t row, std::int64_t column, bool set) {
  auto& byte =
      static_cast<std::uint8_t*>(const_cast<void*>(mask.data))[(item * mask.stride + column * mask.ld + row) / 8];
  byte = (byte & ~(1 << row % 8)) | (set ? 1 << row % 8 : 0);
}

// Each takes a real type.
double read(const void* data, cudaDataType type, std::int64_t index = 0) {
  const auto ours = static_cast<gemmshim::Type>(type);
  return gemmshim::load(ours, {data, ours}, index, 0, 0);
}

void write(const void* data, cudaDataType type, std::int64_t index, double value) {
  gemmshim::store(static_cast<gemmshim::Type>(type), const_cast<void*>(data), index, value);
}

void multiply_one(const Product& p, std::int64_t item, double alpha, double beta, bool tf32) {
  const auto first = [&](const Matrix& matrix) {
    return p.pointer_arrays ? static_cast<const void* const*>(matrix.data)[item] : matrix.data;
  };
  const auto index = [&](const Matrix& matrix, std::int64_t row, std::int64_t column) {
    return item * matrix.stride + (matrix.row_major ? row * matrix.ld + column : row + column * matrix.ld);
  };
  const auto at = [&](const Matrix& matrix, std::int64_t row, std::int64_t column) {
    return read(first(matrix), &matrix == &p.a || &matrix == &p.b ? p.type : p.result_type, index(matrix, row, column));
  };
  const auto set = [&](const Matrix& matrix, std::int64_t i, double value) {
    write(first(matrix), p.result_type, index(matrix, i % p.m, i / p.m), value);
  };
  const auto gather = [&](const Matrix& matrix, cublasOperation_t op, std::int64_t rows, std::int64_t columns) {
    std::vector<double> packed(rows * columns);
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const double value = op == CUBLAS_OP_N ? at(matrix, i % rows, i / rows) : at(matrix, i / rows, i % rows);
      packed[i] = tf32 ? to_tf32(value) : value;
    }
    return packed;
  };
  std::vector<double> sums(p.m * p.n);
  if (alpha != 0 && p.k != 0) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, p.m, p.n, p.k, alpha, gather(p.a, p.transa, p.m, p.k).data(),
                p.m, gather(p.b, p.transb, p.k, p.n).data(), p.k, 0, sums.data(), p.m);
  }
  for (std::int64_t i = 0; i < p.m * p.n; ++i) {
    double value = sums[i] + (beta == 0 ? 0 : beta * at(p.c, i % p.m, i / p.m));
    if ((p.epilogue & CUBLASLT_EPILOGUE_BIAS) != 0) value += at(p.bias, i % p.m, 0);
    if (p.aux.data != nullptr && (p.epilogue & CUBLASLT_EPILOGUE_RELU) != 0) {
      write_mask_bit(p.aux, item, i % p.m, i / p.m, !(value < 0));
    } else if (p.aux.data != nullptr) {
      set(p.aux, i, value);
    }
    set(p.d, i, activate(p.epilogue, value));
  }
}

std::function<void()> work_of(const Product& product, bool device_scalars, bool tf32) {
  const cudaDataType type = product.compute_type == CUBLAS_COMPUTE_16F ? CUDA_R_16F
                            : product.type == CUDA_R_64F               ? CUDA_R_64F
                                                                       : CUDA_R_32F;
  const double host_alpha = device_scalars ? 0 : read(product.alpha, type);
  const double host_beta = device_scalars ? 0 : read(product.beta, type);
  return [=] {
    const double alpha = device_scalars ? read(product.alpha, type) : host_alpha;
    const double beta = device_scalars ? read(product.beta, type) : host_beta;
    for (std::int64_t item = 0; item < product.batch; ++item) multiply_one(product, item, alpha, beta, tf32);
  };
}

// Only column-major, and with no epilogue.
template <class Real>
std::function<void()> complex_work_of(const Product& p, bool device_scalars, decltype(&cblas_cgemm) gemm) {
  using Complex = std::complex<Real>;
  const auto read = [](const void* scalar) { return *static_cast<const Complex*>(scalar); };
  const Complex host_alpha = device_scalars ? 0 : read(p.alpha);
  const Complex host_beta = device_scalars ? 0 : read(p.beta);
  return [=] {
    const Complex alpha = device_scalars ? read(p.alpha) : host_alpha;
    const Complex beta = device_scalars ? read(p.beta) : host_beta;
    const auto op = [](cublasOperation_t given) { return static_cast<CBLAS_TRANSPOSE>(int{CblasNoTrans} + given); };
    for (std::int64_t item = 0; item < p.batch; ++item) {
      const auto first = [&](const Matrix& matrix) {
        return p.pointer_arrays ? static_cast<const Complex* const*>(matrix.data)[item]
                                : static_cast<const Complex*>(matrix.data) + item * matrix.stride;
      };
      gemm(CblasColMajor, op(p.transa), op(p.transb), p.m, p.n, p.k, &alpha, first(p.a), p.a.ld, first(p.b), p.b.ld,
           &beta, const_cast<Complex*>(first(p.d)), p.d.ld);
    }
  };
}

bool holds(const Matrix& matrix, cublasOperation_t op, std::int64_t rows, std::int64_t columns) {
  const bool known = op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C;
  return known && matrix.ld >= std::max<std::int64_t>((op == CUBLAS_OP_N) != matrix.row_major ? rows : columns, 1);
}

}  // namespace

cublasStatus_t reject(const char* routine) {
  std::fprintf(stderr, " ** On entry to %s a parameter had an illegal value\n", routine);
  return CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t multiply(const Product& product, cudaStream_t stream, cublasMath_t mode, bool device_scalars,
                        bool ignores_environment) {
  const Product& p = product;
  const bool valid = std::min({p.m, p.n, p.k, p.batch}) >= 0 && holds(p.a, p.transa, p.m, p.k) &&
                     holds(p.b, p.transb, p.k, p.n) && holds(p.c, CUBLAS_OP_N, p.m, p.n) &&
                     holds(p.d, CUBLAS_OP_N, p.m, p.n) && p.alpha != nullptr && p.beta != nullptr;
  if (!valid) return reject("GEMM");
  if (p.m == 0 || p.n == 0 || p.batch == 0) return CUBLAS_STATUS_SUCCESS;

  const bool tf32 = runs_in_tf32(p, mode, ignores_environment);
  const bool plain = p.c.data == p.d.data && !p.a.row_major && !p.b.row_major && !p.d.row_major;
  CUresult launched = CUDA_SUCCESS;
  if (p.type == CUDA_R_32F) {
    launched = fake_cuda_launch(stream, tf32 ? "fake_tf32gemm" : "fake_sgemm", work_of(p, device_scalars, tf32));
  } else if (p.type == CUDA_R_64F) {
    launched = fake_cuda_launch(stream, "fake_dgemm", work_of(p, device_scalars, false));
  } else if (p.type == CUDA_R_16F || p.type == CUDA_R_16BF) {
    launched = fake_cuda_launch(stream, "fake_hgemm", work_of(p, device_scalars, false));
  } else if (p.type == CUDA_C_32F && plain) {
    launched = fake_cuda_launch(stream, "fake_cgemm", complex_work_of<float>(p, device_scalars, cblas_cgemm));
  } else if (p.type == CUDA_C_64F && plain) {
    launched = fake_cuda_launch(stream, "fake_zgemm", complex_work_of<double>(p, device_scalars, cblas_zgemm));
  } else {
    launched = fake_cuda_launch(stream, "fake_other_gemm", [] {});
  }
  return launched == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace fake
