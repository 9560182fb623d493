// TRSM and TRMM for a triangle of up to 256 real rows, in FP64. It inverts nothing, so it is as stable as substitution.
//
// A block takes a strip of columns, and each warp 32 of its rows, in four bands of eight. A solve goes from band to
// band: each lane of the band's warp goes down one column of its small triangle, and then all later rows add the band's
// terms on the tensor cores. In a product no band waits for another. A complex triangle is swept in its real form
// (kernels/problem/real_form.h).
#include "kernels/enqueue.h"
#include "kernels/level3/sweep.h"
#include "kernels/level3/warp_rows.cuh"
#include "kernels/ptx/uniform.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::level3 {
namespace {

// The widest strips are for more blocks than SMs, and with floats two fit on one.
template <class T, int kWidth>
constexpr int kBlocksOnSm = kWidth == kStripWidths.back() && std::is_same_v<PartOf<T>, float> ? 2 : 1;

template <class T, int kWidth, bool kSolves>
__global__ __launch_bounds__(kMostWarps* kWarp, (kBlocksOnSm<T, kWidth>)) void level3_sweep(
    const __grid_constant__ SweepArguments arguments) {
  extern __shared__ __align__(16) std::byte sweep_shared[];
  static_assert(sizeof(Shared<T, kWidth>) <= 99 << 10, "the least that a GPU from Ampere on gives a block");
  if (missed(arguments.turn)) return;
  WarpRows<T, kWidth, kSolves> rows(arguments, *reinterpret_cast<Shared<T, kWidth>*>(sweep_shared),
                                    ptx::uniform(threadIdx.x / kWarp));
  if (arguments.alpha.value<T>() != Wide<T>{}) rows.sweep();
  rows.store();
}

// Static, as nvcc would give it nearly the same global symbol in both builds.
static SweepArguments arguments_of(const Sweep& sweep, const Launch& launch) {
  const int parts = parts_of(sweep.c.type);
  const std::int64_t first = sweep.row_at(0);
  const int forward = sweep.downwards ? 1 : -1;
  const auto strided = [&](const Matrix& matrix, bool square) {
    const int ld = static_cast<int>(matrix.ld);
    return Strided{corner_of(matrix, first, square ? first : 0).data, (matrix.transposed() ? ld : 1) * forward,
                   (matrix.transposed() ? 1 : ld) * (square ? forward : 1)};
  };
  return {.a = strided(sweep.a, true),
          .b = strided(sweep.b, false),
          .c = strided(sweep.c, false),
          .sums = sweep.adds_sums ? strided(sweep.sums, false) : Strided{},
          .alpha = sweep.alpha,
          .turn = launch.turn,
          .rows = static_cast<int>(sweep.order * parts),
          .columns = static_cast<int>(sweep.columns),
          .conjugated = sweep.a.conjugated(),
          .unit_diagonal = sweep.unit_diagonal,
          .alpha_applied = sweep.alpha_applied};
}

}  // namespace

template <>
bool enqueue_sweep<kTwin>(const Sweep& sweep, const Launch& launch) {
  const SweepArguments arguments = arguments_of(sweep, launch);
  const int variant = 2 * strip_index(sweep, launch.device) + (sweep.solves ? 1 : 0);
  return with_type<Level3Problem::kTypes>(sweep.c.type, [&]<class T>(T) {
    return with_index<2 * kStripWidths.size()>(variant, [&](auto index) {
      static constexpr int kWidth = kStripWidths[decltype(index)::value / 2];
      using Layout = Shared<T, kWidth>;
      const int warps = ceil_div(arguments.rows, kRows);
      const Grid grid{ceil_div(sweep.columns, kWidth), warps * kWarp,
                      sizeof(Layout) - (kMostWarps - warps) * sizeof(typename Layout::OfWarp)};
      return enqueue<level3_sweep<T, kWidth, decltype(index)::value % 2 == 1>>(launch, grid, arguments);
    });
  });
}

}  // namespace gemmshim::level3
