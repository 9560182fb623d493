// A tile of sums in shared memory, on its way from the tensor cores' registers to D.
#pragma once

#include <cooperative_groups.h>

#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/last_arrival.cuh"
#include "kernels/gemm/split_format.cuh"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/quad_copy.cuh"

namespace gemmshim::split_wgmma {

// The warps that finish a tile.
template <int kBarrierId, int kWarpCount>
struct Team {
  static constexpr int kBarrier = kBarrierId;
  static constexpr int kWarps = kWarpCount;
  static constexpr int kThreads = kWarps * kWarp;

  unsigned thread;

  __device__ int warp() const { return thread / kWarp; }
  __device__ int lane() const { return thread % kWarp; }
  __device__ static void sync() { ptx::sync_threads<kBarrier>(kThreads); }
  __device__ static bool any(bool mine) { return ptx::sync_threads_or<kBarrier, kThreads>(mine); }
};

struct Columns {
  int first;
  int end;
};

using RowBits = Vector<unsigned, kTile / kWarp>;

class StagedTile {
 public:
  // The swizzle keeps the four columns that half a warp writes at once in different banks.
  __device__ float& at(unsigned i, unsigned j) { return sums_[j * kTile + (i ^ j % 4 * 8)]; }

  __device__ Quad& quad(unsigned i, unsigned j) { return *reinterpret_cast<Quad*>(&at(i, j)); }

  // What a team's thread brings of a tile's rows and then its columns, the lines.
  template <class Team>
  struct Summaries {
    static constexpr int kCount = ceil_div(2 * kTile, Team::kThreads);
    std::uint64_t bits[kCount];  // not taken apart until needed, which would wait for the load

    __device__ static unsigned line(const Team& team, int index) {
      return min(team.thread + index * Team::kThreads, 2U * kTile - 1);
    }
  };

  // Readies the tile for the next job's sums. `corner` is where they can be copied to, or null. If C must be added
  // there, the tile takes it in: all of it is then in flight at once, which the team's registers would not allow.
  template <class Team>
  __device__ __forceinline__ Doubt prepare(const Summaries<Team>& summaries, float* corner, bool adds_c,
                                           std::uint32_t ld, const Team& team) {
    Doubt doubt = Doubt::none;
    bool some_not_full = false;
#pragma unroll
    for (int index = 0; index < summaries.kCount; ++index) {
      const auto summary = std::bit_cast<RowSummary>(summaries.bits[index]);
      scales_[summaries.line(team, index)] = power_of_two(summary.exponent);
      doubt = std::max(doubt, summary.doubt());
      some_not_full |= (summary.flags & RowSummary::kFull) == 0;
      const unsigned long_lines = __ballot_sync(kAllLanes, summary.flags & RowSummary::kLong);
      const unsigned full_lines = __ballot_sync(kAllLanes, summary.flags & RowSummary::kFull);
      if (const unsigned line = team.thread + index * Team::kThreads; line % kWarp == 0 && line < 2 * kTile) {
        long_lines_[line / kWarp] = long_lines;
        full_lines_[line / kWarp] = full_lines;
      }
    }
    some_not_full = Team::any(some_not_full);
    doubt = highest_of<Team>(doubt);
    if (adds_c && doubt != Doubt::none) corner = nullptr;  // the guard must see the sums alone
    const bool holds_c = adds_c && corner != nullptr;
    if (team.thread == 0) {
      corner_ = corner;
      doubt_ = doubt;
      watched_ = doubt > Doubt::screened;
      all_truncated_ = !some_not_full;
      holds_c_ = holds_c;
    }
    if (holds_c) load(corner, ld, team);
    return doubt;
  }

  __device__ Doubt doubt() const { return doubt_; }

  // Whether the guard must see the staged sums.
  __device__ bool watched() const { return watched_ != 0; }
  __device__ void watch() { atomicOr(&watched_, 1); }

  __device__ bool can_be_copied() const { return corner_ != nullptr; }
  __device__ bool holds_c() const { return holds_c_; }
  __device__ float2 row_scales(unsigned first) const { return *reinterpret_cast<const float2*>(scales_ + first); }
  __device__ float column_scale(unsigned j) const { return scales_[kTile + j]; }

  __device__ bool all_truncated() const { return all_truncated_; }

  // A bit for each row whose sum in column `j` the tensor core truncates.
  __device__ RowBits truncated_rows(unsigned j) const {
    const auto among = [&](const unsigned* lines) { return (lines[(kTile + j) / kWarp] >> j % kWarp & 1) != 0; };
    if (!among(long_lines_)) return {};
    return *reinterpret_cast<const RowBits*>(among(full_lines_) ? long_lines_ : full_lines_);
  }

  struct Pair {
    const StagedTile& other;
    bool both_watched;
  };

  // Waits for the cluster's other block to stage its half of the sums, and for both blocks' other warps to end.
  template <class Team>
  __device__ __forceinline__ Pair meet_pair(int other_rank, const Team& team) {
    if (team.thread == 0) verdict_ = watched_;  // the other block may read only what this team wrote
    ptx::cluster_sync();
    const StagedTile& other = *cooperative_groups::this_cluster().map_shared_rank(this, other_rank);
    return {other, watched() && other.verdict_ != 0};
  }

  // Adds what that block holds in these columns, and lets it go.
  template <class Team>
  __device__ __forceinline__ void add_from_pair(const StagedTile& other, const Columns& columns, const Team& team) {
    constexpr int kTogether = 8;
    auto* mine = reinterpret_cast<float4*>(sums_);
    const auto* others = reinterpret_cast<const float4*>(other.sums_);
#pragma unroll 1
    for (int q = columns.first * kTile / 4 + team.thread; q < columns.end * kTile / 4;
         q += kTogether * Team::kThreads) {
      float4 terms[kTogether];
#pragma unroll
      for (int e = 0; e < kTogether; ++e) terms[e] = others[q + e * Team::kThreads];
#pragma unroll
      for (int e = 0; e < kTogether; ++e) add(mine[q + e * Team::kThreads], terms[e]);
    }
    ptx::cluster_arrive_relaxed();  // what was read has been used
    Team::sync();
    ptx::cluster_wait();
  }

