// The epilogue of one consumer warp, which has 256 rows by 16 columns of a tile in its accumulators.
//
// They pass through shared memory in four patches of 128 rows by 8 columns. That leaves each lane four neighbouring
// rows of every column, so that the warp reads and writes a column in one piece, wherever it starts.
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

// A lane's part of a patch. In a mask of its entries, bit 4 j + i stands for row i of column j.
using PatchSums = Quad[kPatchColumns];
inline constexpr std::uint32_t kWholePatch = ~0U;

__device__ constexpr int first_row_of(int patch) { return patch / 2 * kPatchRows; }
__device__ constexpr int first_column_of(int patch) { return patch % 2 * kPatchColumns; }

class alignas(16) StagedPatch {
 public:
  template <int kPatch>
  __device__ __forceinline__ void write(const float (&accum)[kAccum], unsigned lane) {
    constexpr int kFirst = kPatch / 2 * kAccum / 2 + kPatch % 2 * 2;
    auto* pairs = reinterpret_cast<float2*>(columns_[lane / 4]) + lane % 4;
#pragma unroll
    for (int e = 0; e < kAccum / 2; e += 4) pairs[e] = {accum[kFirst + e], accum[kFirst + e + 1]};
  }

  __device__ __forceinline__ void read(PatchSums& sums, unsigned lane) const {
    __syncwarp();
#pragma unroll
    for (int j = 0; j < kPatchColumns; ++j) sums[j] = reinterpret_cast<const Quad*>(columns_[j])[lane];
    __syncwarp();
  }

 private:
  float columns_[kPatchColumns][kPatchRows + 8];  // padded, so that half a warp writes to different banks
};

// T is the type of C, D and the bias.
template <class T>
class WarpEpilogue {
 public:
  // `warp` counts from the tile's first column.
  __device__ WarpEpilogue(const StridedGemm& gemm, const TilePlace& tile, int warp, unsigned lane)
      : gemm_(gemm),
        lane_(lane),
        batch_(tile.batch),
        row_(tile.row * kTile + 4 * lane),
        column_(tile.column * kTile + warp * kWarpColumns) {}

  __device__ bool is_empty() const { return column_ >= gemm_.n; }

  // Brings C and the bias near while the sums are made.
  __device__ __forceinline__ void prefetch() const {
    constexpr int kLineRows = ptx::kCacheLineBytes / sizeof(T);
    const int first_row = row_ - 4 * lane_;
    if (gemm_.bias.data != nullptr && row_ + 4 * lane_ < gemm_.m)
      ptx::prefetch_line(entry_of(gemm_.bias, false, row_ + 4 * lane_, 0));
    if (value_of<float>(gemm_.beta) == 0 || column_ + lane_ / 2 >= gemm_.n) return;
    const T* first = entry_of(gemm_.c, gemm_.pointer_arrays, first_row, column_ + lane_ / 2);
#pragma unroll 1
    for (int i = lane_ % 2 * kLineRows; i < min(gemm_.m - first_row, kTile); i += 2 * kLineRows)
      ptx::prefetch_line(first + i);
  }

  // `choose(sums, patch, existing)` may change a patch's sums, and returns the mask of those to store.
  template <class Choose>
  __device__ __forceinline__ void store(const float (&accum)[kAccum], StagedPatch& staged, Choose choose) const {
    const float alpha = value_of<float>(gemm_.alpha);
    const float beta = value_of<float>(gemm_.beta);
    staged.write<0>(accum, lane_);
#pragma unroll 1
    for (int patch = 0; patch < kPatches; ++patch) {
      const int row = row_ + first_row_of(patch);
      const int column = column_ + first_column_of(patch);
      const Quad bias = bias_from(row);
      PatchSums sums;
      staged.read(sums, lane_);
      if (patch == 0) staged.write<1>(accum, lane_);
      if (patch == 1) staged.write<2>(accum, lane_);
      if (patch == 2) staged.write<3>(accum, lane_);
      const std::uint32_t chosen = choose(sums, patch, existing(row, column));
      if (!__any_sync(kAllLanes, chosen != 0)) continue;
      const bool whole = __all_sync(kAllLanes, chosen == kWholePatch);
      scale_and_add_bias(sums, alpha, [&](int i, int) { return bias.at[i]; });
      if (beta != 0) add_old(sums, beta, entry_of(gemm_.c, gemm_.pointer_arrays, row, column), whole, chosen);
      activate(sums, gemm_);
      write(sums, const_cast<T*>(entry_of(gemm_.d, gemm_.pointer_arrays, row, column)), whole, chosen);
    }
  }

 private:
  using Run = Vector<T, 4>;
  using RunWords = Words<sizeof(T)>;

  __device__ const T* entry_of(const View& view, bool pointer_array, int row, int column) const {
    return matrix_of<T>(view, pointer_array, batch_) + View{.ld = view.ld}.index(row, column);
  }

