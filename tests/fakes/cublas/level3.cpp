// Level 3 but for GEMM, on OpenBLAS. A call with a null matrix launches a kernel that does
// nothing, so that a test can log a large one.
#include <cblas.h>
#include <cublas.h>

#include <algorithm>
#include <vector>

#include "tests/fakes/cublas/fake_cublas.h"
#include "tests/fakes/driver/fake_cuda.h"

namespace fake {
namespace {

using Size = std::int64_t;

// As CBLAS takes it: a real one by value, and a complex one by its address. One on the device is read at the launch.
template <class T>
class Scalar {
 public:
  Scalar(cublasHandle_t handle, const T* given) {
    if (handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
      device_ = given;
    } else {
      host_ = *given;
    }
  }

  auto operator()() const {
    const T* value = device_ != nullptr ? device_ : &host_;
    if constexpr (std::is_class_v<T>) {
      return value;
    } else {
      return *value;
    }
  }

 private:
  T host_{};
  const T* device_ = nullptr;
};

bool is_binary(unsigned flag) { return flag < 2; }
bool holds(Size ld, Size rows) { return ld >= std::max<Size>(rows, 1); }

CBLAS_SIDE blas(cublasSideMode_t side) { return side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight; }
CBLAS_UPLO blas(cublasFillMode_t uplo) { return uplo == CUBLAS_FILL_MODE_UPPER ? CblasUpper : CblasLower; }
CBLAS_DIAG blas(cublasDiagType_t diag) { return diag == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit; }
CBLAS_TRANSPOSE blas(cublasOperation_t op) { return static_cast<CBLAS_TRANSPOSE>(int{CblasNoTrans} + op); }

// `work` gets alpha and beta.
template <class Alpha, class Beta>
cublasStatus_t launch(cublasHandle_t handle, bool valid, bool empty, std::initializer_list<const void*> matrices,
                      const Alpha* alpha, const Beta* beta, auto work) {
  if (!is_usable(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!valid || alpha == nullptr || beta == nullptr) return reject("a routine of level 3");
  if (empty) return CUBLAS_STATUS_SUCCESS;
  const bool computes = std::ranges::count(matrices, nullptr) == 0;
  const CUresult launched = fake_cuda_launch(handle->stream, "fake_level3",
                                             [=, first = Scalar(handle, alpha), second = Scalar(handle, beta)] {
                                               if (computes) work(first(), second());
                                             });
  return launched == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

// `routine` has the parameters of CBLAS's SYRK or SYR2K.
template <class T, class Beta>
cublasStatus_t update(auto* routine, cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op, Size n, Size k,
                      const auto* alpha, const T* a, Size lda, const T* b, Size ldb, const Beta* beta, T* c, Size ldc) {
  const bool takes_op = op == CUBLAS_OP_N || (op == CUBLAS_OP_T && std::is_same_v<T, Beta>) ||
                        (op == CUBLAS_OP_C && !std::is_class_v<Beta>);
  const bool valid = is_binary(uplo) && takes_op && std::min(n, k) >= 0 &&
                     holds(std::min(lda, ldb), op == CUBLAS_OP_N ? n : k) && holds(ldc, n);
  return launch(handle, valid, n == 0, {a, b, c}, alpha, beta, [=](auto first, auto second) {
    if constexpr (requires { routine(CblasColMajor, blas(uplo), blas(op), n, k, first, a, lda, second, c, ldc); }) {
      routine(CblasColMajor, blas(uplo), blas(op), n, k, first, a, lda, second, c, ldc);
    } else {
      routine(CblasColMajor, blas(uplo), blas(op), n, k, first, a, lda, b, ldb, second, c, ldc);
    }
  });
}

// SYRKX and HERKX, which BLAS lacks: a GEMM into a copy of C, of which one triangle is kept.
template <auto kGemm, class T, bool kHermitian, class Alpha, class Beta>
void update_by_gemm(CBLAS_ORDER order, CBLAS_UPLO uplo, CBLAS_TRANSPOSE op, Size n, Size k, Alpha alpha, const T* a,
                    Size lda, const T* b, Size ldb, Beta beta, T* c, Size ldc) {
  const auto for_the_triangle = [&](auto visit) {
    for (Size j = 0; j < n; ++j) {
      for (Size i = uplo == CblasUpper ? 0 : j; i < (uplo == CblasUpper ? j + 1 : n); ++i) visit(i, j);
    }
  };
  std::vector<T> whole(n * n);
  for_the_triangle([&](Size i, Size j) { whole[i + j * n] = c[i + j * ldc]; });
  const CBLAS_TRANSPOSE other = op != CblasNoTrans ? CblasNoTrans : kHermitian ? CblasConjTrans : CblasTrans;
  if constexpr (kHermitian) {
    const T complex_beta{beta, 0};
    kGemm(order, op, other, n, n, k, alpha, a, lda, b, ldb, &complex_beta, whole.data(), n);
    for (Size i = 0; i < n; ++i) whole[i + i * n].y = 0;
  } else {
    kGemm(order, op, other, n, n, k, alpha, a, lda, b, ldb, beta, whole.data(), n);
  }
  for_the_triangle([&](Size i, Size j) { c[i + j * ldc] = whole[i + j * n]; });
}

constexpr auto* cblas_ssyrkx = update_by_gemm<cblas_sgemm, float, false, float, float>;
constexpr auto* cblas_dsyrkx = update_by_gemm<cblas_dgemm, double, false, double, double>;
constexpr auto* cblas_csyrkx = update_by_gemm<cblas_cgemm, cuComplex, false, const void*, const void*>;
constexpr auto* cblas_zsyrkx = update_by_gemm<cblas_zgemm, cuDoubleComplex, false, const void*, const void*>;
constexpr auto* cblas_cherkx = update_by_gemm<cblas_cgemm, cuComplex, true, const void*, float>;
constexpr auto* cblas_zherkx = update_by_gemm<cblas_zgemm, cuDoubleComplex, true, const void*, double>;

bool has_valid_sizes(cublasSideMode_t side, cublasFillMode_t uplo, Size m, Size n, Size lda, Size ldb, Size ldc) {
  return is_binary(side) && is_binary(uplo) && std::min(m, n) >= 0 && holds(lda, side == CUBLAS_SIDE_LEFT ? m : n) &&
         holds(std::min(ldb, ldc), m);
}

template <class T>
cublasStatus_t symmetric(auto* routine, cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, Size m,
                         Size n, const T* alpha, const T* a, Size lda, const T* b, Size ldb, const T* beta, T* c,
                         Size ldc) {
  return launch(handle, has_valid_sizes(side, uplo, m, n, lda, ldb, ldc), m == 0 || n == 0, {a, b, c}, alpha, beta,
                [=](auto first, auto second) {
                  routine(CblasColMajor, blas(side), blas(uplo), m, n, first, a, lda, b, ldb, second, c, ldc);
                });
}

template <class T>
cublasStatus_t triangular(auto* routine, cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,
                          cublasOperation_t op, cublasDiagType_t diag, Size m, Size n, const T* alpha, const T* a,
                          Size lda, const T* b, Size ldb, T* c, Size ldc) {
  const bool valid = has_valid_sizes(side, uplo, m, n, lda, ldb, ldc) && op <= CUBLAS_OP_C && is_binary(diag);
  return launch(handle, valid, m == 0 || n == 0, {a, b, c}, alpha, alpha, [=](auto factor, auto /*the same*/) {
    for (Size j = 0; j < n && c != b; ++j) std::copy_n(b + j * ldb, m, c + j * ldc);
    routine(CblasColMajor, blas(side), blas(uplo), blas(op), blas(diag), m, n, factor, a, lda, c, ldc);
  });
}

// As cuBLAS's does, a solve calls cuBLASLt through the PLT, and so through the shim.
cublasStatus_t with_calls_to_lt(cublasHandle_t handle, bool empty, cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS || empty) return status;
  static float entry = 0;
  auto* const lt = reinterpret_cast<cublasLtHandle_t>(handle);
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t layout = nullptr;
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 1, 1, 1);
  const float one = 1;
  static const float kFactor = 0;
  cublasLtMatmul(lt, operation, &one, &kFactor, layout, &kFactor, layout, &one, &entry, layout, &entry, layout, nullptr,
                 nullptr, 0, handle->stream);
  cublasLtMatrixTransform(lt, {}, {}, {}, {}, {}, {}, {}, {}, {}, handle->stream);
  cublasLtMatrixLayoutDestroy(layout);
  cublasLtMatmulDescDestroy(operation);
  return status;
}

}  // namespace
}  // namespace fake

