// Rejected entries are summed on the FP64 tensor cores, as in fp64_tiled. Chains end at the same terms in every tile,
// so an entry has the same bits in whichever tile it is computed, and whatever zero terms are skipped.
#pragma once

#include "kernels/gemm/fp64_tiled/tile_sums.cuh"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {

inline constexpr fp64_tiled::TileShape kTile = fp64_tiled::kMediumTile;
static_assert(kTile.rows == second_tier_side(1) && kTile.columns == second_tier_side(1));

template <class T>
using TileSums = fp64_tiled::TileSums<T, kTile>;

template <class T>
constexpr int tiles_along(int lines) {
  return ceil_div(lines, second_tier_side(kParts<T>));
}

constexpr PersistentGrid grid_of_tiles(int depth, const DeviceInfo& device) {
  const double term_us = device.slow_fp64 ? 2 : 0.04;
  return {kTile.blocks_on_sm * device.sm_count, term_us * depth};
}

}  // namespace gemmshim::residues
