// How a consumer warp's results reach D. It has 256 rows by 16 columns of a tile in its accumulators.
//
// They pass through shared memory in four patches of 128 rows by 8 columns. That leaves each lane a run of four
// neighbouring rows of every column, so that the warp writes a column in one piece, wherever it starts.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/one_product/plan.h"
#include "kernels/gemm/one_product/window.cuh"

namespace gemmshim::one_product {

inline constexpr int kPatchRows = 4 * kWarp;
inline constexpr int kPatchColumns = 8;
inline constexpr int kPatches = 4;
inline constexpr int kAccum = kTile * kWarpColumns / kWarp;
inline constexpr int kPatchPairs = kAccum / kPatches / 2;

// A lane's runs of a patch. In a mask of its entries, bit 4 j + i stands for row i of column j.
using PatchSums = Quad[kPatchColumns];
inline constexpr std::uint32_t kWholePatch = ~0U;

__device__ constexpr int first_row_of(int patch) { return patch / 2 * kPatchRows; }
__device__ constexpr int first_column_of(int patch) { return patch % 2 * kPatchColumns; }

// Two and four neighbouring entries of type T.
template <class T>
using Pair = std::conditional_t<sizeof(T) == 4, float2, std::uint32_t>;
template <class T>
using Run = Words<sizeof(T)>;

template <class T>
__device__ __forceinline__ Pair<T> rounded(float first, float second) {
  if constexpr (std::is_same_v<T, float>) {
    return {first, second};
  } else if constexpr (std::is_same_v<T, __half>) {
    return std::bit_cast<Pair<T>>(__half2_raw(__floats2half2_rn(first, second)));
  } else {
    return std::bit_cast<Pair<T>>(__nv_bfloat162_raw(__floats2bfloat162_rn(first, second)));
  }
}

template <class T>
__device__ __forceinline__ Run<T> rounded(const Quad& run) {
  return std::bit_cast<Run<T>>(Vector<Pair<T>, 2>{rounded<T>(run.at[0], run.at[1]), rounded<T>(run.at[2], run.at[3])});
}

// A lane's part of a patch as the tensor cores leave it: a pair of every 8 rows in one column.
template <class T>
struct PatchPairs {
  Pair<T> at[kPatchPairs];

  __device__ __forceinline__ static PatchPairs of(const float (&accum)[kAccum], int patch) {
    PatchPairs pairs;
    const int first = patch / 2 * kAccum / 2 + patch % 2 * 2;
#pragma unroll
    for (int q = 0; q < kPatchPairs; ++q) pairs.at[q] = rounded<T>(accum[first + 4 * q], accum[first + 4 * q + 1]);
    return pairs;
  }
};

// A number for each row of a tile, in such an order that a lane reads those of two pairs at once.
class RowTable {
 public:
  // Of the lane's run in a patch.
  __device__ __forceinline__ void set(int patch, unsigned lane, const Quad& run) {
    const unsigned first = (first_row_of(patch) / 4 + lane / 4 * 4 + lane % 2 * 2) * 2 + lane / 2 % 2;
    pairs_[first] = {run.at[0], run.at[1]};
    pairs_[first + 2] = {run.at[2], run.at[3]};
  }

  // Replaces each sum by change(sum, its row's number, which of the lane's two columns it is in).
  template <class Change>
  __device__ __forceinline__ void apply(float (&accum)[kAccum], unsigned lane, Change change) const {
#pragma unroll
    for (int first = 0; first < kAccum; first += 8) {
      const Quad rows = reinterpret_cast<const Quad*>(pairs_)[first / 2 + lane % 4];
#pragma unroll
      for (int e = 0; e < 8; ++e) accum[first + e] = change(accum[first + e], rows.at[e / 4 * 2 + e % 2], e / 2 % 2);
    }
  }

 private:
  alignas(Quad) float2 pairs_[kTile / 2];
};

// A warp's own shared memory. It holds a patch, or two tables between one tile's patches and the next one's.
union WarpShared {
  template <class T>
  using Columns = Pair<T>[kPatchColumns][(kPatchRows + 8) / 2];  // padded, so that pairs go to different banks

  Columns<float> columns;
  struct {
    RowTable scales;
    RowTable bias;
  } rows;

  template <class T>
  __device__ __forceinline__ void stage(const PatchPairs<T>& pairs, unsigned lane) {
    Pair<T>* first = reinterpret_cast<Columns<T>&>(columns)[lane / 4] + lane % 4;
    __syncwarp();
#pragma unroll
    for (int q = 0; q < kPatchPairs; ++q) first[4 * q] = pairs.at[q];
    __syncwarp();
  }

