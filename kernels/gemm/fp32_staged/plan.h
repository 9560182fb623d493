// Host-side choices of the fp32_staged kernel. The tiles and costs of a complex problem are those of its product of
// parts.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/gemm/common/chains.h"
#include "kernels/gemm/common/cost.h"
#include "kernels/gemm/common/oblong_tiles.h"
#include "kernels/gemm/common/panels.h"
#include "kernels/gemm/common/strided_gemm.h"
#include "kernels/problem/real_form.h"
#include "kernels/registry.h"

namespace gemmshim::fp32_staged {

inline constexpr TypeSet kTypes = kSingleTypes;
inline constexpr int kMostWarps = 8;
inline constexpr int kLaneRows = 4;
inline constexpr int kLaneDepth = 8;
inline constexpr int kStagePadding = 4;  // floats after a line that lies along k

// The part of the result that a block computes. Each of its warps covers all of it, and lanes that are left over
// divide k.
struct Tile {
  int long_side;
  int short_side;
  int lane_columns;
  int stages;  // as many as 12 KB a warp hold
  Chains chains;
  bool takes_complex;

  [[nodiscard]] constexpr int sums() const { return long_side * short_side; }
  [[nodiscard]] constexpr int lane_slices() const { return kWarp * kLaneRows * lane_columns / sums(); }
  [[nodiscard]] constexpr int step_depth() const { return kLaneDepth * lane_slices(); }
  [[nodiscard]] constexpr int stage_floats() const { return (long_side + short_side) * (step_depth() + kStagePadding); }
};

inline constexpr std::array kTiles{Tile{32, 4, 4, 2, Chains::of_four, false}, Tile{16, 8, 4, 3, Chains::of_four, true},
                                   Tile{16, 16, 4, 4, Chains::of_four, true},
                                   Tile{32, 8, 8, 2, Chains::of_eight, false},
                                   Tile{32, 16, 8, 3, Chains::of_eight, true}};

// The only one for real products with a vector.
inline constexpr int kVectorTile = 0;

struct Plan {
  int tile = 0;    // in kTiles
  int warps = 1;   // of a block, which take steps of k in turn
  int slices = 1;  // blocks that divide one tile's k
  // The whole product is real and has a side of 1, so it has no chains. A window's sides do not count.
  int by_vector = 0;
};

// A vector is always on the tile's short side.
constexpr bool swaps_operands(const GemmProblem& problem, const Plan& plan) {
  return plan.by_vector != 0 ? problem.n > 1 : is_swapped(product_of_parts(problem), kTiles[plan.tile]);
}

// That one warp takes.
constexpr std::int64_t step_count(std::int64_t k, const Plan& plan) {
  return ceil_div(k, std::int64_t{kTiles[plan.tile].step_depth()} * plan.warps * plan.slices);
}

// A warp's shared memory holds the stages that it uses, and afterwards its sums, whose columns are padded by one.
constexpr int floats_of_warp(std::int64_t k, const Plan& plan) {
  const Tile& tile = kTiles[plan.tile];
  const auto stages = static_cast<int>(std::min<std::int64_t>(step_count(k, plan), tile.stages));
  return std::max(stages * tile.stage_floats(), 2 * (tile.long_side + 1) * tile.short_side);
}

constexpr std::size_t scratch_bytes(const GemmProblem& problem, const GemmProblem& panel, const Plan& plan) {
  if (plan.slices == 1) return 0;
  const Tile& tile = kTiles[plan.tile];
  const std::int64_t tiles = tile_count(product_of_parts(panel), tile, swaps_operands(problem, plan));
  return static_cast<std::size_t>(tiles * plan.slices * tile.sums()) * 2 * sizeof(float);
}

constexpr std::optional<GemmProblem> panel_under(std::size_t scratch_cap, const GemmProblem& problem,
                                                 const Plan& plan) {
  return largest_panel(problem, kTiles[plan.tile].long_side,
                       [&](const GemmProblem& panel) { return scratch_bytes(problem, panel, plan) <= scratch_cap; });
}

struct Model {
  using Plan = fp32_staged::Plan;

  struct OfTile {
    double step_latency_us;  // for a warp that is alone
    double step_us;          // of an SM's time, where it has plenty of warps
    double warp_us;          // likewise, to start and finish a warp
    double along_k_factor;   // on the time for memory, where the long operand lies along k
    double across_k_factor;
  };

