// Adds C and the bias to the totals of a product's slices, with one rounding.
#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kThreads = 256;

struct Arguments {
  StridedGemm gemm;
  Wanted wanted;
  const void* totals;
  Divisor blocks_of_column;
  Divisor columns;
  Turn turn;
};

template <class T>
__global__ __launch_bounds__(kThreads) void residue_totals(const __grid_constant__ Arguments arguments) {
  const auto [of_batch, block] = arguments.blocks_of_column.divide(blockIdx.x);
  const auto [batch, column] = arguments.columns.divide(of_batch);
  const int row = block * kThreads + threadIdx.x;
  if (missed(arguments.turn) || row >= arguments.gemm.m || !arguments.wanted.has(row, column)) return;
  Vector<T, 1> total[1] = {{static_cast<const T*>(arguments.totals)[std::int64_t{of_batch} * arguments.gemm.m + row]}};
  Epilogue<T>(arguments.gemm, batch, row, column, 1, 1).template store<false>(total, {0, 0});
}

}  // namespace

template <class T>
bool enqueue_totals(const StridedGemm& gemm, Wanted wanted, const void* totals, const Launch& launch) {
  Arguments arguments{gemm, wanted, totals, Divisor(ceil_div(gemm.m, kThreads)), Divisor(gemm.n), launch.turn};
  arguments.gemm.alpha = factor({1}, Type::c64);
  const std::int64_t blocks = std::int64_t{arguments.blocks_of_column.value()} * gemm.n * gemm.batch;
  return enqueue<residue_totals<T>>(launch, {blocks, kThreads}, arguments);
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_totals);

}  // namespace gemmshim::residues
