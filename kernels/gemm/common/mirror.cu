// A block takes a square of the window. It reads that square, or else its mirror image, into shared memory, so that
// both its reads and its writes run down columns.
#include "kernels/enqueue.h"
#include "kernels/gemm/common/mirror.h"
#include "kernels/integer_math.h"
#include "kernels/turn.cuh"

namespace gemmshim {
namespace {

constexpr int kWarps = 4;

struct Arguments {
  Mirroring mirroring;
  Divisor squares_down;
  Turn turn;
};

// A zero or a NaN keeps its bits, as it would if both entries had been computed.
template <class Real>
__device__ __forceinline__ Real conjugate(Real x) {
  return x;
}
template <class Real>
__device__ __forceinline__ ComplexOf<Real> conjugate(ComplexOf<Real> z) {
  return {z.real, fabs(z.imag) > 0 ? -z.imag : z.imag};
}
template <class Real>
__device__ __forceinline__ Real without_imag(Real x) {
  return x;
}
template <class Real>
__device__ __forceinline__ ComplexOf<Real> without_imag(ComplexOf<Real> z) {
  return {z.real, 0};
}

template <class T>
__global__ __launch_bounds__(kWarps* kWarp) void mirror_triangle(const __grid_constant__ Arguments arguments) {
  __shared__ T square[kWarp][kWarp + 1];  // [column][row] of what is stored
  if (missed(arguments.turn)) return;
  const auto& [from, window, to] = arguments.mirroring;
  const auto [across, down] = arguments.squares_down.divide(blockIdx.x);
  const int rows = min(window.rows - down * kWarp, std::int64_t{kWarp});
  const int columns = min(window.columns - across * kWarp, std::int64_t{kWarp});
  const std::int64_t row = window.row + down * kWarp;
  const std::int64_t column = window.column + across * kWarp;
  const bool in_place = from.data == to.data;
  const bool mirrored = from.upper ? row > column : row < column;
  if (in_place && !mirrored && row != column) return;

  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const auto is_stored = [&](int i, int j) { return from.upper ? i <= j : i >= j; };
  const T* corner = static_cast<const T*>(from.data) + (mirrored ? column + row * from.ld : row + column * from.ld);
#pragma unroll
  for (int step = 0; step < kWarp; step += kWarps) {
    const int j = step + warp;
    if (lane < (mirrored ? columns : rows) && j < (mirrored ? rows : columns) && (row != column || is_stored(lane, j)))
      square[j][lane] = corner[lane + j * from.ld];
  }
  __syncthreads();

  const bool hermitian = from.structure == Structure::hermitian;
  T* target = static_cast<T*>(const_cast<void*>(to.data)) + down * kWarp + across * kWarp * to.ld;
#pragma unroll
  for (int step = 0; step < kWarp; step += kWarps) {
    const int j = step + warp;
    const bool stored = row == column ? is_stored(lane, j) : !mirrored;
    if (lane >= rows || j >= columns || (stored && in_place)) continue;
    T entry = stored ? square[j][lane] : square[lane][j];
    if (hermitian && !stored) entry = conjugate(entry);
    if (hermitian && row == column && lane == j) entry = without_imag(entry);
    target[lane + j * to.ld] = entry;
  }
}

constexpr TypeSet kTypes = kSingleTypes | kDoubleTypes;

}  // namespace

bool load_mirroring(Type type, const Launch& launch) {
  return with_type<kTypes>(type, [&]<class T>(T) { return loaded_kernel<mirror_triangle<T>>(launch) != nullptr; });
}

bool enqueue_mirroring(const Mirroring& mirroring, const Launch& launch) {
  const std::int64_t down = ceil_div(mirroring.window.rows, kWarp);
  const Grid grid{down * ceil_div(mirroring.window.columns, kWarp), kWarps * kWarp};
  return with_type<kTypes>(mirroring.from.type, [&]<class T>(T) {
    return enqueue<mirror_triangle<T>>(launch, grid, Arguments{mirroring, Divisor(down), launch.turn});
  });
}

}  // namespace gemmshim