  OfTile tiles[kTiles.size()];
  double launch_us;
  double wave_us;               // to replace the blocks of an SM
  double summing_us;            // for each warp of a block, to add its sums to the others'
  double unaligned_us;          // of an SM's time, for 1024 entries that are copied one by one
  double unaligned_latency_us;  // and for a warp that is alone
  double tile_read_ps;          // for a byte that a tile reads from L2
  MemoryFactors memory;
  double scratch_us;
  double part_us;  // for a warp to read 1024 sums back from scratch
};

constexpr double estimated_us(const Model& model, const GemmProblem& given, const DeviceInfo& device,
                              const Plan& plan) {
  const GemmProblem problem = product_of_parts(given);
  const Tile& tile = kTiles[plan.tile];
  const Model::OfTile& costs = model.tiles[plan.tile];
  const bool swapped = swaps_operands(given, plan);
  const Sides sides(given, swapped);
  const std::int64_t tiles = tile_count(problem, tile, swapped);
  const double steps = real(step_count(problem.k, plan));
  const double unaligned =
      ((sides.long_unaligned ? tile.long_side : 0) + (sides.short_unaligned ? tile.short_side : 0)) *
      tile.step_depth() / 1024.0;

  const std::int64_t blocks = ceil_div(tiles * plan.slices, std::max(device.sm_count, 1));
  const int resident_warps = tile.lane_columns == 4 ? 16 : 12;
  const double waves = real(ceil_div(blocks, resident_warps / plan.warps));
  const double latency_us = waves * (steps * (costs.step_latency_us + unaligned * model.unaligned_latency_us) +
                                     plan.warps * model.summing_us) +
                            (waves - 1) * model.wave_us;
  const double throughput_us =
      real(blocks * plan.warps) * (costs.warp_us + steps * (costs.step_us + unaligned * model.unaligned_us));
  const double memory = (sides.long_along_k ? costs.along_k_factor : costs.across_k_factor) *
                        memory_us(given, device, model.memory, sides.long_unaligned);
  const double tile_reads_us =
      1e-6 * model.tile_read_ps * real(tiles) * real(problem.k) * (tile.long_side + tile.short_side) * sizeof(float);
  const double gathering_us =
      plan.slices > 1 ? model.scratch_us + model.part_us * ceil_div(plan.slices, plan.warps) * tile.sums() / 1024 : 0;
  return model.launch_us + overlapped(latency_us, throughput_us, memory, tile_reads_us) + gathering_us;
}

// `narrow` is the result's shorter side. cuBLAS divides k most finely where that is 4 or less.
constexpr bool suits(int index, std::int64_t narrow) {
  const Tile& tile = kTiles[index];
  if (index == kVectorTile) return narrow <= 12;
  if (narrow <= 4) return narrow > 1 && tile.short_side == 8 && tile.chains == Chains::of_four;
  return tile.short_side < 2 * narrow;
}

template <class Visitor>
constexpr void for_each_plan(const Model& /*model*/, const GemmProblem& given, const DeviceInfo& device,
                             Visitor offer) {
  const GemmProblem problem = product_of_parts(given);
  const bool complex = is_complex(given.type);
  const std::int64_t narrow = std::min(problem.m, problem.n);
  for (int index = 0; index < std::ssize(kTiles); ++index) {
    const Tile& tile = kTiles[index];
    if ((complex && !tile.takes_complex) || problem.k < least_depth(tile.chains)) continue;
    if (!suits(index, narrow)) continue;
    const std::int64_t tiles = tile_count(problem, tile, is_swapped(problem, tile));
    if (tiles > kMostWorkItems) continue;
    const std::int64_t steps = ceil_div(problem.k, tile.step_depth());
    for (int warps = 1; warps <= kMostWarps && warps < 2 * steps; warps *= 2) offer(Plan{index, warps, 1, narrow == 1});
    // Blocks divide k where that brings the SMs to so many blocks each.
    int offered = 1;
    for (const int quarters : {1, 2, 4, 8, 12}) {
      const int warps = quarters == 12 ? kMostWarps / 2 : kMostWarps;
      const auto slices = static_cast<int>(std::min(quarters * device.sm_count / 4 / tiles, steps / (2 * warps)));
      if (slices > offered && tiles <= std::int64_t{kCounterCount})
        offer(Plan{index, warps, offered = slices, narrow == 1});
    }
  }
}

inline Fit fit(const Model& model, const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  if (!fits_strided_gemm(problem)) return {Decline::shape};
  if (problem.k < least_depth(Chains::of_four)) return {Decline::too_small};
  const Costed<Plan> best = search(model, problem, device);
  if (!best.found()) return {Decline::shape};
  return fit_of_panel(panel_under(scratch_cap, problem, best.plan), best,
                      [&](const GemmProblem& panel) { return scratch_bytes(problem, panel, best.plan); });
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::fp32_staged
