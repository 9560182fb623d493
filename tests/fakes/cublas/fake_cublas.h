// What the parts of the fake cuBLAS share. It computes products, level 3 and reductions with OpenBLAS. Products of
// types below 16 bits are checked and launch a kernel that does nothing.
#pragma once

#include <cublasLt.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cstdint>
#include <string_view>

int fake_major();

struct cublasContext {
  int major = fake_major();
  cudaStream_t stream = nullptr;
  std::atomic<cublasMath_t> math_mode = CUBLAS_DEFAULT_MATH;  // threads may share a handle
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  int sm_count_target = 0;
  int environment_mode = 0;  // 1 ignores NVIDIA_TF32_OVERRIDE
};

namespace fake {

inline bool is_usable(cublasHandle_t handle) { return handle != nullptr && handle->major == fake_major(); }

// The legacy API's hidden handle, made on first use, and the status that each of its calls overwrites.
cublasHandle_t legacy_handle();
cublasStatus_t& legacy_status();

// Of the legacy API's letters, in either case. Any other gives an invalid value.
template <class Flag>
Flag flag_of(char letter, std::string_view letters) {
  return static_cast<Flag>(std::min(letters.find(static_cast<char>(std::toupper(letter))), letters.size()));
}
inline auto op_of(char letter) { return flag_of<cublasOperation_t>(letter, "NTC"); }
inline auto side_of(char letter) { return flag_of<cublasSideMode_t>(letter, "LR"); }
inline auto uplo_of(char letter) { return flag_of<cublasFillMode_t>(letter, "LU"); }
inline auto diag_of(char letter) { return flag_of<cublasDiagType_t>(letter, "NU"); }

// Complains on stderr, as cuBLAS does.
cublasStatus_t reject(const char* routine);

struct Matrix {
  const void* data;
  std::int64_t ld;
  std::int64_t stride = 0;
  bool row_major = false;
};

struct Product {
  cudaDataType type;
  cublasOperation_t transa, transb;
  std::int64_t m, n, k;
  const void* alpha;
  Matrix a, b;
  const void* beta;
  Matrix c;
  std::int64_t batch = 1;
  bool pointer_arrays = false;
  cublasComputeType_t compute_type = CUBLAS_COMPUTE_32F;
  Matrix d = c;
  Matrix bias{};
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  Matrix aux{};                     // GELU's input, or ReLU's mask with its steps in bits
  cudaDataType result_type = type;  // of C, D and the bias
};

// Checks the product and enqueues it. Where TF32 is allowed, inputs are rounded to it.
cublasStatus_t multiply(const Product& product, cudaStream_t stream, cublasMath_t mode, bool device_scalars,
                        bool ignores_environment = false);

template <class T>
constexpr cudaDataType kType = std::is_same_v<T, cuComplex>         ? CUDA_C_32F
                               : std::is_same_v<T, cuDoubleComplex> ? CUDA_C_64F
                               : std::is_same_v<T, float>           ? CUDA_R_32F
                                                                    : CUDA_R_64F;

}  // namespace fake