using namespace fake;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define RANK_K(name, routine, I, T, Scalar)                                                         \
  cublasStatus_t name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op, I n, I k, \
                      const Scalar* alpha, const T* a, I lda, const Scalar* beta, T* c, I ldc) {    \
    return update(routine, handle, uplo, op, n, k, alpha, a, lda, a, lda, beta, c, ldc);            \
  }

#define RANK_K_EX(name, plain, I, Scalar, is_3m)                                                                   \
  cublasStatus_t name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op, I n, I k,                \
                      const Scalar* alpha, const void* a, cudaDataType a_type, I lda, const Scalar* beta, void* c, \
                      cudaDataType c_type, I ldc) {                                                                \
    if (a_type != CUDA_C_32F || c_type != CUDA_C_32F || ((is_3m) && k == 0)) return CUBLAS_STATUS_NOT_SUPPORTED;   \
    return plain(handle, uplo, op, n, k, alpha, static_cast<const cuComplex*>(a), lda, beta,                       \
                 static_cast<cuComplex*>(c), ldc);                                                                 \
  }

#define OF_TWO(name, run, routine, I, T, Beta, First, Second)                                                  \
  cublasStatus_t name(cublasHandle_t handle, First first, Second second, I size, I other_size, const T* alpha, \
                      const T* a, I lda, const T* b, I ldb, const Beta* beta, T* c, I ldc) {                   \
    return run(routine, handle, first, second, size, other_size, alpha, a, lda, b, ldb, beta, c, ldc);         \
  }