  template <class T>
  __device__ __forceinline__ Run<T> run(int column, unsigned lane) const {
    return reinterpret_cast<const Run<T>*>(reinterpret_cast<const Columns<T>&>(columns)[column])[lane];
  }
};

template <class T>
__device__ __forceinline__ void write_run(T* to, const Run<T>& run) {
  __builtin_assume(__isGlobal(to));
  store_vector(reinterpret_cast<std::uint32_t*>(to), run);
}

// Those of the low four bits of `mask`.
template <class T>
__device__ __forceinline__ void write_entries(T* to, const Run<T>& run, std::uint32_t mask) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint16_t>;
  __builtin_assume(__isGlobal(to));
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if ((mask >> i & 1) != 0) reinterpret_cast<Bits*>(to)[i] = run.at[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8;
  }
}

// Each lane writes the aligned run that starts within its own and ends in the next lane's. The first lane has some
// entries left over before those, and the last lane the rest of its own.
template <class T>
__device__ __forceinline__ void write_realigned(T* to, const Run<T>& run, unsigned lane) {
  const unsigned bytes = -static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(to)) % sizeof run;
  const unsigned before = bytes / sizeof(T);
  Run<T> next;
#pragma unroll
  for (int w = 0; w < sizeof(T); ++w) next.at[w] = __shfl_down_sync(kAllLanes, run.at[w], 1);
  const bool has_run = lane < kWarp - 1 || before == 0;
  if (has_run) write_run(to + before, window<T>(run, next, bytes));
  write_entries(to, run, !has_run ? ~0U << before : lane == 0 ? ~(~0U << before) : 0);
}

// `first` is the lane's first entry of the patch, and `run_of(column)` gives its runs.
template <class T, class RunOf>
__device__ __forceinline__ void write_whole_patch(T* first, std::uint32_t ld, unsigned lane, RunOf run_of) {
  if (__all_sync(kAllLanes, vector_aligned<4>(first, ld))) {
#pragma unroll
    for (int j = 0; j < kPatchColumns; ++j, first += ld) write_run(first, run_of(j));
  } else {
#pragma unroll
    for (int j = 0; j < kPatchColumns; ++j, first += ld) write_realigned(first, run_of(j), lane);
  }
}

template <class T, class RunOf>
__device__ __forceinline__ void write_chosen(T* first, std::uint32_t ld, std::uint32_t chosen, RunOf run_of) {
  const bool aligned = vector_aligned<4>(first, ld);
#pragma unroll
  for (int j = 0; j < kPatchColumns; ++j, first += ld, chosen >>= 4) {
    const bool as_one = aligned && chosen % 16 == 0xf;
    if (as_one) write_run(first, run_of(j));
    write_entries(first, run_of(j), as_one ? 0 : chosen);
  }
}

// A warp's finished results, which it writes while the tensor cores work on its next tile. Where k is 768, writing
// them at once would take half as long as the product. One patch waits in shared memory, and others in registers.
template <class T>
class HeldResults {
 public:
  static constexpr int kFirst = sizeof(T) == 4 ? 1 : 0;  // of floats, there is no room for the first patch
  static constexpr int kCount = kPatches - kFirst;

  // `first` is the lane's first entry in D.
  __device__ __forceinline__ void hold(const float (&accum)[kAccum], T* first, std::uint32_t ld, WarpShared& shared,
                                       unsigned lane) {
    first_ = first;
    if (kFirst > 0) {
      shared.stage(PatchPairs<T>::of(accum, 0), lane);
      write_staged(0, ld, shared, lane);
    }
    shared.stage(PatchPairs<T>::of(accum, kFirst), lane);
#pragma unroll
    for (int patch = kFirst + 1; patch < kPatches; ++patch)
      later_[patch - kFirst - 1] = PatchPairs<T>::of(accum, patch);
  }

  // Zeros would be hoisted, and take their registers from the code before.
  __device__ __forceinline__ void clear(std::uint32_t any_late_value) {
    first_ = nullptr;
#pragma unroll
    for (PatchPairs<T>& patch : later_) {
#pragma unroll
      for (Pair<T>& pair : patch.at)
        pair = rounded<T>(__uint_as_float(any_late_value), __uint_as_float(any_late_value));
    }
  }

  // For each patch from kFirst on, in order.
  __device__ __forceinline__ void write(int patch, std::uint32_t ld, WarpShared& shared, unsigned lane) {
    if (!__any_sync(kAllLanes, first_ != nullptr)) return;
    write_staged(patch, ld, shared, lane);
    if (patch == kPatches - 1) return;
    shared.stage(later_[0], lane);
#pragma unroll
    for (int later = 1; later < kCount - 1; ++later) later_[later - 1] = later_[later];
  }

 private:
  __device__ __forceinline__ void write_staged(int patch, std::uint32_t ld, const WarpShared& shared,
                                               unsigned lane) const {
    write_whole_patch(first_ + View{.ld = ld}.index(first_row_of(patch), first_column_of(patch)), ld, lane,
                      [&](int column) { return shared.run<T>(column, lane); });
  }

  T* first_ = nullptr;
  PatchPairs<T> later_[kCount - 1] = {};
};

}  // namespace gemmshim::one_product
