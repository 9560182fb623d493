// Decides for each entry whether one FP16 product is as good as TF32. docs/reduced-precision.md has the bound.
//
// A line is scaled so that its largest finite entry is in [2^14, 2^15). FP16 then holds 11 bits of each entry, as TF32
// does, but for the small ones, which lie under 2^-14. Each of those is off by at most 2^-25, and meets an entry under
// 2^15. So c of them in an entry's two lines stay within 2^-13 of (|A||B|)ij, an eighth of TF32's own bound, if
//
//   (|A||B|)ij >= 8 c
//
// The size of the sum may show that. So may the least entry of either line, as the other line's largest meets no less.
#pragma once

#include "kernels/gemm/common/line_facts.cuh"
#include "kernels/gemm/one_product/patch.cuh"
#include "kernels/gemm/tf32_wgmma/plan.h"

namespace gemmshim::tf32_wgmma {

using packed_split::kTopExponent;
using packed_split::power_of_two;

inline constexpr float kLeastNormalHalf = 0x1p-14F;

// What packing finds out about a line.
struct alignas(8) ScaledLine {
  std::uint32_t small;
  // The upper half is that of its least magnitude once scaled: -Inf if it is not finite, and +Inf if it is all zeros.
  // The lower half is the exponent that undoes the scaling.
  std::uint32_t least_and_exponent;

  __device__ static ScaledLine of(float least, int exponent) {
    return {0, __byte_perm(exponent, __float_as_uint(least), 0x7610)};
  }

  __device__ int exponent() const { return static_cast<std::int16_t>(least_and_exponent); }
  __device__ float least() const { return __uint_as_float(least_and_exponent & 0xffff0000); }
  __device__ bool is_finite() const { return least() >= 0; }

  // Whether its scale times that of another such line is a normal float.
  __device__ bool is_moderate() const { return abs(exponent()) <= 63; }

  // Its share of the 8 c.
  __device__ float need() const { return 8 * static_cast<float>(small); }

  // If two lines' margins add up to 0 or more, their entry is safe whatever its sum.
  __device__ float margin() const { return fmaf(least(), 0x1p13F, -need()); }
};
static_assert(sizeof(ScaledLine) == kLineBytes);

// The sum is still scaled. One that is not finite may have met a small entry that became 0.
__device__ __forceinline__ bool rejects(float sum, float need, float margin) {
  return !(margin >= 0) && need > 0 && !(need <= fabsf(sum) && fabsf(sum) < INFINITY);
}

// x 2^exponent, rounded once.
__device__ __forceinline__ float unscaled(float x, int exponent) {
  const int last = min(max(exponent, -126), 127);
  return __fmul_rn(__fmul_rn(x, power_of_two(max(exponent - last, -126))), power_of_two(last));
}

// The lines of a consumer warp's sums. A lane has its own rows of a patch, and one of the warp's columns.
class WarpLines {
 public:
  // Starts the loads. `rows` and `columns` lines exist from the first ones on.
  __device__ WarpLines(const ScaledLine* first_row, int rows, const ScaledLine* first_column, int columns, int lane) {
#pragma unroll
    for (int i = 0; i < 4; ++i) rows_[i] = 4 * lane + i < rows ? first_row[4 * lane + i] : ScaledLine{};
    column_ = lane % kWarpColumns < columns ? first_column[lane % kWarpColumns] : ScaledLine{};
  }

  // Unscales a patch's sums, and returns the mask of those that the guard rejects.
  __device__ __forceinline__ std::uint32_t judge_and_unscale(PatchSums& sums, int patch) const {
    std::uint32_t small = column_.small;
    bool moderate = column_.is_moderate();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      small |= rows_[i].small;
      moderate &= rows_[i].is_moderate();
    }
    const auto of_column = [&](auto value, int j) { return __shfl_sync(kAllLanes, value, first_column_of(patch) + j); };
    const std::uint32_t rejected = __any_sync(kAllLanes, small != 0) ? judge(sums, of_column) : 0;
    if (__all_sync(kAllLanes, moderate)) {
#pragma unroll
      for (int j = 0; j < kPatchColumns; ++j) {
        const float scale = of_column(power_of_two(column_.exponent()), j);
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[j].at[i] = __fmul_rn(sums[j].at[i] * scale, power_of_two(rows_[i].exponent()));
      }
    } else {
#pragma unroll
      for (int j = 0; j < kPatchColumns; ++j) {
        const int exponent = of_column(column_.exponent(), j);
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[j].at[i] = unscaled(sums[j].at[i], exponent + rows_[i].exponent());
      }
    }
    return rejected;
  }

 private:
  friend class Survey;

  template <class OfColumn>
  __device__ __forceinline__ std::uint32_t judge(const PatchSums& sums, OfColumn of_column) const {
    std::uint32_t rejected = 0;
#pragma unroll
    for (int j = 0; j < kPatchColumns; ++j) {
      const float need = of_column(column_.need(), j);
      const float margin = of_column(column_.margin(), j);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (rejects(sums[j].at[i], need + rows_[i].need(), margin + rows_[i].margin())) rejected |= 1U << (4 * j + i);
      }
    }
    return rejected;
  }

  ScaledLine rows_[4];
  ScaledLine column_;
};

// A short cut for a warp all of whose sums clearly pass. It never changes a verdict, or a bit.
class Survey {
 public:
  // With the rows of the first patch and of the last.
  __device__ Survey(const WarpLines& upper, const WarpLines& lower) : halves_{upper, lower} {}

  // Whether the lane's lines allow it.
  __device__ __forceinline__ bool tabulate(RowTable& scales, int lane) {
    const ScaledLine column = halves_[0].column_;
    std::uint32_t most_small = 0;
    bool moderate = column.is_moderate();
    bool finite = column.is_finite();
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      Quad run;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const ScaledLine row = halves_[half].rows_[i];
        most_small = max(most_small, row.small);
        moderate &= row.is_moderate();
        finite &= row.is_finite();
        run.at[i] = power_of_two(row.exponent());
      }
      scales.set(half * (kPatches - 1), lane, run);
    }
    most_need_ = ScaledLine{__reduce_max_sync(kAllLanes, most_small)}.need() +
                 ScaledLine{__reduce_max_sync(kAllLanes, column.small)}.need();
    column_scale_ = power_of_two(column.exponent());
    return moderate && (finite || most_need_ == 0);
  }

  // Unscales the sums, unless one is small enough to be judged.
  __device__ __forceinline__ bool restore(float (&accum)[kAccum], const RowTable& scales, int lane) const {
    if (__any_sync(kAllLanes, most_need_ > 0)) {
      float least[]{INFINITY, INFINITY, INFINITY, INFINITY};
#pragma unroll
      for (int e = 0; e < kAccum; ++e) least[e % 4] = fminf(least[e % 4], fabsf(accum[e]));
      if (__any_sync(kAllLanes, fminf(fminf(least[0], least[1]), fminf(least[2], least[3])) < most_need_)) return false;
    }
    const float column_scales[]{__shfl_sync(kAllLanes, column_scale_, lane / 4),
                                __shfl_sync(kAllLanes, column_scale_, lane / 4 + kPatchColumns)};
    scales.apply(accum, lane,
                 [&](float sum, float scale, int second) { return __fmul_rn(sum * column_scales[second], scale); });
    return true;
  }

 private:
  WarpLines halves_[2];
  float most_need_;
  float column_scale_;
};

}  // namespace gemmshim::tf32_wgmma
