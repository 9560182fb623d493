// Scales and splits both operands in one launch. A row's scale needs its largest entry, so a cluster holds a strip of
// rows in its registers while its blocks agree on that, and memory is read once. Only the part of a very long row
// that does not fit is read again.
#pragma once

#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <climits>

#include "kernels/gemm/operands.cuh"
#include "kernels/gemm/slicing.h"
#include "kernels/gemm/split_format.cuh"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/opaque.cuh"

namespace gemmshim::split_wgmma {

inline constexpr int kPieceDepth = kPackStepsPerWarp * kStepDepth;

struct PackedOperand {
  View source;
  Packed packed;
  int rows;
  int row_groups_log2;
  Divisor strips;  // in one matrix
};

struct PackArguments {
  PackedOperand operands[2];
  Factor alpha;
  int strips_of_a;
  int k;
  int cluster_log2;
  bool pointer_arrays;
};

// A warp's piece of a strip: 8 rows by a few steps. Lane 4g + t holds the t-th quad of each 16 entries of row g.
// That permutes k within a step, alike in both operands.
struct PackPiece {
  static constexpr int kEntries = 8 * kPackStepsPerWarp;
  static_assert(kEntries == 32, "one bit an entry");

  float entries[kEntries];

  __device__ static constexpr int depth_of(int entry) { return entry / 4 * 16 + entry % 4; }

  // `depth` entries of the row exist from `first` on.
  __device__ __forceinline__ void load(const float* first, const View& view, int depth, bool aligned) {
    __builtin_assume(__isGlobal(first));
    const bool whole = depth > depth_of(kEntries - 1);
    const std::uint32_t step = ptx::opaque(view.along_k ? 1 : view.ld);
    if (aligned && view.along_k) {
#pragma unroll
      for (int e = 0; e < kEntries; e += 4) {
        Quad quad{};
        if (depth_of(e) < depth) quad = *reinterpret_cast<const Quad*>(first + depth_of(e));
#pragma unroll
        for (int i = 0; i < 4; ++i) entries[e + i] = quad.at[i];
      }
    } else if (__all_sync(kAllLanes, whole)) {
#pragma unroll
      for (int e = 0; e < kEntries; ++e) entries[e] = *lines_on(first, depth_of(e), step);
    } else {
#pragma unroll
      for (int e = 0; e < kEntries; ++e) entries[e] = depth_of(e) < depth ? *lines_on(first, depth_of(e), step) : 0.0F;
    }
  }

  // `scale` brings the row's largest entry to the top of FP16's range. `chunk` is where the swizzle puts this lane's.
  __device__ __forceinline__ void store(float scale, std::byte* packed_row, int steps, int chunk) const {
#pragma unroll
    for (int s = 0; s < kPackStepsPerWarp; ++s) {
      Vector<__half2, 4> high;
      Vector<__half2, 4> low;
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        const float x = entries[8 * s + 2 * pair] * scale;
        const float y = entries[8 * s + 2 * pair + 1] * scale;
        high.at[pair] = __floats2half2_rn(x, y);
        const float2 rounded = __half22float2(high.at[pair]);
        low.at[pair] = __floats2half2_rn((x - rounded.x) * kLowScale, (y - rounded.y) * kLowScale);
      }
      if (s >= steps) return;
      auto* chunks = reinterpret_cast<uint4*>(packed_row + s * kPackedStepBytes);
      chunks[chunk] = reinterpret_cast<const uint4&>(high);
      chunks[chunk ^ 4] = reinterpret_cast<const uint4&>(low);
    }
  }

  __device__ __forceinline__ unsigned count_small(float scale) const {
    unsigned small = 0;
#pragma unroll
    for (const float entry : entries) small += entry != 0 && fabsf(entry) * scale < kSmall;
    return small;
  }
};

// What a row holds. Integers only, so that the order in which threads add to it does not matter.
struct RowTally {
  static constexpr unsigned kFraction = 1U << 31;

  unsigned largest;  // a magnitude's bits, in which NaN is above everything
  unsigned nonzeros;
  unsigned bits;  // the entries' bits or-ed together, with the sign bit standing for a fraction
  int first;
  int last;

  __device__ static RowTally empty() { return {0, 0, 0, INT_MAX, -1}; }

