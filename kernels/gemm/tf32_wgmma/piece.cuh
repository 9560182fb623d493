// What a thread of either tier's packing holds of an operand: 4 lines by 8 of a step's 64 entries.
#pragma once

#include "kernels/gemm/common/patch_reader.cuh"
#include "kernels/gemm/one_product/packed.cuh"
#include "kernels/gemm/tf32_wgmma/plan.h"

namespace gemmshim::tf32_wgmma {

// Which piece a thread takes of a strip of lines. Neighbouring lanes read neighbouring memory.
template <bool kAlongK>
struct PiecePlace {
  int group;  // of four lines
  int chunk;
  int step;
  unsigned group_lanes;  // the bits in which lanes of different groups differ

  __device__ PiecePlace(unsigned thread, int groups_log2)
      : group((kAlongK ? thread / kRowChunks : thread) & ((1 << groups_log2) - 1)),
        chunk((kAlongK ? thread : thread >> groups_log2) % kRowChunks),
        step(thread / kRowChunks >> groups_log2),
        group_lanes(((1 << groups_log2) - 1) * (kAlongK ? kRowChunks : 1)) {}

  // These are among the lanes of a warp that have the same group. `merge` gets a function that gives a partner's value.
  __device__ bool leads_group() const { return (threadIdx.x % kWarp & ~group_lanes) == 0; }
  template <class Merge>
  __device__ __forceinline__ void for_each_partner(Merge merge) const {
#pragma unroll
    for (int distance = 1; distance < kWarp; distance *= 2) {
      if ((group_lanes & distance) == 0) merge([&](auto mine) { return __shfl_xor_sync(kAllLanes, mine, distance); });
    }
  }
};

// A chunk is a quad from each half of the step. That permutes k, alike in both operands.
template <bool kAlongK>
class Piece {
 public:
  static constexpr int kEntries = kPieceEntries / kGroupLines;  // of a line

  // What does not exist reads as zero. With alpha == 0 nothing does.
  __device__ __forceinline__ void load(const StridedGemm& gemm, const PackedOperand& operand, int batch, int line,
                                       int step, int chunk) {
    const int l = step * kStepDepth + chunk * kPatchDepth;
    depth_ = depth_to_sum<float>(gemm) - l;
    if (depth_ > 0) {
      Reader(gemm, operand.source, operand.lines, batch, line, l).read(halves_, depth_, kStepDepth / 2);
    } else {
      halves_[0] = halves_[1] = {};
    }
  }

  __device__ float operator()(int line, int e) const { return halves_[e / kPatchDepth](line, e % kPatchDepth); }
  __device__ bool has(int e) const { return e / kPatchDepth * kStepDepth / 2 + e % kPatchDepth < depth_; }

 private:
  using Reader = PatchReader<float, kGroupLines, kAlongK>;

  typename Reader::Entries halves_[2];
  int depth_;
};

}  // namespace gemmshim::tf32_wgmma
