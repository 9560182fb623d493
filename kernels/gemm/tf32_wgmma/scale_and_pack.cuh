// Scales both operands and rounds them to FP16, in one launch. A line's scale needs its largest entry, so some blocks
// of a cluster hold a strip of lines in their registers while they agree on that, and memory is read once. Only the
// part of a very long line that does not fit is read again.
#pragma once

#include <cooperative_groups.h>

#include <climits>

#include "kernels/gemm/tf32_wgmma/guard.cuh"
#include "kernels/gemm/tf32_wgmma/piece.cuh"
#include "kernels/gemm/tf32_wgmma/rejects.cuh"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/floats.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::tf32_wgmma {

struct ScaledOperand {
  PackedOperand packed;
  ScaledLine* lines;  // as many as its tiles have
  Strip strip;
  Divisor strips;  // in one matrix
};

struct ScalingArguments {
  StridedGemm gemm;
  ScaledOperand operands[2];
  int blocks_of_a;  // whole clusters
  Rejects rejects;
  Turn turn;
};

// The bits of a line's largest finite magnitude and of its least one, which order as the magnitudes do.
struct alignas(8) Extremes {
  static constexpr int kNotFinite = -1;  // in `least`

  int largest;
  int least;

  __device__ static Extremes none() { return {0, INT_MAX}; }

  template <class Piece>
  __device__ __forceinline__ static Extremes of(const Piece& piece, int line) {
    float top = 0;
    float bottom = INFINITY;
#pragma unroll
    for (int e = 0; e < Piece::kEntries; ++e) {
      top = ptx::max_or_nan(top, fabsf(piece(line, e)));
      bottom = fminf(bottom, fabsf(piece(line, e)));
    }
    if (isfinite(top) && piece.has(Piece::kEntries - 1)) return {__float_as_int(top), __float_as_int(bottom)};
    Extremes found = none();
#pragma unroll
    for (int e = 0; e < Piece::kEntries; ++e) {
      const int size = __float_as_int(piece(line, e)) & INT_MAX;
      if (piece.has(e)) found.merge(isfinite(piece(line, e)) ? Extremes{size, size} : Extremes{0, kNotFinite});
    }
    return found;
  }

  __device__ void merge(const Extremes& other) {
    largest = max(largest, other.largest);
    least = min(least, other.least);
  }
};

// Multiplies by 2^-exponent, which may be beyond FP32's range.
class LineScale {
 public:
  LineScale() = default;
  __device__ explicit LineScale(const Extremes& line) {
    exponent_ = line.largest == 0 ? 0 : ilogbf(__int_as_float(line.largest)) - kTopExponent;
    least_ = line.least == Extremes::kNotFinite ? -INFINITY
             : line.largest == 0                ? INFINITY
                                                : (*this)(__int_as_float(line.least));
  }

  __device__ float operator()(float x) const {
    const int first = min(-exponent_, 127);
    return x * power_of_two(first) * power_of_two(-exponent_ - first);
  }

  // Its largest entry may then round up to what is 2^128 once unscaled.
  __device__ bool is_topmost() const { return exponent_ == 127 - kTopExponent; }
  __device__ bool may_have_small() const { return least_ < kLeastNormalHalf; }
  __device__ ScaledLine facts() const { return ScaledLine::of(least_, exponent_); }

 private:
  int exponent_;
  float least_;
};

struct StripShared {
  Extremes of_block[kMostStripLines];
  LineScale scales[kMostStripLines];
};

// Of this block and the others that hold the strip.
__device__ __forceinline__ Extremes of_strip(Extremes& of_block, int blocks) {
  if (blocks == 1) return of_block;
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  Extremes total = Extremes::none();
#pragma unroll
  for (int rank = 0; rank < kMostClusterBlocks; ++rank)
    total.merge(*cluster.map_shared_rank(&of_block, cluster.block_rank() ^ (rank & (blocks - 1))));
  return total;
}

// These two are for a whole warp. Their arrays are of the piece's lines.
template <bool kAlongK>
__device__ __forceinline__ void add_extremes(const Piece<kAlongK>& piece, const PiecePlace<kAlongK>& place,
                                             Extremes* shared_totals) {
  Extremes mine[kGroupLines];
#pragma unroll
  for (int i = 0; i < kGroupLines; ++i) mine[i] = Extremes::of(piece, i);
  place.for_each_partner([&](auto partners) {
#pragma unroll
    for (Extremes& own : mine) own.merge({partners(own.largest), partners(own.least)});
  });
  if (!place.leads_group()) return;
#pragma unroll
  for (int i = 0; i < kGroupLines; ++i) {
    atomicMax(&shared_totals[i].largest, mine[i].largest);
    atomicMin(&shared_totals[i].least, mine[i].least);
  }
}

