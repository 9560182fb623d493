// What every pass knows of the slice of a panel that it works on.
#pragma once

#include "kernels/gemm/common/complex.cuh"
#include "kernels/gemm/common/operands.cuh"
#include "kernels/gemm/common/tile_order.h"
#include "kernels/gemm/residues/layout.h"
#include "kernels/turn.cuh"

namespace gemmshim::residues {

// A square is made of patches of 32 rows by 16 columns, which lie as the tensor cores' accumulators do. Lane 4g + t has
// 16 entries of a patch: its entry 4q + 2h + e is in row 8q + 2t + e and column 8h + g.
inline constexpr int kPatchRows = 32;
inline constexpr int kPatchColumns = 16;
inline constexpr int kShareEntries = 16;
inline constexpr int kShares = kSquareEntries / kShareEntries;  // of a square, patch by patch

struct Entry {
  int row;
  int column;
};

constexpr int patch_at(int row, int column) {
  return column / kPatchColumns * (kSquare / kPatchRows) + row / kPatchRows;
}

constexpr Entry entry_of(unsigned share, unsigned entry) {
  const unsigned patch = share / kWarp;
  return {static_cast<int>(patch % (kSquare / kPatchRows) * kPatchRows + entry / 4 * 8 + share % 4 * 2 + entry % 2),
          static_cast<int>(patch / (kSquare / kPatchRows) * kPatchColumns + entry / 2 % 2 * 8 + share % kWarp / 4)};
}

// A bit for each entry of a square.
struct Mask {
  std::uint16_t of_share[kShares];

  __device__ bool has(unsigned row, unsigned column) const {
    const unsigned share = patch_at(row, column) * kWarp + column % 8 * 4 + row / 2 % 4;
    return (of_share[share] >> (row / 8 % 4 * 4 + column / 8 % 2 * 2 + row % 2) & 1) != 0;
  }
};
static_assert(sizeof(Mask) == kMaskBytes);

// Its bit in Verdict::listed_tiles, for an entry of a square.
constexpr std::uint64_t tile_bit(int parts, int row, int column) {
  const int side = second_tier_side(parts);
  return std::uint64_t{1} << (column / side * (kSquare / side) + row / side);
}

// The entries that a call wants: (i, j) where side * (i - j + offset) >= 0.
struct Wanted {
  int side;
  int offset;

  [[nodiscard]] constexpr bool has(std::int64_t row, std::int64_t column) const {
    return side * (row - column + offset) >= 0;
  }
  [[nodiscard]] constexpr bool meets(std::int64_t row, std::int64_t column, std::int64_t rows,
                                     std::int64_t columns) const {
    return has(row + rows - 1, column) || has(row, column + columns - 1);
  }
};

struct Panel {
  StridedGemm gemm;    // for its operands and sizes
  StridedGemm result;  // for its epilogue: the totals in scratch are no array of pointers, though A and B may be
  Conjugation conjugated;
  Wanted wanted;
  Divisor strips[2];  // of A and of B, in one matrix
  Turn turn;
  Findings* findings;
  Counts* counts;
  LineFacts* facts[2];  // with zero lines to fill the last strip
  int* suspects[2];     // the first most_gathered of them, in any order
  int most_gathered[2];
  Verdict* verdicts;
  ListedSquare* listed;
  RejectedTile* rejected;
  Mask* masks;  // one for each part of each square: where the guard's product passed; then, in the first, what is
                // rejected

  __device__ const View& view(int operand) const { return operand == 0 ? gemm.a : gemm.b; }
  __device__ int lines(int operand) const { return operand == 0 ? gemm.m : gemm.n; }

  // All of the operand's suspect lines, or none.
  __device__ int gathered(int operand) const {
    const int suspects = findings->suspects[operand];
    return findings->needs_guard() && suspects <= most_gathered[operand] ? suspects : 0;
  }

  __device__ LineFacts* facts_of(int operand, int batch, int strip) const {
    return facts[operand] + (batch * strips[operand].value() + strip) * kSquare;
  }

  __device__ int number_of(const TilePlace& square) const {
    return (square.batch * strips[1].value() + square.column) * strips[0].value() + square.row;
  }

  __device__ TilePlace place_of(int square) const {
    const auto [columns, row] = strips[0].divide(square);
    const auto [batch, column] = strips[1].divide(columns);
    return {batch, row, column};
  }

  __device__ bool is_wanted(const TilePlace& square) const {
    return wanted.meets(square.row * kSquare, square.column * kSquare, kSquare, kSquare);
  }
};

// For a normal double.
__device__ __forceinline__ double power_of_two(int exponent) { return __hiloint2double((exponent + 1023) << 20, 0); }

// Of a real or complex entry.
__device__ __forceinline__ double part_of(double entry, int /*part*/) { return entry; }
__device__ __forceinline__ double part_of(const ComplexDouble& entry, int part) {
  return part == 0 ? entry.real : entry.imag;
}

}  // namespace gemmshim::residues
