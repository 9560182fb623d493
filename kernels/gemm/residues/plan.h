// Host-side choices that residue_wgmma and residue_mma share: slices by a cost model, and panels and windows by the
// cap.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/gemm/common/borrowed_model.h"
#include "kernels/gemm/common/panels.h"
#include "kernels/gemm/fp64_tiled/plan.h"
#include "kernels/gemm/residues/layout.h"

namespace gemmshim::residues {

inline constexpr TypeSet kTypes = kDoubleTypes;

// Below these sides the tiles are mostly empty, and below this depth the guard has too few terms to go by.
inline constexpr int kLeastSide = 128;

struct Plan {
  int slices = 1;
  int chain_depth = 0;  // of the second tier, as in fp64_tiled
};

constexpr int steps_of(std::int64_t depth) { return static_cast<int>(ceil_div(depth, kStepDepth)); }

// Slices differ by at most a step.
constexpr std::int64_t slice_start(std::int64_t k, int slice, int slices) {
  return std::min(k, std::int64_t{steps_of(k)} * slice / slices * kStepDepth);
}

constexpr PlaneSizes plane_sizes(const GemmProblem& problem, const Plan& plan) {
  return {parts_of(problem.type), ceil_div(steps_of(problem.k), plan.slices)};
}

// Slices add up in D. But where there is a C to add, each would round at its size, so they add up in scratch first.
constexpr std::size_t totals_bytes(const GemmProblem& panel, const Plan& plan) {
  const std::int64_t entries = plan.slices > 1 && may_read_c(panel) ? panel.m * panel.n * panel.batch : 0;
  return round_up(static_cast<std::size_t>(entries * bytes_of(panel.type)), kScratchAlignment);
}

// One operand stays packed while the other's windows pass by it.
struct Windows {
  Squares size;
  bool holds_a = false;

  // Each operand's strips, times how often they are packed.
  [[nodiscard]] constexpr double packed_strips(const Squares& panel) const {
    const std::int64_t down = ceil_div(panel.rows, size.rows);
    const std::int64_t across = ceil_div(panel.columns, size.columns);
    return real(panel.rows * (holds_a || down == 1 ? 1 : across) +
                panel.columns * (!holds_a || across == 1 ? 1 : down)) *
           real(panel.batch);
  }

  [[nodiscard]] constexpr double count(const Squares& panel) const {
    return real(ceil_div(panel.rows, size.rows) * ceil_div(panel.columns, size.columns) *
                ceil_div(panel.batch, size.batch));
  }
};

// The windows that pack least and are fewest. One square must fit.
constexpr Windows windows_within(std::size_t bytes, const Squares& panel, const PlaneSizes& sizes) {
  const auto even_share = [](std::int64_t all, std::size_t most) {
    return ceil_div(all, ceil_div(all, static_cast<std::int64_t>(std::min<std::size_t>(most, all))));
  };
  if (const std::size_t matrices = bytes / sizes.of_residues({panel.rows, panel.columns, 1}); matrices > 0)
    return {{panel.rows, panel.columns, even_share(panel.batch, matrices)}};

  constexpr double kWindowBytes = 60e6;  // that could be packed in the time of a window's launches and its last wave
  const std::size_t strip = sizes.of_residues({1, 0, 1});
  const std::size_t square = sizes.of_residues({1, 1, 1}) - 2 * strip;
  const auto cost = [&](const Windows& windows) {
    return windows.packed_strips(panel) * static_cast<double>(strip) + windows.count(panel) * kWindowBytes;
  };
  Windows best{{1, 1, 1}};
  for (const bool holds_a : {false, true}) {
    const std::int64_t all_held = holds_a ? panel.rows : panel.columns;
    const std::int64_t all_passing = holds_a ? panel.columns : panel.rows;
    std::int64_t held = even_share(all_held, (bytes - strip) / (strip + square));
    while (true) {
      const std::int64_t passing = even_share(all_passing, (bytes - held * strip) / (strip + held * square));
      const Windows windows{{holds_a ? held : passing, holds_a ? passing : held, 1}, holds_a};
      if (cost(windows) < cost(best)) best = windows;
      if (passing >= held || passing == all_passing) break;
      held = even_share(all_held, held * 7 / 8);
    }
  }
  return best;
}

struct Division {
  GemmProblem panel;
  Windows windows;
  std::size_t scratch_bytes;
};

// Nothing if not even one square fits.
constexpr std::optional<Division> divide_under(std::size_t cap, const GemmProblem& problem, const Plan& plan) {
  constexpr std::int64_t kLargestPanel = 1 << 16;  // in squares, so that ints number its jobs and threads
  const PlaneSizes sizes = plane_sizes(problem, plan);
  const std::optional<GemmProblem> panel = largest_panel(problem, kSquare, [&](const GemmProblem& part) {
    const Squares squares = squares_of(part);
    if (squares.count() > kLargestPanel) return false;
    const std::size_t fixed = totals_bytes(part, plan) + ScratchLayout(squares, sizes.parts).planes;
    return fixed <= cap / 4 && fixed + std::max(sizes.of_magnitudes(squares), sizes.of_residues({1, 1, 1})) <= cap;
  });
  if (!panel) return std::nullopt;
  const Squares squares = squares_of(*panel);
  const std::size_t fixed = totals_bytes(*panel, plan) + ScratchLayout(squares, sizes.parts).planes;
  const Windows windows = windows_within(cap - fixed, squares, sizes);
  return Division{*panel, windows, fixed + std::max(sizes.of_magnitudes(squares), sizes.of_residues(windows.size))};
}

// For data that the guard accepts.
struct Model {
  using Plan = residues::Plan;

