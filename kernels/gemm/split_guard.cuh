// Decides for each entry of a tile whether the split product is as good as FP32, and computes the others again.
// It works on the staged tile, before D is written, since beta may need what C held.
#pragma once

#include "kernels/gemm/staged_tile.cuh"

namespace gemmshim::split_wgmma {

inline constexpr int kRowsPerLane = kTile / kWarp;

// The rows of A and B that meet in a tile.
struct TileOperands {
  int batch;
  int row;
  int column;
  int rows;
  int columns;
  const RowFacts* row_facts;
  const RowFacts* column_facts;
};

// The part of k over which an entry has terms that are not zero.
struct Span {
  int first;
  int end;

  __device__ Span(const RowFacts& row, const RowFacts& column, int k) {
    const bool finite = ((row.flags | column.flags) & RowFacts::kNotFinite) == 0;  // or else 0 x Inf counts too
    first = finite ? max(row.first, column.first) : 0;
    end = finite ? min(row.last, column.last) + 1 : k;
  }

  __device__ bool is_short() const { return end <= first || end - first <= kSparseRow; }
};

class Guard {
 public:
  // Unscales the tile and mends its unsafe entries. False if they are so many that the whole tile is better redone.
  template <class Team>
  __device__ __forceinline__ bool mend(StagedTile& tile, const StridedGemm& gemm, const TileOperands& operands,
                                       bool guarded, const Team& team) {
    if (team.thread == 0) short_count_ = long_count_ = 0;
    Team::sync();
    find_unsafe(tile, operands, gemm.k, guarded, team);
    Team::sync();
    const int shorts = short_count_;
    const int longs = long_count_;
    const bool few = shorts <= kMostShort && longs <= kMostLong;
    if (few) {
#pragma unroll 1
      for (int e = team.thread; e < shorts; e += Team::kThreads) redo<1>(shorts_[e], tile, gemm, operands, 0);
#pragma unroll 1
      for (int e = team.warp(); e < longs; e += Team::kWarps) redo<kWarp>(longs_[e], tile, gemm, operands, team.lane());
    }
    Team::sync();
    return few;
  }

 private:
  static constexpr int kMostShort = 768;
  static constexpr int kMostLong = 64;

  struct Entry {
    std::uint8_t i;
    std::uint8_t j;
  };

  struct Line {
    float least_sum;
    std::int16_t exponent;
    std::uint16_t flags;
  };

  __device__ static Line line_of(const RowSummary& facts) {
    return {facts.least_sum(), facts.exponent, static_cast<std::uint16_t>(facts.guard_flags())};
  }

  // The product of two low halves is dropped, which would show in a product of integers that FP32 holds exactly.
  __device__ static bool may_round_integers(int row_flags, int column_flags, float value) {
    return (row_flags & column_flags & RowFacts::kIntegers) != 0 &&
           ((row_flags | column_flags) & RowFacts::kNeedsLow) != 0 && fabsf(value) <= 0x1p25F;
  }

  template <class Team>
  __device__ __forceinline__ void find_unsafe(StagedTile& tile, const TileOperands& operands, int k, bool guarded,
                                              const Team& team) {
    Line rows[kRowsPerLane];
#pragma unroll
    for (int q = 0; q < kRowsPerLane; ++q)
      rows[q] = line_of(operands.row_facts[min(team.lane() + q * kWarp, operands.rows - 1)]);
    RowSummary next_column = operands.column_facts[min(team.warp(), operands.columns - 1)];
#pragma unroll 1
    for (int j = team.warp(); j < operands.columns; j += Team::kWarps) {
      const Line column = line_of(next_column);
      next_column = operands.column_facts[min(j + Team::kWarps, operands.columns - 1)];
      unsigned unsafe = 0;
#pragma unroll
      for (int q = 0; q < kRowsPerLane; ++q) {
        const int i = team.lane() + q * kWarp;
        const float sum = tile.at(i, j);  // its size is a lower bound on (|A||B|)ij
        const float value = times_power_of_two(sum, rows[q].exponent + column.exponent);
        const bool safe = fabsf(sum) >= rows[q].least_sum + column.least_sum &&
                          !may_round_integers(rows[q].flags, column.flags, value);
        unsafe |= static_cast<unsigned>(!safe && i < operands.rows) << q;
        tile.at(i, j) = value;
      }
      bool too_many = false;
      for (; unsafe != 0 && guarded; unsafe &= unsafe - 1) {
        const int i = team.lane() + (__ffs(unsafe) - 1) * kWarp;
        too_many |= !note({static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(j)},
                          Span(operands.row_facts[i], operands.column_facts[j], k).is_short());
      }
      if (__any_sync(kAllLanes, too_many)) return;
    }
  }

  __device__ __forceinline__ bool note(Entry entry, bool is_short) {
    const int slot = atomicAdd(is_short ? &short_count_ : &long_count_, 1);
    const bool fits = slot < (is_short ? kMostShort : kMostLong);
    if (fits) (is_short ? shorts_ : longs_)[slot] = entry;
    return fits;
  }

  // One entry, by kLanes lanes. FP64 holds each product exactly, and the sum is rounded once.
  template <int kLanes>
  __device__ __forceinline__ static void redo(Entry entry, StagedTile& tile, const StridedGemm& gemm,
                                              const TileOperands& operands, int lane) {
    constexpr int kTogether = kLanes == 1 ? kSparseRow : 8;
    const Span span(operands.row_facts[entry.i], operands.column_facts[entry.j], gemm.k);
    const float* a = matrix_of<float>(gemm.a, gemm.pointer_arrays, operands.batch);
    const float* b = matrix_of<float>(gemm.b, gemm.pointer_arrays, operands.batch);
    double sum = 0;
#pragma unroll 1
    for (int start = span.first; start < span.end; start += kLanes * kTogether) {
      float terms[kTogether][2];
#pragma unroll
      for (int e = 0; e < kTogether; ++e) {
        const int l = start + e * kLanes + lane;
        terms[e][0] = l < span.end ? a[gemm.a.index(operands.row + entry.i, l)] : 0.0F;
        terms[e][1] = l < span.end ? b[gemm.b.index(operands.column + entry.j, l)] : 0.0F;
      }
#pragma unroll
      for (const auto& term : terms) sum = fma(double{term[0]}, double{term[1]}, sum);
    }
#pragma unroll
    for (int distance = kLanes / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(kAllLanes, sum, distance);
    if (lane == 0) tile.at(entry.i, entry.j) = static_cast<float>(sum);
  }

  int short_count_;
  int long_count_;
  Entry shorts_[kMostShort];
  Entry longs_[kMostLong];
};

}  // namespace gemmshim::split_wgmma
