// A tile of sums in shared memory, on its way from the tensor cores' registers to D.
#pragma once

#include <cooperative_groups.h>

#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/result_map.h"
#include "kernels/gemm/split_format.cuh"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/bulk_copy.cuh"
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

  __device__ bool empty() const { return first == end; }
};

// A slice's sums in scratch.
struct SliceSums {
  float4 columns[kTile][kTile / 4];
};

// What the multipliers do to a tile's sums so that it can be copied to D, unless the guard must see them.
enum class Finish : std::uint8_t {
  none,
  without_c,  // alpha, bias and ReLU
  with_c,     // and beta times what the tile holds
};

// Where a staged tile belongs.
struct Target {
  float* corner;  // in D; null if the tile must go through an Epilogue
  TilePlace place;
  Finish finish;
};

using RowBits = Vector<unsigned, kTile / kWarp>;

class StagedTile {
 public:
  // Bands of rows lie one after another, each as the copy engine wants its boxes.
  __device__ static constexpr unsigned index(unsigned i, unsigned j) {
    return (i / kBoxRows * kTile + j) * kBoxRows + (i % kBoxRows ^ j % 8 * 4);
  }

  __device__ float& at(unsigned i, unsigned j) { return sums_[index(i, j)]; }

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

  // Readies the tile for the next job's sums, once the team is done with it.
  template <class Team>
  __device__ __forceinline__ Doubt prepare(const Summaries<Team>& summaries, const Target& target, const Team& team) {
    bool unusual = false;
#pragma unroll
    for (int index = 0; index < summaries.kCount; ++index) {
      const auto summary = std::bit_cast<RowSummary>(summaries.bits[index]);
      scales_[summaries.line(team, index)] = power_of_two(summary.exponent);
      unusual |= !summary.is_usual();
    }
    const auto [doubt, all_truncated] = Team::any(unusual) ? survey(summaries, team) : Survey{Doubt::none, true};
    if (team.thread == 0) {
      target_ = target;
      doubt_ = doubt;
      watched_ = doubt > Doubt::screened;
      all_truncated_ = all_truncated;
    }
    return doubt;
  }

  __device__ Doubt doubt() const { return doubt_; }
  __device__ void set_doubt(Doubt doubt) { doubt_ = doubt; }

  // Whether the guard must see the staged sums.
  __device__ bool watched() const { return watched_ != 0; }
  __device__ void watch() { atomicOr(&watched_, 1); }

