// Host-side choices of the split_wgmma kernel: panels, scratch layout, and how packing and tiles are divided.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/gemm/cost.h"
#include "kernels/gemm/fma_tiled_plan.h"
#include "kernels/gemm/integer_math.h"
#include "kernels/gemm/slicing.h"
#include "kernels/gemm/split_direct_plan.h"
#include "kernels/launch.h"
#include "kernels/registry.h"

namespace gemmshim::split_wgmma {

inline constexpr int kTile = 128;
inline constexpr int kStepDepth = 32;
inline constexpr int kPackedRowBytes = 128;  // one step of one row: 32 high halves, then 32 low halves
inline constexpr int kPackedStepBytes = kTile * kPackedRowBytes;
inline constexpr int kRowFactsBytes = 16;
inline constexpr int kPackStepsPerWarp = 4;  // which it holds in registers, for 8 rows

// Two halves hold 23 bits. That would show against cuBLAS in short sums, and in small results, where cuBLAS divides
// k. For those, split_direct stands in where it can, and else fma_tiled.
constexpr bool splits(const GemmProblem& problem) {
  return problem.k >= 128 && std::min(problem.m, problem.n) >= 128 && has_entries(problem, 600 * 600);
}

// The part of a problem that is packed at one time.
struct Panel {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t batch;

  [[nodiscard]] constexpr std::int64_t steps() const { return ceil_div(k, kStepDepth); }
  [[nodiscard]] constexpr std::int64_t row_tiles() const { return ceil_div(m, kTile); }
  [[nodiscard]] constexpr std::int64_t column_tiles() const { return ceil_div(n, kTile); }
  [[nodiscard]] constexpr std::int64_t tiles() const { return row_tiles() * column_tiles() * batch; }
};

// A job is a tile, or a slice of its k. The tiles that would leave the last wave part empty are cut into slices.
struct Schedule {
  int blocks = 0;
  int whole_tiles = 0;
  int sliced_tiles = 0;
  int slices = 1;
  bool paired = false;  // two halves of each tile in one wave: they run as a cluster, and meet in shared memory

