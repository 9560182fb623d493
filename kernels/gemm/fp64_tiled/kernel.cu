// Real and complex FP64 products, or one triangle of them, on the FP64 tensor cores. A block takes a tile and all of k,
// with its operands staged in shared memory. It needs no scratch and runs at about cuBLAS's speed: it is there for
// the products of level 3 that are too small or too shallow for residues.
#include "kernels/enqueue.h"
#include "kernels/gemm/fp64_tiled/plan.h"
#include "kernels/gemm/fp64_tiled/tile_sums.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::fp64_tiled {
namespace {

struct Arguments {
  StridedGemm gemm;
  Conjugation conjugated;
  TileOrder order;
  int side;  // entry (i, j) is wanted where side * (i - j) >= 0
  int chain_depth;
  Turn turn;
};

template <int kIndex>
constexpr TileShape kShapeAt = kVariants[kIndex].tile;

template <class T, int kIndex>
__global__ __launch_bounds__(kShapeAt<kIndex>.threads(), kShapeAt<kIndex>.blocks_on_sm) void fp64_tiled(
    const __grid_constant__ Arguments arguments) {
  using Sums = TileSums<T, kShapeAt<kIndex>, std::conditional_t<kVariants[kIndex].compensated, CompensatedSum, double>>;
  constexpr TileShape kShape = kShapeAt<kIndex>;
  constexpr TileSides kSides = Sums::kSides;
  extern __shared__ __align__(128) std::byte tiled_shared[];
  const StridedGemm& gemm = arguments.gemm;
  const TilePlace place = arguments.order.place(blockIdx.x);
  const TileExtent tile = extent_of(gemm, place, kSides);
  const auto is_wanted = [&](int i, int j) { return arguments.side * (tile.row + i - (tile.column + j)) >= 0; };
  if (missed(arguments.turn) || !(is_wanted(tile.rows - 1, 0) || is_wanted(0, tile.columns - 1))) return;
  epilogue_of<T>(gemm, place, kSides).prefetch_c(threadIdx.x, kShape.threads());

  Sums sums;
  sums.add_in_chains(gemm, tile, 0, depth_to_sum<T>(gemm), arguments.chain_depth, tiled_shared);
  sums.store(epilogue_of<T>(gemm, place, kSides), arguments.conjugated, is_wanted);
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  const TileShape& shape = kVariants[plan.variant].tile;
  const GemmProblem parts = product_of_parts(problem);
  const std::int64_t rows = ceil_div(parts.m, shape.rows);
  const std::int64_t columns = ceil_div(parts.n, shape.columns);
  const Arguments arguments{.gemm = strided(problem),
                            .conjugated = conjugation_of(problem),
                            .order = {rows, columns, band_rows(2 * shape.rows, problem.k)},
                            .side = problem.d.side(),
                            .chain_depth = plan.chain_depth,
                            .turn = launch.turn};
  const Grid grid{rows * columns * problem.batch, shape.threads(), shape.shared_bytes()};
  return status_of_only_launch(with_type<kTypes>(problem.type, [&]<class T>(T) {
    return with_index<kVariants.size()>(plan.variant, [&](auto index) {
      return enqueue<fp64_tiled<T, decltype(index)::value>>(launch, grid, arguments);
    });
  }));
}

}  // namespace gemmshim::fp64_tiled

GEMMSHIM_GEMM_LAUNCHER(fp64_tiled)
