// The steps of level 3 that go over a result entry by entry.
#include "kernels/enqueue.h"
#include "kernels/level3/steps.h"
#include "kernels/ptx/prefetch.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::level3 {
namespace {

constexpr int kThreads = 128;
constexpr int kColumns = 8;

struct MergeArguments {
  Merge merge;
  Divisor blocks_down;
  Turn turn;
};

// A thread takes one row of a few columns. It asks for all their entries first, so that those are in flight together.
template <class T>
__global__ __launch_bounds__(kThreads) void level3_merge(const __grid_constant__ MergeArguments arguments) {
  const Merge& merge = arguments.merge;
  const auto [across, down] = arguments.blocks_down.divide(blockIdx.x);
  const std::int64_t i = std::int64_t{down} * kThreads + threadIdx.x;
  const std::int64_t first = std::int64_t{across} * kColumns;
  if (missed(arguments.turn) || i >= merge.rows) return;
  const Wide<T> alpha = merge.alpha.value<T>();
  const Wide<T> beta = merge.beta.value<T>();
  T sums[kColumns] = {};
#pragma unroll
  for (int e = 0; e < kColumns; ++e) {
    if (merge.sums.data != nullptr && first + e < merge.columns && is_stored(merge.c, i, first + e))
      sums[e] = entry_of<T>(merge.sums, i, first + e);
    if (beta != Wide<T>{} && first + e < merge.columns && is_stored(merge.c, i, first + e))
      ptx::prefetch_line(&entry_of<T>(merge.c, i, first + e));
  }
#pragma unroll
  for (int e = 0; e < kColumns; ++e) {
    if (first + e < merge.columns)
      update_entry<T>(merge.c, i, first + e, alpha, beta, [&] { return widened(sums[e]); });
  }
}

struct DiagonalArguments {
  RealDiagonal diagonal;
  Turn turn;
};

template <class T>
__global__ __launch_bounds__(kThreads) void level3_real_diagonal(const __grid_constant__ DiagonalArguments arguments) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (!missed(arguments.turn) && i < arguments.diagonal.order) entry_of<T>(arguments.diagonal.c, i, i).imag = 0;
}

}  // namespace

bool enqueue_step(const Merge& merge, const Launch& launch) {
  const std::int64_t down = ceil_div(merge.rows, kThreads);
  const Grid grid{down * ceil_div(merge.columns, kColumns), kThreads};
  return with_type<Level3Problem::kTypes>(merge.c.type, [&]<class T>(T) {
    return enqueue<level3_merge<T>>(launch, grid, MergeArguments{merge, Divisor(down), launch.turn});
  });
}

bool enqueue_step(const RealDiagonal& diagonal, const Launch& launch) {
  const Grid grid{ceil_div(diagonal.order, kThreads), kThreads};
  return with_type<Level3Problem::kTypes & ~kRealTypes>(diagonal.c.type, [&]<class T>(T) {
    return enqueue<level3_real_diagonal<T>>(launch, grid, DiagonalArguments{diagonal, launch.turn});
  });
}

}  // namespace gemmshim::level3