  // Writes this slice of k to `parts`. The block that arrives last is left with the sum of all slices, and true.
  template <class Team>
  __device__ __forceinline__ bool gather_slices(float* parts, int slice, int slices, std::uint32_t* counter,
                                                const Team& team) {
    constexpr int kQuads = kTile * kTile / 4;
    constexpr int kTogether = Team::kWarps >= 8 ? 16 : 4;
    auto* quads = reinterpret_cast<float4*>(sums_);
    auto* part_quads = reinterpret_cast<float4*>(parts);
#pragma unroll 4
    for (int q = team.thread; q < kQuads; q += Team::kThreads) part_quads[slice * kQuads + q] = quads[q];
    if (!arrives_last(counter, slices, team.thread == 0, verdict_, Team::sync)) return false;
#pragma unroll 1
    for (int q = team.warp() * kWarp * kTogether + team.lane(); q < kQuads; q += Team::kThreads * kTogether) {
      float4 sums[kTogether] = {};
#pragma unroll 1
      for (int part = 0; part < slices; ++part) {
        const float4* first = part_quads + part * kQuads + q;
#pragma unroll
        for (int e = 0; e < kTogether; ++e) {
          add(sums[e], part == slice ? quads[q + e * kWarp] : __ldcg(first + e * kWarp));
        }
      }
#pragma unroll
      for (int e = 0; e < kTogether; ++e) quads[q + e * kWarp] = sums[e];
    }
    Team::sync();
    return true;
  }

  template <class Team>
  __device__ __forceinline__ void store(const Epilogue<float>& epilogue, const Columns& columns, const Team& team) {
    with_rows_apart(epilogue.takes_vectors<4>(), team, [&]<int kApart>(RowsApart<kApart> apart, int i) {
      epilogue.store_columns<kApart == 1, kApart>({i, columns.first + team.warp() * 4}, Team::kWarps * 4,
                                                  min(columns.end, epilogue.columns()),
                                                  [&](Quad(&sums)[4], int j) { read(sums, apart, i, j); });
    });
  }

  // The same in half the instructions, where can_be_copied().
  template <class Team>
  __device__ __forceinline__ void copy(std::uint32_t ld, const Team& team) {
    constexpr int kColumns = 8;
    float* corner = corner_;
    __builtin_assume(__isGlobal(corner));
    with_rows_apart(vector_aligned<4>(corner, ld), team, [&]<int kApart>(RowsApart<kApart> apart, int i) {
#pragma unroll 1
      for (int j = team.warp() * kColumns; j < kTile; j += Team::kWarps * kColumns) {
        Quad sums[kColumns];
        read(sums, apart, i, j);
        write_runs<kApart == 1, kApart>(sums, lines_on(corner + i, j, ld), ld, 1, [](int) { return kTile; });
      }
    });
  }

 private:
  template <int kCount>
  using RowsApart = std::integral_constant<int, kCount>;

  // In one barrier where there is none.
  template <class Team>
  __device__ __forceinline__ static Doubt highest_of(Doubt mine) {
    if (!Team::any(mine != Doubt::none)) return Doubt::none;
    if (!Team::any(mine > Doubt::screened)) return Doubt::screened;
    return Team::any(mine == Doubt::guarded_unscaling) ? Doubt::guarded_unscaling : Doubt::guarded;
  }

  __device__ static void add(float4& sum, const float4& term) {
    sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
  }

  template <class Team>
  __device__ __forceinline__ void load(const float* corner, std::uint32_t ld, const Team& team) {
    constexpr int kColumns = 4;
    const int i = team.lane() * 4;
#pragma unroll 1
    for (int j = team.warp() * kColumns; j < kTile; j += Team::kWarps * kColumns) {
      const float* first = lines_on(corner + i, j, ld);
#pragma unroll
      for (int c = 0; c < kColumns; ++c)
        ptx::copy_quad(ptx::shared_address(&at(i, c) + j * kTile), lines_on(first, c, ld), true);
    }
    ptx::wait_for_quads();
  }

  // A lane stores four rows of a column. Tells `visit` how far apart they are, and which is the first.
  template <class Team, class Visitor>
  __device__ __forceinline__ static void with_rows_apart(bool vectors, const Team& team, Visitor visit) {
    vectors ? visit(RowsApart<1>{}, team.lane() * 4) : visit(RowsApart<kWarp>{}, team.lane());
  }

  // `j` is a multiple of 4.
  template <int kColumns, int kApart>
  __device__ __forceinline__ void read(Quad (&sums)[kColumns], RowsApart<kApart> /*apart*/, int i, int j) {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const float* first = &at(i, c) + j * kTile;
      sums[c] = kApart == 1 ? *reinterpret_cast<const Quad*>(first)
                            : Quad{first[0], first[kApart], first[2 * kApart], first[3 * kApart]};
    }
  }

  alignas(16) float sums_[kTile * kTile];
  float scales_[2 * kTile];                                  // of the rows, then of the columns
  alignas(RowBits) unsigned long_lines_[2 * kTile / kWarp];  // a bit for each, in the same order
  alignas(RowBits) unsigned full_lines_[2 * kTile / kWarp];
  float* corner_;
  int watched_;
  Doubt doubt_;
  bool all_truncated_;
  bool holds_c_;
  int verdict_;
};

}  // namespace gemmshim::split_wgmma
