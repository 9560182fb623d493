// Products of FP16 or BF16 matrices on Hopper, summed in FP32, whatever their alignment. One launch copies both
// operands into aligned tiles (pack.cuh), and a second multiplies them (one_product/product.cuh). It wins where a
// leading dimension is no multiple of 8, as cuBLAS then falls back on kernels for older GPUs.
#include "kernels/gemm/half_wgmma/pack.cuh"
#include "kernels/gemm/one_product/product.cuh"

namespace gemmshim::half_wgmma {
namespace {

bool enqueue_packing(const Product& product, const Launch& launch) {
  const CopiedOperand a(product.a, product.gemm.k);
  const CopiedOperand b(product.b, product.gemm.k);
  const std::int64_t blocks_of_a = a.blocks(product.gemm.batch);
  return enqueue<pack_halves>(launch, {blocks_of_a + b.blocks(product.gemm.batch), kPackThreads},
                              PackArguments{product.gemm, {a, b}, static_cast<int>(blocks_of_a), launch.turn});
}

template <ptx::WideOperand kOperand, class Half>
bool enqueue_product(const Product& product, Type result, const Launch& launch) {
  const ProductArguments<EveryTile> arguments{product};
  return is_half(result)
             ? enqueue<multiply_tiles<kOperand, Half, EveryTile>>(launch, product.launch_grid(), arguments)
             : enqueue<multiply_tiles<kOperand, float, EveryTile>>(launch, product.launch_grid(), arguments);
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  const auto multiply = problem.a.type == Type::f16 ? enqueue_product<ptx::WideOperand::f16, __half>
                                                    : enqueue_product<ptx::WideOperand::bf16, __nv_bfloat16>;
  return enqueue_in_panels(problem, plan, launch, [&](const StridedGemm& panel, const ScratchLayout& layout) {
    const Product product(panel, plan, steps_of(panel.k), layout, launch);
    return status_of_only_launch(enqueue_packing(product, launch) && multiply(product, problem.d.type, launch));
  });
}

}  // namespace gemmshim::half_wgmma

GEMMSHIM_GEMM_LAUNCHER(half_wgmma)
