// How a product by residues is cut up, and what it keeps in scratch.
//
// The plan cuts k into *slices*, each a whole product that is added to D. The cap cuts the result into *panels*, each
// judged by the guard at once, and those into *windows*, whose residues fit. Only the slices show in the bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/gemm/residues/basis.h"
#include "kernels/gemm/wide_tile/sizes.h"
#include "kernels/integer_math.h"
#include "kernels/launch.h"

namespace gemmshim::residues {

inline constexpr int kSquare = wide_tile::kWideLines;  // the side of the result's unit, and the lines of a *strip*
inline constexpr int kStepDepth = wide_tile::kStepBytes;
inline constexpr int kStepBytes = wide_tile::kWideStepBytes;  // of one strip and one plane
inline constexpr int kSquareEntries = kSquare * kSquare;
inline constexpr int kMaskBytes = kSquareEntries / 8;
inline constexpr int kDeepestSlice = 8192;  // keeps a job short, and the least window small

// So many squares down and across, in each of some matrices.
struct Squares {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t batch;

  [[nodiscard]] constexpr std::int64_t count() const { return rows * columns * batch; }
  [[nodiscard]] constexpr std::int64_t strips() const { return (rows + columns) * batch; }
};

constexpr Squares squares_of(const auto& product) {
  return {ceil_div(product.m, kSquare), ceil_div(product.n, kSquare), product.batch};
}

// What the survey found in a row of op(A) or a column of op(B).
struct LineFacts {
  enum Flag : std::uint8_t {
    kHasReal = 1,
    kHasImaginary = 2,
    kFlat = 4,        // its magnitudes are so even that it overlaps any other flat line
    kFixedPoint = 8,  // its entries share a grid, and scaling makes them integers as they are
    kSafeInPairs = kFlat | kFixedPoint,
    kWild = 16,     // it is not finite, or too large or small to scale
    kSuspect = 32,  // it is wild, or has little but a peak: the guard will reject most of its sums
    kSpread = 64,   // enough of its entries count for the guard's product to go by
  };

  std::int16_t exponent;  // of its scale
  std::int16_t first;     // it is zero outside first..last
  std::int16_t last;
  std::int16_t peak;  // the entry that is set apart, or -1. The scale, kFlat and kSpread are then those of the rest
  std::uint8_t flags;
  double to_magnitude;  // its scale for the guard's product
};

// A square to multiply.
struct ListedSquare {
  int number;      // in its panel: down the rows, then across, then through the batch
  int strip_of_a;  // among the packed ones
  int strip_of_b;
};

// A tile of the second tier, with the range of k outside which all its terms are zero.
struct RejectedTile {
  int square;
  std::uint8_t row;  // in tiles, within the square
  std::uint8_t column;
  std::int16_t first;
  std::int16_t end;
};

enum class Accepted : std::uint8_t { none, all, by_mask };

// On a square.
struct Verdict {
  Accepted accepted;
  std::uint64_t listed_tiles;  // a bit for each tile of the second tier
};

// What the survey found in all lines. It lies in the launch's counters, so the slice's last pass clears it.
struct Findings {
  unsigned lacking;  // the flags of kSafeInPairs that some line has not
  int suspects[2];   // of A and of B
  bool any_spread[2];

  [[nodiscard]] constexpr bool needs_guard() const { return lacking == LineFacts::kSafeInPairs; }
  [[nodiscard]] constexpr bool needs_magnitudes() const { return needs_guard() && any_spread[0] && any_spread[1]; }
};

struct Counts {
  int listed_squares;
  int rejected_tiles;
  int any_accepted;
};

constexpr int second_tier_side(int parts) { return 64 / parts; }

// Up to this share of an operand's lines are gathered if they are suspect. Their copies then fit where the magnitudes
// were.
inline constexpr int kLinesForEachGathered = sizeof(double);

// Offsets in bytes.
struct ScratchLayout {
  std::size_t facts;
  std::size_t suspects;
  std::size_t verdicts;
  std::size_t listed;
  std::size_t rejected;
  std::size_t masks;
  std::size_t
      planes;  // first the guard's magnitudes of the whole panel, then each window's residues, then gathered lines

  constexpr ScratchLayout(const Squares& panel, int parts) {
    std::size_t end = kScratchAlignment;  // after the Counts
    const auto place = [&end](std::int64_t count, std::size_t bytes) {
      const std::size_t start = end;
      end += round_up(static_cast<std::size_t>(count) * bytes, kScratchAlignment);
      return start;
    };
    const int tiles_across = kSquare / second_tier_side(parts);
    facts = place(panel.strips() * kSquare, sizeof(LineFacts));
    suspects = place(panel.strips() * kSquare / kLinesForEachGathered, sizeof(int));
    verdicts = place(panel.count(), sizeof(Verdict));
    listed = place(panel.count(), sizeof(ListedSquare));
    rejected = place(panel.count() * tiles_across * tiles_across, sizeof(RejectedTile));
    masks = place(panel.count() * parts, kMaskBytes);
    planes = end;
  }
};

// Of a slice.
struct PlaneSizes {
  int parts;
  int steps;

  [[nodiscard]] constexpr std::size_t packed(std::int64_t strips, int planes) const {
    return static_cast<std::size_t>(strips) * planes * steps * kStepBytes;
  }
  [[nodiscard]] constexpr std::size_t of_magnitudes(const Squares& panel) const {
    return packed(panel.strips(), parts);
  }
  [[nodiscard]] constexpr std::size_t of_residues(const Squares& window) const {
    return packed(window.strips(), planes_of(parts)) +
           static_cast<std::size_t>(window.count()) * planes_of(parts) * kSquareEntries;
  }
};

}  // namespace gemmshim::residues
