// TRSM and TRMM for a triangle of up to 256 real rows, in FP64. It inverts nothing, so it is as stable as substitution.
//
// A block takes a strip of columns, and each warp 32 of its rows. When a warp's time comes, each of its lanes goes down
// one column of the warp's diagonal block. The warps after it then add those rows' terms to their own sums on the
// tensor cores. A complex triangle is swept in its real form (kernels/problem/real_form.h).
#include <cuda_pipeline_primitives.h>

#include "kernels/enqueue.h"
#include "kernels/level3/twin_steps.h"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/mma_f64.cuh"
#include "kernels/ptx/opaque.cuh"
#include "kernels/ptx/uniform.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::level3 {
namespace {

constexpr int kRows = kWarp;
constexpr int kMostWarps = kMostSweepRows / kRows;

// A matrix with its rows, and for A its columns too, in the order of substitution. Steps count real numbers.
struct Strided {
  const void* first;
  std::int64_t row_step;
  std::int64_t column_step;
};

struct Arguments {
  Strided a;
  Strided b;
  Strided c;
  Coefficient alpha;
  Turn turn;
  int rows;  // real ones
  int columns;
  bool conjugated;
  bool unit_diagonal;
  bool alpha_applied;
  bool rows_adjoin;  // in B and C; or else columns do
};

template <class T>
struct Parts {
  using Real = T;
  static constexpr int kCount = 1;
};
template <>
struct Parts<ComplexFloat> {
  using Real = float;
  static constexpr int kCount = 2;
};

constexpr int kBand = 8;
constexpr int columns_before(int band) { return kBand * band * (band + 1) / 2; }

// A warp's diagonal block, in bands of rows that a lane keeps in registers. A band lies by columns, up to its last
// row's.
struct alignas(16) DiagonalBlock {
  double columns[columns_before(kRows / kBand)][kBand];
  double inverses[kRows];

  __device__ double& at(int i, int l) { return columns[columns_before(i / kBand) + l][i % kBand]; }
};

template <class T, int kWidth>
struct Shared {
  struct OfWarp {
    DiagonalBlock diagonal;
    T entries[kRows / Parts<T>::kCount][kWidth + 1];  // of B, and then of the result
  };

  // The sums of the warp whose time it is, and then the rows that it hands on. Two warps' times can overlap.
  double handed_on[2][kRows][kWidth + 4];
  OfWarp of_warp[kMostWarps];
};

template <class T, int kWidth, bool kSolves>
class WarpRows {
  using Real = typename Parts<T>::Real;
  using HandedOn = double[kRows][kWidth + 4];
  static constexpr int kParts = Parts<T>::kCount;

 public:
  __device__ WarpRows(const Arguments& arguments, Shared<T, kWidth>& shared, int warp)
      : arguments_(arguments), mine_(shared.of_warp[warp]), warp_(warp) {}