  // Returns the least magnitude that is not zero.
  __device__ __forceinline__ float count(const PackPiece& piece, int l) {
    float top = 0;
    float least = INFINITY;
    unsigned all_bits = 0;
#pragma unroll
    for (const float entry : piece.entries) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(top) : "f"(fabsf(entry)));
      least = fminf(least, fabsf(entry));
      all_bits |= __float_as_uint(entry);
    }
    unsigned nonzero_mask = ~0U;
    if (least == 0) {
      least = INFINITY;
#pragma unroll
      for (int e = 0; e < PackPiece::kEntries; ++e) {
        if (piece.entries[e] == 0) nonzero_mask ^= 1U << e;
        if (piece.entries[e] != 0) least = fminf(least, fabsf(piece.entries[e]));
      }
    }
    if (nonzero_mask == 0) return least;
    bool fraction = least != rintf(least);
    if (!fraction) {
#pragma unroll
      for (const float entry : piece.entries) fraction |= entry != rintf(entry);
    }
    largest = max(largest, __float_as_uint(top));
    nonzeros += __popc(nonzero_mask);
    bits |= (all_bits & ~kFraction) | (fraction ? kFraction : 0);
    first = min(first, l + PackPiece::depth_of(__ffs(nonzero_mask) - 1));
    last = max(last, l + PackPiece::depth_of(31 - __clz(nonzero_mask)));
    return least;
  }

  __device__ __forceinline__ void merge(const RowTally& other) {
    largest = max(largest, other.largest);
    nonzeros += other.nonzeros;
    bits |= other.bits;
    first = min(first, other.first);
    last = max(last, other.last);
  }

  // Among the four lanes of a row.
  __device__ __forceinline__ void merge_lanes() {
#pragma unroll
    for (int distance = 1; distance < 4; distance *= 2) {
      const auto other = [&](auto value) { return __shfl_xor_sync(kAllLanes, value, distance); };
      merge({other(largest), other(nonzeros), other(bits), other(first), other(last)});
    }
  }

  __device__ __forceinline__ void add_to(RowTally& shared_total) const {
    atomicMax(&shared_total.largest, largest);
    atomicAdd(&shared_total.nonzeros, nonzeros);
    atomicOr(&shared_total.bits, bits);
    atomicMin(&shared_total.first, first);
    atomicMax(&shared_total.last, last);
  }

  // Whether some entry has at least so many significant bits.
  __device__ bool has_bits(int count) const { return (bits & ((1U << (25 - count)) - 1)) != 0; }

  __device__ std::uint16_t flags(int exponent) const {
    if (nonzeros == 0) return RowFacts::kZero;
    const bool finite = isfinite(__uint_as_float(largest));
    const bool untrusted = !finite || nonzeros <= kSparseRow;
    const bool integers = (bits & kFraction) == 0;
    const bool needs_low = has_bits(12);
    const bool full = integers ? needs_low : has_bits(11);
    const bool guarded = untrusted || (integers && needs_low) || !is_tame(exponent);
    return integers * RowFacts::kIntegers | needs_low * RowFacts::kNeedsLow | !finite * RowFacts::kNotFinite |
           untrusted * RowFacts::kUntrusted | guarded * RowFacts::kGuarded | has_bits(6) * RowFacts::kLong |
           full * RowFacts::kFull;
  }
};

// For subnormal magnitudes too; 0 for zero, Inf and NaN.
__device__ __forceinline__ int row_exponent(unsigned largest) {
  constexpr int kBias = 127;
  if (largest == 0 || largest >= 0x7f800000) return 0;
  return (largest >= 1U << 23 ? static_cast<int>(largest >> 23) - kBias : -118 - __clz(largest)) - kTopExponent;
}

