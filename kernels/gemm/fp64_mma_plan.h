// Host-side choices of the fp64_mma kernel.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/gemm/cost.h"
#include "kernels/gemm/slicing.h"
#include "kernels/gemm/strided_gemm.h"
#include "kernels/registry.h"

namespace gemmshim::fp64_mma {

inline constexpr int kMostWarps = 8;

// The part of the result that one warp computes, and how many 16-deep fragments it loads at a time.
struct Tile {
  int long_side;
  int short_side;
  int fragments_in_flight;
};

inline constexpr std::array kTiles{Tile{16, 8, 4}, Tile{16, 16, 2}, Tile{32, 8, 2}, Tile{32, 16, 1}, Tile{32, 32, 1}};

struct Plan {
  int tile = 0;         // in kTiles
  int warps = 4;        // in a block
  int warp_slices = 1;  // warps of a block that divide one tile's k
  Slicing slicing;      // blocks that divide it further; then warp_slices == warps
};

constexpr std::size_t staged_bytes(const Tile& tile) { return sizeof(double) * tile.long_side * (tile.short_side + 1); }

constexpr std::int64_t tiles_over(std::int64_t rows, std::int64_t columns, const Tile& tile) {
  return ceil_div(rows, tile.long_side) * ceil_div(columns, tile.short_side);
}

// Whether a tile's long side runs along n. Its sums then cannot be stored straight from registers.
constexpr bool is_exchanged(const GemmProblem& problem, const Tile& tile) {
  return 8 * tiles_over(problem.n, problem.m, tile) < 7 * tiles_over(problem.m, problem.n, tile);
}

constexpr std::int64_t tile_count(const GemmProblem& problem, const Tile& tile) {
  return problem.batch * (is_exchanged(problem, tile) ? tiles_over(problem.n, problem.m, tile)
                                                      : tiles_over(problem.m, problem.n, tile));
}

// Of blocks that work on the same tiles.
constexpr std::int64_t group_count(const GemmProblem& problem, const Plan& plan) {
  return ceil_div(tile_count(problem, kTiles[plan.tile]), plan.warps / plan.warp_slices);
}

constexpr std::size_t scratch_bytes(const GemmProblem& problem, const Plan& plan) {
  return plan.slicing.scratch_bytes(tile_count(problem, kTiles[plan.tile]), staged_bytes(kTiles[plan.tile]));
}

struct Model {
  using Plan = fp64_mma::Plan;

  // A round is one load of the fragments in flight and their products.
  struct OfTile {
    double round_latency_us;  // for a warp that is alone
    double round_us;          // of an SM's time, where it has plenty of warps
    double warp_us;           // likewise, to start and finish a warp
    double along_k_factor;    // on the time for memory, where the long operand lies along k
    double across_k_factor;
  };

