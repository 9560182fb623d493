// Has TMA copy an operand's whole steps, in the very layout of RawStep. That takes one instruction where the loaders
// need some 150, and beside running tensor cores every issue slot counts.
#pragma once

#include "kernels/gemm/common/tensor_map.h"
#include "kernels/gemm/split_direct/raw_step.cuh"
#include "kernels/ptx/bulk_copy.cuh"

namespace gemmshim::split_direct {

class OperandMap {
 public:
  // False if the loaders must copy this operand.
  template <class Step>
  bool describe(const View& view, int rows, int k, int batch) {
    one_matrix_ = batch == 1 || view.batch_bytes == 0;
    if (!lies_in_quads(view) || (!one_matrix_ && (view.batch_bytes < 0 || view.batch_bytes % 16 != 0))) return false;
    constexpr int kDepth = Step::kStepDepth;
    const std::int64_t line_bytes = view.ld * std::int64_t{sizeof(float)};
    const TensorAxis matrices{one_matrix_ ? 1 : batch, one_matrix_ ? line_bytes : view.batch_bytes, 1};
    const auto map = [&](TensorAxis first, TensorAxis second, TensorAxis third) {
      return map_tensor(map_, view, {first, second, third, matrices}, CU_TENSOR_MAP_SWIZZLE_NONE);
    };
    // Along k a step is an axis, so that the padding lies past its edge and is not read. Across k, two axes put the
    // lines in their slots.
    return Step::kAlongK ? map({kDepth, 0, Step::kPitch}, {k / kDepth, kDepth * sizeof(float), 1},
                               {rows, line_bytes, Step::kRows})
                         : map({rows, 0, Step::kPitch}, {k / 4, 4 * line_bytes, kDepth / 4}, {4, line_bytes, 4});
  }

  __device__ void prefetch() const { ptx::prefetch_map(map_); }

  // One thread calls it. All of `to` counts on the barrier.
  template <class Step>
  __device__ __forceinline__ void copy(Step& to, int batch, int tile, int step, ptx::Barrier& landed) const {
    const int matrix = one_matrix_ ? 0 : batch;
    const int row = tile * Step::kRows;
    ptx::load_box(&to, map_,
                  Step::kAlongK ? int4{0, step, row, matrix} : int4{row, step * (Step::kStepDepth / 4), 0, matrix},
                  landed);
  }

 private:
  CUtensorMap map_;
  bool one_matrix_;
};

}  // namespace gemmshim::split_direct
