#include "tools/measure/cublas.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "reference/layout.h"

namespace gemmshim {
namespace {

std::string soname(std::string_view library, int major) {
  return std::string(library) + ".so." + std::to_string(major);
}

struct Library {
  void* handle;
  int major;
};

// cuBLAS calls cuBLASLt through the PLT. Deep binding keeps a preloaded shim out of those calls, and so out of the
// baseline.
Library open_cublas() {
  for (const int major : {CUBLAS_VER_MAJOR, 13, 12}) {
    for (const char* folder : {"", GEMMSHIM_TOOLKIT_LIBRARIES "/", "/usr/local/cuda/lib64/"}) {
      const std::string path = folder + soname("libcublas", major);
      if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL | RTLD_DEEPBIND)) return {handle, major};
    }
  }
  throw std::runtime_error("cannot load libcublas.so.12 or libcublas.so.13: add its folder to LD_LIBRARY_PATH");
}

int narrow(std::int64_t size) {
  if (size > INT32_MAX) throw std::runtime_error("sizes past 2^31 - 1 cannot be measured");
  return static_cast<int>(size);
}

template <class T, class Single, class Strided, class Arrays>
std::function<void()> bind_gemm(cublasHandle_t handle, const GemmProblem& p, Single single, Strided strided,
                                Arrays arrays) {
  return [=, m = narrow(p.m), n = narrow(p.n), k = narrow(p.k), batch = narrow(p.batch), lda = narrow(p.a.ld),
          ldb = narrow(p.b.ld), ldd = narrow(p.d.ld), alpha_factor = factor(p.alpha, p.type),
          beta_factor = factor(p.beta, p.type), transa = operation_of(p.a), transb = operation_of(p.b)] {
    const auto* alpha = static_cast<const T*>(address_of(alpha_factor));
    const auto* beta = static_cast<const T*>(address_of(beta_factor));
    if (p.pointer_arrays) {
      return check(
          arrays(handle, transa, transb, m, n, k, alpha, static_cast<const T* const*>(p.a.data), lda,
                 static_cast<const T* const*>(p.b.data), ldb, beta, static_cast<T* const*>(p.d.data), ldd, batch),
          "batched GEMM");
    }
    const auto* a = static_cast<const T*>(p.a.data);
    const auto* b = static_cast<const T*>(p.b.data);
    auto* d = static_cast<T*>(const_cast<void*>(p.d.data));
    if (batch == 1) return check(single(handle, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, d, ldd), "GEMM");
    check(strided(handle, transa, transb, m, n, k, alpha, a, lda, p.a.stride, b, ldb, p.b.stride, beta, d, ldd,
                  p.d.stride, batch),
          "strided GEMM");
  };
}

// With `Ex` the types are arguments. cuBLAS's header overloads these functions, so their types are not taken from it.
std::function<void()> bind_gemm_ex(Door door, cublasHandle_t handle, const GemmProblem& p,
                                   cublasComputeType_t compute) {
  const auto with_types = [&](const char* name) {
    return [symbol = cublas_symbol(door, name), compute](auto... arguments) {
      return call_cublas(symbol, arguments..., compute, CUBLAS_GEMM_DEFAULT);
    };
  };
  const cudaDataType_t in = data_type(p, p.a);
  const cudaDataType_t out = data_type(p, p.d);
  const auto unstrided = [&](const char* name) {
    return [=, gemm = with_types(name)](auto own_handle, auto transa, auto transb, int m, int n, int k, auto alpha,
                                        auto a, int lda, auto b, int ldb, auto beta, auto d, int ldd, auto... batch) {
      return gemm(own_handle, transa, transb, m, n, k, alpha, a, in, lda, b, in, ldb, beta, d, out, ldd, batch...);
    };
  };
  const auto strided = [=, gemm = with_types("cublasGemmStridedBatchedEx")](
                           auto own_handle, auto transa, auto transb, int m, int n, int k, auto alpha, auto a, int lda,
                           long long stride_a, auto b, int ldb, long long stride_b, auto beta, auto d, int ldd,
                           long long stride_d, int batch) {
    return gemm(own_handle, transa, transb, m, n, k, alpha, a, in, lda, stride_a, b, in, ldb, stride_b, beta, d, out,
                ldd, stride_d, batch);
  };
  return bind_gemm<void>(handle, p, unstrided("cublasGemmEx"), strided, unstrided("cublasGemmBatchedEx"));
}

}  // namespace

void* cublas_symbol(Door door, const char* name) {
  static const Library library = open_cublas();
  // The shim answers dlsym with its own wrappers, but leaves dlvsym alone.
  const std::string version =
      soname(std::string_view(name).starts_with("cublasLt") ? "libcublasLt" : "libcublas", library.major);
  void* symbol = dlvsym(door == Door::vendor ? library.handle : RTLD_DEFAULT, name, version.c_str());
  if (symbol == nullptr) throw std::runtime_error(version + " has no " + name);
  return symbol;
}