  OfTile tiles[kTiles.size()];
  double launch_us;
  double summing_us;     // of an SM's time, for 1024 sums that warps add up
  double staging_us;     // likewise, where they only go through shared memory
  double c_us;           // likewise, to add C to them
  double ragged_row_us;  // likewise, for a row of a fragment that is read entry by entry
  MemoryFactors memory;
  double tail_factor;  // on one warp's time: the last ones leave memory idle
  double cluster_us;
  double scratch_us;
  double part_us;  // to read 1024 sums back from scratch
};

inline constexpr Model kModel{.tiles = {{0.782, 0.0658, 0.0567, 0.928, 0.992},
                                        {0.605, 0.0484, 0.0461, 0.991, 1.06},
                                        {0.737, 0.0607, 0.0474, 0.962, 0.959},
                                        {0.565, 0.0428, 0.0598, 1.16, 1.07},
                                        {0.897, 0.0661, 0.0776, 1.1, 1.07}},
                              .launch_us = 2.79,
                              .summing_us = 0.0826,
                              .staging_us = 0.0337,
                              .c_us = 0.127,
                              .ragged_row_us = 0.000376,
                              .memory = {0.988, 1.08, 0.854, 0.724, 1.94},
                              .tail_factor = 0.295,
                              .cluster_us = 1.22,
                              .scratch_us = 1.38,
                              .part_us = 0.609};

constexpr double estimated_us(const Model& model, const GemmProblem& problem, const DeviceInfo& device,
                              const Plan& plan) {
  const Tile& tile = kTiles[plan.tile];
  const Model::OfTile& costs = model.tiles[plan.tile];
  const bool exchanged = is_exchanged(problem, tile);
  const Sides sides(problem, exchanged);
  const double staging_us = plan.warp_slices > 1              ? model.summing_us
                            : exchanged || problem.m % 4 != 0 ? model.staging_us
                                                              : 0;
  const double c_us = may_read_c(problem) ? model.c_us / plan.warp_slices : 0;
  const double size = tile.long_side * tile.short_side / 1024.0;
  const int round_depth = tile.fragments_in_flight * kFragmentDepth;
  const double rounds =
      problem.k < round_depth
          ? real(ceil_div(problem.k, kFragmentDepth)) / tile.fragments_in_flight
          : real(ceil_div(problem.k, std::int64_t{round_depth} * plan.warp_slices * plan.slicing.blocks()));
  const int ragged_rows = (sides.long_ragged ? tile.long_side : 0) + (sides.short_ragged ? tile.short_side : 0);
  const std::int64_t blocks = group_count(problem, plan) * plan.slicing.blocks();
  const std::int64_t blocks_on_sm = ceil_div(blocks, sms_for_clusters_of(plan.slicing.cluster, device));
  const int resident_warps = problem.element == Element::f32 ? 2 * kMostWarps : kMostWarps;

  const double latency = real(ceil_div(blocks_on_sm * plan.warps, resident_warps)) * rounds * costs.round_latency_us;
  const double throughput = real(blocks_on_sm * plan.warps) *
                            (costs.warp_us + (staging_us + c_us) * size +
                             rounds * (costs.round_us + model.ragged_row_us * tile.fragments_in_flight * ragged_rows));
  const double memory_factor = sides.long_along_k ? costs.along_k_factor : costs.across_k_factor;
  const double gathering = (plan.slicing.cluster > 1 ? model.cluster_us : 0) +
                           (plan.slicing.clusters > 1
                                ? model.scratch_us + model.part_us * size * plan.slicing.clusters / plan.slicing.cluster
                                : 0);
  const double tail_us =
      blocks_on_sm * plan.warps > resident_warps ? model.tail_factor * rounds * costs.round_latency_us : 0;
  return model.launch_us + tail_us +
         overlapped(latency, throughput, memory_factor * memory_us(problem, device, model.memory, sides.long_ragged)) +
         gathering;
}

template <class Visitor>
constexpr void for_each_plan(const Model& /*model*/, const GemmProblem& problem, const DeviceInfo& device,
                             std::size_t scratch_cap, Visitor offer) {
  for (int index = 0; index < std::ssize(kTiles); ++index) {
    const Tile& tile = kTiles[index];
    if (index > 0 && tile.short_side >= 2 * std::max<std::int64_t>(std::min(problem.m, problem.n), 8)) continue;
    const std::int64_t tiles = tile_count(problem, tile);
    const std::int64_t rounds = ceil_div(problem.k, std::int64_t{tile.fragments_in_flight} * kFragmentDepth);
    offer(Plan{index});
    for (int slices = 2; slices < kMostWarps && slices < 2 * rounds && tiles * slices <= kMostWorkItems; slices *= 2)
      offer(Plan{index, 4, slices});
    for (const Slicing& slicing : kSlicings) {
      if (std::int64_t{kMostWarps} * slicing.blocks() >= 2 * rounds) break;
      if (tiles * slicing.blocks() >
          (slicing.blocks() > 1 ? std::int64_t{8} * device.sm_count : kMostWorkItems / kMostWarps))
        break;
      if (slicing.fits(tiles, staged_bytes(tile), scratch_cap)) offer(Plan{index, kMostWarps, kMostWarps, slicing});
    }
  }
}

inline Fit fit(const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  if (device.compute_capability != 90) return {Decline::architecture};
  if (!is_real_with_known_epilogue(problem)) return {Decline::element_type};
  if (!fits_strided_gemm(problem) || tile_count(problem, kTiles.front()) > kMostWorkItems) return {Decline::shape};
  const auto [plan, us] = remembered<kModel>(problem, device, scratch_cap);
  return {Decline::none, scratch_bytes(problem, plan), us};
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::fp64_mma
