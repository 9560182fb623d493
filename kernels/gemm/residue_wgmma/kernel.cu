// Real and complex FP64 products on Hopper's INT8 tensor cores. Each line is rounded to integers, which are multiplied
// exactly, modulo 15 or 16 small numbers; residues/ has all but that product. It wins where all three sizes are large,
// as INT8 runs some 25 times as fast as FP64. A cluster of two blocks takes a square and shares its rows.
#include "kernels/gemm/residue_wgmma/plan.h"
#include "kernels/gemm/residues/product.cuh"
#include "kernels/gemm/wide_tile/pipeline.cuh"

namespace gemmshim::residue_wgmma {
namespace {

using namespace residues;
static_assert(kHalves == wide_tile::kCluster);

__global__ __launch_bounds__(wide_tile::kThreads,
                             1) void residue_product(const __grid_constant__ ProductArguments arguments) {
  extern __shared__ wide_tile::Ring ring[];
  const int squares = listed_squares(arguments);
  if (!arguments.grid.job_of(blockIdx.x / kHalves, 0, squares * arguments.planes).exists) return;
  const auto produce = [&](auto& producer) {
    Job::for_each(arguments, squares, [&](const Job& job) {
      for (int segment = 0; segment < arguments.segments(); ++segment)
        producer.load(job.columns(segment), kStepBytes, job.rows(segment), arguments.steps);
    });
  };
  const auto consume = [&](auto& consumer) {
    Job::for_each(arguments, squares, [&](const Job& job) {
      std::uint32_t sums[kSquare / 2];
      consumer.template multiply<ptx::WideOperand::u8>(sums, arguments.segments() * arguments.steps);
      job.finish<kSquare / kPatchRows, 1>(0, threadIdx.x / kWarp * kPatchColumns,
                                          [&](int patch) { return sums + patch * kShareEntries; });
    });
  };
  wide_tile::run_roles(ring[0], produce, consume);
}

bool enqueue_product(ProductArguments& arguments, const Launch& launch) {
  constexpr double kStepUs = 0.7;
  const std::int64_t blocks = arguments.share_among(launch.device.sm_count, kStepUs);
  return enqueue<residue_product>(launch, {blocks, wide_tile::kThreads, sizeof(wide_tile::Ring), kHalves}, arguments);
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  return enqueue_call(problem, plan, enqueue_product, launch);
}

}  // namespace gemmshim::residue_wgmma

GEMMSHIM_GEMM_LAUNCHER(residue_wgmma)
