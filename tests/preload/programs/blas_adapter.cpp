// Host BLAS on top of cuBLAS, so that Netlib's testers can check the shim. Preloaded, it takes over the routines that
// the shim routes and leaves the rest to the system's BLAS.
#include <cublas_v2.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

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

template <class Flag>
Flag flag_of(const char* letter, std::string_view letters) {
  return static_cast<Flag>(std::min(letters.find(static_cast<char>(std::toupper(*letter))), letters.size()));
}
auto side_of(const char* letter) { return flag_of<cublasSideMode_t>(letter, "LR"); }
auto uplo_of(const char* letter) { return flag_of<cublasFillMode_t>(letter, "LU"); }
auto diag_of(const char* letter) { return flag_of<cublasDiagType_t>(letter, "NU"); }
bool is_unknown(unsigned flag_of_two) { return flag_of_two > 1; }

template <class T>
struct HostMatrix {
  const T* data;
  int rows, columns, ld;

  [[nodiscard]] bool is_cramped() const { return ld < std::max(rows, 1); }
  [[nodiscard]] Copy<T> copy() const { return {data, extent(rows, columns, ld)}; }
};

// `call` gets A, B and C on the device. cuBLAS lets through some calls that BLAS rejects, so BLAS's rules decide.
template <class T>
void level3(const char* name, std::initializer_list<std::pair<bool, int>> faults, HostMatrix<T> a, HostMatrix<T> b,
            HostMatrix<T> c, auto call) {
  if (std::ranges::any_of(faults, &std::pair<bool, int>::first)) {
    const DeviceArray<T> spare(std::vector<T>(48));  // the testers' invalid calls have sizes of 2 at most
    call(spare.data(), spare.data() + 16, spare.data() + 32);
    return report(name, faults);
  }
  const Copy<T> left = a.copy();
  const Copy<T> right = b.copy();
  const Copy<T> result = c.copy();
  require(call(left.data(), right.data(), result.data()), name);
  result.return_to(const_cast<T*>(c.data));
}

// SYRK and HERK have a null `b`, and their `call` ignores it.
template <class T, class Beta>
void update(const char* name, cublasFillMode_t uplo, cublasOperation_t op, int n, int k, const T* a, int lda,
            const std::type_identity_t<T>* b, int ldb, const Beta* /*beta*/, T* c, int ldc, auto call) {
  const bool takes_op = op == CUBLAS_OP_N || (op == CUBLAS_OP_T && std::is_same_v<T, Beta>) ||
                        (op == CUBLAS_OP_C && !std::is_class_v<Beta>);
  const int rows = op == CUBLAS_OP_N ? n : k;
  const HostMatrix<T> left{a, rows, n + k - rows, lda};
  const HostMatrix<T> right = b != nullptr ? HostMatrix<T>{b, rows, n + k - rows, ldb} : left;
  const HostMatrix<T> result{c, n, n, ldc};
  level3(name,
         {{is_unknown(uplo), 1},
          {!takes_op, 2},
          {n < 0, 3},
          {k < 0, 4},
          {left.is_cramped(), 7},
          {right.is_cramped(), 9},
          {result.is_cramped(), b != nullptr ? 12 : 10}},
         left, right, result, call);
}

template <class T>
void symmetric(const char* name, auto* routine, cublasSideMode_t side, cublasFillMode_t uplo, int m, int n,
               const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
  const int order = side == CUBLAS_SIDE_LEFT ? m : n;
  const HostMatrix<T> square{a, order, order, lda};
  const HostMatrix<T> other{b, m, n, ldb};
  const HostMatrix<T> result{c, m, n, ldc};
  level3(name,
         {{is_unknown(side), 1},
          {is_unknown(uplo), 2},
          {m < 0, 3},
          {n < 0, 4},
          {square.is_cramped(), 7},
          {other.is_cramped(), 9},
          {result.is_cramped(), 12}},
         square, other, result,
         [&](T* x, T* y, T* z) { return routine(handle(), side, uplo, m, n, alpha, x, lda, y, ldb, beta, z, ldc); });
}

template <class T>
void triangular(const char* name, auto* routine, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t op,
                cublasDiagType_t diag, int m, int n, const T* alpha, const T* a, int lda, T* b, int ldb) {
  const int order = side == CUBLAS_SIDE_LEFT ? m : n;
  const HostMatrix<T> square{a, order, order, lda};
  const HostMatrix<T> result{b, m, n, ldb};
  level3(name,
         {{is_unknown(side), 1},
          {is_unknown(uplo), 2},
          {op == CUBLAS_OP_CONJG, 3},
          {is_unknown(diag), 4},
          {m < 0, 5},
          {n < 0, 6},
          {square.is_cramped(), 9},
          {result.is_cramped(), 11}},
         square, result, result, [&](T* x, T* y, T* z) {
           if constexpr (requires { routine(handle(), side, uplo, op, diag, m, n, alpha, x, lda, z, ldb); }) {
             return routine(handle(), side, uplo, op, diag, m, n, alpha, x, lda, z, ldb);
           } else {
             static int calls = 0;  // TRMM works in place in every other one
             return routine(handle(), side, uplo, op, diag, m, n, alpha, x, lda, ++calls % 2 == 0 ? y : z, ldb, z, ldb);
           }
         });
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

#define DOT(blas, routine, T)                                                           \
  BLAS T blas(const int* n, const T* x, const int* incx, const T* y, const int* incy) { \
    return dot(routine, *n, x, *incx, y, *incy);                                        \
  }

#define GEMM(p, P, T)                                                                                                  \
  BLAS void p##gemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const T* alpha, \
                     const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c, const int* ldc) {    \
    gemm(#P "GEMM ", cublas##P##gemm, operation(transa), operation(transb), *m, *n, *k, alpha, a, *lda, b, *ldb, beta, \
         c, *ldc);                                                                                                     \
  }

