// Products with k up to 16: batches of tiny matrices, tall ones with few columns, outer products.
// Threads are numbered across all patches of all results, and each reads what it needs straight through L1.
// Nothing is staged and no thread idles however small the matrices are, so it runs near the speed of memory.
// Sums are wider than their terms: in so short a plain sum, any order but cuBLAS's own is less accurate on some data.
#include "kernels/gemm/fp64_shallow/kernel.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::fp64_shallow {
namespace {

template <class T, int kRows, int kColumns, bool kAlongKA, bool kAlongKB>
__global__ __launch_bounds__(kThreads) void fp64_shallow(const __grid_constant__ ArgumentsInTurn arguments) {
  if (kIsCompensated<T> && missed(arguments.turn)) return;  // level 3 gives it only doubles
  compute_patch<T, SumOf<T>, kRows, kColumns, kAlongKA, kAlongKB>(arguments.patches);
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  return enqueue_patches<kTypes>(
      problem, plan, [&]<class T>(T, auto patch, auto a, auto b, const Grid& grid, const Arguments& arguments) {
        static constexpr PatchShape kShape = patch_of(decltype(patch)::value, kParts<T>);
        return enqueue<fp64_shallow<T, kShape.rows, kShape.columns, decltype(a)::value, decltype(b)::value>>(
            launch, grid, ArgumentsInTurn{arguments, launch.turn});
      });
}

}  // namespace gemmshim::fp64_shallow

GEMMSHIM_GEMM_LAUNCHER(fp64_shallow)
