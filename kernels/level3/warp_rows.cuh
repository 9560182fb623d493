// A warp's 32 rows of a sweep. sweep.cu says how the warps work together.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/for_each_index.cuh"
#include "kernels/gemm/common/complex.cuh"
#include "kernels/level3/pivot.h"
#include "kernels/level3/steps.h"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/mma_f64.cuh"
#include "kernels/ptx/opaque.cuh"

namespace gemmshim::level3 {

inline constexpr int kRows = kWarp;
inline constexpr int kMostWarps = kMostSweepRows / kRows;
inline constexpr int kBand = 8;
inline constexpr int kBands = kRows / kBand;

// A matrix with its rows, and for A its columns too, in the order of substitution. Steps count entries.
struct Strided {
  const void* first;
  int row_step;
  int column_step;
};

struct SweepArguments {
  Strided a;
  Strided b;
  Strided c;
  Strided sums;  // null where there are none to start from
  Coefficient alpha;
  Turn turn;
  int rows;  // real ones
  int columns;
  bool conjugated;
  bool unit_diagonal;
  bool alpha_applied;
};

template <class T>
struct alignas(16) BandTriangle {
  double columns[kBand][kBand];
  Pivot<T> pivots[kBand / kParts<T>];
};

template <class T, int kWidth>
struct Shared {
  using Band = double[kBand][kWidth + 4];

  struct OfWarp {
    Band bands[kBands];  // of B; a solve puts its results in their place
    BandTriangle<T> triangles[kBands];
  };

  Band sums;  // of the band that is being solved
  OfWarp of_warp[kMostWarps];
};

// Lane 4g + t holds row g of each band, in columns 2t and 2t + 1 of each eight. Rows past the end are zeros. They come
// last, so nothing depends on them.
template <class T, int kWidth, bool kSolves>
class WarpRows {
  using Real = PartOf<T>;
  using Band = typename Shared<T, kWidth>::Band;
  static constexpr int kEntryRows = kParts<T>;
  static constexpr int kEights = kWidth / 8;
  // The factors of so many bands are loaded together, while those before them are used. Loading each band's as its
  // registers came free made every use wait for the latest load.
  static constexpr int kBandsTogether = std::min<int>(kBands, kWidth == 32 ? 1 : 256 / kWidth / sizeof(Real));
  static constexpr bool kHasTotals = std::is_same_v<Real, double>;  // see end_chains()

  // A warp's entries of A in the columns of one band, for two instructions along k.
  template <class Number>
  using Factors = Number[2][kBands];

 public:
  __device__ WarpRows(const SweepArguments& arguments, Shared<T, kWidth>& shared, int warp)
      : arguments_(arguments), shared_(shared), mine_(shared.of_warp[warp]), warp_(warp) {}

  __device__ __forceinline__ void sweep() {
    load();
    load_factors(0);
    kSolves ? __syncwarp() : __syncthreads();

#pragma unroll 1
    for (int earlier = 0; earlier < warp_; ++earlier) {
      for_each_index<kBands>([&]<int kNumber>(std::integral_constant<int, kNumber>) {
        end_chains<0>();
        Factors<double> wide;
        take_factors<kNumber>(wide, earlier * kBands, true);
        // Never true. Without a branch here, ptxas moves work past the barrier, where it delays the solve.
        if (is_past_end(earlier, kNumber)) return;
        if (kSolves) ptx::sync_threads<kNumber>(blockDim.x - earlier * kWarp);
        add_terms<0>(wide, shared_.of_warp[earlier].bands[kNumber]);
      });
    }
    for_each_index<kBands>([&]<int kNumber>(std::integral_constant<int, kNumber>) {
      if (is_past_end(warp_, kNumber)) return;
      end_chains<kNumber + (kSolves ? 1 : 0)>();
      kSolves ? solve_band<kNumber>() : add_terms_of_triangle<kNumber>();
      Factors<double> wide;
      take_factors<kNumber>(wide, warp_ * kBands, kNumber + kBandsTogether + 1 < kBands);
      add_terms<kNumber + 1>(wide, mine_.bands[kNumber]);
    });

    if constexpr (kSolves) {
      for_each_pair([&](double(&pair)[2], int band, int eight) { unpack(pair_in(mine_.bands[band], eight), pair); });
    } else {
      if (!kHasTotals && arguments_.sums.first != nullptr) {  // floats are summed in FP64, so these may come last
        for_each_entry(arguments_.sums, [&](int band, int eight, int next, const Real* entry, bool exists) {
          sums_[band][eight][next] += exists ? *entry : 0;
        });
      }
      with_scaling(arguments_.alpha.template value<T>(), [&](auto scaled) {
        for_each_pair([&](double(&pair)[2], int, int) { unpack({scaled(pair[0]), scaled(pair[1])}, pair); });
      });
    }
  }

