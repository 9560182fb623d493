// The guard's verdicts, from the lines' facts and the product of their magnitudes. A block takes a square.
#include "kernels/gemm/residues/guard.h"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kThreads = kSquare;

using TileSet = unsigned long long;  // a bit for each; atomicOr takes no other type of that size

// The range of k in which some lines may have terms.
struct Span {
  int first;
  int last;
  bool wild;  // then zeros count too, as 0 x Inf is NaN
};

struct SquareFacts {
  std::uint8_t flags[2][kSquare];  // a line is suspect here only if it is gathered
  Span spans[2][kSquare / kWarp];
  TileSet ungathered_tiles;  // those with a rejected entry outside the gathered lines
};

__device__ void read_facts(const Panel& panel, const TilePlace& square, SquareFacts& shared) {
#pragma unroll
  for (int operand = 0; operand < 2; ++operand) {
    const LineFacts line =
        panel.facts_of(operand, square.batch, operand == 0 ? square.row : square.column)[threadIdx.x];
    shared.flags[operand][threadIdx.x] = line.flags & ~(panel.gathered(operand) > 0 ? 0 : LineFacts::kSuspect);
    const Span span{__reduce_min_sync(kAllLanes, int{line.first}), __reduce_max_sync(kAllLanes, int{line.last}),
                    __any_sync(kAllLanes, line.flags & LineFacts::kWild) != 0};
    if (threadIdx.x % kWarp == 0) shared.spans[operand][threadIdx.x / kWarp] = span;
  }
  if (threadIdx.x == 0) shared.ungathered_tiles = 0;
}

// False only if the guard rejects all of the square, which then needs no look at each entry.
template <int kParts>
__device__ bool may_accept_some(const Mask* masks, const SquareFacts& shared) {
  const auto both_operands_have = [&](unsigned flag) {
    const auto has = [&](unsigned flags) {
      return (flags & (flag | LineFacts::kWild)) == flag &&
             (flags & (LineFacts::kHasReal | LineFacts::kHasImaginary)) != 0;
    };
    const bool of_a = __syncthreads_or(has(shared.flags[0][threadIdx.x])) != 0;
    return __syncthreads_or(has(shared.flags[1][threadIdx.x])) != 0 && of_a;
  };
  if (both_operands_have(LineFacts::kFlat) || both_operands_have(LineFacts::kFixedPoint)) return true;
  if (!both_operands_have(LineFacts::kSpread)) return false;
  unsigned overlaps = 0;
  for (int share = threadIdx.x; share < kShares; share += kThreads)
    overlaps |= masks[0].of_share[share] | masks[kParts - 1].of_share[share];
  return __syncthreads_or(overlaps != 0) != 0;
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
  const auto decide = [&](Accepted accepted, TileSet listed_tiles = 0) {
    if (threadIdx.x != 0) return;
    panel.verdicts[blockIdx.x] = {accepted, listed_tiles};
    if (accepted != Accepted::none) panel.counts->any_accepted = 1;
  };
  if (!panel.is_wanted(square)) return decide(Accepted::none);
  if (!panel.findings->needs_guard()) return decide(Accepted::all);
  read_facts(panel, square, shared);
  __syncthreads();

  Mask* masks = panel.masks + blockIdx.x * kParts;
  bool any_accepted = false;
  bool any_rejected = false;
  TileSet ungathered_tiles = 0;
  const int shares = may_accept_some<kParts>(masks, shared) ? kShares : 0;
#pragma unroll 2
  for (int share = threadIdx.x; share < shares; share += kThreads) {
    const unsigned real_overlaps = masks[0].of_share[share];
    const unsigned imaginary_overlaps = masks[kParts - 1].of_share[share];
    unsigned rejected = 0;
    bool any_ungathered = false;
#pragma unroll
    for (int e = 0; e < kShareEntries; ++e) {
      const Entry within = entry_of(share, e);
      const int row = square.row * kSquare + within.row;
      const int column = square.column * kSquare + within.column;
      const unsigned of_row = shared.flags[0][within.row];
      const unsigned of_column = shared.flags[1][within.column];
      const bool exists = row < panel.gemm.m && column < panel.gemm.n && panel.wanted.has(row, column);
      const Standing standing =
          standing_of(of_row, of_column, (real_overlaps >> e & 1) != 0, (imaginary_overlaps >> e & 1) != 0);
      const bool is_rejected = exists && standing == Standing::rejected;
      any_accepted |= exists && standing == Standing::accepted;
      rejected |= is_rejected ? 1U << e : 0;
      any_ungathered |= is_rejected && ((of_row | of_column) & LineFacts::kSuspect) == 0;
    }
    masks[0].of_share[share] = static_cast<std::uint16_t>(rejected);
    const Entry corner = entry_of(share, 0);
    any_rejected |= rejected != 0;
    if (any_ungathered) ungathered_tiles |= tile_bit(kParts, corner.row, corner.column);
  }
  if (ungathered_tiles != 0) atomicOr(&shared.ungathered_tiles, ungathered_tiles);
  any_accepted = __syncthreads_or(any_accepted) != 0;
  any_rejected = __syncthreads_or(any_rejected) != 0;

  // A square with nothing accepted goes to the second tier whole.
  const TileSet listed = any_accepted ? shared.ungathered_tiles : ~TileSet{0};
  decide(!any_accepted ? Accepted::none : any_rejected ? Accepted::by_mask : Accepted::all, listed);
  const int tile = threadIdx.x;
  const int row = square.row * kSquare + tile % kTilesDown * kSide;
  const int column = square.column * kSquare + tile / kTilesDown * kSide;
  if (tile < kTilesDown * kTilesDown && (listed >> tile & 1) != 0 && row < panel.gemm.m && column < panel.gemm.n &&
      panel.wanted.meets(row, column, kSide, kSide)) {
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
