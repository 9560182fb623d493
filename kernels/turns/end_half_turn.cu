// Ends the turn of a product of FP16 or BF16 matrices, as end_gemm_turn.cu does that of the other types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/enqueue.h"
#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/fp64_mma/warp_accum.cuh"
#include "kernels/turns/gemm_turns.h"
#include "kernels/turns/lane_lock.cuh"
#include "kernels/turns/warp_tiles.cuh"

namespace gemmshim::turns {
namespace {

constexpr TileSides kSides{32, 32};
constexpr int kLaneLines = 4;
constexpr int kLaneColumns = 8;

struct Arguments {
  StridedGemm gemm;
  Type operands;
  Type result;
  Turn turn;
  std::uint32_t* finished_blocks;
};

// One matrix of a batch, of a type that is known only at run time.
class AnyMatrix {
 public:
  __device__ AnyMatrix(const View& view, Type type, bool pointer_array, int batch)
      : view_(view), type_(type), data_(const_cast<void*>(matrix_of<void>(view, pointer_array, batch))) {}

  __device__ float operator()(int row, int column) const {
    const std::int64_t index = view_.index(row, column);
    if (type_ == Type::f32) return as<float>(index);
    return type_ == Type::f16 ? __half2float(as<__half>(index)) : __bfloat162float(as<__nv_bfloat16>(index));
  }

  __device__ void set(int row, int column, float value) const {
    const std::int64_t index = view_.index(row, column);
    if (type_ == Type::f32) as<float>(index) = value;
    if (type_ == Type::f16) as<__half>(index) = __float2half_rn(value);
    if (type_ == Type::bf16) as<__nv_bfloat16>(index) = __float2bfloat16_rn(value);
  }

 private:
  template <class T>
  __device__ T& as(std::int64_t index) const {
    return static_cast<T*>(data_)[index];
  }

  const View& view_;
  Type type_;
  void* data_;
};

// A lane's part of a fragment, laid out as FragmentReader's.
__device__ auto fragment_of(const AnyMatrix& matrix, int line, int lines, int l, int k) {
  Patch<float, kLaneLines, kFragmentDepth / 4, true> patch;
  line += threadIdx.x % kWarp / 4 * kLaneLines;
  l += threadIdx.x % 4 * 4;
  update(patch.runs, [&](float, int e, int i) { return line + i < lines && l + e < k ? matrix(line + i, l + e) : 0; });
  return patch;
}

__device__ void finish_entry(const Arguments& arguments, int batch, int row, int column, float sum) {
  const StridedGemm& gemm = arguments.gemm;
  const auto matrix = [&](const View& view, bool array) { return AnyMatrix(view, arguments.result, array, batch); };
  Vector<float, 1> value[]{{sum}};
  scale_and_add_bias(value, value_of<float>(gemm.alpha),
                     [&](int, int) { return gemm.bias.data != nullptr ? matrix(gemm.bias, false)(row, 0) : -0.0F; });
  if (const float beta = value_of<float>(gemm.beta); beta != 0) {
    const Vector<float, 1> old[]{{matrix(gemm.c, gemm.pointer_arrays)(row, column)}};
    add_c(value, beta, old);
  }
  activate(value, gemm);
  matrix(gemm.d, gemm.pointer_arrays).set(row, column, value[0].at[0]);
}

__device__ void multiply_tile(const Arguments& arguments, const TilePlace& place) {
  const StridedGemm& gemm = arguments.gemm;
  const TileExtent tile = extent_of(gemm, place, kSides);
  WarpAccum<float, kSides.of_a, kSides.of_b> accum;
  if (const int depth = depth_to_sum<float>(gemm); depth > 0) {
    const AnyMatrix a(gemm.a, arguments.operands, gemm.pointer_arrays, tile.batch);
    const AnyMatrix b(gemm.b, arguments.operands, gemm.pointer_arrays, tile.batch);
#pragma unroll 1
    for (int l = 0; l < depth; l += kFragmentDepth)
      accum.add(fragment_of(a, tile.row, gemm.m, l, depth), fragment_of(b, tile.column, gemm.n, l, depth));
  }
  Vector<float, kLaneLines> runs[kLaneColumns];
  accum.round_to(runs, {});
#pragma unroll 1
  for (int e = 0; e < kLaneLines * kLaneColumns; ++e) {
    const int i = threadIdx.x % kWarp / 4 * kLaneLines + e % kLaneLines;
    const int j = threadIdx.x % 4 * kLaneColumns + e / kLaneLines;
    if (i < tile.rows && j < tile.columns)
      finish_entry(arguments, tile.batch, tile.row + i, tile.column + j, runs[e / kLaneLines].at[e % kLaneLines]);
  }
}

__global__ __launch_bounds__(kWarps* kWarp, 1) void end_half_turn(const __grid_constant__ Arguments arguments) {
  if (release_unless_missed(arguments.turn, arguments.finished_blocks)) return;
  for_each_warp_tile(arguments.gemm, kSides, [&](const TilePlace& tile) { multiply_tile(arguments, tile); });
}

}  // namespace

LaneLock* load_for_halves() { return load(reinterpret_cast<const void*>(end_half_turn)); }

bool end_for_halves(const GemmProblem& problem, const Launch& launch) {
  const Arguments arguments{strided(problem), problem.a.type, problem.d.type, launch.turn, launch.counters};
  return enqueue<end_half_turn>(launch, grid_of_warp_tiles(arguments.gemm, kSides, launch.device), arguments);
}

}  // namespace gemmshim::turns
