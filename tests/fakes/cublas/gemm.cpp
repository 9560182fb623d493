#include <utility>

#include "tests/fakes/cublas/fake_cublas.h"

namespace {

using fake::kType;
using Op = cublasOperation_t;

cublasStatus_t gemm(cublasHandle_t handle, const fake::Product& product) {
  if (!fake::is_usable(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  return fake::multiply(product, handle->stream, handle->math_mode, handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE,
                        handle->environment_mode != 0);
}

cublasStatus_t gemm_ex(cublasHandle_t handle, cudaDataType c_type, fake::Product product) {
  product.result_type = c_type;
  // cuBLAS reaches this through the PLT, and so through the shim. With no handle it does nothing.
  cublasLtMatmul({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
  return gemm(handle, product);
}

// Each vector is a row-major column whose leading dimension is its increment. Here none may be negative.
cublasStatus_t gemv(cublasHandle_t handle, fake::Product product) {
  if (!fake::is_usable(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (product.b.ld < 0 || product.c.ld < 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (product.transa != CUBLAS_OP_N) std::swap(product.m, product.k);
  if (product.k == 0) product.n = 0;  // BLAS then leaves y unscaled
  product.b.row_major = product.c.row_major = product.d.row_major = true;
  return fake::multiply(product, handle->stream, CUBLAS_PEDANTIC_MATH,
                        handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define FAKE_TYPED(P, T, I, suffix)                                                                                    \
  cublasStatus_t cublas##P##gemm_v2##suffix(cublasHandle_t h, Op ta, Op tb, I m, I n, I k, const T* alpha, const T* a, \
                                            I lda, const T* b, I ldb, const T* beta, T* c, I ldc) {                    \
    return gemm(h, {kType<T>, ta, tb, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}});                            \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gemmBatched##suffix(cublasHandle_t h, Op ta, Op tb, I m, I n, I k, const T* alpha,         \
                                                const T* const* a, I lda, const T* const* b, I ldb, const T* beta,     \
                                                T* const* c, I ldc, I batch) {                                         \
    return gemm(h, {kType<T>, ta, tb, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}, batch, true});               \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gemmStridedBatched##suffix(                                                                \
      cublasHandle_t h, Op ta, Op tb, I m, I n, I k, const T* alpha, const T* a, I lda, long long sa, const T* b,      \
      I ldb, long long sb, const T* beta, T* c, I ldc, long long sc, I batch) {                                        \
    return gemm(h, {kType<T>, ta, tb, m, n, k, alpha, {a, lda, sa}, {b, ldb, sb}, beta, {c, ldc, sc}, batch});         \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gemv_v2##suffix(cublasHandle_t h, Op op, I m, I n, const T* alpha, const T* a, I lda,      \
                                            const T* x, I incx, const T* beta, T* y, I incy) {                         \
    return gemv(h, {kType<T>, op, CUBLAS_OP_N, m, 1, n, alpha, {a, lda}, {x, incx}, beta, {y, incy}});                 \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gemvBatched##suffix(cublasHandle_t h, Op op, I m, I n, const T* alpha, const T* const* a,  \
                                                I lda, const T* const* x, I incx, const T* beta, T* const* y, I incy,  \
                                                I batch) {                                                             \
    return gemv(h, {kType<T>, op, CUBLAS_OP_N, m, 1, n, alpha, {a, lda}, {x, incx}, beta, {y, incy}, batch, true});    \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gemvStridedBatched##suffix(cublasHandle_t h, Op op, I m, I n, const T* alpha, const T* a,  \
                                                       I lda, long long sa, const T* x, I incx, long long sx,          \
                                                       const T* beta, T* y, I incy, long long sy, I batch) {           \
    return gemv(h,                                                                                                     \
                {kType<T>, op, CUBLAS_OP_N, m, 1, n, alpha, {a, lda, sa}, {x, incx, sx}, beta, {y, incy, sy}, batch}); \
  }

#define FAKE_EX(I, suffix)                                                                                             \
  cublasStatus_t cublasSgemmEx##suffix(cublasHandle_t h, Op ta, Op tb, I m, I n, I k, const float* alpha,              \
                                       const void* a, cudaDataType type, I lda, const void* b, cudaDataType, I ldb,    \
                                       const float* beta, void* c, cudaDataType c_type, I ldc) {                       \
    return gemm_ex(h, c_type, {type, ta, tb, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}});                     \
  }                                                                                                                    \
  cublasStatus_t cublasGemmEx##suffix(cublasHandle_t h, Op ta, Op tb, I m, I n, I k, const void* alpha, const void* a, \
                                      cudaDataType type, I lda, const void* b, cudaDataType, I ldb, const void* beta,  \
                                      void* c, cudaDataType c_type, I ldc, cublasComputeType_t compute,                \
                                      cublasGemmAlgo_t) {                                                              \
    return gemm_ex(h, c_type, {type, ta, tb, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}, 1, false, compute});  \
  }                                                                                                                    \
  cublasStatus_t cublasGemmBatchedEx##suffix(                                                                          \
      cublasHandle_t h, Op ta, Op tb, I m, I n, I k, const void* alpha, const void* const* a, cudaDataType type,       \
      I lda, const void* const* b, cudaDataType, I ldb, const void* beta, void* const* c, cudaDataType c_type, I ldc,  \
      I batch, cublasComputeType_t compute, cublasGemmAlgo_t) {                                                        \
    return gemm_ex(h, c_type,                                                                                          \
                   {type, ta, tb, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}, batch, true, compute});          \
  }                                                                                                                    \
  cublasStatus_t cublasGemmStridedBatchedEx##suffix(                                                                   \
      cublasHandle_t h, Op ta, Op tb, I m, I n, I k, const void* alpha, const void* a, cudaDataType type, I lda,       \
      long long sa, const void* b, cudaDataType, I ldb, long long sb, const void* beta, void* c, cudaDataType c_type,  \
      I ldc, long long sc, I batch, cublasComputeType_t compute, cublasGemmAlgo_t) {                                   \
    return gemm_ex(                                                                                                    \
        h, c_type,                                                                                                     \
        {type, ta, tb, m, n, k, alpha, {a, lda, sa}, {b, ldb, sb}, beta, {c, ldc, sc}, batch, false, compute});        \
  }
