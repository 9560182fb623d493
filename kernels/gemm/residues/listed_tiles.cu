// Computes the rejected entries of the tiles that the judge listed, spread over the whole GPU. It is a slice's last
// pass.
#include "kernels/gemm/residues/second_tier.cuh"

namespace gemmshim::residues {
namespace {

struct Arguments {
  Panel panel;
  int chain_depth;
  PersistentGrid grid;
};

template <class T>
__global__ __launch_bounds__(kTile.threads(), kTile.blocks_on_sm) void residue_listed_tiles(
    const __grid_constant__ Arguments arguments) {
  constexpr int kSide = second_tier_side(kParts<T>);
  extern __shared__ __align__(128) std::byte stages[];
  const Panel& panel = arguments.panel;
  if (missed(panel.turn)) return;
  if (blockIdx.x == 0 && threadIdx.x == 0) *panel.findings = {};
  const auto job_at = [&](int index) { return arguments.grid.job_of(blockIdx.x, index, panel.counts->rejected_tiles); };
  const auto place_of = [&](const RejectedTile& tile) {
    const TilePlace square = panel.place_of(tile.square);
    return TilePlace{square.batch, square.row * (kSquare / kSide) + tile.row,
                     square.column * (kSquare / kSide) + tile.column};
  };
#pragma unroll 1
  for (int index = 0; job_at(index).exists; ++index) {
    RejectedTile tile = panel.rejected[job_at(index).number];
    const int first = tile.first & -arguments.chain_depth;
    TileSums<T> sums;
    sums.add_in_chains(panel.gemm, extent_of(panel.gemm, place_of(tile), {kSide, kSide}), first, tile.end - first,
                       arguments.chain_depth, stages);

    tile = panel.rejected[job_at(index).number];  // the sums left no registers to keep it in
    const TilePlace place = place_of(tile);
    const Mask& rejected = panel.masks[tile.square * kParts<T>];
    const bool masked = panel.verdicts[tile.square].accepted == Accepted::by_mask;
    sums.store(epilogue_of<T>(panel.result, place, {kSide, kSide}), panel.conjugated, [&](int row, int column) {
      return masked ? rejected.has(tile.row * kSide + row, tile.column * kSide + column)
                    : panel.wanted.has(place.row * kSide + row, place.column * kSide + column);
    });
  }
}

}  // namespace

template <class T>
bool enqueue_listed_tiles(const Panel& panel, int chain_depth, const Launch& launch) {
  const Arguments arguments{panel, chain_depth, grid_of_tiles(panel.gemm.k, launch.device)};
  const int tiles = tiles_along<T>(panel.gemm.m) * tiles_along<T>(panel.gemm.n) * panel.gemm.batch;
  return enqueue<residue_listed_tiles<T>>(launch, {arguments.grid.blocks(tiles), kTile.threads(), kTile.shared_bytes()},
                                          arguments);
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_listed_tiles);

}  // namespace gemmshim::residues
