// overhead_calls: the host time that the shim adds to a forwarded call, with the log off and on.
// In one process, bursts straight to cuBLAS alternate with bursts through the shim. The GPU drains between them.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>

#include <array>
#include <functional>

#include "bench/overhead/harness.h"

namespace gemmshim::overhead {
namespace {

constexpr int kSide = 32;
constexpr int kRounds = 400;
constexpr int kBurst = 64;  // well within the GPU's queue, so that no launch waits
constexpr float kOne = 1;
constexpr float kZero = 0;

using Caller = std::function<cublasStatus_t()>;

constexpr int kTf32Side = 640;  // our FP32 kernels take smaller products, and the one-piece kernel larger ones

// cuBLAS's header overloads the name.
using GemmEx = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                                  const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                                  cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);

class Bench {
 public:
  Bench() {
    require(GEMMSHIM_FIND(cublas_, cublasCreate_v2)(&handle_) == CUBLAS_STATUS_SUCCESS, "cublasCreate");
    for (float*& matrix : matrices_) {
      CUdeviceptr address = 0;
      require(GEMMSHIM_FIND(cuda_, cuMemAlloc_v2)(&address, sizeof(float) * kTf32Side * kTf32Side) == CUDA_SUCCESS,
              "cuMemAlloc");
      matrix = reinterpret_cast<float*>(address);
    }
  }

  // Auto mode goes through all of decide() for these, and still forwards them.
  void run(const std::string& label) {
    GEMMSHIM_FIND(cublas_, cublasSetMathMode)(handle_, CUBLAS_TF32_TENSOR_OP_MATH);
    require(GEMMSHIM_FIND(lt_, cublasLtCreate)(&lt_handle_) == CUBLAS_STATUS_SUCCESS, "cublasLtCreate");
    compare(label, "cublasSgemm_v2", sgemm(true), sgemm(false));
    describe_lt(CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, kTf32Side);
    compare(label, "cublasLtMatmul", matmul(true), matmul(false));
    compare(label, "GemmEx, BF16", bf16_gemm(true), bf16_gemm(false));
    describe_lt(CUBLAS_COMPUTE_32F, CUDA_R_16BF, kSide);
    compare(label, "LtMatmul, BF16", matmul(true), matmul(false));
    compare(label, "cublasSsyrk_v2", ssyrk(true), ssyrk(false));
    compare(label, "cublasSgeam", sgeam(true), sgeam(false));
  }

 private:
  Caller sgemm(bool direct) {
    return [this, call = GEMMSHIM_FIND(cublas_, cublasSgemm_v2, direct)] {
      return call(handle_, CUBLAS_OP_N, CUBLAS_OP_N, kTf32Side, kTf32Side, kTf32Side, &kOne, matrices_[0], kTf32Side,
                  matrices_[1], kTf32Side, &kZero, matrices_[2], kTf32Side);
    };
  }

  Caller bf16_gemm(bool direct) {
    return [this, call = reinterpret_cast<GemmEx>(cublas_.find("cublasGemmEx", direct))] {
      return call(handle_, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &kOne, matrices_[0], CUDA_R_16BF, kSide,
                  matrices_[1], CUDA_R_16BF, kSide, &kZero, matrices_[2], CUDA_R_16BF, kSide, CUBLAS_COMPUTE_32F,
                  CUBLAS_GEMM_DEFAULT);
    };
  }

  Caller ssyrk(bool direct) {
    return [this, call = GEMMSHIM_FIND(cublas_, cublasSsyrk_v2, direct)] {
      return call(handle_, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, kSide, kSide, &kOne, matrices_[0], kSide, &kZero,
                  matrices_[2], kSide);
    };
  }

  // One that is only logged.
  Caller sgeam(bool direct) {
    return [this, call = GEMMSHIM_FIND(cublas_, cublasSgeam, direct)] {
      return call(handle_, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, &kOne, matrices_[0], kSide, &kOne, matrices_[1],
                  kSide, matrices_[2], kSide);
    };
  }

  void describe_lt(cublasComputeType_t compute, cudaDataType_t type, int side) {
    GEMMSHIM_FIND(lt_, cublasLtMatmulDescCreate)(&operation_, compute, CUDA_R_32F);
    for (auto& layout : layouts_) GEMMSHIM_FIND(lt_, cublasLtMatrixLayoutCreate)(&layout, type, side, side, side);
  }

  Caller matmul(bool direct) {
    return [this, call = GEMMSHIM_FIND(lt_, cublasLtMatmul, direct)] {
      return call(lt_handle_, operation_, &kOne, matrices_[0], layouts_[0], matrices_[1], layouts_[1], &kZero,
                  matrices_[2], layouts_[2], matrices_[2], layouts_[2], nullptr, nullptr, 0, nullptr);
    };
  }

  double burst(const Caller& caller) {
    bool fine = true;
    const double began = steady_now_us();
    for (int i = 0; i < kBurst; ++i) fine = caller() == CUBLAS_STATUS_SUCCESS && fine;
    const double took = steady_now_us() - began;
    require(fine && synchronize_(nullptr) == CUDA_SUCCESS, "a call");
    return took / kBurst;
  }

  void compare(const std::string& label, const char* name, const Caller& direct, const Caller& shimmed) {
    std::vector<double> alone;
    std::vector<double> added;
    for (int round = 0; round < kRounds; ++round) {
      const double before = burst(direct);
      const double through = (burst(shimmed) + burst(shimmed)) / 2;
      alone.push_back((before + burst(direct)) / 2);
      added.push_back(through - alone.back());
    }
    fmt::print("{:<22}{:<16}{:9.3f}{:9.3f}   {:.3f} to {:.3f}\n", label, name, percentile(alone, 50),
               percentile(added, 50), percentile(added, 25), percentile(added, 75));
  }

  Library cuda_{"libcuda.so.1"};
  Library cublas_{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)};
  Library lt_{fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR)};
  decltype(&cuStreamSynchronize) synchronize_ = GEMMSHIM_FIND(cuda_, cuStreamSynchronize);
  cublasHandle_t handle_ = nullptr;
  cublasLtHandle_t lt_handle_ = nullptr;
  cublasLtMatmulDesc_t operation_ = nullptr;
  std::array<cublasLtMatrixLayout_t, 3> layouts_{};
  std::array<float*, 3> matrices_{};
};

void run_each_setting() {
  fmt::print("host microseconds a call, with sides of {}, or {} in a TF32 GEMM\n{:<38}{:>9}{:>9}   quartiles\n", kSide,
             kTf32Side, "", "cuBLAS", "added");
  const std::string log = scratch_log();
  Program({this_program(), "auto, log off"}, {preload_setting()}).run();
  Program({this_program(), "vendor, log off"}, {preload_setting(), "GEMMSHIM_MODE=vendor"}).run();
  Program({this_program(), "auto, log on"}, {preload_setting(), "GEMMSHIM_LOG=" + log}).run();
  Program({this_program(), "auto, log and CUPTI"}, {preload_setting(), "GEMMSHIM_LOG=" + log, "GEMMSHIM_CUPTI=1"})
      .run();
  std::filesystem::remove(log);
}

}  // namespace
}  // namespace gemmshim::overhead

int main(int argc, char** argv) {
  using namespace gemmshim::overhead;
  return run_main([&] { argc > 1 ? Bench().run(argv[1]) : run_each_setting(); });
}
