// Another preloaded library that wraps SGEMM and DAXPY. It finds the next one by RTLD_NEXT or, with INTERPOSER_OPENS
// set, in that library.
#include <cstdlib>

#include "tests/preload/programs/two_by_three.h"

namespace {

void* announce_and_find(const char* name) {
  const char* library = std::getenv("INTERPOSER_OPENS");
  void* next = dlsym(library != nullptr ? dlopen(library, RTLD_LAZY) : RTLD_NEXT, name);
  std::puts(dlsym(RTLD_NEXT, "interposer_marker") == nullptr ? "interposer" : "RTLD_NEXT found the interposer itself");
  return next;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void interposer_marker() {}

// It stands in for one of CUPTI's functions too.
int cuptiSubscribe(void* /*handle*/, void* /*callback*/, void* /*data*/) { return 77; }

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                              int k, const float* alpha, const float* A, int lda, const float* B, int ldb,
                              const float* beta, float* C, int ldc) {
  void* next = announce_and_find("cublasSgemm_v2");
  return reinterpret_cast<gemmshim::test::Sgemm*>(next)(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C,
                                                        ldc);
}

cublasStatus_t cublasDaxpy_v2(cublasHandle_t handle, int n, const double* alpha, const double* x, int incx, double* y,
                              int incy) {
  void* next = announce_and_find("cublasDaxpy_v2");
  return reinterpret_cast<decltype(&cublasDaxpy_v2)>(next)(handle, n, alpha, x, incx, y, incy);
}
}
#pragma GCC visibility pop