bool shim_is_preloaded() {
  return cublas_symbol(Door::preloaded, "cublasSgemm_v2") != cublas_symbol(Door::vendor, "cublasSgemm_v2");
}

void check(cublasStatus_t status, std::string_view what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(what) + ": " + GEMMSHIM_CUBLAS(Door::vendor, cublasGetStatusName)(status));
}

cublasOperation_t operation_of(const Matrix& matrix) {
  if (matrix.op == Op::conjugate) throw std::runtime_error("cuBLAS conjugates only what it transposes");
  return matrix.conjugated() ? CUBLAS_OP_C : matrix.transposed() ? CUBLAS_OP_T : CUBLAS_OP_N;
}

cudaDataType_t data_type(const GemmProblem& problem, const Matrix& matrix) {
  return static_cast<cudaDataType_t>(stored_type(problem.type, matrix));
}

cublasComputeType_t compute_type(const GemmProblem& problem, cublasMath_t math_mode) {
  if (!is_single(problem.type)) return CUBLAS_COMPUTE_64F;
  if (math_mode == CUBLAS_PEDANTIC_MATH) return CUBLAS_COMPUTE_32F_PEDANTIC;
  const bool tf32 = !is_half(problem.a.type) && (problem.allows_tf32 || math_mode == CUBLAS_TF32_TENSOR_OP_MATH);
  return tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

Cublas::Cublas(Door door, cublasMath_t math_mode)
    : door_(door), math_mode_(math_mode), handle_(nullptr, GEMMSHIM_CUBLAS(door, cublasDestroy_v2)) {
  cublasHandle_t created = nullptr;
  check(GEMMSHIM_CUBLAS(door, cublasCreate_v2)(&created), "cublasCreate");
  handle_.reset(created);
  check(GEMMSHIM_CUBLAS(door, cublasSetMathMode)(created, math_mode), "cublasSetMathMode");
}

std::string Cublas::version() const {
  int number = 0;
  check(GEMMSHIM_CUBLAS(door_, cublasGetVersion_v2)(handle(), &number), "cublasGetVersion");
  return std::to_string(number / 10000) + "." + std::to_string(number / 100 % 100) + "." + std::to_string(number % 100);
}

void Cublas::set_pointer_mode(bool on_device) {
  const auto mode = on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
  check(GEMMSHIM_CUBLAS(door_, cublasSetPointerMode_v2)(handle(), mode), "cublasSetPointerMode");
}

void Cublas::set_stream(cudaStream_t stream) {
  check(GEMMSHIM_CUBLAS(door_, cublasSetStream_v2)(handle(), stream), "cublasSetStream");
  stream_ = stream;
}

void Cublas::set_capture_stream(cudaStream_t stream) {
  set_stream(stream);  // first, as it resets the workspace
  capture_workspace_ = DeviceBuffer(kAdvisedWorkspace);
  check(GEMMSHIM_CUBLAS(door_, cublasSetWorkspace_v2)(handle(), capture_workspace_.data(), capture_workspace_.bytes()),
        "cublasSetWorkspace");
}

std::function<void()> Cublas::prepare(const GemmProblem& problem) {
  if (problem.bias.data != nullptr || problem.activation != Activation::none || problem.c.data != problem.d.data)
    return prepare_lt(problem);
  set_pointer_mode(problem.alpha.device != nullptr);
  if (needs_gemm_ex(problem)) return bind_gemm_ex(door_, handle(), problem, compute_type(problem, math_mode_));
  if (problem.type == Type::f32) {
    return bind_gemm<float>(handle(), problem, GEMMSHIM_CUBLAS(door_, cublasSgemm_v2),
                            GEMMSHIM_CUBLAS(door_, cublasSgemmStridedBatched),
                            GEMMSHIM_CUBLAS(door_, cublasSgemmBatched));
  }
  if (problem.type == Type::c32) {
    return bind_gemm<cuComplex>(handle(), problem, GEMMSHIM_CUBLAS(door_, cublasCgemm_v2),
                                GEMMSHIM_CUBLAS(door_, cublasCgemmStridedBatched),
                                GEMMSHIM_CUBLAS(door_, cublasCgemmBatched));
  }
  if (problem.type == Type::c64) {
    return bind_gemm<cuDoubleComplex>(handle(), problem, GEMMSHIM_CUBLAS(door_, cublasZgemm_v2),
                                      GEMMSHIM_CUBLAS(door_, cublasZgemmStridedBatched),
                                      GEMMSHIM_CUBLAS(door_, cublasZgemmBatched));
  }
  return bind_gemm<double>(handle(), problem, GEMMSHIM_CUBLAS(door_, cublasDgemm_v2),
                           GEMMSHIM_CUBLAS(door_, cublasDgemmStridedBatched),
                           GEMMSHIM_CUBLAS(door_, cublasDgemmBatched));
}

}  // namespace gemmshim