  [[nodiscard]] constexpr int pieces() const { return sliced_tiles * slices; }
  [[nodiscard]] constexpr int jobs() const { return pieces() + whole_tiles; }
};

inline constexpr std::array kSliceCounts{1, 2, 3, 4, 5, 8, 11};
inline constexpr int kMostSlicesOfBlock = 4;

// How many columns of a sliced tile each of its blocks adds up. Columns are stored in fours.
constexpr int share_columns(int slices) { return round_up(ceil_div(kTile, slices), 4); }

constexpr Schedule schedule_with(const Panel& panel, const DeviceInfo& device, int slices) {
  const auto tiles = static_cast<int>(panel.tiles());
  const int sms = std::max(device.sm_count, 1);
  const int sliced_tiles = slices > 1 ? tiles % sms : 0;
  Schedule schedule{0, tiles - sliced_tiles, sliced_tiles, slices};
  schedule.blocks = std::min(sms, schedule.jobs());
  schedule.paired = slices == 2 && schedule.whole_tiles == 0 && schedule.pieces() == schedule.blocks;
  return schedule;
}

// Byte offsets in scratch memory.
struct ScratchLayout {
  std::size_t packed_b;  // packed A is at 0
  std::size_t facts_a;
  std::size_t facts_b;
  std::size_t rejected_jobs;
  std::size_t slice_sums;
  std::size_t end;
};

constexpr ScratchLayout scratch_layout(const Panel& panel, const Schedule& schedule) {
  std::size_t end = 0;
  const auto after = [&end](std::int64_t bytes) {
    return end += round_up(static_cast<std::size_t>(bytes), kScratchAlignment);
  };
  const std::int64_t tiles_a = panel.row_tiles() * panel.batch;
  const std::int64_t tiles_b = panel.column_tiles() * panel.batch;
  const std::int64_t parts = schedule.paired ? 0 : schedule.pieces();
  return {after(tiles_a * panel.steps() * kPackedStepBytes),
          after(tiles_b * panel.steps() * kPackedStepBytes),
          after(tiles_a * kTile * kRowFactsBytes),
          after(tiles_b * kTile * kRowFactsBytes),
          after(std::int64_t{round_up(schedule.jobs(), schedule.blocks)} * 4),
          after(parts * kTile * kTile * 4)};
}

// How the packing kernel covers an operand: a cluster takes a strip of rows, and its blocks divide k.
struct Packing {
  int warps = 8;
  int cluster = 1;
  int row_groups = 1;  // groups of 8 rows in a strip
};

inline constexpr int kMostPackWarps = 16;

// A block has no idle warps, as they would take the place of loads in flight: 37.6 against 40.0 us at 2048 x 1024 x
// 1280. Large blocks pay while they keep the cluster small: packing 2048^3 takes 20.6 against 23.4 us.
constexpr Packing packing(const Panel& panel) {
  const std::int64_t pieces = ceil_div(panel.steps(), kPackStepsPerWarp);
  if (pieces > kMostPackWarps * kMostClusterBlocks / 2) return {kMostPackWarps / 2, kMostClusterBlocks};
  Packing chosen;
  while (std::int64_t{chosen.cluster} * kMostPackWarps < pieces) chosen.cluster *= 2;
  while (pieces * chosen.row_groups * 2 <= kMostPackWarps / 2) chosen.row_groups *= 2;
  chosen.warps = static_cast<int>(ceil_div(pieces, chosen.cluster)) * chosen.row_groups;
  return chosen;
}

// How many steps one running sum covers. In B blocks of L steps, a sum of one sign errs by about sqrt(L / B + B) / 4
// units. Where cuBLAS divides k most it errs by 1.1, and by 1.7 on results from 2048 x 2048 up.
constexpr int block_steps(const GemmProblem& problem) {
  const std::int64_t most_steps_per_blocks = has_entries(problem, 2048 * 2048) ? 48 : 16;
  const std::int64_t steps = ceil_div(problem.k, kStepDepth);
  std::int64_t blocks = 1;
  while (blocks * blocks * most_steps_per_blocks < steps) ++blocks;
  return static_cast<int>(ceil_div(steps, blocks));
}

struct Plan {
  Panel panel{};
  Schedule schedule;
  Packing packing;
  int block_steps = 0;
};

// Halves the batch, then the longer side, until the packed operands fit under the cap. Never k: each panel along k
// would round D once more.
constexpr std::optional<Panel> largest_panel(const GemmProblem& problem, const DeviceInfo& device,
                                             std::size_t scratch_cap) {
  constexpr std::int64_t kMostRowsOrTiles = std::int64_t{1} << 24;
  Panel panel{problem.m, problem.n, problem.k, problem.batch};
  while (true) {
    const std::int64_t longest = std::max(panel.m, panel.n);
    if (std::max({longest, panel.k, panel.tiles()}) <= kMostRowsOrTiles &&
        scratch_layout(panel, schedule_with(panel, device, 1)).end <= scratch_cap) {
      return panel;
    }
    if (panel.batch > 1) {
      panel.batch = ceil_div(panel.batch, 2);
    } else if (longest > kTile) {
      (panel.m == longest ? panel.m : panel.n) = round_up(ceil_div(longest, 2), kTile);
    } else {
      return std::nullopt;
    }
  }
}

struct Model {
  using Plan = split_wgmma::Plan;