  double slice_us;  // its launches
  double window_us;
  double survey_factor;  // these three multiply the time of a pass's bytes
  double packing_factor;
  double recovery_factor;
  double step_us;  // of half a square in one plane
  double job_us;
};

constexpr double estimated_us(const Model& model, const GemmProblem& problem, const DeviceInfo& device,
                              const Plan& plan) {
  constexpr std::size_t kUsualCap = 600 << 20;  // an eager call's share of the default
  const std::optional<Division> division = divide_under(kUsualCap, problem, plan);
  if (!division) return Costed<Plan>::kNever;
  const Squares panel = squares_of(division->panel);
  const PlaneSizes sizes = plane_sizes(problem, plan);
  const int planes = planes_of(sizes.parts);
  const double entry_bytes = real(bytes_of(problem.type));
  const double steps = real(steps_of(problem.k)) / plan.slices;
  const double strip_entries = steps * kStepBytes;
  const double share = problem.d.structure == Structure::general ? 1 : 0.5 + 0.5 / real(panel.rows);
  const double squares = share * real(panel.count());
  const double windows = std::max(1.0, share * division->windows.count(panel));
  const double packed = std::max(real(panel.strips()), share * division->windows.packed_strips(panel)) * strip_entries;
  const double reads_of_c = (plan.slices - (may_read_c(problem) ? 0.0 : 1.0)) / plan.slices;

  const double bytes = model.survey_factor * real(panel.strips()) * strip_entries * entry_bytes +
                       model.packing_factor * packed * (entry_bytes + planes) +
                       model.recovery_factor * squares * kSquareEntries * (planes + entry_bytes * (1 + reads_of_c));
  const double waves = 2 * squares * planes / std::max(device.sm_count, 1) + windows / 2;
  // Where an SM has two FP64 units, the passes wait for those.
  const double fp64_instructions =
      3 * sizes.parts * packed + squares * kSquareEntries * (3 * planes + 14 * sizes.parts);
  const double slow_us = device.slow_fp64 ? fp64_instructions / 4000 / std::max(device.sm_count, 1) : 0;
  const double slice_us = model.slice_us + windows * model.window_us +
                          std::max(bytes / device.memory_bytes_per_us, slow_us) +
                          waves * (model.job_us + steps * model.step_us);
  return slice_us * plan.slices * real(squares_of(problem).count()) / real(panel.count());
}

template <class Visitor>
constexpr void for_each_plan(const Model& /*model*/, const GemmProblem& problem, const DeviceInfo& device,
                             Visitor offer) {
  constexpr int kShallowestSlice = 2048;
  const int chain = fp64_tiled::chain_depth(problem, device);
  const auto fewest = static_cast<int>(ceil_div(problem.k, kDeepestSlice));
  for (const int halves : {2, 3, 4, 8}) {
    const int slices = fewest * halves / 2;
    if (halves == 2 || (slices > fewest && problem.k / slices >= kShallowestSlice)) offer(Plan{slices, chain});
  }
}

template <class OwnPlan>
Fit fit(const BorrowedModel<Model, OwnPlan>& model, const GemmProblem& problem, const DeviceInfo& device,
        std::size_t scratch_cap) {
  if (!fits_strided_gemm(problem) || problem.a.structure != Structure::general ||
      problem.b.structure != Structure::general)
    return {Decline::shape};
  if (std::min({problem.m, problem.n, problem.k}) < kLeastSide || fp64_tiled::needs_compensation(problem))
    return {Decline::too_small};
  const auto best = search(model, problem, device);
  if (!best.found()) return {Decline::shape};
  const std::optional<Division> division = divide_under(scratch_cap, problem, best.plan);
  return {division ? Decline::none : Decline::scratch_cap, division ? division->scratch_bytes : 0, best.us,
          AnyPlan(best.plan)};
}

}  // namespace gemmshim::residues
