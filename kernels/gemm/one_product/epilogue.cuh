// The epilogue of one consumer warp, in two ways that give the same bits.
//
// Most tiles are finished in the accumulators, and held until the next tile's main loop. The other way takes any tile
// and any epilogue, patch by patch, while the tensor cores wait.
#pragma once

#include "kernels/gemm/one_product/patch.cuh"

namespace gemmshim::one_product {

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

  __device__ bool may_hold() const {
    return row_ - 4 * lane_ + kTile <= gemm_.m && column_ + kWarpColumns <= gemm_.n &&
           value_of<float>(gemm_.beta) == 0 && gemm_.activation != Activation::gelu;
  }

  // Brings C near while the sums are made.
  __device__ __forceinline__ void prefetch_c() const {
    constexpr int kLineRows = ptx::kCacheLineBytes / sizeof(T);
    const int first_row = row_ - 4 * lane_;
    if (value_of<float>(gemm_.beta) == 0 || column_ + lane_ / 2 >= gemm_.n) return;
    const T* first = entry_of(gemm_.c, gemm_.pointer_arrays, first_row, column_ + lane_ / 2);
#pragma unroll 1
    for (int i = lane_ % 2 * kLineRows; i < min(gemm_.m - first_row, kTile); i += 2 * kLineRows)
      ptx::prefetch_line(first + i);
  }

  // Of the lane's run in a patch. Adding -0 changes nothing, not even a zero.
  __device__ __forceinline__ Quad bias_of(int patch) const {
    Quad bias{-0.0F, -0.0F, -0.0F, -0.0F};
    if (gemm_.bias.data == nullptr) return bias;
    const int row = row_ + first_row_of(patch);
    const T* first = entry_of(gemm_.bias, false, row, 0);
#pragma unroll
    for (int i = 0; i < 4; ++i) bias.at[i] = row + i < gemm_.m ? static_cast<float>(first[i]) : 0;
    return bias;
  }

  // Only if may_hold(), and with the bias in its table.
  __device__ __forceinline__ void finish_and_hold(float (&accum)[kAccum], WarpShared& shared,
                                                  HeldResults<T>& held) const {
    const float alpha = value_of<float>(gemm_.alpha);
    if (alpha != 1 || gemm_.bias.data != nullptr)
      shared.rows.bias.apply(accum, lane_, [&](float sum, float bias, int) { return multiply_add(alpha, sum, bias); });
    activate<false>(reinterpret_cast<Quad(&)[kAccum / 4]>(accum), gemm_);
    held.hold(accum, in_d(row_, column_), gemm_.d.ld, shared, lane_);
  }

  // `choose(sums, patch, existing)` may change a patch's sums, and returns the mask of those to store.
  template <class Choose>
  __device__ __forceinline__ void store(const float (&accum)[kAccum], WarpShared& shared, Choose choose) const {
    const float alpha = value_of<float>(gemm_.alpha);
    const float beta = value_of<float>(gemm_.beta);
    shared.stage(PatchPairs<float>::of(accum, 0), lane_);
#pragma unroll 1
    for (int patch = 0; patch < kPatches; ++patch) {
      const int row = row_ + first_row_of(patch);
      const int column = column_ + first_column_of(patch);
      const Quad bias = bias_of(patch);
      PatchSums sums;
#pragma unroll
      for (int j = 0; j < kPatchColumns; ++j) sums[j] = std::bit_cast<Quad>(shared.run<float>(j, lane_));
      if (patch == 0) shared.stage(PatchPairs<float>::of(accum, 1), lane_);
      if (patch == 1) shared.stage(PatchPairs<float>::of(accum, 2), lane_);
      if (patch == 2) shared.stage(PatchPairs<float>::of(accum, 3), lane_);
      const std::uint32_t chosen = choose(sums, patch, existing(row, column));
      if (!__any_sync(kAllLanes, chosen != 0)) continue;
      const bool whole = __all_sync(kAllLanes, chosen == kWholePatch);
      scale_and_add_bias(sums, alpha, [&](int i, int) { return bias.at[i]; });
      if (beta != 0) add_old(sums, beta, entry_of(gemm_.c, gemm_.pointer_arrays, row, column), whole, chosen);
      activate(sums, gemm_);
      const auto run_of = [&](int j) { return rounded<T>(sums[j]); };
      whole ? write_whole_patch(in_d(row, column), gemm_.d.ld, lane_, run_of)
            : write_chosen(in_d(row, column), gemm_.d.ld, chosen, run_of);
    }
  }

 private:
  __device__ const T* entry_of(const View& view, bool pointer_array, int row, int column) const {
    return matrix_of<T>(view, pointer_array, batch_) + View{.ld = view.ld}.index(row, column);
  }

  __device__ T* in_d(int row, int column) const {
    return const_cast<T*>(entry_of(gemm_.d, gemm_.pointer_arrays, row, column));
  }

  __device__ std::uint32_t existing(int row, int column) const {
    const auto low_bits = [](int count) { return __funnelshift_lc(~0U, 0, max(count, 0)); };
    return low_bits(min(gemm_.m - row, 4)) * 0x11111111U & low_bits(4 * min(gemm_.n - column, kPatchColumns));
  }

  __device__ __forceinline__ void add_old(PatchSums& sums, float beta, const T* first, bool whole,
                                          std::uint32_t chosen) const {
    Vector<T, 4> old[kPatchColumns] = {};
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

  const StridedGemm& gemm_;
  int lane_;
  int batch_;
  int row_;  // the lane's first
  int column_;
};

}  // namespace gemmshim::one_product
