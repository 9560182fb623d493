// What packing leaves for the product: FP16 halves, and the facts about each row that the guard needs.
//
// A row is scaled by a power of two so that its largest entry is in [2^14, 2^15). An entry x becomes hi = fp16(x) and
// lo = fp16(2^11 (x - hi)). Scaling lo keeps 23 bits of every entry down to 2^-13; docs/accuracy.md has the bounds.
#pragma once

#include <cstdint>

#include "kernels/gemm/split_wgmma_plan.h"

namespace gemmshim::split_wgmma {

inline constexpr int kTopExponent = 14;
inline constexpr float kLowScale = 0x1p11F;

// What a sum of hi x hi gets back, as the tensor core truncates it: by 1.3 units on average where all terms have one
// sign. That is where a full line meets a long one. Shorter products lose little or nothing, and get nothing.
inline constexpr float kTruncatedShare = 0x1p-24F;

// A scaled entry below this is small: its term may be off by 2^-34 of its partner, which is under 2^15.
inline constexpr float kSmall = 0x1p-13F;
// A sum of this size keeps that loss within 4 units of 2^-24.
inline constexpr float kLeastSumPerSmallEntry = 0x1p-34F * 0x1p15F / (4 * 0x1p-24F);

// Rows with so few non-zeros are always redone, so that identity, permutation and one-hot products are exact.
inline constexpr int kSparseRow = 4;
// Within this range the product of two rows' scales is a normal float, and not even a slice of a sum can overflow.
constexpr bool is_tame(int exponent) { return exponent >= -63 && exponent <= 36; }

// How much attention a line's sums need. A tile's is the highest of its lines'.
enum class Doubt : std::uint8_t {
  none,
  screened,  // only small entries: the multipliers look at each sum's size, and call the guard if one is too low
  guarded,
  guarded_unscaling,  // the exponent is not tame, so the sums reach the guard still scaled
};

// What every tile needs of a row.
struct alignas(8) RowSummary {
  static constexpr std::uint16_t kZero = 1;
  static constexpr std::uint16_t kIntegers = 2;
  static constexpr std::uint16_t kNeedsLow = 4;  // some entry has more bits than hi
  static constexpr std::uint16_t kNotFinite = 8;
  static constexpr std::uint16_t kUntrusted = 16;  // not finite, or sparse
  static constexpr std::uint16_t kGuarded = 32;    // needs the guard even if no entry is small
  static constexpr std::uint16_t kLong = 64;       // some entry has 6 bits or more
  static constexpr std::uint16_t kFull = 128;  // some entry fills hi; of integers, which must stay exact, overfills it

  std::uint32_t small;    // entries that are not zero, and below kSmall once scaled
  std::int16_t exponent;  // 2^exponent undoes the scaling
  std::uint16_t flags;

  // In one load.
  __device__ std::uint64_t bits() const { return *reinterpret_cast<const std::uint64_t*>(this); }

  // An entry is safe if its scaled sum reaches this plus its column's. NaN if it never is.
  __device__ float least_sum() const {
    constexpr float kAlways = -1e30F;
    return (flags & kUntrusted) != 0 ? nanf("") : (flags & kZero) != 0 ? kAlways : small * kLeastSumPerSmallEntry;
  }

  __device__ int guard_flags() const { return flags | (small > 0 ? kNeedsLow : 0); }

  __device__ Doubt doubt() const {
    if ((flags & kGuarded) != 0) return is_tame(exponent) ? Doubt::guarded : Doubt::guarded_unscaling;
    return small == 0 ? Doubt::none : (flags & kIntegers) != 0 ? Doubt::guarded : Doubt::screened;
  }

  // Full, and beyond doubt.
  __device__ bool is_usual() const { return small == 0 && (flags & (kGuarded | kFull)) == kFull; }

  // For a line past the edge of an operand: it causes no work, and hinders no short cut.
  __device__ static constexpr RowSummary absent() { return {0, 0, kZero | kLong | kFull}; }
};

struct alignas(16) RowFacts : RowSummary {
  int first;  // the non-zeros lie in first..last
  int last;
};
static_assert(sizeof(RowFacts) == kRowFactsBytes);

// An operand in scratch memory. Halves lie as [batch][tile][step][row][128 bytes] in the 128-byte swizzle, so that a
// step of a tile is one plain bulk copy. B's rows lie at place_of_column(). Rows past the end of the operand are
// never written, and affect no result.
struct Packed {
  std::byte* halves;
  RowFacts* facts;  // [batch][tile][row]
  int tiles;        // in one matrix

  __device__ std::byte* tile_halves(int batch, int tile, int steps) const {
    return halves + (std::int64_t{batch} * tiles + tile) * steps * kPackedStepBytes;
  }

  __device__ RowFacts* tile_facts(int batch, int tile) const {
    return facts + (std::int64_t{batch} * tiles + tile) * kTile;
  }
};

// Of every 8 columns, the even ones are packed first. Half a warp then stages its sums in different banks.
__device__ constexpr unsigned column_in_place(unsigned place) { return place % 4 * 2 + place / 4; }
__device__ constexpr unsigned place_of_column(unsigned j) { return (j & ~7U) + j % 8 / 2 + j % 2 * 4; }

// For exponents from -126 to 127.
__device__ __forceinline__ float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }

// value 2^exponent, in two factors so that neither leaves FP32's range.
__device__ __forceinline__ float times_power_of_two(float value, int exponent) {
  const int reachable = max(min(exponent, 254), -252);
  return value * power_of_two(reachable / 2) * power_of_two(reachable - reachable / 2);
}

}  // namespace gemmshim::split_wgmma