#define UPDATE(name, routine, I, T, Beta) OF_TWO(name, update, routine, I, T, Beta, cublasFillMode_t, cublasOperation_t)
#define SYMMETRIC(name, routine, I, T) OF_TWO(name, symmetric, routine, I, T, T, cublasSideMode_t, cublasFillMode_t)

#define OF_TYPE(P, p, T, I, W)                                                                                \
  RANK_K(cublas##P##syrk_v2##W, cblas_##p##syrk, I, T, T)                                                     \
  UPDATE(cublas##P##syr2k_v2##W, cblas_##p##syr2k, I, T, T)                                                   \
  UPDATE(cublas##P##syrkx##W, cblas_##p##syrkx, I, T, T)                                                      \
  SYMMETRIC(cublas##P##symm_v2##W, cblas_##p##symm, I, T)                                                     \
  cublasStatus_t cublas##P##trmm_v2##W(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,   \
                                       cublasOperation_t op, cublasDiagType_t diag, I m, I n, const T* alpha, \
                                       const T* a, I lda, const T* b, I ldb, T* c, I ldc) {                   \
    return triangular(cblas_##p##trmm, handle, side, uplo, op, diag, m, n, alpha, a, lda, b, ldb, c, ldc);    \
  }                                                                                                           \
  cublasStatus_t cublas##P##trsm_v2##W(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,   \
                                       cublasOperation_t op, cublasDiagType_t diag, I m, I n, const T* alpha, \
                                       const T* a, I lda, T* b, I ldb) {                                      \
    return with_calls_to_lt(                                                                                  \
        handle, m == 0 || n == 0,                                                                             \
        triangular(cblas_##p##trsm, handle, side, uplo, op, diag, m, n, alpha, a, lda, b, ldb, b, ldb));      \
  }

#define OF_COMPLEX_TYPE(P, p, T, Real, I, W)                   \
  OF_TYPE(P, p, T, I, W)                                       \
  RANK_K(cublas##P##herk_v2##W, cblas_##p##herk, I, T, Real)   \
  UPDATE(cublas##P##her2k_v2##W, cblas_##p##her2k, I, T, Real) \
  UPDATE(cublas##P##herkx##W, cblas_##p##herkx, I, T, Real)    \
  SYMMETRIC(cublas##P##hemm_v2##W, cblas_##p##hemm, I, T)

#define WITH_HANDLES(I, W)                                             \
  OF_TYPE(S, s, float, I, W)                                           \
  OF_TYPE(D, d, double, I, W)                                          \
  OF_COMPLEX_TYPE(C, c, cuComplex, float, I, W)                        \
  OF_COMPLEX_TYPE(Z, z, cuDoubleComplex, double, I, W)                 \
  RANK_K_EX(cublasCsyrkEx##W, cublasCsyrk_v2##W, I, cuComplex, false)  \
  RANK_K_EX(cublasCsyrk3mEx##W, cublasCsyrk_v2##W, I, cuComplex, true) \
  RANK_K_EX(cublasCherkEx##W, cublasCherk_v2##W, I, float, false)      \
  RANK_K_EX(cublasCherk3mEx##W, cublasCherk_v2##W, I, float, true)

#define LEGACY_RANK_K(name, T, Scalar)                                                                           \
  void name(char uplo, char op, int n, int k, Scalar alpha, const T* a, int lda, Scalar beta, T* c, int ldc) {   \
    legacy_status() = name##_v2(legacy_handle(), uplo_of(uplo), op_of(op), n, k, &alpha, a, lda, &beta, c, ldc); \
  }

#define LEGACY_OF_TWO(name, T, Beta, first_of, second_of)                                                              \
  void name(char first, char second, int size, int other_size, T alpha, const T* a, int lda, const T* b, int ldb,      \
            Beta beta, T* c, int ldc) {                                                                                \
    legacy_status() = name##_v2(legacy_handle(), first_of(first), second_of(second), size, other_size, &alpha, a, lda, \
                                b, ldb, &beta, c, ldc);                                                                \
  }

#define LEGACY_TRIANGULAR(name, T, ...)                                                                                \
  void name(char side, char uplo, char op, char diag, int m, int n, T alpha, const T* a, int lda, T* b, int ldb) {     \
    legacy_status() = name##_v2(legacy_handle(), side_of(side), uplo_of(uplo), op_of(op), diag_of(diag), m, n, &alpha, \
                                a, lda, __VA_ARGS__);                                                                  \
  }

#define LEGACY_OF_TYPE(P, T)                             \
  LEGACY_RANK_K(cublas##P##syrk, T, T)                   \
  LEGACY_OF_TWO(cublas##P##syr2k, T, T, uplo_of, op_of)  \
  LEGACY_OF_TWO(cublas##P##symm, T, T, side_of, uplo_of) \
  LEGACY_TRIANGULAR(cublas##P##trmm, T, b, ldb, b, ldb)  \
  LEGACY_TRIANGULAR(cublas##P##trsm, T, b, ldb)

#define LEGACY_OF_COMPLEX_TYPE(P, T, Real)                 \
  LEGACY_OF_TYPE(P, T)                                     \
  LEGACY_RANK_K(cublas##P##herk, T, Real)                  \
  LEGACY_OF_TWO(cublas##P##her2k, T, Real, uplo_of, op_of) \
  LEGACY_OF_TWO(cublas##P##hemm, T, T, side_of, uplo_of)
// NOLINTEND(bugprone-macro-parentheses)

WITH_HANDLES(int, )
WITH_HANDLES(std::int64_t, _64)
LEGACY_OF_TYPE(S, float)
LEGACY_OF_TYPE(D, double)
LEGACY_OF_COMPLEX_TYPE(C, cuComplex, float)
LEGACY_OF_COMPLEX_TYPE(Z, cuDoubleComplex, double)
