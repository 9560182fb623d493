// Decides for each entry of a tile whether the split product is as good as FP32, and computes the others again.
// It works on the staged tile, before D is written, since beta may need what C held.
#pragma once

#include "kernels/gemm/staged_tile.cuh"

namespace gemmshim::split_wgmma {

inline constexpr int kLaneRows = kTile / kWarp;

// The rows of A and B that meet in a tile.
struct TileOperands : TileExtent {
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

// Each line's least_sum(), for the multipliers.
class Screen {
 public:
  template <class Team>
  __device__ __forceinline__ void set(const StagedTile::Summaries<Team>& summaries, const Team& team) {
#pragma unroll
    for (int index = 0; index < summaries.kCount; ++index)
      least_sums_[summaries.line(team, index)] = std::bit_cast<RowSummary>(summaries.bits[index]).least_sum();
  }

  __device__ float2 least_of_rows(unsigned first) const {
    return *reinterpret_cast<const float2*>(least_sums_ + first);
  }
  __device__ float least_of_column(unsigned j) const { return least_sums_[kTile + j]; }

 private:
  alignas(float2) float least_sums_[2 * kTile];
};

class Guard {
 public:
  // Unscales the tile if that is still to do, and if `guarded` mends its unsafe entries. False if they are so many that
  // the whole tile is better redone.
  template <class Team>
  __device__ __forceinline__ bool mend(StagedTile& tile, const StridedGemm& gemm, const TileOperands& operands,
                                       bool guarded, const Team& team) {
    if (team.thread == 0) unsafe_count_ = long_count_ = 0;
    Team::sync();
    judge_sums(tile, operands, guarded, team);
    Team::sync();
    const bool few = unsafe_count_ <= kMostUnsafe && (unsafe_count_ == 0 || redo_unsafe(tile, gemm, operands, team));
    ptx::fence_async_proxy();
    Team::sync();
    return few;
  }

 private:
  static constexpr int kMostUnsafe = 768;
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

  // Neighbouring rows of A or B, all loaded before the first is used. Those past the last repeat it.
  template <int kCount>
  __device__ __forceinline__ static void read_lines(Line (&lines)[kCount], const RowFacts* facts, int first,
                                                    int count) {
    std::uint64_t bits[kCount];
#pragma unroll
    for (int e = 0; e < kCount; ++e) bits[e] = facts[min(first + e, count - 1)].bits();
#pragma unroll
    for (int e = 0; e < kCount; ++e) {
      const auto summary = std::bit_cast<RowSummary>(bits[e]);
      lines[e] = {summary.least_sum(), summary.exponent, static_cast<std::uint16_t>(summary.guard_flags())};
    }
  }

  // The product of two low halves is dropped, which would show in a product of integers that FP32 holds exactly.
  __device__ static bool may_round_integers(int row_flags, int column_flags, float value) {
    return (row_flags & column_flags & RowFacts::kIntegers) != 0 &&
           ((row_flags | column_flags) & RowFacts::kNeedsLow) != 0 && fabsf(value) <= 0x1p25F;
  }

  // Returns a bit for each unsafe one of a lane's sums in a column, and unscales them if asked. A sum's size is a lower
  // bound on (|A||B|)ij.
  __device__ __forceinline__ static unsigned judge_column(Quad& staged, const Line (&rows)[kLaneRows],
                                                          const Line& column, bool unscaling) {
    Quad sums = staged;
    unsigned unsafe = 0;
    const auto for_each_row = [&](auto visit) {
#pragma unroll
      for (int e = 0; e < kLaneRows; ++e) visit(sums.at[e], rows[e], 1U << e);
    };
    if (unscaling) {
      for_each_row([&](float& sum, const Line& row, unsigned bit) {
        if (!(fabsf(sum) >= row.least_sum + column.least_sum)) unsafe |= bit;
        sum = times_power_of_two(sum, row.exponent + column.exponent);
      });
      staged = sums;
    } else {
      for_each_row([&](float sum, const Line& row, unsigned bit) {
        if (!(fabsf(sum) >= (row.least_sum + column.least_sum) * power_of_two(row.exponent + column.exponent)))
          unsafe |= bit;
      });
    }
    if ((column.flags & RowFacts::kIntegers) != 0) {
      for_each_row([&](float value, const Line& row, unsigned bit) {
        if (may_round_integers(row.flags, column.flags, value)) unsafe |= bit;
      });
    }
    return unsafe;
  }

