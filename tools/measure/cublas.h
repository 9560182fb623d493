// cuBLAS, opened at run time, and reached either directly or through the preloaded shim.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include <functional>
#include <memory>
#include <string_view>

#include "kernels/gemm/common/strided_gemm.h"
#include "tools/measure/cuda.h"

namespace gemmshim {

enum class Door : std::uint8_t {
  vendor,     // cuBLAS itself, whatever is preloaded
  preloaded,  // what a program linked to cuBLAS would call
};

// Throws if cuBLAS cannot be loaded, or lacks the name.
void* cublas_symbol(Door door, const char* name);

#define GEMMSHIM_CUBLAS(door, name) reinterpret_cast<decltype(&(name))>(::gemmshim::cublas_symbol(door, #name))

// For a function whose type is known only from its arguments.
template <class... Arguments>
cublasStatus_t call_cublas(void* symbol, Arguments... arguments) {
  return reinterpret_cast<cublasStatus_t (*)(Arguments...)>(symbol)(arguments...);
}

bool shim_is_preloaded();

// Throws std::runtime_error.
void check(cublasStatus_t status, std::string_view what);

cublasOperation_t operation_of(const Matrix& matrix);
cudaDataType_t data_type(const GemmProblem& problem, const Matrix& matrix);
cublasComputeType_t compute_type(const GemmProblem& problem, cublasMath_t math_mode);

// What cuBLAS takes for alpha or beta.
inline const void* address_of(const Factor& scalar) { return scalar.device != nullptr ? scalar.device : &scalar.bits; }

// A handle of its own, on the default stream until another is set.
class Cublas {
 public:
  explicit Cublas(Door door, cublasMath_t math_mode = CUBLAS_DEFAULT_MATH);

  [[nodiscard]] Door door() const { return door_; }
  [[nodiscard]] cublasHandle_t handle() const { return handle_.get(); }
  [[nodiscard]] std::string version() const;  // such as "13.1.0"
  [[nodiscard]] cublasMath_t math_mode() const { return math_mode_; }

  // For 16-bit matrices, and to allow TF32 where the handle does not.
  [[nodiscard]] bool needs_gemm_ex(const GemmProblem& problem) const {
    return is_half(problem.a.type) || (problem.allows_tf32 && math_mode_ != CUBLAS_TF32_TENSOR_OP_MATH);
  }

  void set_pointer_mode(bool on_device);
  void set_stream(cudaStream_t stream);  // before preparing any call

  // Also gives the handle a workspace, as frameworks do. Without one, cuBLAS puts allocations in the graph.
  void set_capture_stream(cudaStream_t stream);

  // A function that enqueues the problem by the entry point that an application would use: cublasLtMatmul where
  // there is an epilogue or C is apart from D. It sets the handle's pointer mode now, not at each call.
  [[nodiscard]] std::function<void()> prepare(const GemmProblem& problem);

  // The same by cublasLtMatmul.
  [[nodiscard]] std::function<void()> prepare_lt(const GemmProblem& problem,
                                                 std::size_t workspace_bytes = kAdvisedWorkspace);

 private:
  static constexpr std::size_t kAdvisedWorkspace = 32 << 20;  // by NVIDIA, for Hopper

  Door door_;
  cublasMath_t math_mode_;
  DeviceBuffer capture_workspace_;  // outlives the handle
  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> handle_;
  cudaStream_t stream_ = nullptr;
  std::shared_ptr<DeviceBuffer> lt_workspace_;  // shared with the calls that were prepared with it
};

}  // namespace gemmshim