  double launches_us;
  double packing_factor;  // times one read of the operands from memory
  double cached_packing_factor;
  double step_us;
  double staging_us;  // of a tile
  double store_us;    // which overlaps with the next tile's steps
  double ragged_store_us;
  double staged_c_us;  // where the multipliers add it
  double c_us;
  double pair_us;
  double slice_store_us;
  double gather_us;
  double lone_gather_us;  // with no whole tiles between, the last block mostly adds up alone
  double part_us;         // for each slice that it adds
  double crowding_us;     // where every SM has written a part
};

inline constexpr Model kModel{.launches_us = 6.48,
                              .packing_factor = 2.6,
                              .cached_packing_factor = 2.77,
                              .step_us = 0.494,
                              .staging_us = 0.916,
                              .store_us = 2.16,
                              .ragged_store_us = 3.27,
                              .staged_c_us = 2.7,
                              .c_us = 5.86,
                              .pair_us = 4.14,
                              .slice_store_us = 3.03,
                              .gather_us = 2.82,
                              .lone_gather_us = 0.267,
                              .part_us = 0.276,
                              .crowding_us = 5.8};

constexpr double estimated_us(const Model& model, const GemmProblem& problem, const DeviceInfo& device,
                              const Plan& plan) {
  const Panel& panel = plan.panel;
  const Schedule& schedule = plan.schedule;
  const int sms = std::max(device.sm_count, 1);
  const double steps_us = model.step_us * real(panel.steps());
  const bool ragged = problem.m % 4 != 0;
  const bool stages_c = !ragged && panel.steps() <= plan.block_steps;
  const double c_us = !may_read_c(problem) ? 0 : stages_c ? model.staged_c_us : model.c_us;
  const double store_us =
      ((ragged ? model.ragged_store_us : model.store_us) + c_us) * kH200BytesPerUs / memory_bytes_per_us(device);
  double product_us = ceil_div(schedule.whole_tiles, sms) * (model.staging_us + overlapped(steps_us, store_us));
  if (schedule.paired) {
    product_us += steps_us / 2 + model.pair_us;
  } else if (schedule.pieces() > 0) {
    product_us += ceil_div(schedule.pieces(), sms) *
                      (model.staging_us + overlapped(steps_us / schedule.slices, model.slice_store_us)) +
                  model.gather_us + model.crowding_us * schedule.pieces() / sms;
    if (schedule.whole_tiles == 0) product_us += model.lone_gather_us + model.part_us * schedule.slices;
  }
  const double packed_bytes = real((panel.m + panel.n) * panel.k * panel.batch) * sizeof(float);
  const double packing_us = packed_bytes < 15e6 ? model.cached_packing_factor * packed_bytes / kH200BytesPerUs
                                                : model.packing_factor * packed_bytes / memory_bytes_per_us(device);
  const double panels = real(ceil_div(problem.m, panel.m)) * real(ceil_div(problem.n, panel.n)) *
                        real(ceil_div(problem.batch, panel.batch));
  return panels * (model.launches_us + packing_us + product_us);
}

template <class Visitor>
constexpr void for_each_plan(const Model& /*model*/, const GemmProblem& problem, const DeviceInfo& device,
                             std::size_t scratch_cap, Visitor offer) {
  const std::optional<Panel> panel = splits(problem) ? largest_panel(problem, device, scratch_cap) : std::nullopt;
  if (!panel) return;
  for (const int slices : kSliceCounts) {
    const Schedule schedule = schedule_with(*panel, device, slices);
    if (slices > panel->steps() || schedule.pieces() > kMostSlicesOfBlock * schedule.blocks ||
        (slices > 1 && schedule.pieces() == 0) || scratch_layout(*panel, schedule).end > scratch_cap) {
      return;
    }
    offer(Plan{*panel, schedule, packing(*panel), block_steps(problem)});
  }
}

// The kernel that does the work where this one does not split.
struct StandIn {
  Fit fit;
  bool is_split_direct;  // or else fma_tiled
};

inline StandIn stand_in(const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  const Fit direct = split_direct::fit(problem, device, scratch_cap);
  StandIn chosen{direct.accepted() ? direct : fma_tiled::fit(problem, device, scratch_cap), direct.accepted()};
  chosen.fit.last_resort = true;  // so that the rules name that kernel
  return chosen;
}

inline Fit fit(const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  if (device.compute_capability != 90) return {Decline::architecture};
  if (problem.element != Element::f32) return {Decline::element_type};
  if (!fits_strided_gemm(problem)) return {Decline::shape};
  if (!splits(problem)) return stand_in(problem, device, scratch_cap).fit;
  const Costed<Plan> best = remembered<kModel>(problem, device, scratch_cap);
  if (!best.found()) return {Decline::scratch_cap};
  // One block redoes a tile that the guard rejects, so with few tiles hard data would take several times cuBLAS's
  // time. Those are left to split_direct, which is about as fast there.
  const bool few_tiles = 20 * best.plan.panel.tiles() < std::int64_t{9} * device.sm_count;
  return {Decline::none, scratch_layout(best.plan.panel, best.plan.schedule).end, best.us, few_tiles};
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::split_wgmma