  // The results, or zeros if there was no sweep.
  __device__ __forceinline__ void store() {
    for_each_entry(arguments_.c, [&](int band, int eight, int next, Real* entry, bool exists) {
      if (exists) *entry = static_cast<Real>(sums_[band][eight][next]);
    });
  }

 private:
  __device__ static unsigned lane() { return ptx::opaque(threadIdx.x) % kWarp; }
  __device__ int first_row() const { return warp_ * kRows; }
  __device__ bool is_past_end(int warp, int band) const { return warp * kRows + band * kBand >= arguments_.rows; }

  __device__ static double2& pair_in(Band& band, int eight, unsigned row = lane() / 4) {
    return reinterpret_cast<double2&>(band[row][8 * eight + lane() % 4 * 2]);
  }
  __device__ static void unpack(double2 from, double (&pair)[2]) {
    pair[0] = from.x;
    pair[1] = from.y;
  }

  // The same part of the entry some steps on, in one instruction that needs no register kept for it.
  __device__ static Real* moved(const void* part, int count, int step) {
    Real* result = nullptr;
    asm volatile("mad.wide.s32 %0, %1, %2, %3;" : "=l"(result) : "r"(step), "r"(count * int{sizeof(T)}), "l"(part));
    __builtin_assume(__isGlobal(result));
    return result;
  }

  // Of the real form.
  __device__ const Real* entry_of_a(unsigned i, unsigned l) const {
    const Strided& a = arguments_.a;
    return moved(moved(a.first, i / kEntryRows, a.row_step), l / kEntryRows, a.column_step) + (i + l) % kEntryRows;
  }
  __device__ bool is_negated(unsigned i, unsigned l) const {
    return kEntryRows == 2 && (i + l) % 2 == 1 && (i % 2 == 0) != arguments_.conjugated;
  }

  template <class Visitor>
  __device__ __forceinline__ void for_each_pair(Visitor visit) {
#pragma unroll
    for (int e = 0; e < kBands * kEights; ++e) visit(sums_[e / kEights][e % kEights], e / kEights, e % kEights);
  }

  // Visits each of this lane's places in sums_, with that in B or C and whether it exists.
  template <class Visitor>
  __device__ __forceinline__ void for_each_entry(const Strided& matrix, Visitor visit) {
    const int i = first_row() + lane() / 4;
    const int j = blockIdx.x * kWidth + lane() % 4 * 2;
    const Real* first = moved(matrix.first, i / kEntryRows, matrix.row_step) + i % kEntryRows +
                        std::int64_t{j} * matrix.column_step * kEntryRows;
    for_each_pair([&](double(&)[2], int band, int eight) {
      const int columns = band * kBand < arguments_.rows - i ? arguments_.columns - j : 0;
#pragma unroll
      for (int next = 0; next < 2; ++next) {
        const Real* row = moved(first, band * kBand / kEntryRows, matrix.row_step);
        Real* entry = moved(row, 8 * eight + next, matrix.column_step);
        visit(band, eight, next, entry, 8 * eight + next < columns);
      }
    });
  }

  // Calls `visit` with a function that multiplies by alpha. A real alpha leaves the parts apart, so that an infinite
  // one does not make the other NaN.
  template <class Visitor>
  __device__ __forceinline__ static void with_scaling(Wide<T> alpha, Visitor visit) {
    if constexpr (kEntryRows == 2) {
      if (alpha.imag == 0) return visit([&](double part) { return alpha.real * part; });
      const double across = lane() / 4 % 2 == 0 ? -alpha.imag : alpha.imag;
      visit([&](double part) { return fma(across, exchanged(part, 4), alpha.real * part); });
    } else {
      visit([&](double entry) { return alpha * entry; });
    }
  }

