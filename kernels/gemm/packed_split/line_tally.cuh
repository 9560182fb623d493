// Sums up a line's entries for its LineFacts. Integers only, so the order in which threads add to it does not matter.
#pragma once

#include <climits>

#include "kernels/gemm/common/line_facts.cuh"
#include "kernels/gemm/common/operands.cuh"
#include "kernels/ptx/floats.cuh"

namespace gemmshim::packed_split {

// In a complex line's real form, the even and the odd entries are its two parts.
template <bool kComplex>
struct alignas(16) LineTally {
  static constexpr unsigned kNotFinite = 1U << 31;
  static constexpr unsigned kWideEven = 1U << 30;  // that part has an entry of more than 16 bits
  static constexpr unsigned kWideOdd = 1U << 29;
  static constexpr unsigned kMantissa = (1U << 23) - 1;
  static constexpr int kMostFixedWidth = 24;
  static constexpr float kRoomForRounding = 1.03F;  // the guard multiplies in BF16

  unsigned largest;  // the bits of the largest finite magnitude
  unsigned quantum;  // those of the lowest set bit in any entry; only an upper bound if the line is not fixed-point
  unsigned nonzeros;
  unsigned bits;  // the entries' mantissas or-ed together, and the flags above
  int first;
  int last;
  unsigned smallest;      // the bits of the least magnitude that is not zero
  unsigned odd_nonzeros;  // only if it is complex

  __device__ static LineTally empty() { return {0, UINT_MAX, 0, 0, INT_MAX, -1, UINT_MAX, 0}; }

  // Counts a piece that starts at `l`.
  template <class Piece>
  __device__ __forceinline__ void count(const Piece& piece, int l) {
    float top = 0;
    float least = INFINITY;
    unsigned of_part[2] = {};
#pragma unroll
    for (int e = 0; e < Piece::kEntries; ++e) {
      const float entry = piece.entries[e];
      top = ptx::max_or_nan(top, fabsf(entry));
      least = fminf(least, fabsf(entry));
      of_part[kComplex ? e % 2 : 0] |= __float_as_uint(entry);
    }
    bits |= (of_part[0] | of_part[1]) & kMantissa;
    if (kComplex) bits |= (of_part[0] % 256 != 0 ? kWideEven : 0) | (of_part[1] % 256 != 0 ? kWideOdd : 0);
    if (!isfinite(top)) {
      bits |= kNotFinite;
      top = 0;
#pragma unroll
      for (const float entry : piece.entries) top = isfinite(entry) ? fmaxf(top, fabsf(entry)) : top;
    }
    unsigned nonzero_mask = ~0U;
    if (least == 0) {
      least = INFINITY;
#pragma unroll
      for (int e = 0; e < Piece::kEntries; ++e) {
        if (piece.entries[e] == 0) nonzero_mask ^= 1U << e;
        if (piece.entries[e] != 0) least = fminf(least, fabsf(piece.entries[e]));
      }
    }
    if (nonzero_mask == 0) return;
    largest = max(largest, __float_as_uint(top));
    nonzeros += __popc(nonzero_mask);
    if (kComplex) odd_nonzeros += __popc(nonzero_mask & 0xaaaaaaaa);
    first = min(first, l + Piece::depth_of(__ffs(nonzero_mask) - 1));
    last = max(last, l + Piece::depth_of(31 - __clz(nonzero_mask)));
    quantum = min(quantum, lowest_bit(least));
    smallest = min(smallest, __float_as_uint(least));
  }

  // After count(), by the whole warp. The least entries of a line's four lanes mostly show that it is not fixed-point.
  template <class Piece>
  __device__ __forceinline__ void find_quantum(const Piece& piece) {
    const unsigned floating = __ballot_sync(kAllLanes, nonzeros > 0 && width() == 0);
    if ((floating >> (threadIdx.x % kWarp & ~3U) & 0xf) != 0) return;
#pragma unroll
    for (const float entry : piece.entries) quantum = entry != 0 ? min(quantum, lowest_bit(fabsf(entry))) : quantum;
  }

  __device__ __forceinline__ void merge(const LineTally& other) {
    largest = max(largest, other.largest);
    quantum = min(quantum, other.quantum);
    nonzeros += other.nonzeros;
    bits |= other.bits;
    first = min(first, other.first);
    last = max(last, other.last);
    smallest = min(smallest, other.smallest);
    if (kComplex) odd_nonzeros += other.odd_nonzeros;
  }

  // Among the four lanes of a line.
  __device__ __forceinline__ void merge_lanes() {
#pragma unroll
    for (int distance = 1; distance < 4; distance *= 2) {
      const auto other = [&](auto value) { return __shfl_xor_sync(kAllLanes, value, distance); };
      merge({other(largest), other(quantum), other(nonzeros), other(bits), other(first), other(last), other(smallest),
             kComplex ? other(odd_nonzeros) : 0});
    }
  }

