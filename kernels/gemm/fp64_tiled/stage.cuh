// How a stage of one operand lies in shared memory, and how it gets there.
//
// The unit is a slot of 16 bytes: a complex entry, or the real entries of rows i and i + 8. A stage is made of squares
// of 8 slots by 8 values of l. Only within those does the layout follow that in global memory, and each entry is copied
// by itself, so one kernel takes all transposes and any alignment.
#pragma once

#include "kernels/gemm/common/complex.cuh"
#include "kernels/gemm/common/operands.cuh"
#include "kernels/ptx/quad_copy.cuh"

namespace gemmshim::fp64_tiled {

inline constexpr int kSlotBytes = 16;
inline constexpr int kGroupLines = 16;  // real lines in eight slots, and along a side of what a warp multiplies at once

// Of a slot, in a stage of kLines real lines. Neighbours in global memory share 128 bytes, without which copies took up
// to twice as long. They are permuted there so that no access has a bank conflict.
template <int kLines>
constexpr int slot_offset(unsigned slot, unsigned l, bool along_k = false) {
  const unsigned square = l / 8 * (kLines / kGroupLines) + slot / 8;
  const unsigned place = along_k ? slot % 8 * 8 + (l % 8 ^ slot % 2 * 4) : l % 8 * 8 + (slot % 8 ^ l % 4 * 2);
  return static_cast<int>(square * 64 + place) * kSlotBytes;
}

// The block's threads copy 16 rows at a time, at 8 or 16 values of l.
template <class T, int kLines, int kDepth, int kThreads>
class StageCopier {
  static constexpr int kPassRows = 16;
  static constexpr int kPassDepth = kThreads / kPassRows;
  static constexpr int kRowPasses = kLines / kParts<T> / kPassRows;
  static constexpr int kPasses = kRowPasses * kDepth / kPassDepth;
  static_assert(kPassDepth % 8 == 0 && kDepth % kPassDepth == 0 && kRowPasses > 0);

 public:
  // The tile has `rows` rows from `row` on, and is summed from `first` on.
  __device__ __forceinline__ StageCopier(const View& view, const T* matrix, int row, int rows, int first)
      : row_step_(view.along_k ? view.ld : 1), depth_step_(view.along_k ? 1 : view.ld) {
    const int thread = threadIdx.x;
    const int sixteen = thread / 16;
    const int i = view.along_k ? (thread & 8) + sixteen / (kPassDepth / 8) : thread % 16;
    l_ = view.along_k ? thread % 8 + sixteen % (kPassDepth / 8) * 8 : sixteen;
    rows_ = rows - i;
    next_ = matrix + view.index(row + i, first + l_);
    offset_ = kParts<T> == 2 ? slot_offset<kLines>(i, l_, view.along_k)
                             : slot_offset<kLines>(i % 8, l_, view.along_k) + i / 8 * int{sizeof(T)};
  }

  // One of kShares shares of the next stage, which goes to `stage`. Zeros stand for all past `depth`, and past the
  // tile's last row.
  template <int kShares>
  __device__ __forceinline__ void copy_share(int share, std::uint32_t stage, int depth) const {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      if (pass * kShares / kPasses != share) continue;
      const int i = pass / (kDepth / kPassDepth) * kPassRows;
      const int l = pass % (kDepth / kPassDepth) * kPassDepth;
      const T* from = l == 0 ? next_ : lines_on(next_, l, depth_step_);
      if (i != 0) from = lines_on(from, i, row_step_);
      const std::uint32_t to = stage + offset_ + slot_offset<kLines>(i * kParts<T> / 2, l);
      const bool exists = i < rows_ && l + l_ < depth;
      kParts<T> == 2 ? ptx::copy_quad(to, from, exists) : ptx::copy_cached<8>(to, from, exists);
    }
  }

  __device__ __forceinline__ void advance() { next_ = lines_on(next_, kDepth, depth_step_); }

 private:
  std::uint32_t row_step_;
  std::uint32_t depth_step_;
  const T* next_;
  int l_;
  int rows_;
  int offset_;
};

// Gives lane 4g + t the g-th slot of each group of a warp's lines, at the t-th of four values of l.
template <int kLines, int kWarpLines>
class FragmentLoader {
 public:
  using Fragment = double2[kWarpLines / kGroupLines];

  __device__ __forceinline__ FragmentLoader(const View& view, int first_line) {
    const int lane = threadIdx.x % kWarp;
#pragma unroll
    for (int odd = 0; odd < 2; ++odd)
      offsets_[odd] = slot_offset<kLines>(first_line / 2 + lane / 4, 4 * odd + lane % 4, view.along_k);
  }

  __device__ __forceinline__ void load(Fragment& fragment, const std::byte* stage, int step) const {
#pragma unroll
    for (int group = 0; group < kWarpLines / kGroupLines; ++group) {
      const std::byte* slot = stage + offsets_[step % 2] + slot_offset<kLines>(8 * group, step / 2 * 8);
      fragment[group] = *reinterpret_cast<const double2*>(slot);
    }
  }

 private:
  int offsets_[2];
};

}  // namespace gemmshim::fp64_tiled