  // Loads this warp's rows of B and its bands' triangles.
  __device__ __forceinline__ void load() {
    const int i = lane() % kBand;
    const int row = first_row() + lane();
    const bool unit = arguments_.unit_diagonal;
    const int read = row >= arguments_.rows ? 0 : (i / kEntryRows + (unit ? 0 : 1)) * kEntryRows;
    Real values[kBand];
#pragma unroll
    for (int l = 0; l < kBand; ++l) {
      const Real* entry = entry_of_a(row, row - i + l);
      values[l] = l < read ? *entry : unit && l == i ? 1 : 0;
    }

    Real given[kBands][kEights][2];  // widened only when all are on their way
    for_each_entry(arguments_.b, [&](int band, int eight, int next, const Real* entry, bool exists) {
      given[band][eight][next] = exists ? *entry : 0;
    });
    if (!kSolves && kHasTotals && arguments_.sums.first != nullptr) {
      for_each_entry(arguments_.sums, [&](int band, int eight, int next, const Real* entry, bool exists) {
        totals_[band][eight][next] = exists ? *entry : 0;
      });
    }
    const Wide<T> alpha = kSolves && !arguments_.alpha_applied ? arguments_.alpha.template value<T>() : Wide<T>{1};
    with_scaling(alpha, [&](auto scaled) {
      for_each_pair([&](double(&)[2], int band, int eight) {
        const double2 pair{scaled(given[band][eight][0]), scaled(given[band][eight][1])};
        if constexpr (kSolves && kHasTotals) {
          unpack(pair, totals_[band][eight]);
        } else {
          pair_in(mine_.bands[band], eight) = pair;
        }
      });
    });

    BandTriangle<T>& triangle = mine_.triangles[lane() / kBand];
#pragma unroll
    for (int l = 0; l < kBand; ++l) triangle.columns[l][i] = is_negated(i, l) ? -values[l] : values[l];
    if (!kSolves || unit) return;
    __syncwarp();
    if (i % kEntryRows == 0 && read > 0) triangle.pivots[i / kEntryRows] = Pivot<T>(entry_at(&triangle.columns[i][i]));
  }

  __device__ __forceinline__ static Wide<T> entry_at(const double* parts) {
    if constexpr (kEntryRows == 2) {
      return {parts[0], parts[1]};
    } else {
      return parts[0];
    }
  }

  // Of the whole triangle's bands from `first_band` on. Only rows after a band have any.
  __device__ __forceinline__ void load_factors(int first_band) {
    const int i = first_row() + lane() / 4;
    const Real* first = entry_of_a(i, first_band * kBand + lane() % 4);
#pragma unroll
    for (int e = 0; e < kBands; ++e) {
      const Real* row = moved(first, e * kBand / kEntryRows, arguments_.a.row_step);
      const int bands = e * kBand < arguments_.rows - i ? warp_ * kBands + e - first_band : 0;
#pragma unroll
      for (int step = 0; step < 2 * kBandsTogether; ++step) {
        const Real* entry = moved(row, 4 * step / kEntryRows, arguments_.a.column_step);
        next_factors_[step / 2][step % 2][e] = step / 2 < bands ? *entry : 0;
      }
    }
  }

  // Those of band `first_band` + kNumber.
  template <int kNumber>
  __device__ __forceinline__ void take_factors(Factors<double>& wide, int first_band, bool loads_more) {
    if constexpr (kNumber % kBandsTogether == 0) {
      const bool negated = is_negated(lane() / 4, lane() % 4);
#pragma unroll
      for (int e = 0; e < kBandsTogether * 2 * kBands; ++e) {
        const Real factor = next_factors_[e / 8][e / 4 % 2][e % 4];
        factors_[e / 8][e / 4 % 2][e % 4] = negated ? -factor : factor;
      }
      if (loads_more) load_factors(first_band + kNumber + kBandsTogether);
    }
#pragma unroll
    for (int e = 0; e < 2 * kBands; ++e) wide[e % 2][e / 2] = factors_[kNumber % kBandsTogether][e % 2][e / 2];
  }

  // Adds the terms of a band's `rows` to this warp's bands from kFirst on.
  template <int kFirst>
  __device__ __forceinline__ void add_terms(const Factors<double>& a, const Band& rows) {
#pragma unroll
    for (int step = 0; step < 2; ++step) {
#pragma unroll
      for (int eight = 0; eight < kEights; ++eight) {
        const double x = rows[4 * step + lane() % 4][8 * eight + lane() / 4];
#pragma unroll
        for (int band = kFirst / 2 * 2; band < kBands; band += 2) {
          double unused[2] = {};
          ptx::mma_f64(band < kFirst ? unused : sums_[band][eight], sums_[band + 1][eight], a[step][band],
                       a[step][band + 1], x);
        }
      }
    }
  }

