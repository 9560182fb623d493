// Which entries residues compute as accurately as FP64 would. docs/fp64.md derives these bounds.
//
// Rounding two lines a and b to integers errs by about 0.41 |a| |b| / N, where |.| is the 2-norm and N that of the
// scaled lines. So an entry is safe if its *overlap*, sum abs(a) abs(b) / (|a| |b|), is large.
#pragma once

#include "kernels/gemm/residues/layout.h"

namespace gemmshim::residues {

// With this overlap and the least N, the error is 0.53 units.
template <int kParts>
inline constexpr double kLeastOverlap = kParts == 1 ? 0.52 : 0.38;

template <int kParts>
inline constexpr bool kBoundsTheError =
    kLeastOverlap<kParts>* kLeastOverlap<kParts>* kMostSquares<kParts> / 4 >= 0.77 * 0.77 * 0x1p106;
static_assert(kBoundsTheError<1> && kBoundsTheError<2>);

// A line is flat if the cosine between its magnitudes and a constant line is this much; for normal data it is 0.8. Two
// flat lines overlap by at least cos(2 acos 0.77) = 0.18, and by 0.59 unless one is large just where the other is
// small.
inline constexpr double kFlatCosine = 0.77;

// The guard's product has each line's magnitudes scaled to this rms, rounded down and cut off at 255.
inline constexpr int kMagnitudeRms = 20;

template <int kParts>
constexpr std::uint32_t least_magnitude_sum(int depth) {
  return static_cast<std::uint32_t>(kLeastOverlap<kParts> * kMagnitudeRms * kMagnitudeRms * kParts * depth) + 1;
}

// Between these sums of squares, nothing overflows or underflows on the way to the integers and back.
inline constexpr double kLeastTameSquares = 0x1p-900;
inline constexpr double kMostTameSquares = 0x1p900;

// From two lines' flags, and whether the guard's product passed for the real and for the imaginary part.
constexpr bool is_accepted(unsigned of_a, unsigned of_b, bool real_overlaps, bool imaginary_overlaps) {
  constexpr unsigned kReal = LineFacts::kHasReal;
  constexpr unsigned kImaginary = LineFacts::kHasImaginary;
  const bool has_real_terms = (of_a & of_b & (kReal | kImaginary)) != 0;
  const bool has_imaginary_terms = ((of_a >> 1 & of_b) & kReal) != 0 || ((of_b >> 1 & of_a) & kReal) != 0;
  static_assert(kImaginary >> 1 == kReal);
  if (((of_a | of_b) & LineFacts::kWild) != 0) return false;
  return (of_a & of_b & LineFacts::kFlat) != 0 ||
         ((real_overlaps || !has_real_terms) && (imaginary_overlaps || !has_imaginary_terms));
}

}  // namespace gemmshim::residues
