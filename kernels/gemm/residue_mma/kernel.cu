// residue_wgmma on mma.sync, for any GPU from Ampere on. It wins most where FP64 units are few.
// A block takes half a square, and each of its warps 64 x 64 entries. Two stages of a step fill its shared memory.
#include "kernels/gemm/residue_mma/plan.h"
#include "kernels/gemm/residues/product.cuh"
#include "kernels/ptx/mma_f16.cuh"
#include "kernels/ptx/mma_u8.cuh"
#include "kernels/ptx/quad_copy.cuh"

namespace gemmshim::residue_mma {
namespace {

using namespace residues;

constexpr int kThreads = 256;
constexpr int kWarpSide = 64;
constexpr int kStageBytes = kStepBytes + kStepBytes / kHalves;  // rows, then columns
constexpr int kPatchesDown = kWarpSide / kPatchRows;
constexpr int kPatchesAcross = kWarpSide / kPatchColumns;

using WarpSums = std::uint32_t[kPatchesAcross][kPatchesDown * kShareEntries];

__device__ int warp_row() { return threadIdx.x / kWarp % (kSquare / kWarpSide) * kWarpSide; }
__device__ int warp_column() { return threadIdx.x / kWarp / (kSquare / kWarpSide) * kWarpSide; }

__device__ __forceinline__ void copy_step(std::uint32_t stage, const std::byte* rows, const std::byte* columns) {
  const int first = threadIdx.x * sizeof(uint4);
#pragma unroll
  for (int at = 0; at < kStageBytes; at += kThreads * sizeof(uint4))
    ptx::copy_quad(stage + first + at, (at < kStepBytes ? rows + at : columns + (at - kStepBytes)) + first, true);
}

// `meanwhile` is called once the tensor cores have work.
template <class Meanwhile>
__device__ __forceinline__ void multiply_step(std::uint32_t stage, WarpSums& sums, Meanwhile meanwhile) {
  constexpr int kSixteenLines = 16 * kStepDepth;
  const int lane = threadIdx.x % kWarp;
#pragma unroll
  for (int at = 0; at < kStepDepth; at += 32) {
    const std::uint32_t rows =
        stage + wide_tile::swizzled(warp_row() + lane / 16 * 8 + lane % 8, at + lane / 8 % 2 * 16);
    const std::uint32_t columns =
        stage + kStepBytes + wide_tile::swizzled(warp_column() + lane % 16, at + lane / 16 * 16);
    std::uint32_t of_rows[kWarpSide / 4];
#pragma unroll
    for (int i = 0; i < kWarpSide / 16; ++i) ptx::load_half_matrices(of_rows + 4 * i, rows + i * kSixteenLines);
#pragma unroll
    for (int j = 0; j < kPatchesAcross; ++j) {
      std::uint32_t of_columns[4];
      ptx::load_half_matrices(of_columns, columns + j * kSixteenLines);
#pragma unroll
      for (int i = 0; i < kWarpSide / 8; ++i) ptx::mma_u8(sums[j] + 4 * i, of_columns, of_rows + 2 * i);
      if (at == 0 && j == 0) meanwhile();
    }
  }
}

__global__ __launch_bounds__(kThreads, 1) void residue_product_mma(const __grid_constant__ ProductArguments arguments) {
  extern __shared__ __align__(128) std::byte stages[];
  std::uint32_t stage = ptx::shared_address(stages);
  const std::uint32_t both = 2 * stage + kStageBytes;  // the sum of their addresses
  Job::for_each(arguments, listed_squares(arguments), [&](const Job& job) {
    WarpSums sums = {};
#pragma unroll 1
    for (int segment = 0; segment < arguments.segments(); ++segment) {
      const std::byte* rows = job.rows(segment);
      const std::byte* columns = job.columns(segment);
      copy_step(stage, rows, columns);
#pragma unroll 1
      for (int left = arguments.steps - 1; left >= 0; --left, stage = both - stage) {
        ptx::wait_for_quads();
        __syncthreads();
        multiply_step(stage, sums, [&] {
          if (left > 0) copy_step(both - stage, rows += kStepBytes, columns += kStepBytes);
        });
      }
    }
    job.finish<kPatchesDown, kPatchesAcross>(warp_row(), warp_column(), [&](int patch) {
      return sums[patch / kPatchesDown] + patch % kPatchesDown * kShareEntries;
    });
  });
}

bool enqueue_product(ProductArguments& arguments, const Launch& launch) {
  constexpr double kStepUs = 2;  // on the slower cards
  const std::int64_t blocks = arguments.share_among(launch.device.sm_count, kStepUs);
  return enqueue<residue_product_mma>(launch, {blocks, kThreads, 2 * kStageBytes}, arguments);
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  return enqueue_call(problem, plan, enqueue_product, launch);
}

}  // namespace gemmshim::residue_mma

GEMMSHIM_GEMM_LAUNCHER(residue_mma)
