// fp64_shallow for real and complex floats from sm_80 on, with no FP64: each product joins a compensated sum, together
// with its own rounding error.
#include "kernels/gemm/fp32_shallow/plan.h"
#include "kernels/gemm/fp64_shallow/kernel.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::fp32_shallow {
namespace {

using Arguments = fp64_shallow::ArgumentsInTurn;

template <class T, int kRows, int kColumns, bool kAlongKA, bool kAlongKB>
__global__ __launch_bounds__(fp64_shallow::kThreads) void fp32_shallow(const __grid_constant__ Arguments arguments) {
  if (missed(arguments.turn)) return;
  fp64_shallow::compute_patch<T, FloatPair, kRows, kColumns, kAlongKA, kAlongKB>(arguments.patches);
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  return fp64_shallow::enqueue_patches<kTypes>(
      problem, plan,
      [&]<class T>(T, auto patch, auto a, auto b, const Grid& grid, const fp64_shallow::Arguments& patches) {
        static constexpr auto kShape = fp64_shallow::patch_of(decltype(patch)::value, kParts<T>);
        return enqueue<fp32_shallow<T, kShape.rows, kShape.columns, decltype(a)::value, decltype(b)::value>>(
            launch, grid, Arguments{patches, launch.turn});
      });
}

}  // namespace gemmshim::fp32_shallow

GEMMSHIM_GEMM_LAUNCHER(fp32_shallow)