  __device__ __forceinline__ void load() {
    for_each_entry(arguments_.b,
                   [](T& staged, const T& given) { __pipeline_memcpy_async(&staged, &given, sizeof(T)); });
    __pipeline_commit();
    load_diagonal_block();
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  __device__ __forceinline__ void store() {
    for_each_entry(arguments_.c, [](const T& staged, T& result) { result = staged; });
  }

  __device__ __forceinline__ void store_zeros() {
    for_each_entry(arguments_.c, [](const T&, T& result) { result = {}; });
  }

  // Loads this warp's block of A while the `earlier` warp works. A wide strip has registers for only half of it.
  __device__ __forceinline__ void add_terms_of(int earlier, const HandedOn& rows) {
    constexpr int kDepth = kWidth < kWarp ? kRows : kRows / 2;
#pragma unroll 1
    for (int first = 0; first < kRows; first += kDepth) {
      const int group = lane() / 4;
      const int l = first + lane() % 4;
      Real a[kDepth / 4][kRows / 8];
#pragma unroll
      for (int e = 0; e < kRows / 8; ++e) {
        const Real* entry = entry_of_a(min(first_row() + 8 * e + group, last_row_like(group)), earlier * kRows + l);
#pragma unroll
        for (int step = 0; step < kDepth / 4; ++step, entry += 4 / kParts * arguments_.a.column_step)
          a[step][e] = *entry;
      }
      if (first == 0) ptx::sync_threads<0>(blockDim.x);
#pragma unroll
      for (int step = 0; step < kDepth / 4; ++step) {
        double wide[kRows / 8];
#pragma unroll
        for (int e = 0; e < kRows / 8; ++e) wide[e] = is_negated(group, l) ? -a[step][e] : a[step][e];
#pragma unroll
        for (int j = 0; j < kWidth / 8; ++j) {
          const double x = rows[4 * step + l][8 * j + group];
#pragma unroll
          for (int e = 0; e < kRows / 8; e += 2) ptx::mma_f64(sums_[e][j], sums_[e + 1][j], wide[e], wide[e + 1], x);
        }
      }
    }
  }

  // A solve hands on its results as they will be stored, so exact ones stay exact. A product hands on its rows of B.
  __device__ __forceinline__ void sweep_diagonal_block(HandedOn& rows) {
#pragma unroll
    for (int e = 0; e < kRows / 8; ++e) {
#pragma unroll
      for (int j = 0; j < kWidth / 8; ++j)
        reinterpret_cast<double2&>(rows[8 * e + lane() / 4][8 * j + lane() % 4 * 2]) = {sums_[e][j][0], sums_[e][j][1]};
    }
    __syncwarp();
    if (lane() < kWidth) sweep_column(rows, lane());
    __syncwarp();
  }

 private:
  __device__ static int lane() { return ptx::opaque(threadIdx.x) % kWarp; }
  __device__ int first_row() const { return warp_ * kRows; }
  __device__ int last_row_like(int row) const { return arguments_.rows - kParts + row % kParts; }

  // Of the real form.
  __device__ const Real* entry_of_a(int i, int l) const {
    const Strided& a = arguments_.a;
    return static_cast<const Real*>(a.first) + i / kParts * a.row_step + l / kParts * a.column_step + (i + l) % kParts;
  }
  __device__ bool is_negated(int i, int l) const {
    return kParts == 2 && (i + l) % 2 == 1 && (i % 2 == 0) != arguments_.conjugated;
  }

  // Neighbouring lanes get neighbours in memory. Staged entries past the matrix's edge are never set, and affect no
  // others.
  template <class Visitor>
  __device__ __forceinline__ void for_each_entry(const Strided& matrix, Visitor visit) {
    constexpr int kEntryRows = kRows / kParts;
    const bool down = arguments_.rows_adjoin;
    const int i = down ? lane() % kEntryRows : lane() / kWidth;
    const int j = down ? lane() / kEntryRows : lane() % kWidth;
    const int row_step = down ? 0 : kWarp / kWidth;
    const int column_step = down ? kParts : 0;
    const int first_column = blockIdx.x * kWidth;
    const int rows = min(arguments_.rows - first_row(), kRows) / kParts - i;
    const int columns = min(arguments_.columns - first_column, kWidth) - j;
    if (rows <= 0 || columns <= 0) return;
    const int count = down ? (columns - 1) / kParts + 1 : (rows - 1) * kWidth / kWarp + 1;
    Real* entry = static_cast<Real*>(const_cast<void*>(matrix.first)) + (first_row() / kParts + i) * matrix.row_step +
                  (first_column + j) * matrix.column_step;
    const std::int64_t step = row_step * matrix.row_step + column_step * matrix.column_step;
    T* staged = &mine_.entries[i][j];
#pragma unroll 4
    for (int e = 0; e < count; ++e, entry += step, staged += row_step * (kWidth + 1) + column_step)
      visit(*staged, *reinterpret_cast<T*>(entry));
  }

  // Rows past the end are zeros. They come last, so nothing depends on them.
  __device__ __forceinline__ void load_diagonal_block() {
    const int i = lane();
    const int last_read = first_row() + i >= arguments_.rows ? -1 : i / kParts * kParts - arguments_.unit_diagonal;
    Real values[kRows];
    const Real* entry = entry_of_a(first_row() + i, first_row());
    const int to_other_part = i % 2 == 0 ? 1 : -1;
#pragma unroll
    for (int l = 0; l < kRows; ++l) {
      values[l] = l <= last_read ? entry[l % kParts * to_other_part] : 0;
      if (l % kParts == kParts - 1) entry += arguments_.a.column_step;
    }
    auto& block = mine_.diagonal;
#pragma unroll
    for (int l = 0; l < kRows; ++l) {
      if (l <= i) block.at(i, l) = is_negated(i, l) ? -values[l] : values[l];
    }
    if (arguments_.unit_diagonal) block.at(i, i) = 1;
    __syncwarp();
    if (kSolves && i % kParts == 0)
      block.inverses[i] = inverse_norm(gather([&](int part) { return block.at(i + part, i); }));
  }

  template <class Part>
  __device__ __forceinline__ static Wide<T> gather(Part part) {
    if constexpr (kParts == 2) {
      return {part(0), part(1)};
    } else {
      return part(0);
    }
  }

  __device__ __forceinline__ void sweep_column(HandedOn& rows, int j) {
    const Wide<T> alpha = arguments_.alpha_applied ? Wide<T>{1} : arguments_.alpha.template value<T>();
    const auto& block = mine_.diagonal;
#pragma unroll 1
    for (int first = 0; first < kRows; first += kBand) {
      const auto* band = block.columns + columns_before(first / kBand);
      double sums[kBand];
#pragma unroll
      for (int i = 0; i < kBand; ++i) sums[i] = rows[first + i][j];
#pragma unroll 4
      for (int l = 0; l < first; ++l) {
#pragma unroll
        for (int i = 0; i < kBand; ++i) sums[i] = fma(band[l][i], rows[l][j], sums[i]);
      }
      // The band is stored only at its end. A store would keep later loads behind it, in the chain from row to row.
      T entries[kBand / kParts];
#pragma unroll
      for (int l = 0; l < kBand; l += kParts) {
        const auto a = [&](int i, int part) { return band[first + l + part][i]; };
        const Wide<T> b = widened(mine_.entries[first / kParts + l / kParts][j]);
        entries[l / kParts] =
            rounded<T>(swept(kSolves, alpha, b, gather([&](int part) { return a(l + part, 0); }),
                             block.inverses[first + l], gather([&](int part) { return sums[l + part]; })));
        const Wide<T> x = kSolves ? widened(entries[l / kParts]) : b;
#pragma unroll
        for (int part = 0; part < kParts; ++part) {
          sums[l + part] = reinterpret_cast<const double*>(&x)[part];
#pragma unroll
          for (int i = l + kParts; i < kBand; ++i) sums[i] = fma(a(i, part), sums[l + part], sums[i]);
        }
      }
#pragma unroll
      for (int l = 0; l < kBand; ++l) {
        rows[first + l][j] = sums[l];
        if (l % kParts == 0) mine_.entries[first / kParts + l / kParts][j] = entries[l / kParts];
      }
    }
  }

  const Arguments& arguments_;
  typename Shared<T, kWidth>::OfWarp& mine_;
  int warp_;
  double sums_[kRows / 8][kWidth / 8][2] = {};
};

template <class T, int kWidth, int kBlocksOnSm, bool kSolves>
__global__ __launch_bounds__(kMostWarps* kWarp,
                             kBlocksOnSm) void level3_sweep(const __grid_constant__ Arguments arguments) {
  extern __shared__ __align__(16) std::byte sweep_shared[];
  auto& shared = *reinterpret_cast<Shared<T, kWidth>*>(sweep_shared);
  if (missed(arguments.turn)) return;
  const int warp = ptx::uniform(threadIdx.x / kWarp);
  WarpRows<T, kWidth, kSolves> rows(arguments, shared, warp);
  if (arguments.alpha.value<T>() == Wide<T>{}) return rows.store_zeros();
  rows.load();

#pragma unroll 1
  for (int earlier = 0; earlier < warp; ++earlier) rows.add_terms_of(earlier, shared.handed_on[earlier % 2]);
  rows.sweep_diagonal_block(shared.handed_on[warp % 2]);
  ptx::sync_threads<0>(blockDim.x);
  rows.store();
  for (int later = warp + 1; later < blockDim.x / kWarp; ++later) ptx::sync_threads<0>(blockDim.x);
}

// Static, as nvcc would give it nearly the same global symbol in both builds.
static Arguments arguments_of(const Sweep& sweep, const Launch& launch) {
  const int parts = parts_of(sweep.c.type);
  const std::int64_t first = sweep.row_at(0);
  const std::int64_t forward = sweep.downwards ? parts : -parts;
  const auto strided = [&](const Matrix& matrix, bool square) {
    return Strided{corner_of(matrix, first, square ? first : 0).data, (matrix.transposed() ? matrix.ld : 1) * forward,
                   (matrix.transposed() ? 1 : matrix.ld) * (square ? forward : parts)};
  };
  return {.a = strided(sweep.a, true),
          .b = strided(sweep.b, false),
          .c = strided(sweep.c, false),
          .alpha = sweep.alpha,
          .turn = launch.turn,
          .rows = static_cast<int>(sweep.order * parts),
          .columns = static_cast<int>(sweep.columns),
          .conjugated = sweep.a.conjugated(),
          .unit_diagonal = sweep.unit_diagonal,
          .alpha_applied = sweep.alpha_applied,
          .rows_adjoin = !sweep.c.transposed()};
}

}  // namespace

template <>
bool enqueue_twin<kTwin>(const Sweep& sweep, const Launch& launch) {
  const Arguments arguments = arguments_of(sweep, launch);
  const int variant = 2 * strip_index(sweep, launch.device) + (sweep.solves ? 1 : 0);
  return with_type<kSingleTypes>(sweep.c.type, [&]<class T>(T) {
    return with_index<2 * kStrips.size()>(variant, [&](auto index) {
      static constexpr Strip kStrip = kStrips[decltype(index)::value / 2];
      constexpr int kWidth = kStrip.columns;
      using Layout = Shared<T, kWidth>;
      const int warps = ceil_div(arguments.rows, kRows);
      const Grid grid{ceil_div(sweep.columns, kWidth), warps * kWarp,
                      sizeof(Layout) - (kMostWarps - warps) * sizeof(typename Layout::OfWarp)};
      return enqueue<level3_sweep<T, kWidth, kStrip.blocks_on_sm, decltype(index)::value % 2 == 1>>(launch, grid,
                                                                                                    arguments);
    });
  });
}

}  // namespace gemmshim::level3
