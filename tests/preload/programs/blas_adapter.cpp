// Host BLAS on top of cuBLAS, so that Netlib's testers can check the shim. Preloaded, it takes over the routines that
// the shim routes and leaves the rest to the system's BLAS.
#include <cublas_v2.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>

#include "tests/preload/programs/device_array.h"

extern "C" void xerbla_(const char* routine, const int* parameter, std::size_t length);  // the tester's own

namespace gemmshim::test {
namespace {

[[gnu::constructor]] void start() { use_device_zero(); }

cublasHandle_t handle() {
  static cublasContext* const made = [] {
    cublasHandle_t fresh = nullptr;
    require(cublasCreate(&fresh), "cublasCreate");
    return fresh;
  }();
  return made;
}

// A host array's copy on the device, for as long as a call takes.
template <class T>
class Copy : public DeviceArray<T> {
 public:
  Copy(const T* host, std::int64_t count) : DeviceArray<T>({host, host + std::max<std::int64_t>(count, 0)}) {}
  void return_to(T* host) const { std::ranges::copy(this->read(), host); }
};

std::int64_t extent(int rows, int columns, int ld) {
  return rows <= 0 || columns <= 0 ? 0 : std::int64_t{columns - 1} * ld + rows;
}
std::int64_t extent(int n, int increment) { return extent(1, n, std::abs(increment)); }

cublasOperation_t operation(const char* letter) {
  const int upper = std::toupper(*letter);
  return upper == 'N' ? CUBLAS_OP_N : upper == 'T' ? CUBLAS_OP_T : upper == 'C' ? CUBLAS_OP_C : CUBLAS_OP_CONJG;
}

// cuBLAS tells only that a call was invalid, and BLAS must also tell which parameter is.
void report(const char* routine, std::initializer_list<std::pair<bool, int>> faults) {
  const auto* fault = std::ranges::find(faults, true, &std::pair<bool, int>::first);
  require(fault == faults.end(), "a valid call");
  xerbla_(routine, &fault->second, std::strlen(routine));
}

template <class T>
void gemm(const char* name, auto* routine, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
          const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
  const int a_rows = transa == CUBLAS_OP_N ? m : k;
  const int b_rows = transb == CUBLAS_OP_N ? k : n;
  const Copy<T> device_a(a, extent(a_rows, m + k - a_rows, lda));
  const Copy<T> device_b(b, extent(b_rows, n + k - b_rows, ldb));
  const Copy<T> device_c(c, extent(m, n, ldc));
  if (routine(handle(), transa, transb, m, n, k, alpha, device_a.data(), lda, device_b.data(), ldb, beta,
              device_c.data(), ldc) == CUBLAS_STATUS_SUCCESS) {
    return device_c.return_to(c);
  }
  report(name, {{transa == CUBLAS_OP_CONJG, 1},
                {transb == CUBLAS_OP_CONJG, 2},
                {m < 0, 3},
                {n < 0, 4},
                {k < 0, 5},
                {lda < std::max(a_rows, 1), 8},
                {ldb < std::max(b_rows, 1), 10},
                {ldc < std::max(m, 1), 13}});
}

template <class Result, class T>
Result reduce(auto* routine, int n, const T* x, int incx) {
  Result result{};
  require(routine(handle(), n, Copy<T>(x, extent(n, incx)).data(), incx, &result), "a reduction");
  return result;
}

template <class T>
T dot(auto* routine, int n, const T* x, int incx, const T* y, int incy) {
  T result{};
  require(
      routine(handle(), n, Copy<T>(x, extent(n, incx)).data(), incx, Copy<T>(y, extent(n, incy)).data(), incy, &result),
      "a dot product");
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define BLAS extern "C" [[gnu::visibility("default")]]
#define REDUCTION(blas, routine, T, Result) \
  BLAS Result blas(const int* n, const T* x, const int* incx) { return reduce<Result>(routine, *n, x, *incx); }

#define GEMM(p, P, T)                                                                                                  \
  BLAS void p##gemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const T* alpha, \
                     const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c, const int* ldc) {    \
    gemm(#P "GEMM ", cublas##P##gemm, operation(transa), operation(transb), *m, *n, *k, alpha, a, *lda, b, *ldb, beta, \
         c, *ldc);                                                                                                     \
  }

#define REAL_ROUTINES(p, P, T)                                                             \
  GEMM(p, P, T)                                                                            \
  BLAS T p##dot_(const int* n, const T* x, const int* incx, const T* y, const int* incy) { \
    return dot(cublas##P##dot, *n, x, *incx, y, *incy);                                    \
  }                                                                                        \
  REDUCTION(p##asum_, cublas##P##asum, T, T)                                               \
  REDUCTION(p##nrm2_, cublas##P##nrm2, T, T)                                               \
  REDUCTION(i##p##amax_, cublasI##p##amax, T, int)
// NOLINTEND(bugprone-macro-parentheses)

GEMM(c, C, cuComplex)
REAL_ROUTINES(s, S, float)
REAL_ROUTINES(d, D, double)
REDUCTION(scasum_, cublasScasum, cuComplex, float)
REDUCTION(dzasum_, cublasDzasum, cuDoubleComplex, double)
REDUCTION(scnrm2_, cublasScnrm2, cuComplex, float)
REDUCTION(dznrm2_, cublasDznrm2, cuDoubleComplex, double)

}  // namespace gemmshim::test
