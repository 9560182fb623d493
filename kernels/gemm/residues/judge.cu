// The guard's verdicts, from the lines' facts and the product of their magnitudes. A block takes a square.
#include "kernels/gemm/residues/guard.h"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kThreads = kSquare;

// The range of k in which some lines may have terms.
struct Span {
  int first;
  int last;
  bool wild;  // then zeros count too, as 0 x Inf is NaN
};

struct SquareFacts {
  std::uint8_t flags[2][kSquare];
  Span spans[2][kSquare / kWarp];
  unsigned rejected_tiles;  // a bit for each
};

__device__ void read_facts(const Panel& panel, const TilePlace& square, SquareFacts& shared) {
#pragma unroll
  for (int operand = 0; operand < 2; ++operand) {
    const LineFacts line =
        panel.facts_of(operand, square.batch, operand == 0 ? square.row : square.column)[threadIdx.x];
    shared.flags[operand][threadIdx.x] = line.flags;
    const Span span{__reduce_min_sync(kAllLanes, int{line.first}), __reduce_max_sync(kAllLanes, int{line.last}),
                    __any_sync(kAllLanes, line.flags & LineFacts::kWild) != 0};
    if (threadIdx.x % kWarp == 0) shared.spans[operand][threadIdx.x / kWarp] = span;
  }
  if (threadIdx.x == 0) shared.rejected_tiles = 0;
}

template <int kSide>
__device__ RejectedTile tile_at(int square, int row, int column, int depth, const SquareFacts& shared) {
  const auto span_of = [&](int operand, int tile) {
    Span all{depth, -1, false};
    for (int warp = 0; warp < kSide / kWarp; ++warp) {
      const Span& span = shared.spans[operand][tile * (kSide / kWarp) + warp];
      all = {min(all.first, span.first), max(all.last, span.last), all.wild || span.wild};
    }
    return all;
  };
  const Span a = span_of(0, row);
  const Span b = span_of(1, column);
  const bool whole = a.wild || b.wild;
  return {square, static_cast<std::uint8_t>(row), static_cast<std::uint8_t>(column),
          static_cast<std::int16_t>(whole ? 0 : max(a.first, b.first)),
          static_cast<std::int16_t>(whole ? depth : min(a.last, b.last) + 1)};
}

template <int kParts>
__global__ __launch_bounds__(kThreads) void residue_judge(const __grid_constant__ Panel panel) {
  constexpr int kSide = second_tier_side(kParts);
  constexpr int kTilesDown = kSquare / kSide;
  __shared__ SquareFacts shared;
  if (missed(panel.turn)) return;
  const TilePlace square = panel.place_of(blockIdx.x);
  const auto decide = [&](Verdict verdict) {
    if (threadIdx.x != 0) return;
    panel.verdicts[blockIdx.x] = verdict;
    if (verdict != Verdict::none_accepted) panel.counts->any_accepted = 1;
  };
  if (!panel.is_wanted(square)) return decide(Verdict::none_accepted);
  if (*panel.needs_guard == 0) return decide(Verdict::all_accepted);
  read_facts(panel, square, shared);
  __syncthreads();

  Mask* masks = panel.masks + blockIdx.x * kParts;
  bool any_accepted = false;
  unsigned rejected_tiles = 0;
#pragma unroll 2
  for (int share = threadIdx.x; share < kShares; share += kThreads) {
    const unsigned real_overlaps = masks[0].of_share[share];
    const unsigned imaginary_overlaps = masks[kParts - 1].of_share[share];
    unsigned rejected = 0;
#pragma unroll
    for (int e = 0; e < kShareEntries; ++e) {
      const Entry within = entry_of(share, e);
      const int row = square.row * kSquare + within.row;
      const int column = square.column * kSquare + within.column;
      const bool exists = row < panel.gemm.m && column < panel.gemm.n && panel.wanted.has(row, column);
      const bool accepted = is_accepted(shared.flags[0][within.row], shared.flags[1][within.column],
                                        (real_overlaps >> e & 1) != 0, (imaginary_overlaps >> e & 1) != 0);
      any_accepted |= exists && accepted;
      rejected |= exists && !accepted ? 1U << e : 0;
    }
    masks[0].of_share[share] = static_cast<std::uint16_t>(rejected);
    const Entry corner = entry_of(share, 0);
    if (rejected != 0) rejected_tiles |= 1U << (corner.column / kSide * kTilesDown + corner.row / kSide);
  }
  if (rejected_tiles != 0) atomicOr(&shared.rejected_tiles, rejected_tiles);
  any_accepted = __syncthreads_or(any_accepted) != 0;

  decide(!any_accepted                ? Verdict::none_accepted
         : shared.rejected_tiles == 0 ? Verdict::all_accepted
                                      : Verdict::by_mask);
  if (const int tile = threadIdx.x; tile < kTilesDown * kTilesDown && (shared.rejected_tiles >> tile & 1) != 0) {
    panel.rejected[atomicAdd(&panel.counts->rejected_tiles, 1)] =
        tile_at<kSide>(blockIdx.x, tile % kTilesDown, tile / kTilesDown, panel.gemm.k, shared);
  }
}

}  // namespace

template <class T>
bool enqueue_judging(const Panel& panel, const Launch& launch) {
  return enqueue<residue_judge<kParts<T>>>(launch, {squares_of(panel.gemm).count(), kThreads}, panel);
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_judging);

}  // namespace gemmshim::residues
