// Host-side choices of the split_direct kernel.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/gemm/cost.h"
#include "kernels/gemm/slicing.h"
#include "kernels/gemm/strided_gemm.h"
#include "kernels/registry.h"

namespace gemmshim::split_direct {

inline constexpr int kLong = 128;
inline constexpr int kWarpRows = 16;
inline constexpr int kMultiplierWarps = kLong / kWarpRows;

// A tile has kLong x short_side entries, and is summed in steps.
struct Tile {
  int short_side;
  int step_depth;
};

inline constexpr std::array kTiles{Tile{32, 32}, Tile{32, 64}, Tile{48, 32}, Tile{64, 32}, Tile{96, 32}, Tile{128, 32}};

inline constexpr std::array kClusters{1, 2, 3, 4, 8};
inline constexpr int kMostParts = 16;  // of a tile in scratch: their FP32 sum errs by 0.9 units, and by 2 with 132

// Blocks take whole tiles in turn, and then share the steps of the other tiles: those are laid end to end, `pitch`
// steps apart, and each block takes the next `share` of them, which may reach into a second tile.
struct Plan {
  int tile = 0;            // in kTiles
  bool exchanged = false;  // a tile's long side runs along n
  int blocks = 0;
  int whole_tiles = 0;
  int sliced_tiles = 0;
  int share = 1;
  int pitch = 1;
  int cluster = 1;  // if above 1, no tile is whole and a cluster's shares lie in one
};

constexpr std::int64_t tile_count(const GemmProblem& problem, int tile, bool exchanged) {
  return ceil_div(exchanged ? problem.n : problem.m, kLong) *
         ceil_div(exchanged ? problem.m : problem.n, kTiles[tile].short_side) * problem.batch;
}

constexpr bool uses_scratch(const Plan& plan) {
  return plan.sliced_tiles > 0 && plan.pitch > plan.share * plan.cluster;
}

// A tile's parts lie side by side, from its first cluster's number plus its own on.
constexpr std::size_t scratch_bytes(const Plan& plan) {
  const std::size_t slots = uses_scratch(plan) ? plan.blocks / plan.cluster + plan.sliced_tiles : 0;
  return slots * kLong * kTiles[plan.tile].short_side * sizeof(float);
}

struct Model {
  using Plan = split_direct::Plan;