  __device__ Finish finish() const { return target_.finish; }
  __device__ bool has_corner() const { return target_.corner != nullptr; }
  __device__ bool can_be_copied() const { return has_corner() && (finish() == Finish::none || !watched()); }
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
    StagedTile& other;
    bool both_watched;
  };

  // Waits for the cluster's other block to stage its half of the sums, and for both blocks' other warps to end.
  template <class Team>
  __device__ __forceinline__ Pair meet_pair(int other_rank, const Team& team) {
    if (team.thread == 0) verdict_ = watched_;  // the other block may read only what this team wrote
    ptx::cluster_sync();
    StagedTile& other = *cooperative_groups::this_cluster().map_shared_rank(this, other_rank);
    return {other, watched() && other.verdict_ != 0};
  }

  // Adds what that block holds in these columns, and lets it go.
  template <class Team>
  __device__ __forceinline__ void add_from_pair(StagedTile& other, const Columns& columns, const Team& team) {
    constexpr int kTogether = kTile / 2 / Team::kWarps;
#pragma unroll 1
    for (int j = columns.first + team.warp(); j < columns.end; j += kTogether * Team::kWarps) {
      const unsigned first = index(team.lane() * 4, j);
      float4 terms[kTogether];
#pragma unroll
      for (int e = 0; e < kTogether; ++e) terms[e] = other.further<Team>(first, e);
#pragma unroll
      for (int e = 0; e < kTogether; ++e) add(further<Team>(first, e), terms[e]);
    }
    ptx::fence_async_proxy();
    ptx::cluster_arrive_relaxed();  // what was read has been used
    Team::sync();
    ptx::cluster_wait();
  }

  template <class Team>
  __device__ __forceinline__ void write_slice(SliceSums& to, const Team& team) {
#pragma unroll 4
    for (int j = team.warp(); j < kTile; j += Team::kWarps)
      to.columns[j][team.lane()] = reinterpret_cast<const float4&>(at(team.lane() * 4, j));
  }

  // Stages the total of a tile's slices in these columns. All loads of one block's share are in flight together.
  template <int kSlices, class Team>
  __device__ __forceinline__ void add_slices(const SliceSums* slices, const Columns& columns, const Team& team) {
    constexpr int kTogether = ceil_div(share_columns(kSlices), Team::kWarps);
#pragma unroll 1
    for (int j = columns.first + team.warp(); j < columns.end; j += kTogether * Team::kWarps) {
      float4 terms[kTogether][kSlices] = {};
#pragma unroll
      for (int e = 0; e < kTogether * kSlices; ++e) {
        if (const int column = j + e / kSlices * Team::kWarps; column < columns.end)
          terms[e / kSlices][e % kSlices] = __ldcg(slices[e % kSlices].columns[column] + team.lane());
      }
#pragma unroll
      for (int e = 0; e < kTogether; ++e) {
#pragma unroll
        for (int slice = 1; slice < kSlices; ++slice) add(terms[e][0], terms[e][slice]);
        if (j + e * Team::kWarps < columns.end) further<Team>(index(team.lane() * 4, j), e) = terms[e][0];
      }
    }
  }

  template <class Team>
  __device__ __forceinline__ void store(const Epilogue<float>& epilogue, const Columns& columns, const Team& team) {
    with_rows_apart(epilogue.takes_vectors<4>(), team, [&]<int kApart>(RowsApart<kApart> apart, int i) {
      epilogue.store_columns<kApart == 1, kApart>({i, columns.first + team.warp() * 4}, Team::kWarps * 4,
                                                  min(columns.end, epilogue.columns()),
                                                  [&](Quad(&sums)[4], int j) { read(sums, apart, i, j); });
    });
  }

  // The same in half the instructions, where can_be_copied() and the tile is whole.
  template <class Team>
  __device__ __forceinline__ void copy(std::uint32_t ld, const Columns& columns, const Team& team) {
    constexpr int kColumns = 8;
    float* corner = target_.corner;
    __builtin_assume(__isGlobal(corner));
    with_rows_apart(vector_aligned<4>(corner, ld), team, [&]<int kApart>(RowsApart<kApart> apart, int i) {
#pragma unroll 1
      for (int j = columns.first + team.warp() * kColumns; j < columns.end; j += Team::kWarps * kColumns) {
        Quad sums[kColumns];
        read(sums, apart, i, j);
        write_runs<kApart == 1, kApart>(sums, lines_on(corner + i, j, ld), ld, 1, [](int) { return kTile; });
      }
    });
  }

  // The same by the copy engine, which takes part tiles too. One thread calls it, and later wait_for_boxes().
  __device__ __forceinline__ void send(const CUtensorMap& map, const Columns& columns) {
    for_each_box(columns, [&](const float* box, int3 corner) { ptx::store_box(map, box, corner); });
  }

  // Takes in the C that the multipliers are to add, from a whole tile of aligned quads. All of it is in flight at once,
  // which the team's registers would not allow.
  template <class Team>
  __device__ __forceinline__ void load_c(const float* corner, std::uint32_t ld, const Team& team) {
    constexpr int kColumns = 8;
    const int i = team.lane() * 4;
#pragma unroll 1
    for (int j = team.warp() * kColumns; j < kTile; j += Team::kWarps * kColumns) {
      const float* first = lines_on(corner + i, j, ld);
#pragma unroll
      for (int c = 0; c < kColumns; ++c)
        ptx::copy_quad(ptx::shared_address(&at(i, c) + j * kBoxRows), lines_on(first, c, ld), true);
    }
    ptx::wait_for_quads();
  }

  // The same by the copy engine. One thread calls it, after wait_for_boxes().
  __device__ __forceinline__ void fetch_c(const CUtensorMap& map, ptx::Barrier& done) {
    ptx::fence_async_proxy();
    done.expect(sizeof sums_);
    for_each_box({0, kTile}, [&](float* box, int3 corner) { ptx::load_box(box, map, corner, done); });
  }

 private:
  template <int kCount>
  using RowsApart = std::integral_constant<int, kCount>;

  struct Survey {
    Doubt doubt;
    bool all_truncated;
  };

  // For a tile with an unusual line. Unless all are full, it notes which are long and which full.
  template <class Team>
  __device__ __forceinline__ Survey survey(const Summaries<Team>& summaries, const Team& team) {
    Doubt doubt = Doubt::none;
    bool some_not_full = false;
#pragma unroll
    for (int index = 0; index < summaries.kCount; ++index) {
      const auto summary = std::bit_cast<RowSummary>(summaries.bits[index]);
      doubt = std::max(doubt, summary.doubt());
      some_not_full |= (summary.flags & RowSummary::kFull) == 0;
    }
    if (!Team::any(doubt > Doubt::screened || some_not_full)) return {Doubt::screened, true};
#pragma unroll
    for (int index = 0; index < summaries.kCount; ++index) {
      const auto summary = std::bit_cast<RowSummary>(summaries.bits[index]);
      const unsigned long_lines = __ballot_sync(kAllLanes, summary.flags & RowSummary::kLong);
      const unsigned full_lines = __ballot_sync(kAllLanes, summary.flags & RowSummary::kFull);
      if (const unsigned line = team.thread + index * Team::kThreads; line % kWarp == 0 && line < 2 * kTile) {
        long_lines_[line / kWarp] = long_lines;
        full_lines_[line / kWarp] = full_lines;
      }
    }
    return {highest_of<Team>(doubt), !Team::any(some_not_full)};
  }

  template <class Team>
  __device__ __forceinline__ static Doubt highest_of(Doubt mine) {
    if (!Team::any(mine != Doubt::none)) return Doubt::none;
    if (!Team::any(mine > Doubt::screened)) return Doubt::screened;
    return Team::any(mine == Doubt::guarded_unscaling) ? Doubt::guarded_unscaling : Doubt::guarded;
  }

  // The quad at `first`, so many of the team's rounds over columns further on.
  template <class Team>
  __device__ float4& further(unsigned first, int rounds) {
    static_assert(Team::kWarps % 8 == 0, "or the swizzle would change");
    return reinterpret_cast<float4&>(sums_[first + rounds * Team::kWarps * kBoxRows]);
  }

  __device__ static void add(float4& sum, const float4& term) {
    sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
  }

  template <class Visitor>
  __device__ __forceinline__ void for_each_box(const Columns& columns, Visitor visit) {
    const TilePlace place = target_.place;
#pragma unroll 1
    for (int j = columns.first; j < columns.end; j += kBoxColumns) {
#pragma unroll
      for (int i = 0; i < kTile; i += kBoxRows)
        visit(&at(i, 0) + j * kBoxRows, int3{place.row * kTile + i, place.column * kTile + j, place.batch});
    }
  }

  // A lane stores four rows of a column. Tells `visit` how far apart they are, and which is the first.
  template <class Team, class Visitor>
  __device__ __forceinline__ static void with_rows_apart(bool vectors, const Team& team, Visitor visit) {
    vectors ? visit(RowsApart<1>{}, team.lane() * 4) : visit(RowsApart<kWarp>{}, team.lane());
  }

  // `j` is a multiple of kColumns.
  template <int kColumns, int kApart>
  __device__ __forceinline__ void read(Quad (&sums)[kColumns], RowsApart<kApart> /*apart*/, int i, int j) {
    static_assert(kApart == 1 || kApart == kBoxRows);
    constexpr int kBand = kTile * kBoxRows;
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const float* first = kColumns == 8 ? &at(i, c) + j * kBoxRows : sums_ + (index(i, j) ^ c * 4) + c * kBoxRows;
      sums[c] = kApart == 1 ? *reinterpret_cast<const Quad*>(first)
                            : Quad{first[0], first[kBand], first[2 * kBand], first[3 * kBand]};
    }
  }

  float sums_[kTile * kTile];
  float scales_[2 * kTile];                                  // of the rows, then of the columns
  alignas(RowBits) unsigned long_lines_[2 * kTile / kWarp];  // a bit for each, in the same order
  alignas(RowBits) unsigned full_lines_[2 * kTile / kWarp];
  Target target_;
  int watched_;
  Doubt doubt_;
  bool all_truncated_;
  int verdict_;
};

}  // namespace gemmshim::split_wgmma
