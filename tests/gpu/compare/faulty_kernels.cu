// A kernel library for tests only. It passes every launch on to the library named by REAL_KERNELS, and spoils the work
// of fma_tiled, fp64_mma, level 3 and the reductions as PLANTED_FAULT says. It takes one dense, real matrix.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

#include "kernels/compare/checks.h"
#include "kernels/launch.h"

namespace gemmshim {
namespace {

template <class Problem>
LaunchStatus pass_on(const char* name, const Problem& problem, const Launch* launch) {
  static void* const library = dlopen(std::getenv("REAL_KERNELS"), RTLD_NOW);
  return reinterpret_cast<Launcher<Problem>>(dlsym(library, name))(&problem, launch);
}

bool planted(std::string_view fault) { return fault == std::getenv("PLANTED_FAULT"); }

template <class Real>
__global__ void change_entry(Real* entry, double change) {
  *entry += static_cast<Real>(change);
}

__global__ void round_to_tf32(const float* from, float* to) {
  to[blockIdx.x] = __uint_as_float((__float_as_uint(from[blockIdx.x]) + 0x1000) & ~0x1fffU);
}

// The copy is freed with the process.
void use_rounded_copy(Matrix& matrix, std::int64_t entries, cudaStream_t stream) {
  float* copy = nullptr;
  cudaMalloc(&copy, entries * sizeof(float));
  round_to_tf32<<<entries, 1, 0, stream>>>(static_cast<const float*>(matrix.data), copy);
  matrix.data = copy;
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_launch_fma_tiled(const GemmProblem* asked, const Launch* launch) noexcept {
  auto* const stream = static_cast<cudaStream_t>(launch->stream);
  GemmProblem problem = *asked;
  float* const last_entry = static_cast<float*>(const_cast<void*>(problem.d.data)) + problem.m * problem.n - 1;
  if (planted("tf32")) {
    use_rounded_copy(problem.a, problem.m * problem.k, stream);
    use_rounded_copy(problem.b, problem.k * problem.n, stream);
  }
  if (planted("unwritten_column")) --problem.n;
  const LaunchStatus status = pass_on(__func__, problem, launch);
  if (planted("edge_entry")) change_entry<<<1, 1, 0, stream>>>(last_entry, 1);
  if (planted("slightly_wrong_entry")) change_entry<<<1, 1, 0, stream>>>(last_entry - 12'345, 0.002F);
  return status;
}

// Some 300 units: within the classical bound, and far past cuBLAS's error.
GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_launch_fp64_mma(const GemmProblem* asked, const Launch* launch) noexcept {
  const LaunchStatus status = pass_on(__func__, *asked, launch);
  double* const entry = static_cast<double*>(const_cast<void*>(asked->d.data)) + 12'345;
  if (planted("slightly_wrong_entry"))
    change_entry<<<1, 1, 0, static_cast<cudaStream_t>(launch->stream)>>>(entry, 1e-11);
  return status;
}

// The faults lie in the lower triangle.
GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_launch_level3(const Level3Problem* asked, const Launch* launch) noexcept {
  auto* const stream = static_cast<cudaStream_t>(launch->stream);
  const auto entry = [&](std::int64_t row, std::int64_t column) {
    return static_cast<float*>(const_cast<void*>(asked->c.data)) + row + column * asked->c.ld;
  };
  float* kept = nullptr;  // freed with the process
  const std::size_t column_bytes = asked->m * sizeof(float);
  if (planted("unwritten_column")) {
    cudaMalloc(&kept, column_bytes);
    cudaMemcpyAsync(kept, entry(0, asked->n - 1), column_bytes, cudaMemcpyDeviceToDevice, stream);
  }
  const LaunchStatus status = pass_on(__func__, *asked, launch);
  if (kept != nullptr) cudaMemcpyAsync(entry(0, asked->n - 1), kept, column_bytes, cudaMemcpyDeviceToDevice, stream);
  if (planted("edge_entry")) change_entry<<<1, 1, 0, stream>>>(entry(asked->m - 1, asked->n - 1), 1);
  if (planted("slightly_wrong_entry")) change_entry<<<1, 1, 0, stream>>>(entry(150, 100), 0.002F);
  return status;
}

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_launch_reduce(const ReductionProblem* asked,
                                                           const Launch* launch) noexcept {
  ReductionProblem problem = *asked;
  if (planted("short_vector")) --problem.n;
  return pass_on(__func__, problem, launch);
}

#define PASS_ON(name, Check)                                                                    \
  GEMMSHIM_KERNEL_EXPORT LaunchStatus name(const Check* check, const Launch* launch) noexcept { \
    return pass_on(#name, *check, launch);                                                      \
  }
PASS_ON(gemmshim_seed_shadow, compare::GemmCheck)
PASS_ON(gemmshim_check_gemm, compare::GemmCheck)
PASS_ON(gemmshim_check_level3, compare::Level3Check)
PASS_ON(gemmshim_check_reduction, compare::ReductionCheck)

}  // namespace gemmshim