  double step_us[kTiles.size()];
  double ragged_long_us;   // more, for 32 of k
  double ragged_short_us;  // the same, for a short side of 128
  double launch_us;
  double job_us;
  // These are for a tile of 128 x 128.
  double store_us;
  double ragged_store_us;
  double exchanged_store_us;
  double ragged_exchanged_store_us;
  double scalar_store_us;  // more, where no vectors can be stored
  double c_us;
  double cluster_tile_us;
  double scratch_us;
  double scratch_tile_us;
  double part_us;
  // On the time for memory: of what overlaps with the blocks' work, and of the least that the call takes.
  struct OfLayout {
    double overlap_factor;
    double least_factor;
  };
  OfLayout across_k;
  OfLayout along_k;
};

inline constexpr Model kModel{.step_us = {0.578, 1.12, 0.695, 0.779, 1, 1.23},
                              .ragged_long_us = 0.0913,
                              .ragged_short_us = 0.104,
                              .launch_us = 3.63,
                              .job_us = 0.452,
                              .store_us = 1.53,
                              .ragged_store_us = 2.22,
                              .exchanged_store_us = 4.51,
                              .ragged_exchanged_store_us = 4.87,
                              .scalar_store_us = 0.409,
                              .c_us = 2.41,
                              .cluster_tile_us = 3.56,
                              .scratch_us = 0.755,
                              .scratch_tile_us = 1.97,
                              .part_us = 0.414,
                              .across_k = {0.624, 1.25},
                              .along_k = {0.379, 1.36}};

constexpr double estimated_us(const Model& model, const GemmProblem& problem, const DeviceInfo& device,
                              const Plan& plan) {
  const Tile& tile = kTiles[plan.tile];
  const Sides sides(problem, plan.exchanged);
  const double size = tile.short_side / 128.0;
  const double step_us = model.step_us[plan.tile] + tile.step_depth / 32.0 *
                                                        ((sides.long_ragged ? model.ragged_long_us : 0) +
                                                         (sides.short_ragged ? model.ragged_short_us * size : 0));
  const bool ragged = problem.m % 8 != 0;
  const double write_us = plan.exchanged ? (ragged ? model.ragged_exchanged_store_us : model.exchanged_store_us)
                                         : (ragged ? model.ragged_store_us : model.store_us);
  const double store_us =
      size * (write_us + (problem.m % 4 != 0 ? model.scalar_store_us : 0) + (may_read_c(problem) ? model.c_us : 0));
  double blocks_us = ceil_div(plan.whole_tiles, plan.blocks) *
                     (model.job_us + real(ceil_div(problem.k, tile.step_depth)) * step_us + store_us);
  double gather_us = 0;
  if (plan.sliced_tiles > 0) {
    const double part_written_us =
        model.job_us + (uses_scratch(plan) ? model.scratch_us + model.scratch_tile_us * size / plan.cluster : 0);
    blocks_us += plan.share * step_us + (plan.pitch % plan.share == 0 ? 1 : 2) * part_written_us;
    gather_us = store_us / plan.cluster + (plan.cluster > 1 ? model.cluster_tile_us * size : 0) +
                (uses_scratch(plan) ? model.part_us * size * plan.pitch / plan.share / plan.cluster : 0);
  }
  const Model::OfLayout& layout = sides.long_along_k ? model.along_k : model.across_k;
  const double memory = memory_us(problem, device);
  return model.launch_us +
         std::max(overlapped(blocks_us, layout.overlap_factor * memory), layout.least_factor * memory) + gather_us;
}

// The ways to share out tiles of one shape.
template <class Visitor>
constexpr void for_each_sharing(const GemmProblem& problem, const DeviceInfo& device, int tile, bool exchanged,
                                Visitor offer) {
  const auto tiles = static_cast<int>(tile_count(problem, tile, exchanged));
  const auto steps = static_cast<int>(ceil_div(problem.k, kTiles[tile].step_depth));
  const int sms = std::max(device.sm_count, 1);
  offer(Plan{tile, exchanged, std::min(tiles, sms), tiles});

  const int sliced = tiles % sms;
  if (sliced == 0 || std::int64_t{sliced} * steps > kMostWorkItems / 2) return;
  const auto offer_shares = [&](int share, int pitch, int cluster) {
    const int blocks = tiles > sliced ? sms : ceil_div(sliced * pitch, share);
    if (share < steps && pitch <= std::int64_t{kMostParts} * share * cluster)
      offer(Plan{tile, exchanged, blocks, tiles - sliced, sliced, share, pitch, cluster});
  };
  const int even_share = ceil_div(sliced * steps, sms);
  if (steps % even_share != 0) offer_shares(even_share, steps, 1);
  for (const int cluster : kClusters) {
    const int most = std::min(std::min(sms_for_clusters_of(cluster, device) / sliced, steps) / cluster, kMostParts);
    if (most == 0 || (cluster > 1 && tiles > sliced)) return;
    for (int clusters = most; clusters > 0; clusters = clusters > 2 ? clusters / 2 : clusters - 1) {
      const int share = ceil_div(steps, clusters * cluster);
      offer_shares(share, round_up(steps, share * cluster), cluster);
      if (clusters < most && cluster == 1) break;
    }
  }
}

template <class Visitor>
constexpr void for_each_plan(const Model& /*model*/, const GemmProblem& problem, const DeviceInfo& device,
                             std::size_t scratch_cap, Visitor offer) {
  for (int tile = 0; tile < std::ssize(kTiles); ++tile) {
    for (const bool exchanged : {false, true}) {
      if (exchanged && tile_count(problem, tile, true) >= tile_count(problem, tile, false)) continue;
      for_each_sharing(problem, device, tile, exchanged, [&](const Plan& plan) {
        const bool has_counters = std::size_t{kMultiplierWarps} * plan.sliced_tiles <= kCounterCount;
        if (has_counters && scratch_bytes(plan) <= scratch_cap) {
          offer(plan);
        }
      });
    }
  }
}

inline Fit fit(const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  if (device.compute_capability != 90) return {Decline::architecture};
  if (problem.element != Element::f32) return {Decline::element_type};
  if (!fits_strided_gemm(problem) || tile_count(problem, 0, false) > kMostWorkItems) return {Decline::shape};
  // The tensor core's truncation shows against cuBLAS's matrix-vector kernels, and in short sums, which cuBLAS
  // divides even further where the result is small.
  if (std::min(problem.m, problem.n) <= 16 || problem.k < (has_entries(problem, 300 * 300) ? 64 : 128))
    return {Decline::shape};
  const Costed<Plan> best = remembered<kModel>(problem, device, scratch_cap);
  if (!best.found()) return {Decline::scratch_cap};
  return {Decline::none, scratch_bytes(best.plan), best.us};
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::split_direct
