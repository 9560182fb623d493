// Ends a GEMM's turn. After a missed one it computes the product itself, in FP64 and with no scratch. That is rare, so
// one small kernel serves every layout, and every type but the halves.
#include "kernels/enqueue.h"
#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/fp64_mma/warp_accum.cuh"
#include "kernels/turns/gemm_turns.h"
#include "kernels/turns/lane_lock.cuh"
#include "kernels/turns/warp_tiles.cuh"

namespace gemmshim::turns {
namespace {

struct Arguments {
  StridedGemm gemm;
  Type type;
  Conjugation conjugated;
  Turn turn;
  std::uint32_t* finished_blocks;
};

// In entries that have so many parts. Compensated sums take twice the registers.
constexpr TileSides sides_of(int parts, bool compensated) { return {(compensated ? 16 : 32) / parts, 16 / parts}; }

template <class T>
__device__ void multiply_tile(const Arguments& arguments, const TilePlace& tile) {
  constexpr TileSides kSides = sides_of(kParts<T>, kIsCompensated<T>);
  const StridedGemm& gemm = arguments.gemm;
  const unsigned lane = threadIdx.x % kWarp;
  WarpAccum<T, kSides.of_a * kParts<T>, kSides.of_b * kParts<T>> accum;
  if (const int depth = depth_to_sum<T>(gemm); depth > 0) {
    const T* const a = matrix_of<T>(gemm.a, gemm.pointer_arrays, tile.batch);
    const T* const b = matrix_of<T>(gemm.b, gemm.pointer_arrays, tile.batch);
    const int row = tile.row * kSides.of_a;
    const int column = tile.column * kSides.of_b;
    with_layouts(gemm.a, gemm.b, [&](auto a_along_k, auto b_along_k) {
      accum.template add_all<1>(
          FragmentReader<T, kSides.of_a, decltype(a_along_k)::value>(a, gemm.a.ld, row, gemm.m - row, 0, lane),
          FragmentReader<T, kSides.of_b, decltype(b_along_k)::value>(b, gemm.b.ld, column, gemm.n - column, 0, lane),
          depth, kFragmentDepth);
    });
  }
  constexpr int kLaneRows = kSides.of_a / 8;
  constexpr int kLaneColumns = kSides.of_b / 4;
  Vector<T, kLaneRows> runs[kLaneColumns];
  accum.round_to(runs, arguments.conjugated);
  const Spot spot{static_cast<int>(lane / 4) * kLaneRows, static_cast<int>(lane % 4) * kLaneColumns};
  epilogue_of<T>(gemm, tile, {kSides.of_a, kSides.of_b}).template store<false>(runs, spot);
}

template <class T>
__device__ void multiply(const Arguments& arguments) {
  for_each_warp_tile(arguments.gemm, sides_of(kParts<T>, kIsCompensated<T>),
                     [&](const TilePlace& tile) { multiply_tile<T>(arguments, tile); });
}

// A template, as nvcc would give both builds of a plain kernel nearly the same global symbol.
template <Twin>
__global__ __launch_bounds__(kWarps* kWarp, 1) void end_gemm_turn(const __grid_constant__ Arguments arguments) {
  if (release_unless_missed(arguments.turn, arguments.finished_blocks)) return;
  with_type<GemmProblem::kTypes>(arguments.type, [&]<class T>(T) { multiply<T>(arguments); });
}

}  // namespace

template <>
LaneLock* load_for_gemm<kTwin>() {
  return load(reinterpret_cast<const void*>(end_gemm_turn<kTwin>));
}

template <>
bool end_for_gemm<kTwin>(const GemmProblem& problem, const Launch& launch) {
  const Arguments arguments{strided(problem), problem.type, conjugation_of(problem), launch.turn, launch.counters};
  const TileSides sides = sides_of(parts_of(problem.type), !is_single(problem.type));
  return enqueue<end_gemm_turn<kTwin>>(launch, grid_of_warp_tiles(arguments.gemm, sides, launch.device), arguments);
}

}  // namespace gemmshim::turns
