// Ends a GEMM's turn. After a missed one it computes the product itself, in FP64 and with no scratch: each warp takes
// tiles in a grid-stride loop. That is rare, so one small kernel serves every type and layout.
#include <algorithm>

#include "kernels/enqueue.h"
#include "kernels/gemm/common/complex.cuh"
#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/common/last_arrival.cuh"
#include "kernels/gemm/fp64_mma/fragment_reader.cuh"
#include "kernels/problem/real_form.h"
#include "kernels/turns/lane_lock.cuh"

namespace gemmshim::turns {
namespace {

constexpr int kRows = 32;
constexpr int kColumns = 16;
constexpr int kWarps = 8;

struct Arguments {
  StridedGemm gemm;
  Type type;
  LineForm of_a;  // if it is complex
  LineForm of_b;
  Turn turn;
  std::uint32_t* finished_blocks;
};

using Accum = WarpAccum<kRows, kColumns>;

constexpr std::int64_t tiles_of_one_matrix(const StridedGemm& gemm) {
  return std::int64_t{ceil_div(gemm.m, kRows)} * ceil_div(gemm.n, kColumns);
}

template <class T>
__device__ void multiply_tile(const Arguments& arguments, int batch, int row, int column) {
  const StridedGemm& gemm = arguments.gemm;
  const unsigned lane = threadIdx.x % kWarp;
  Accum accum;
  if (const int depth = depth_to_sum<T>(gemm); depth > 0) {
    const T* const a = matrix_of<T>(gemm.a, gemm.pointer_arrays, batch);
    const T* const b = matrix_of<T>(gemm.b, gemm.pointer_arrays, batch);
    with_layouts(gemm.a, gemm.b, [&](auto a_along_k, auto b_along_k) {
      accum.add_all<1>(
          FragmentReader<T, kRows, decltype(a_along_k)::value>(a, gemm.a.ld, row, gemm.m - row, 0, lane),
          FragmentReader<T, kColumns, decltype(b_along_k)::value>(b, gemm.b.ld, column, gemm.n - column, 0, lane),
          depth, kFragmentDepth);
    });
  }
  Vector<T, Accum::kLaneRows> runs[Accum::kLaneColumns];
  accum.round_to(runs);
  const Spot spot{static_cast<int>(lane / 4) * Accum::kLaneRows, static_cast<int>(lane % 4) * Accum::kLaneColumns};
  Epilogue<T>(gemm, batch, row, column, min(gemm.m - row, kRows), min(gemm.n - column, kColumns))
      .template store<false>(runs, spot);
}

// A lane takes one row of the tile. Each entry's two terms are added first, so that X X^H stays exactly Hermitian.
template <>
__device__ void multiply_tile<ComplexFloat>(const Arguments& arguments, int batch, int row, int column) {
  const StridedGemm& gemm = arguments.gemm;
  constexpr int kTogether = 4;
  const int i = row + threadIdx.x % kWarp;
  if (i >= gemm.m) return;
  const auto entry = [&](const View& view, LineForm form, int line, int l) {
    const ComplexFloat z = matrix_of<ComplexFloat>(view, gemm.pointer_arrays, batch)[view.index(line, l)];
    return EntryPair<double>{z.real, form.conjugated ? -z.imag : z.imag};
  };
  const int depth = value_of<ComplexFloat>(gemm.alpha) == ComplexFloat{} ? 0 : gemm.k;
#pragma unroll 1
  for (int first = column; first < min(column + kColumns, gemm.n); first += kTogether) {
    EntryPair<double> sums[kTogether] = {};
#pragma unroll 1
    for (int l = 0; l < depth; ++l) {
      const EntryPair<double> a = entry(gemm.a, arguments.of_a, i, l);
#pragma unroll
      for (int j = 0; j < kTogether; ++j) {
        const EntryPair<double> b = entry(gemm.b, arguments.of_b, min(first + j, gemm.n - 1), l);
        sums[j].first += fma(a.first, b.first, -a.second * b.second);
        sums[j].second += fma(a.second, b.first, a.first * b.second);
      }
    }
#pragma unroll
    for (int j = 0; j < kTogether; ++j) {
      const ComplexFloat sum{static_cast<float>(sums[j].first), static_cast<float>(sums[j].second)};
      if (first + j < gemm.n) finish_complex(gemm, batch, i, first + j, sum);
    }
  }
}

template <class T>
__device__ void multiply(const Arguments& arguments) {
  const StridedGemm& gemm = arguments.gemm;
  const int tile_rows = ceil_div(gemm.m, kRows);
  const std::int64_t tiles = tiles_of_one_matrix(gemm);
#pragma unroll 1
  for (std::int64_t tile = blockIdx.x * kWarps + threadIdx.x / kWarp; tile < tiles * gemm.batch;
       tile += gridDim.x * kWarps) {
    const std::int64_t in_matrix = tile % tiles;
    multiply_tile<T>(arguments, static_cast<int>(tile / tiles), static_cast<int>(in_matrix % tile_rows) * kRows,
                     static_cast<int>(in_matrix / tile_rows) * kColumns);
  }
}

__global__ __launch_bounds__(kWarps* kWarp, 1) void end_gemm_turn(const __grid_constant__ Arguments arguments) {
  // A block that started after the release would think that the turn was missed, so the last to have asked releases.
  if (!__syncthreads_or(threadIdx.x == 0 && missed(arguments.turn))) {
    if (threadIdx.x == 0 && counts_last(arguments.finished_blocks, gridDim.x)) release(arguments.turn);
  } else {
    with_type<GemmProblem::kTypes>(arguments.type, [&]<class T>(T) { multiply<T>(arguments); });
  }
}

// Only kernels for Hopper use scratch.
LaneLock* load_for_gemm(const DeviceInfo& device) {
  return device.compute_capability == 90 ? load(reinterpret_cast<const void*>(end_gemm_turn)) : nullptr;
}

bool take_for_gemm(const GemmProblem& /*problem*/, const Launch& launch, double estimated_us) {
  return take(launch, estimated_us);
}

bool end(const GemmProblem& problem, const Launch& launch) {
  const Arguments arguments{strided(problem),   problem.type, form_of_a(problem),
                            form_of_b(problem), launch.turn,  launch.counters};
  const std::int64_t useful_blocks = ceil_div(tiles_of_one_matrix(arguments.gemm) * problem.batch, kWarps);
  const Grid grid{std::min<std::int64_t>(useful_blocks, launch.device.sm_count), kWarps * kWarp};
  return enqueue<end_gemm_turn>(launch, grid, arguments);
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT const TurnKernels<GemmProblem> gemmshim_gemm_turns{load_for_gemm, take_for_gemm, end, abandon};

}  // namespace gemmshim::turns