  // A warp takes two columns a round. Each lane loads the facts of one round beforehand, since beside the copies of
  // steps a load takes longer than a round.
  template <class Team>
  __device__ __forceinline__ void judge_sums(StagedTile& tile, const TileOperands& operands, bool guarded,
                                             const Team& team) {
    constexpr int kColumns = 2;
    static_assert(kWarp * Team::kWarps * kColumns >= kTile);
    const auto first_column = [&](int round) { return (round * Team::kWarps + team.warp()) * kColumns; };
    const int i = team.lane() * kLaneRows;
    Line rows[kLaneRows];
    Line columns[kColumns];
    read_lines(rows, operands.row_facts, i, operands.rows);
    read_lines(columns, operands.column_facts, first_column(team.lane()), operands.columns);
    const bool unscaling = tile.doubt() == Doubt::guarded_unscaling;
    const unsigned rows_to_guard = guarded ? (1U << max(min(operands.rows - i, kLaneRows), 0)) - 1 : 0;
#pragma unroll 1
    for (int round = 0; first_column(round) < operands.columns; ++round) {
      const int j = first_column(round);
      unsigned unsafe = 0;
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        const auto column =
            std::bit_cast<Line>(__shfl_sync(kAllLanes, std::bit_cast<std::uint64_t>(columns[c]), round));
        const unsigned in_column = judge_column(tile.quad(i, j + c), rows, column, unscaling);
        if (j + c < operands.columns) unsafe |= (in_column & rows_to_guard) << c * kLaneRows;
      }
      if (__any_sync(kAllLanes, unsafe != 0 && !note(unsafe, i, j))) return;
    }
  }

  // `unsafe` has a bit for each of a lane's entries from (i, j) on. False if they are too many.
  __device__ __forceinline__ bool note(unsigned unsafe, int i, int j) {
    int slot = atomicAdd(&unsafe_count_, __popc(unsafe));
    if (slot + __popc(unsafe) > kMostUnsafe) return false;
#pragma unroll 1
    for (; unsafe != 0; unsafe &= unsafe - 1) {
      const unsigned e = __ffs(unsafe) - 1;
      unsafe_[slot++] = {static_cast<std::uint8_t>(i + e % kLaneRows), static_cast<std::uint8_t>(j + e / kLaneRows)};
    }
    return true;
  }

  // A thread redoes a short sum, and a warp a long one. False if too many are long.
  template <class Team>
  __device__ __forceinline__ bool redo_unsafe(StagedTile& tile, const StridedGemm& gemm, const TileOperands& operands,
                                              const Team& team) {
#pragma unroll 1
    for (int e = team.thread; e < unsafe_count_; e += Team::kThreads) {
      const Entry entry = unsafe_[e];
      if (Span(operands.row_facts[entry.i], operands.column_facts[entry.j], gemm.k).is_short()) {
        redo<1>(entry, tile, gemm, operands, 0);
      } else if (const int slot = atomicAdd(&long_count_, 1); slot < kMostLong) {
        longs_[slot] = entry;
      }
    }
    Team::sync();
    if (long_count_ > kMostLong) return false;
#pragma unroll 1
    for (int e = team.warp(); e < long_count_; e += Team::kWarps)
      redo<kWarp>(longs_[e], tile, gemm, operands, team.lane());
    return true;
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

  int unsafe_count_;
  int long_count_;
  Entry unsafe_[kMostUnsafe];
  Entry longs_[kMostLong];
};

}  // namespace gemmshim::split_wgmma