#define RANK_K(blas, NAME, routine, T, Scalar)                                                                   \
  BLAS void blas(const char* uplo, const char* op, const int* n, const int* k, const Scalar* alpha, const T* a,  \
                 const int* lda, const Scalar* beta, T* c, const int* ldc) {                                     \
    update(NAME, uplo_of(uplo), operation(op), *n, *k, a, *lda, nullptr, 0, beta, c, *ldc, [&](T* x, T*, T* z) { \
      return routine(handle(), uplo_of(uplo), operation(op), *n, *k, alpha, x, *lda, beta, z, *ldc);             \
    });                                                                                                          \
  }

#define RANK_2K(blas, NAME, routine, T, Beta)                                                                   \
  BLAS void blas(const char* uplo, const char* op, const int* n, const int* k, const T* alpha, const T* a,      \
                 const int* lda, const T* b, const int* ldb, const Beta* beta, T* c, const int* ldc) {          \
    update(NAME, uplo_of(uplo), operation(op), *n, *k, a, *lda, b, *ldb, beta, c, *ldc, [&](T* x, T* y, T* z) { \
      return routine(handle(), uplo_of(uplo), operation(op), *n, *k, alpha, x, *lda, y, *ldb, beta, z, *ldc);   \
    });                                                                                                         \
  }

#define SYMMETRIC(blas, NAME, routine, T)                                                                    \
  BLAS void blas(const char* side, const char* uplo, const int* m, const int* n, const T* alpha, const T* a, \
                 const int* lda, const T* b, const int* ldb, const T* beta, T* c, const int* ldc) {          \
    symmetric(NAME, routine, side_of(side), uplo_of(uplo), *m, *n, alpha, a, *lda, b, *ldb, beta, c, *ldc);  \
  }

#define TRIANGULAR(blas, NAME, routine, T)                                                                           \
  BLAS void blas(const char* side, const char* uplo, const char* op, const char* diag, const int* m, const int* n,   \
                 const T* alpha, const T* a, const int* lda, T* b, const int* ldb) {                                 \
    triangular(NAME, routine, side_of(side), uplo_of(uplo), operation(op), diag_of(diag), *m, *n, alpha, a, *lda, b, \
               *ldb);                                                                                                \
  }

#define LEVEL3(p, P, T)                                  \
  RANK_K(p##syrk_, #P "SYRK ", cublas##P##syrk, T, T)    \
  RANK_2K(p##syr2k_, #P "SYR2K", cublas##P##syr2k, T, T) \
  SYMMETRIC(p##symm_, #P "SYMM ", cublas##P##symm, T)    \
  TRIANGULAR(p##trmm_, #P "TRMM ", cublas##P##trmm, T)   \
  TRIANGULAR(p##trsm_, #P "TRSM ", cublas##P##trsm, T)

#define COMPLEX_LEVEL3(p, P, T, Real)                       \
  LEVEL3(p, P, T)                                           \
  RANK_K(p##herk_, #P "HERK ", cublas##P##herk, T, Real)    \
  RANK_2K(p##her2k_, #P "HER2K", cublas##P##her2k, T, Real) \
  SYMMETRIC(p##hemm_, #P "HEMM ", cublas##P##hemm, T)

#define REAL_ROUTINES(p, P, T)               \
  GEMM(p, P, T)                              \
  DOT(p##dot_, cublas##P##dot, T)            \
  REDUCTION(p##asum_, cublas##P##asum, T, T) \
  REDUCTION(p##nrm2_, cublas##P##nrm2, T, T) \
  REDUCTION(i##p##amax_, cublasI##p##amax, T, int)
// NOLINTEND(bugprone-macro-parentheses)

GEMM(c, C, cuComplex)
GEMM(z, Z, cuDoubleComplex)
LEVEL3(s, S, float)
LEVEL3(d, D, double)
COMPLEX_LEVEL3(c, C, cuComplex, float)
COMPLEX_LEVEL3(z, Z, cuDoubleComplex, double)
REAL_ROUTINES(s, S, float)
REAL_ROUTINES(d, D, double)
DOT(cdotu_, cublasCdotu, cuComplex)
DOT(zdotu_, cublasZdotu, cuDoubleComplex)
DOT(cdotc_, cublasCdotc, cuComplex)
DOT(zdotc_, cublasZdotc, cuDoubleComplex)
REDUCTION(icamax_, cublasIcamax, cuComplex, int)
REDUCTION(izamax_, cublasIzamax, cuDoubleComplex, int)
REDUCTION(scasum_, cublasScasum, cuComplex, float)
REDUCTION(dzasum_, cublasDzasum, cuDoubleComplex, double)
REDUCTION(scnrm2_, cublasScnrm2, cuComplex, float)
REDUCTION(dznrm2_, cublasDznrm2, cuDoubleComplex, double)

}  // namespace gemmshim::test