__global__ __launch_bounds__(kMostPackWarps* kWarp,
                             2) void split_pack(const __grid_constant__ PackArguments arguments) {
  __shared__ RowTally block_tallies[8 * kMostPackWarps];
  __shared__ RowTally cluster_tallies[kMostClusterBlocks][8];  // a cluster has one group of rows
  const int blocks = 1 << arguments.cluster_log2;
  const int rank = blockIdx.x & (blocks - 1);
  const int any_strip = blockIdx.x >> arguments.cluster_log2;
  const bool of_b = any_strip >= arguments.strips_of_a;
  const PackedOperand& operand = arguments.operands[of_b];
  const auto [batch, strip] = operand.strips.divide(any_strip - (of_b ? arguments.strips_of_a : 0));

  const unsigned lane = threadIdx.x % kWarp;
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned row_in_strip = (warp & ((1 << operand.row_groups_log2) - 1)) * 8 + lane / 4;
  const unsigned row = (strip * 8 << operand.row_groups_log2) + row_in_strip;
  const int pieces_in_block = blockDim.x / kWarp >> operand.row_groups_log2;
  const int piece_in_block = warp >> operand.row_groups_log2;
  const int round_depth = blocks * pieces_in_block * kPieceDepth;
  const bool row_exists = row < operand.rows;
  const bool keeps_facts = piece_in_block == 0 && lane % 4 == 0 && rank == 0 && row_exists;
  if (piece_in_block == 0 && lane % 4 == 0) block_tallies[row_in_strip] = RowTally::empty();
  if (blocks > 1) ptx::cluster_arrive_relaxed();  // a block's shared memory may be written only once it has started
  __syncthreads();
  if (value_of<float>(arguments.alpha) == 0) return;

  const auto facts = [&] { return operand.packed.tile_facts(batch, 0) + row; };
  if (keeps_facts) facts()->small = 0;
  PackPiece piece;
  const auto load = [&](int start) {
    const View& view = operand.source;
    const float* matrix = matrix_of<float>(view, arguments.pointer_arrays, batch);
    const int l = start + lane % 4 * 4;
    piece.load(matrix + view.index(min(row, operand.rows - 1), l), view, arguments.k - l,
               arguments.k % 4 == 0 && vector_aligned<4>(matrix, view.ld));
  };
  RowTally tally = RowTally::empty();
  float least = INFINITY;
  int start = (rank * pieces_in_block + piece_in_block) * kPieceDepth;
  for (; start < arguments.k; start += round_depth) {
    load(start);
    least = fminf(least, tally.count(piece, start + lane % 4 * 4));
  }

  tally.merge_lanes();
  if (lane % 4 == 0) tally.add_to(block_tallies[row_in_strip]);
  __syncthreads();
  tally = block_tallies[row_in_strip];
  if (blocks > 1) {
    ptx::cluster_wait();
    if (piece_in_block == 0) {
      for (int other = lane % 4; other < blocks; other += 4) {
        *cooperative_groups::this_cluster().map_shared_rank(&cluster_tallies[rank][row_in_strip], other) = tally;
      }
    }
    ptx::cluster_sync();
    tally = RowTally::empty();
    for (int other = lane % 4; other < blocks; other += 4) tally.merge(cluster_tallies[other][row_in_strip]);
    tally.merge_lanes();
  }
  const int exponent = row_exponent(tally.largest);
  if (keeps_facts) {
    RowFacts& kept = *facts();
    kept.exponent = static_cast<std::int16_t>(exponent);
    kept.flags = tally.flags(exponent);
    kept.first = tally.first;
    kept.last = tally.last;
  }

  // Backwards, so that what is read again is most likely still in the cache.
  const int steps = ceil_div(arguments.k, kStepDepth);
  for (bool held = true; (start -= round_depth) >= 0; held = false) {
    if (!held) load(start);
    constexpr int kLargestScale = 127;
    const float first_scale = power_of_two(max(-exponent - kLargestScale, 0));
    if (first_scale != 1) {
#pragma unroll
      for (float& entry : piece.entries) entry *= first_scale;
    }
    const float scale = power_of_two(min(-exponent, kLargestScale));
    if (!row_exists) continue;
    const unsigned step = start / kStepDepth;
    const unsigned place = (of_b ? place_of_column(row) : row) % kTile;
    piece.store(scale,
                operand.packed.tile_halves(batch, row / kTile, steps) + std::uint64_t{step} * kPackedStepBytes +
                    place * kPackedRowBytes,
                steps - step, lane % 4 ^ place % 8);
    if (least * first_scale * scale < kSmall) atomicAdd(&facts()->small, piece.count_small(scale));
  }
}

}  // namespace gemmshim::split_wgmma