template <bool kAlongK>
__device__ __forceinline__ void count_small(const Piece<kAlongK>& piece, const PiecePlace<kAlongK>& place,
                                            const LineScale* scales, ScaledLine* facts) {
#pragma unroll
  for (int i = 0; i < kGroupLines; ++i) {
    const LineScale scale = scales[i];
    if (!__any_sync(kAllLanes, scale.may_have_small())) continue;
    unsigned small = 0;
#pragma unroll
    for (int e = 0; e < piece.kEntries; ++e) small += piece(i, e) != 0 && fabsf(scale(piece(i, e))) < kLeastNormalHalf;
    if (!__any_sync(kAllLanes, small > 0)) continue;
    place.for_each_partner([&](auto partners) { small += partners(small); });
    if (place.leads_group() && small > 0) atomicAdd(&facts[i].small, small);
  }
}

template <bool kAlongK>
__device__ __forceinline__ void store_scaled(const Piece<kAlongK>& piece, const LineScale* scales, std::byte* rows,
                                             int line, int chunk) {
#pragma unroll
  for (int i = 0; i < kGroupLines; ++i) {
    const LineScale scale = scales[i];
    Chunk bits;
#pragma unroll
    for (int e = 0; e < 4; ++e) bits.at[e] = rounded<__half>(scale(piece(i, 2 * e)), scale(piece(i, 2 * e + 1)));
    if (scale.is_topmost()) {
      constexpr std::uint32_t kRoundedUp = 0x78007800;  // 2^15 in each half
#pragma unroll
      for (std::uint32_t& pair : bits.at) pair -= __vcmpeq2(pair & 0x7fff7fff, kRoundedUp) & 0x00010001;
    }
    store_chunk(rows + i * kRowBytes, line + i, chunk, bits);
  }
}

template <bool kAlongK>
__device__ __forceinline__ void pack_strip(const StridedGemm& gemm, const ScaledOperand& operand, int block,
                                           StripShared& shared) {
  const int blocks = 1 << operand.strip.blocks_log2;
  const int rank = block & (blocks - 1);
  const auto [batch, strip] = operand.strips.divide(block >> operand.strip.blocks_log2);
  if (batch >= gemm.batch) return;
  const PiecePlace<kAlongK> place(rank * blockDim.x + threadIdx.x, operand.strip.groups_log2);
  const int round_steps = blocks * blockDim.x / kRowChunks >> operand.strip.groups_log2;
  const int in_strip = place.group * kGroupLines;
  const int line = strip * operand.strip.lines() + in_strip;
  const bool keeps_line = threadIdx.x < operand.strip.lines();
  const auto facts = [&](int index) {
    return operand.lines + operand.packed.line_number(batch, strip * operand.strip.lines() + index);
  };
  if (keeps_line) shared.of_block[threadIdx.x] = Extremes::none();
  if (keeps_line && rank == 0) facts(threadIdx.x)->small = 0;

  Piece<kAlongK> piece;
  int step = place.step;
#pragma unroll 1
  for (bool first = true;; step += round_steps, first = false) {
    piece.load(gemm, operand.packed, batch, line, step, place.chunk);
    if (first) __syncthreads();
    add_extremes(piece, place, shared.of_block + in_strip);
    if (__all_sync(kAllLanes, step + round_steps >= operand.packed.steps)) break;
  }
  blocks > 1 ? ptx::cluster_sync() : __syncthreads();
  if (keeps_line) {
    const LineScale scale(of_strip(shared.of_block[threadIdx.x], blocks));
    shared.scales[threadIdx.x] = scale;
    if (rank == 0) facts(threadIdx.x)->least_and_exponent = scale.facts().least_and_exponent;
  }
  __syncthreads();
  if (blocks > 1) ptx::cluster_arrive_relaxed();

    // Backwards, so that what is read again is most likely still in the cache.
#pragma unroll 1
  while (true) {
    if (step < operand.packed.steps)
      store_scaled(piece, shared.scales + in_strip, operand.packed.row_of(batch, line, step), line, place.chunk);
    count_small(piece, place, shared.scales + in_strip, facts(in_strip));
    if ((step -= round_steps) < 0) break;
    piece.load(gemm, operand.packed, batch, line, step, place.chunk);
  }
  if (blocks > 1) ptx::cluster_wait();  // the others may still be reading this block's extremes
}

__global__ __launch_bounds__(kMostPackWarps* kWarp,
                             2) void scale_and_pack(const __grid_constant__ ScalingArguments arguments) {
  __shared__ StripShared shared;
  if (missed(arguments.turn)) return;
  arguments.rejects.clear();
  const bool of_b = blockIdx.x >= arguments.blocks_of_a;
  const ScaledOperand& operand = arguments.operands[of_b];
  const int block = blockIdx.x - (of_b ? arguments.blocks_of_a : 0);
  operand.packed.source.along_k ? pack_strip<true>(arguments.gemm, operand, block, shared)
                                : pack_strip<false>(arguments.gemm, operand, block, shared);
}

}  // namespace gemmshim::tf32_wgmma
