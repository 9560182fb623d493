// Numbers the tiles that a packed split kernel computes: all of a result, or those that touch one triangle of it.
#pragma once

#include "kernels/gemm/common/first_tier_sizes.h"
#include "kernels/gemm/common/tile_order.h"
#include "kernels/problem/gemm.h"

namespace gemmshim::packed_split {

// The entries of a square result on and to one side of its diagonal. In a real form, two rows count as one.
class Triangle {
 public:
  constexpr Triangle() = default;  // of a result that is wanted whole
  constexpr explicit Triangle(const GemmProblem& real_form)
      : side_(real_form.d.side()),
        row_shift_(real_form.m > real_form.n ? 1 : 0),
        row_tiles_(static_cast<int>(ceil_div(real_form.m, kTile))) {}

  [[nodiscard]] constexpr bool is_whole() const { return side_ == 0; }
  [[nodiscard]] constexpr bool on_diagonal(const TilePlace& tile) const {
    return side_ != 0 && tile.row >> row_shift_ == tile.column;
  }
  // Entry (i, j) of a tile on the diagonal.
  [[nodiscard]] constexpr bool holds(const TilePlace& tile, int i, int j) const {
    return side_ * ((((tile.row & row_shift_) * kTile + i) >> row_shift_) - j) >= 0;
  }

  [[nodiscard]] constexpr int tiles_in(int column) const {
    return side_ > 0 ? row_tiles_ - (column << row_shift_) : std::min((column + 1) << row_shift_, row_tiles_);
  }
  // Counted from the edge at which all columns end alike.
  [[nodiscard]] constexpr int row_at(int distance) const { return side_ > 0 ? row_tiles_ - 1 - distance : distance; }

 private:
  int side_ = 0;
  int row_shift_ = 0;
  int row_tiles_ = 0;
};

// A triangle is folded into a rectangle, so that TileOrder keeps its locality: the first column of tiles is paired with
// the last, the second with the last but one, and so on. One or two columns are left out of that, and come last.
class TileList {
 public:
  constexpr TileList() = default;
  constexpr explicit TileList(const GemmProblem& real_form)
      : triangle_(real_form),
        paired_columns_(paired_columns_of(real_form)),
        height_(triangle_.tiles_in(0) + triangle_.tiles_in(std::max(paired_columns_ - 1, 0))),
        order_(triangle_.is_whole() ? ceil_div(real_form.m, kTile) : height_,
               triangle_.is_whole() ? ceil_div(real_form.n, kTile) : std::max(paired_columns_ / 2, 1),
               band_rows(kTile, real_form.k)) {}

  static constexpr std::int64_t count(const GemmProblem& real_form) {
    const Triangle triangle(real_form);
    const std::int64_t columns = ceil_div(real_form.n, kTile);
    if (triangle.is_whole()) return ceil_div(real_form.m, kTile) * columns * real_form.batch;
    const int paired = paired_columns_of(real_form);
    std::int64_t tiles = std::int64_t{paired / 2} * (triangle.tiles_in(0) + triangle.tiles_in(std::max(paired - 1, 0)));
    for (int column = paired; column < columns; ++column) tiles += triangle.tiles_in(column);
    return tiles;
  }

  [[nodiscard]] constexpr const Triangle& triangle() const { return triangle_; }

  [[nodiscard]] constexpr TilePlace place(int tile) const {
    const TilePlace folded = order_.place(tile);
    if (triangle_.is_whole()) return folded;
    const int past_pairs = tile - paired_columns_ / 2 * height_;
    const int column = past_pairs < 0 ? folded.column : paired_columns_;
    const int distance = past_pairs < 0 ? folded.row : past_pairs;
    const int own = triangle_.tiles_in(column);
    if (distance < own) return {0, triangle_.row_at(distance), column};
    return past_pairs < 0 ? TilePlace{0, triangle_.row_at(height_ - 1 - distance), paired_columns_ - 1 - column}
                          : TilePlace{0, triangle_.row_at(distance - own), column + 1};
  }

 private:
  static constexpr int paired_columns_of(const GemmProblem& real_form) {
    return static_cast<int>((ceil_div(real_form.n, kTile) - 1) / 2 * 2);
  }

  Triangle triangle_;
  int paired_columns_ = 0;
  int height_ = 0;  // of each pair
  TileOrder order_;
};

}  // namespace gemmshim::packed_split
