// Host-side choices of the tf32_wgmma kernel, beyond those of one_product/plan.h.
#pragma once

#include <bit>

#include "kernels/gemm/common/split_k.h"
#include "kernels/gemm/one_product/plan.h"
#include "kernels/problem/alignment.h"

namespace gemmshim::tf32_wgmma {

using namespace one_product;

inline constexpr int kLineBytes = 8;

// Byte offsets of what the guard keeps. The marks, from `marked_patches` up to the end, start as zeros.
struct GuardLayout {
  std::size_t lines_of_b;  // those of A are at 0
  std::size_t masks;
  std::size_t listed_tiles;
  std::size_t marked_patches;
  std::size_t marked_tiles;
  std::size_t marked_of_a;
  std::size_t marked_of_b;
  std::size_t totals;
  std::size_t end;

  constexpr explicit GuardLayout(const Tiling& tiling)
      : lines_of_b(tiling.of_a * kTile * kLineBytes),
        masks(lines_of_b + tiling.of_b * kTile * kLineBytes),
        listed_tiles(masks + tiling.tiles * kTile * kTile / 8),
        marked_patches(listed_tiles + tiling.tiles * sizeof(int)),
        marked_tiles(marked_patches + tiling.tiles * kTileWarps * sizeof(int)),
        marked_of_a(marked_tiles + tiling.tiles * sizeof(int)),
        marked_of_b(marked_of_a + tiling.of_a * sizeof(int)),
        totals(marked_of_b + tiling.of_b * sizeof(int)),
        end(totals + 2 * sizeof(int)) {}
};

struct Plan : Division {
  static constexpr int kEntryBytes = sizeof(float);  // for the second tier; the first uses half of that room

  static constexpr std::size_t own_bytes(const Tiling& tiling) { return GuardLayout(tiling).end; }

  // cuBLAS's error on sums of one sign falls as it divides k, which it does where it has few tiles. Its kernels for
  // unaligned operands divide it further, and up to more tiles. It takes those for columns that end unaligned too.
  static constexpr int longest_block(const GemmProblem& problem) {
    const std::int64_t tiles = Tiling(problem).tiles;
    const bool whole_vectors = are_aligned(problem.a.transposed() ? problem.k : problem.m,
                                           problem.b.transposed() ? problem.n : problem.k, problem.m, Type::f32);
    if (!has_aligned_lds(problem) || !whole_vectors) return tiles <= 200 ? 512 : 1024;
    return tiles <= 32 ? 512 : tiles <= 66 ? 2048 : 8192;
  }

  // Up to some 10^8 terms in all, cuBLAS may stay in FP32 though it is allowed TF32.
  static constexpr Decline decline(const GemmProblem& problem) {
    const bool large = std::min({problem.m, problem.n, problem.k}) >= 128 && has_entries(problem, 512 * 512) &&
                       real(problem.m * problem.n) * real(problem.k) * real(problem.batch) >= 0x1p28;
    return large ? Decline::none : Decline::too_small;
  }
};

using Model = ModelOf<Plan>;

inline constexpr int kGroupLines = 4;  // of which a thread of packing holds a piece
inline constexpr int kPieceEntries = kGroupLines * 8;
inline constexpr int kMostPackWarps = 16;
inline constexpr int kMostStripLines = 32;

// The lines that some blocks of a cluster pack together. They divide k.
struct Strip {
  int groups_log2;
  int blocks_log2;

  [[nodiscard]] constexpr int lines() const { return kGroupLines << groups_log2; }
};

struct Packing {
  int warps;
  Strip along_k;
  Strip across_k;
};

// A warp holds one step of 16 lines. Across k fewer would read too little of each column, but along k a strip gets
// narrower before it takes more blocks.
constexpr Packing packing(std::int64_t k) {
  constexpr int kWidest = 2;
  constexpr int kMostBlocks = std::countr_zero(unsigned{kMostClusterBlocks});
  const int steps = steps_of(k);
  const int blocks_log2 = std::bit_width(static_cast<unsigned>(ceil_div(steps, kMostPackWarps) - 1));
  return {ceil_div(steps, 1 << blocks_log2),
          {std::max(kWidest - blocks_log2, 0), std::clamp(blocks_log2 - kWidest, 0, kMostBlocks)},
          {kWidest, std::min(blocks_log2, kMostBlocks)}};
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::tf32_wgmma
