// The host-side choices that tf32_wgmma and half_wgmma share: slices of k, panels, scratch and the cost model.
//
// Both pack their operands in 16 bits and make one tensor-core product of each term. A cluster of two blocks takes a
// square tile, of which each has half the columns.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/gemm/common/cost.h"
#include "kernels/gemm/common/panels.h"
#include "kernels/gemm/wide_tile/sizes.h"

namespace gemmshim::one_product {

inline constexpr int kTile = wide_tile::kWideLines;
using wide_tile::kCluster;
inline constexpr int kStepDepth = wide_tile::kStepBytes / 2;
inline constexpr int kWarpColumns = 16;
inline constexpr int kTileWarps = kTile / kWarpColumns;

// Every tile divides k alike, and its slices and blocks are added in order. This alone fixes the bits.
struct Division {
  int slices = 1;
  int block_steps = 1 << 20;  // the most that the tensor core adds up at a time; see totals.cuh
};

constexpr int steps_of(std::int64_t k) { return static_cast<int>(ceil_div(k, kStepDepth)); }
constexpr int clusters_of(const DeviceInfo& device) { return std::max(device.sm_count / kCluster, 1); }

// Counts of a panel's whole batch.
struct Tiling {
  std::int64_t of_a;
  std::int64_t of_b;
  std::int64_t tiles;

  template <class Panel>
  constexpr explicit Tiling(const Panel& panel)
      : of_a(ceil_div<std::int64_t>(panel.m, kTile) * panel.batch),
        of_b(ceil_div<std::int64_t>(panel.n, kTile) * panel.batch),
        tiles(of_a * ceil_div<std::int64_t>(panel.n, kTile)) {}
};

// Byte offsets in scratch memory. Packed A is at 0. A kernel's Plan gives the room for a packed entry, kEntryBytes,
// and for all else that it keeps, own_bytes().
struct ScratchLayout {
  std::size_t packed_b;
  std::size_t partials;
  std::size_t own;
  std::size_t end;

  template <class Panel, class Plan>
  constexpr ScratchLayout(const Panel& panel, const Plan& plan) {
    const Tiling tiling(panel);
    const std::size_t lines_bytes = std::size_t{kTile} * kStepDepth * Plan::kEntryBytes * steps_of(panel.k);
    packed_b = tiling.of_a * lines_bytes;
    partials = packed_b + tiling.of_b * lines_bytes;
    own = partials + (plan.slices > 1 ? sizeof(float) * kTile * kTile * tiling.tiles * plan.slices : 0);
    end = own + Plan::own_bytes(tiling);
  }
};

template <class Plan>
constexpr std::optional<GemmProblem> panel_under(std::size_t scratch_cap, const GemmProblem& problem,
                                                 const Plan& plan) {
  constexpr double kMostPackedEntries = 0x1p36;  // so that blocks of packing can be numbered
  const std::int64_t most_tiles = plan.slices > 1 ? kCounterCount / kTileWarps : 1 << 22;
  return largest_panel(problem, kTile, [&](const GemmProblem& panel) {
    const Tiling tiling(panel);
    return tiling.tiles <= most_tiles &&
           real(tiling.of_a + tiling.of_b) * kTile * kStepDepth * steps_of(panel.k) <= kMostPackedEntries &&
           ScratchLayout(panel, plan).end <= scratch_cap;
  });
}

template <class PlanType>
struct ModelOf {
  using Plan = PlanType;