  __device__ __forceinline__ void add_to(LineTally& shared_total) const {
    atomicMax(&shared_total.largest, largest);
    atomicMin(&shared_total.quantum, quantum);
    atomicAdd(&shared_total.nonzeros, nonzeros);
    atomicOr(&shared_total.bits, bits);
    atomicMin(&shared_total.first, first);
    atomicMax(&shared_total.last, last);
    atomicMin(&shared_total.smallest, smallest);
    if (kComplex) atomicAdd(&shared_total.odd_nonzeros, odd_nonzeros);
  }

  // 2^exponent() undoes the first tier's scaling.
  __device__ int exponent() const { return largest == 0 ? 0 : exponent_of(largest) - kTopExponent; }

  // All but `small`, which is counted later.
  __device__ __forceinline__ void write(LineFacts& facts, int k) const {
    const bool finite = (bits & kNotFinite) == 0;
    // Where two lines' scales make a normal float.
    const bool admitted = exponent() >= -63 && exponent() <= 36 && !has_unlike_parts();
    const bool is_short = mantissa_bits() <= kHalfBits;
    const int fixed_width = finite && nonzeros > 0 ? width() : 0;
    const int line_grade = nonzeros == 0 ? kTopGrade : grade(fixed_width);
    const auto count = static_cast<float>(nonzeros);
    const bool usual =
        nonzeros == 0 || (finite && admitted && fixed_width == 0 && 2 * line_grade >= kTruncatingGrades &&
                          count * count >= kRoomForRounding * least_weights(k));
    const float scale = power_of_two(min(kSecondTierTop - (exponent() + kTopExponent & ~1), 126));
    facts.bits = line_grade | !finite * LineSummary::kNotFinite | (scale <= kHugeLinesScale) * LineSummary::kHuge |
                 (fixed_width > 0) * LineSummary::kFixed | !usual * LineSummary::kUnusual;
    facts.count = nonzeros == 0 ? -INFINITY : !finite || !admitted ? 0 : is_short ? -count : count;
    facts.scale_and_quantum =
        __floats2bfloat162_rn(power_of_two(max(exponent(), -126)),
                              fixed_width > 0 && admitted ? power_of_two(kTopExponent + 13 - fixed_width) : nanf(""));
    facts.first = first_of_span();
    facts.last = last_of_span();
    facts.second_tier_scale = nonzeros == 0 ? 0 : fixed_width > 0 ? -scale : scale;
  }

 private:
  // A sum may hold only one of a line's parts, as where the other operand is real. The facts of the whole line then
  // tell nothing of it, unless the parts are alike or one is zero.
  __device__ bool has_unlike_parts() const {
    if (!kComplex) return false;
    const unsigned fewer = min(odd_nonzeros, nonzeros - odd_nonzeros);
    return fewer > 0 && (fewer < nonzeros / 3 || ((bits & kWideEven) != 0) != ((bits & kWideOdd) != 0));
  }

  // In whole complex entries, as their parts may yet change places.
  __device__ int first_of_span() const { return kComplex ? first & ~1 : first; }
  __device__ int last_of_span() const { return kComplex ? last | 1 : last; }

  // Of a magnitude's bits, subnormal or not.
  __device__ static int exponent_of(unsigned magnitude) {
    return magnitude > kMantissa ? static_cast<int>(magnitude >> 23) - 127 : -118 - __clz(magnitude);
  }

  __device__ static unsigned lowest_bit(float magnitude) {
    const unsigned all = __float_as_uint(magnitude);
    return (all & kMantissa) == 0 ? all : __float_as_uint(magnitude - __uint_as_float(all & (all - 1)));
  }

  __device__ int width() const {
    const int spread = exponent_of(largest) - exponent_of(quantum) + 1;
    return spread <= kMostFixedWidth || exponent_of(quantum) >= 0 ? spread : 0;
  }

  __device__ int mantissa_bits() const { return 25 - __ffs(bits | 1U << 23); }

  __device__ __forceinline__ int grade(int fixed_width) const {
    if (nonzeros < kLeastTerms) return 0;
    // Exponents spread a floating-point line's bits by about 4. Halving the density costs as much as 3 bits.
    const int spread = min(min(mantissa_bits(), kHalfBits) + 4, fixed_width > 0 ? fixed_width : kTopGrade);
    const int sparsity = __float2int_rn(3 * __log2f(__fdividef(last_of_span() - first_of_span() + 1, nonzeros)));
    // Two short fixed-point lines pass the guard even where their sum is exact, so they must get nothing back.
    const int most = fixed_width > 0 && mantissa_bits() <= kHalfBits ? kTruncatingGrades / 2 - 1 : kTopGrade;
    return min(max(spread - sparsity, 0), most);
  }
};

}  // namespace gemmshim::packed_split