  // A sum of doubles joins its total after each band, and keeps what that rounding lost (Kahan's summation). Longer
  // chains erred twice as much as cuBLAS's on some data. A solve's totals start as alpha B, and lose the terms.
  template <int kFirst>
  __device__ __forceinline__ void end_chains() {
    constexpr double kSign = kSolves ? -1 : 1;
    for_each_pair([&](double(&pair)[2], int band, int eight) {
      for (int e = 0; e < 2 && kHasTotals && band >= kFirst; ++e) {
        double& total = totals_[band][eight][e];
        const double next = total + kSign * pair[e];
        pair[e] = isfinite(next) ? pair[e] - kSign * (next - total) : 0;
        total = next;
      }
    });
  }

  // The diagonal's term comes last, so that it is rounded once. As a real alpha does, a real diagonal entry leaves the
  // parts apart.
  template <int kNumber>
  __device__ __forceinline__ void add_terms_of_triangle() {
    const int i = lane() / 4;
    constexpr int kOffDiagonal = kBand - kEntryRows;  // terms of the band's last row
#pragma unroll 2
    for (int term = 0; term < kBand; ++term) {
      if (kHasTotals && term == kOffDiagonal) {
#pragma unroll
        for (int e = 0; e < 2 * kEights; ++e) sums_[kNumber][e / 2][e % 2] += totals_[kNumber][e / 2][e % 2];
      }
      const int l = term < kOffDiagonal ? term : i ^ (kBand - 1 - term);
      const double a = mine_.triangles[kNumber].columns[l][i];
      if (term < kOffDiagonal ? l / kEntryRows >= i / kEntryRows : l != i && a == 0) continue;
#pragma unroll
      for (int eight = 0; eight < kEights; ++eight) {
        const double2 b = pair_in(mine_.bands[kNumber], eight, l);
        double(&pair)[2] = sums_[kNumber][eight];
        unpack({fma(a, b.x, pair[0]), fma(a, b.y, pair[1])}, pair);
      }
    }
    __syncwarp();
  }

  template <int kNumber>
  __device__ __forceinline__ void solve_band() {
#pragma unroll
    for (int eight = 0; eight < kEights; ++eight) {
      pair_in(shared_.sums, eight) = {sums_[kNumber][eight][0], sums_[kNumber][eight][1]};
      if (kHasTotals) pair_in(mine_.bands[kNumber], eight) = {totals_[kNumber][eight][0], totals_[kNumber][eight][1]};
    }
    __syncwarp();
    if (lane() < kWidth) arguments_.unit_diagonal ? solve_column<true>(kNumber) : solve_column<false>(kNumber);
    __syncwarp();
    if (const int threads = blockDim.x - warp_ * kWarp; threads > kWarp) ptx::arrive_threads<kNumber>(threads);
  }

  // Results are handed on as they will be stored, so exact ones stay exact. They are written only at the end: a store
  // would keep later loads behind it, in the chain from row to row.
  template <bool kUnit>
  __device__ __forceinline__ void solve_column(int band) {
    const BandTriangle<T>& triangle = mine_.triangles[band];
    const int j = lane();
    double sums[kBand];
#pragma unroll
    for (int i = 0; i < kBand; ++i) sums[i] = shared_.sums[i][j];
#pragma unroll
    for (int l = 0; l < kBand; l += kEntryRows) {
#pragma unroll
      for (int i = l; i < l + kEntryRows; ++i) sums[i] = mine_.bands[band][i][j] - sums[i];
      const Wide<T> rest = entry_at(&sums[l]);
      const Wide<T> x = widened(rounded<T>(kUnit ? rest : triangle.pivots[l / kEntryRows].divide(rest)));
#pragma unroll
      for (int part = 0; part < kEntryRows; ++part) {
        sums[l + part] = reinterpret_cast<const double*>(&x)[part];
#pragma unroll
        for (int i = l + kEntryRows; i < kBand; ++i)
          sums[i] = fma(triangle.columns[l + part][i], sums[l + part], sums[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < kBand; ++i) mine_.bands[band][i][j] = sums[i];
  }

  const SweepArguments& arguments_;
  Shared<T, kWidth>& shared_;
  typename Shared<T, kWidth>::OfWarp& mine_;
  int warp_;
  Factors<Real> factors_[kBandsTogether];
  Factors<Real> next_factors_[kBandsTogether];
  double sums_[kBands][kEights][2] = {};
  double totals_[kBands][kEights][2] = {};
};

}  // namespace gemmshim::level3