  __device__ std::uint32_t existing(int row, int column) const {
    const auto low_bits = [](int count) { return __funnelshift_lc(~0U, 0, max(count, 0)); };
    return low_bits(min(gemm_.m - row, 4)) * 0x11111111U & low_bits(4 * min(gemm_.n - column, kPatchColumns));
  }

  // Adding -0 changes nothing, not even a zero.
  __device__ __forceinline__ Quad bias_from(int row) const {
    Quad bias{-0.0F, -0.0F, -0.0F, -0.0F};
    if (gemm_.bias.data == nullptr) return bias;
    const T* first = entry_of(gemm_.bias, false, row, 0);
#pragma unroll
    for (int i = 0; i < 4; ++i) bias.at[i] = row + i < gemm_.m ? static_cast<float>(first[i]) : 0;
    return bias;
  }

  __device__ __forceinline__ void add_old(PatchSums& sums, float beta, const T* first, bool whole,
                                          std::uint32_t chosen) const {
    Run old[kPatchColumns] = {};
    if (whole && __all_sync(kAllLanes, vector_aligned<4>(first, gemm_.c.ld))) {
      load_runs<true>(old, first, gemm_.c.ld, kPatchColumns, 4);
    } else {
#pragma unroll
      for (int j = 0; j < kPatchColumns; ++j, first += gemm_.c.ld) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          if ((chosen >> (4 * j + i) & 1) != 0) old[j].at[i] = first[i];
        }
      }
    }
    PatchSums widened;
    update(widened, [&](float, int i, int j) { return static_cast<float>(old[j].at[i]); });
    add_c(sums, beta, widened);
  }

  __device__ __forceinline__ static RunWords rounded(const Quad& run) {
    if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<RunWords>(run);
    } else if constexpr (std::is_same_v<T, __half>) {
      return {std::bit_cast<std::uint32_t>(__half2_raw(__floats2half2_rn(run.at[0], run.at[1]))),
              std::bit_cast<std::uint32_t>(__half2_raw(__floats2half2_rn(run.at[2], run.at[3])))};
    } else {
      return {std::bit_cast<std::uint32_t>(__nv_bfloat162_raw(__floats2bfloat162_rn(run.at[0], run.at[1]))),
              std::bit_cast<std::uint32_t>(__nv_bfloat162_raw(__floats2bfloat162_rn(run.at[2], run.at[3])))};
    }
  }

  __device__ __forceinline__ static void write_run(T* to, const RunWords& run) {
    store_vector(reinterpret_cast<std::uint32_t*>(to), run);
  }

  // Those of the low four bits of `mask`.
  __device__ __forceinline__ static void write_entries(T* to, const RunWords& run, std::uint32_t mask) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint16_t>;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if ((mask >> i & 1) != 0) reinterpret_cast<Bits*>(to)[i] = run.at[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8;
    }
  }

  // Each lane writes the aligned run that starts within its own and ends in the next lane's. The first lane has some
  // entries left over before those, and the last lane the rest of its own.
  __device__ __forceinline__ void write_realigned(T* to, const RunWords& run) const {
    const unsigned bytes = -static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(to)) % sizeof(Run);
    const unsigned before = bytes / sizeof(T);
    RunWords next;
#pragma unroll
    for (int w = 0; w < sizeof(T); ++w) next.at[w] = __shfl_down_sync(kAllLanes, run.at[w], 1);
    const bool last = lane_ == kWarp - 1;
    const bool has_run = !last || before == 0;
    if (has_run) write_run(to + before, window<T>(run, next, bytes));
    write_entries(to, run, !has_run ? ~0U << before : lane_ == 0 ? ~(~0U << before) : 0);
  }

  __device__ __forceinline__ void write(const PatchSums& values, T* first, bool whole, std::uint32_t chosen) const {
    const auto for_each_column = [&](auto visit) {
#pragma unroll
      for (int j = 0; j < kPatchColumns; ++j, first += gemm_.d.ld)
        visit(first, rounded(values[j]), chosen >> 4 * j & 0xf);
    };
    const bool aligned = __all_sync(kAllLanes, vector_aligned<4>(first, gemm_.d.ld));
    if (whole && aligned) {
      for_each_column([](T* to, const RunWords& run, std::uint32_t) { write_run(to, run); });
    } else if (whole) {
      for_each_column([&](T* to, const RunWords& run, std::uint32_t) { write_realigned(to, run); });
    } else {
      for_each_column([&](T* to, const RunWords& run, std::uint32_t mask) {
        const bool as_one = aligned && mask == 0xf;
        if (as_one) write_run(to, run);
        write_entries(to, run, as_one ? 0 : mask);
      });
    }
  }

  const StridedGemm& gemm_;
  int lane_;
  int batch_;
  int row_;  // the lane's first
  int column_;
};

}  // namespace gemmshim::one_product
