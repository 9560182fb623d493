// The sizes of a block's work in tile_sums.cuh.
#pragma once

#include <cstddef>

#include "kernels/integer_math.h"

namespace gemmshim::fp64_tiled {

// Sides count real lines, so a tile of complex entries has half as many rows and columns.
struct TileShape {
  int rows;
  int columns;
  int warp_rows;
  int warp_columns;
  int depth;  // of a stage
  int stages;
  int blocks_on_sm;

  [[nodiscard]] constexpr int threads() const { return rows / warp_rows * (columns / warp_columns) * kWarp; }
  [[nodiscard]] constexpr int stage_bytes() const { return (rows + columns) * depth * int{sizeof(double)}; }
  [[nodiscard]] constexpr std::size_t shared_bytes() const { return static_cast<std::size_t>(stages) * stage_bytes(); }
};

inline constexpr TileShape kMediumTile{64, 64, 32, 32, 16, 4, 2};
inline constexpr TileShape kOblongTile{64, 32, 32, 16, 16, 4, 4};
inline constexpr TileShape kSmallTile{32, 32, 16, 16, 16, 6, 3};

}  // namespace gemmshim::fp64_tiled