  double launches_us;
  // Times the time that memory takes for what packing reads and writes.
  double along_k_factor;
  double across_k_factor;
  double unaligned_factor;  // more
  double step_us;
  double crowded_step_us;  // more, where every SM is busy: the clock falls
  double job_us;
  double block_us;  // for each further block of k
  double gelu_us;
  // Times the time that memory takes for the result.
  double store_factor;
  double unaligned_store_factor;
  double c_factor;
  double slice_us;  // to hand one in
  double part_us;   // for each slice that the last block adds
};

template <class Plan>
constexpr double packing_us(const ModelOf<Plan>& model, const GemmProblem& panel, const DeviceInfo& device) {
  const std::int64_t entry_bytes = EntryBytes(panel).operand;
  const auto bytes = [&](std::int64_t lines, bool along_k) {
    const bool unaligned = (along_k ? panel.k : lines) * entry_bytes % 16 != 0;
    return real(lines * panel.batch) * real(panel.k) * real(entry_bytes + 2) *
           ((along_k ? model.along_k_factor : model.across_k_factor) + (unaligned ? model.unaligned_factor : 0));
  };
  return (bytes(panel.m, panel.a.transposed()) + bytes(panel.n, !panel.b.transposed())) / device.memory_bytes_per_us;
}

template <class Plan>
constexpr double product_us(const ModelOf<Plan>& model, const GemmProblem& panel, const DeviceInfo& device,
                            const Plan& plan) {
  const std::int64_t jobs = Tiling(panel).tiles * plan.slices;
  const double waves = real(ceil_div(jobs, clusters_of(device)));
  const double full_waves = real(jobs) / clusters_of(device);
  const int steps = ceil_div(steps_of(panel.k), plan.slices);
  const double job_us = model.job_us + steps * model.step_us +
                        (ceil_div(steps, plan.block_steps) - 1) * model.block_us +
                        (panel.activation == Activation::gelu ? model.gelu_us / plan.slices : 0);
  const double stored_us =
      real(panel.m * panel.n * panel.batch * EntryBytes(panel).result) / device.memory_bytes_per_us;
  const double store_factor =
      (panel.m % 8 != 0 ? model.unaligned_store_factor : model.store_factor) + (may_read_c(panel) ? model.c_factor : 0);
  const double gather_us = plan.slices > 1 ? full_waves * model.slice_us + plan.slices * model.part_us : 0;
  return waves * job_us + full_waves * steps * model.crowded_step_us + store_factor * stored_us + gather_us;
}

template <class Plan>
constexpr double estimated_us(const ModelOf<Plan>& model, const GemmProblem& problem, const DeviceInfo& device,
                              const Plan& plan) {
  const GemmProblem panel = panel_under(kUsualScratch, problem, plan).value_or(problem);
  const double panels = real(ceil_div(problem.m, panel.m)) * real(ceil_div(problem.n, panel.n)) *
                        real(ceil_div(problem.batch, panel.batch));
  return panels * (model.launches_us + packing_us(model, panel, device) + product_us(model, panel, device, plan));
}

template <class Plan, class Visitor>
constexpr void for_each_plan(const ModelOf<Plan>& /*model*/, const GemmProblem& problem, const DeviceInfo& device,
                             Visitor offer) {
  constexpr std::array kSliceCounts{1, 2, 3, 4, 5, 6, 7, 8, 11, 13, 16, 22, 33};
  constexpr int kLeastSliceSteps = 4;
  constexpr int kMostWavesOfSlices = 8;
  const std::optional<GemmProblem> panel = panel_under(kUsualScratch, problem, Plan{});
  if (!panel) return;
  const int block_steps = Plan::longest_block(problem) / kStepDepth;
  for (const int slices : kSliceCounts) {
    const bool too_many = slices * kLeastSliceSteps > steps_of(problem.k) ||
                          Tiling(*panel).tiles * slices > kMostWavesOfSlices * clusters_of(device);
    if (slices > 1 && too_many) return;
    if (const Plan plan{{slices, block_steps}}; panel_under(kUsualScratch, problem, plan)) offer(plan);
  }
}

template <class Plan>
Fit fit(const ModelOf<Plan>& model, const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  if (!fits_strided_gemm(problem)) return {Decline::shape};
  if (const Decline decline = Plan::decline(problem); decline != Decline::none) return {decline};
  const Costed<Plan> best = search(model, problem, device);
  if (!best.found()) return {Decline::shape};
  return fit_of_panel(panel_under(scratch_cap, problem, best.plan), best,
                      [&](const GemmProblem& panel) { return ScratchLayout(panel, best.plan).end; });
}

}  // namespace gemmshim::one_product