// NOLINTEND(bugprone-macro-parentheses)

FAKE_TYPED(S, float, int, )
FAKE_TYPED(S, float, std::int64_t, _64)
FAKE_TYPED(D, double, int, )
FAKE_TYPED(D, double, std::int64_t, _64)
FAKE_TYPED(C, cuComplex, int, )
FAKE_TYPED(Z, cuDoubleComplex, int, )
FAKE_EX(int, )
FAKE_EX(std::int64_t, _64)

cublasStatus_t cublasHgemmStridedBatched(cublasHandle_t handle, Op transa, Op transb, int m, int n, int k,
                                         const __half* alpha, const __half* A, int lda, long long strideA,
                                         const __half* B, int ldb, long long strideB, const __half* beta, __half* C,
                                         int ldc, long long strideC, int batchCount) {
  return gemm(handle, {CUDA_R_16F,
                       transa,
                       transb,
                       m,
                       n,
                       k,
                       alpha,
                       {A, lda, strideA},
                       {B, ldb, strideB},
                       beta,
                       {C, ldc, strideC},
                       batchCount,
                       false,
                       CUBLAS_COMPUTE_16F});
}

cublasStatus_t cublasHgemm(cublasHandle_t handle, Op transa, Op transb, int m, int n, int k, const __half* alpha,
                           const __half* A, int lda, const __half* B, int ldb, const __half* beta, __half* C, int ldc) {
  return cublasHgemmStridedBatched(handle, transa, transb, m, n, k, alpha, A, lda, 0, B, ldb, 0, beta, C, ldc, 0, 1);
}
