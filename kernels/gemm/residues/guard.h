// Which entries residues compute as accurately as FP64 would. docs/fp64.md derives these bounds.
//
// Rounding two lines a and b to integers errs by an rms of 0.41 |a| |b| / N, where |.| is the 2-norm and N that of the
// scaled lines. So an entry is safe if its *overlap*, sum abs(a) abs(b) / (|a| |b|), is large.
#pragma once

#include <algorithm>

#include "kernels/gemm/residues/layout.h"

namespace gemmshim::residues {

// The guard's product must show this much. The error would stay under cuBLAS's down to 0.04, but there much sparse and
// heavy-tailed data has entries on both sides of the limit, and a square that has both costs both tiers.
inline constexpr double kOverlapToShow = 0.25;
inline constexpr double kLeastOverlap = 0.065;  // of any accepted entry that rounding affects

// With the least N, the error is under 0.32 units.
static_assert(kLeastOverlap * kLeastOverlap * std::min(kMostSquares<1>, kMostSquares<2>) / 4 >=
              0.41 * 0.41 / (0.32 * 0.32) * 0x1p106);

// A line is flat if the cosine between its magnitudes and a constant line is this much; for normal data it is 0.8. Two
// flat lines overlap by at least the cosine of twice that angle.
inline constexpr double kFlatCosine = 0.73;
static_assert(2 * kFlatCosine * kFlatCosine - 1 >= kLeastOverlap);

// A line below this overlaps a normal one by 0.8 times as much, and so would pass in few entries, if any. It is given
// up, which often saves the product, and saves packing the whole other operand for those few.
inline constexpr double kSpreadCosine = 1.0 / 3;

// A peak is set apart only from a rest that is then likely to pass.
inline constexpr double kLeastCosineBesidePeak = 0.5;

// The guard's product has each line's magnitudes scaled to this rms, rounded down and cut off at 255.
inline constexpr int kMagnitudeRms = 20;

template <int kParts>
constexpr std::uint32_t least_magnitude_sum(int depth) {
  return static_cast<std::uint32_t>(kOverlapToShow * kMagnitudeRms * kMagnitudeRms * kParts * depth) + 1;
}

// Between these sums of squares, nothing overflows or underflows on the way to the integers and back.
inline constexpr double kLeastTameSquares = 0x1p-900;
inline constexpr double kMostTameSquares = 0x1p900;

// An `empty` entry has a line of zeros. Both tiers give it the same bits, so it goes with its neighbours.
enum class Standing { rejected, accepted, empty };

// From two lines' flags, and whether the guard's product passed for the real and for the imaginary part.
constexpr Standing standing_of(unsigned of_a, unsigned of_b, bool real_overlaps, bool imaginary_overlaps) {
  constexpr unsigned kReal = LineFacts::kHasReal;
  constexpr unsigned kImaginary = LineFacts::kHasImaginary;
  static_assert(kImaginary >> 1 == kReal);
  const bool has_real_terms = (of_a & of_b & (kReal | kImaginary)) != 0;
  const bool has_imaginary_terms = (((of_a >> 1 & of_b) | (of_b >> 1 & of_a)) & kReal) != 0;
  if (((of_a | of_b) & LineFacts::kWild) != 0) return Standing::rejected;
  if (!has_real_terms && !has_imaginary_terms) return Standing::empty;
  const bool overlaps = (of_a & of_b & LineFacts::kSpread) != 0 && (real_overlaps || !has_real_terms) &&
                        (imaginary_overlaps || !has_imaginary_terms);
  return overlaps || (of_a & of_b & LineFacts::kSafeInPairs) != 0 ? Standing::accepted : Standing::rejected;
}

}  // namespace gemmshim::residues
