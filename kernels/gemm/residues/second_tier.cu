// Computes the rejected entries on the FP64 tensor cores. The listed tiles are spread over the whole GPU.
//
// A tile has no registers for totals, so each chain of terms is added to D. Chains end at the same places in every
// tile, so that skipping a tile's zero terms changes no bit.
#include "kernels/gemm/fp64_tiled/tile_sums.cuh"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {
namespace {

using fp64_tiled::kLargeTile;

struct Arguments {
  Panel panel;
  StridedGemm summands[2][2];  // by whether the chain is the first, and the last
  int chain_depth;
  PersistentGrid grid;
};

template <class T>
__global__ __launch_bounds__(kLargeTile.threads(),
                             1) void residue_second_tier(const __grid_constant__ Arguments arguments) {
  using Sums = fp64_tiled::TileSums<T, kLargeTile>;
  constexpr int kSide = second_tier_side(kParts<T>);
  static_assert(Sums::kSides.of_a == kSide && Sums::kSides.of_b == kSide);
  extern __shared__ __align__(128) std::byte stages[];
  const Panel& panel = arguments.panel;
  if (missed(panel.turn)) return;
  if (blockIdx.x == 0 && threadIdx.x == 0) *panel.needs_guard = 0;

  // The sums leave no registers to keep a job in, so it is read again.
  const auto job_at = [&](int index) { return arguments.grid.job_of(blockIdx.x, index, panel.counts->rejected_tiles); };
  const auto place_of = [&](const RejectedTile& tile) {
    const TilePlace square = panel.place_of(tile.square);
    return TilePlace{square.batch, square.row * (kSquare / kSide) + tile.row,
                     square.column * (kSquare / kSide) + tile.column};
  };
#pragma unroll 1
  for (int index = 0; job_at(index).exists; ++index) {
#pragma unroll 1
    for (int start = 0; start < panel.gemm.k; start += arguments.chain_depth) {
      Sums sums;
      const RejectedTile before = panel.rejected[job_at(index).number];
      const int first = max(start, before.first / kLargeTile.depth * kLargeTile.depth);
      sums.add_terms(panel.gemm, extent_of(panel.gemm, place_of(before), Sums::kSides), first,
                     min(start + arguments.chain_depth, int{before.end}) - first, stages);

      const RejectedTile tile = panel.rejected[job_at(index).number];
      const StridedGemm& gemm = arguments.summands[start == 0][start + arguments.chain_depth >= panel.gemm.k];
      const Mask& rejected = panel.masks[tile.square * kParts<T>];
      sums.store(epilogue_of<T>(gemm, place_of(tile), Sums::kSides), panel.conjugated, [&](int row, int column) {
        return rejected.has(tile.row * kSide + row, tile.column * kSide + column);
      });
    }
  }
}

}  // namespace

template <class T>
bool enqueue_second_tier(const Panel& panel, int chain_depth, const Launch& launch) {
  constexpr int kSide = second_tier_side(kParts<T>);
  const double term_us = launch.device.slow_fp64 ? 4 : 0.075;
  const StridedGemm& gemm = panel.gemm;
  const Arguments arguments{
      panel,
      {{as_summand(gemm, false, false), as_summand(gemm, false, true)}, {as_summand(gemm, true, false), gemm}},
      chain_depth,
      {launch.device.sm_count, term_us * gemm.k}};
  const int tiles = ceil_div(gemm.m, kSide) * ceil_div(gemm.n, kSide) * gemm.batch;
  return enqueue<residue_second_tier<T>>(
      launch, {arguments.grid.blocks(tiles), kLargeTile.threads(), kLargeTile.shared_bytes()}, arguments);
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_second_tier);

}  // namespace gemmshim::residues
