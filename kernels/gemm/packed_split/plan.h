// The host-side choices that split_wgmma and split_mma share: chunks, panels, scratch layout and how tiles are divided.
//
// Each kernel names itself by a struct of `Traits`: kHasClusters says whether its blocks may form clusters.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/gemm/common/cost.h"
#include "kernels/gemm/common/first_tier_sizes.h"
#include "kernels/gemm/common/mirror.h"
#include "kernels/gemm/common/panels.h"
#include "kernels/gemm/common/split_k.h"
#include "kernels/gemm/common/tile_list.h"
#include "kernels/gemm/split_direct/plan.h"
#include "kernels/integer_math.h"
#include "kernels/launch.h"
#include "kernels/problem/real_form.h"
#include "kernels/registry.h"

namespace gemmshim::packed_split {

inline constexpr int kPackedStepBytes = kTile * kStepDepth * 4;  // a high and a low half of each entry
inline constexpr int kLeastJobSteps = 2;
inline constexpr int kPackStepsPerWarp = 4;  // which it holds in registers, for 8 rows

// Two halves hold 23 bits. That would show against cuBLAS in short sums, and in small results, where cuBLAS divides k.
constexpr bool splits(const GemmProblem& problem) {
  return problem.k >= 128 && std::min(problem.m, problem.n) >= 128 && has_entries(problem, 600 * 600);
}

constexpr int steps_of(std::int64_t k) { return static_cast<int>(ceil_div(k, kStepDepth)); }

constexpr std::int64_t tile_count(const GemmProblem& panel) { return TileList::count(panel); }

// Whether only a triangle of D is wanted. It is then square, and no batch.
constexpr bool is_triangle(const GemmProblem& problem) { return problem.d.structure != Structure::general; }

// What a call is. All sizes in this file are those of its real form.
enum class Form : std::int16_t {
  real,
  complex,
  complex_in_scratch,  // whose sums go there first, as the real epilogue cannot finish them
};

// The second tier reads strided copies of complex operands, so its C and D cannot be arrays of pointers.
constexpr Form form_of(const GemmProblem& problem) {
  if (!is_complex(problem.type)) return Form::real;
  return may_have_complex_scalars(problem) || problem.pointer_arrays ? Form::complex_in_scratch : Form::complex;
}

// How every tile of a call divides k, whichever blocks do the work. This alone fixes the order of summation.
template <class Traits>
struct PlanOf {
  int slices = 1;              // whose sums are added in order
  int block_steps = 0;         // the most that one running sum covers; a longer slice is the sum of several
  int second_tier_slices = 1;  // likewise, for the entries that the guard rejects
  int second_tier_block_depth = 0;
  Form form = Form::real;
  std::int16_t halves = 0;  // if B turns out to be A, it computes one triangle and copies it. That changes no bit
  int chunks = 1;           // of k, each packed and multiplied by itself, and added to D
};

// Panels of a small result would each pack its long lines again, and leave SMs idle. Where there is a C to add, chunks
// would each round at its size.
constexpr int chunk_count(const GemmProblem& given) {
  constexpr std::int64_t kLongestSide = 4096;
  constexpr double kMostInOne = 385 << 20;
  constexpr double kChunkBytes = 200 << 20;
  if (may_read_c(given) || given.batch > 1 || given.pointer_arrays || form_of(given) == Form::complex_in_scratch ||
      std::max(given.m, given.n) > kLongestSide)
    return 1;
  const double bytes = operand_bytes(real_form(given));
  return bytes <= kMostInOne ? 1 : static_cast<int>(bytes / kChunkBytes) + 1;
}

constexpr std::int64_t chunk_start(std::int64_t k, int chunk, int chunks) {
  return chunk == chunks ? k : k / kStepDepth * chunk / chunks * kStepDepth;
}

// The real form of the last chunk, which is the deepest. Plans are made for it.
constexpr GemmProblem planned_form(GemmProblem given, int chunks) {
  if (chunks > 1) {
    given.k -= chunk_start(given.k, chunks - 1, chunks);
    given.beta = {1};
  }
  return real_form(given);
}

// One block can add up all slices of a tile only if each is one running sum: it has room for one more total, not two.
template <class Traits>
constexpr bool allows_whole_tiles(const PlanOf<Traits>& plan, std::int64_t k) {
  return plan.slices == 1 || ceil_div(steps_of(k), plan.slices) <= plan.block_steps;
}

// Who does a panel's work. A job is a whole tile, or one slice of a tile that would leave the last wave part empty.
struct Schedule {
  int width = 0;  // blocks that run side by side
  int whole_tiles = 0;
  int sliced_tiles = 0;
  bool paired = false;  // two slices of each tile in one wave: they run as a cluster, and meet in shared memory

  // In split_wgmma, slices come first, then the whole tiles. Then a block that had no slice may have time to add a
  // tile's slices up.
  [[nodiscard]] constexpr bool has_gather_jobs() const { return whole_tiles > 0; }

  [[nodiscard]] constexpr int jobs(int slices) const {
    return whole_tiles + sliced_tiles * (slices + (has_gather_jobs() ? 1 : 0));
  }
};

template <class Traits>
constexpr Schedule schedule_of(int tiles, std::int64_t k, const PlanOf<Traits>& plan, const DeviceInfo& device) {
  const int sms = std::max(device.sm_count, 1);
  const int sliced_tiles = plan.slices == 1 ? 0 : allows_whole_tiles(plan, k) ? tiles % sms : tiles;
  return {sms, tiles - sliced_tiles, sliced_tiles, Traits::kHasClusters && plan.slices == 2 && 2 * tiles <= sms};
}

// Either kernel's second tier divides its work as split_direct's widest tile does.
constexpr split_direct::Plan second_tier_plan(int slices) {
  return {.tile = static_cast<int>(split_direct::kTiles.size()) - 1, .slices = slices};
}

constexpr std::size_t packed_bytes(std::int64_t lines, const GemmProblem& panel) {
  return static_cast<std::size_t>(ceil_div(lines, kTile) * panel.batch) * steps_of(panel.k) * kPackedStepBytes;
}

// Byte offsets in scratch memory. Packed A is at 0. What the second tier needs takes the place of what the first is
// done with.
struct ScratchLayout {
  std::size_t packed_b;
  std::size_t partials;
  std::size_t second_tier_partials;
  std::size_t complex_sums;
  std::size_t facts_a;
  std::size_t facts_b;
  std::size_t masks;
  std::size_t rejected_tiles;
  std::size_t rejected_count;
  std::size_t end;
};

template <class Traits>
constexpr ScratchLayout scratch_layout(const GemmProblem& panel, const PlanOf<Traits>& plan, const Schedule& schedule) {
  const auto tiles = static_cast<std::size_t>(tile_count(panel));
  const auto facts_bytes = [&](std::int64_t lines) {
    return static_cast<std::size_t>(round_up(lines, kTile) * panel.batch) * kLineFactsBytes;
  };
  const std::size_t parts = schedule.paired ? 0 : static_cast<std::size_t>(schedule.sliced_tiles) * plan.slices;
  ScratchLayout layout{.packed_b = packed_bytes(panel.m, panel)};
  layout.partials = layout.packed_b + packed_bytes(panel.n, panel);
  layout.second_tier_partials = plan.form == Form::real ? 0 : layout.partials;
  layout.complex_sums =
      std::max(layout.partials + parts * kTile * kTile * sizeof(float),
               layout.second_tier_partials +
                   split_direct::scratch_bytes(tile_count(panel), second_tier_plan(plan.second_tier_slices)));
  layout.facts_a =
      layout.complex_sums + (plan.form == Form::complex_in_scratch ? tiles * kTile * kTile * sizeof(float) : 0);
  layout.facts_b = layout.facts_a + facts_bytes(panel.m);
  layout.masks = layout.facts_b + facts_bytes(panel.n);
  layout.rejected_tiles = layout.masks + tiles * kTileMaskBytes;
  layout.rejected_count = layout.rejected_tiles + tiles * kRejectedTileBytes;
  layout.end = layout.rejected_count + sizeof(int);
  return layout;
}

// How the packing kernel covers an operand: a cluster takes a strip of rows, and its blocks divide k.
struct Packing {
  int warps = 8;
  int cluster = 1;
  int row_groups = 1;  // groups of 8 rows in a strip
};

inline constexpr int kMostPackWarps = 16;

// How many steps one running sum covers. In B blocks of L steps, a sum of one sign errs by about sqrt(L / B + B) / 4
// units. Where cuBLAS divides k most it errs by 1.1, and by 1.7 on results from 2048 x 2048 up.
constexpr int block_steps(const GemmProblem& problem) {
  const std::int64_t most_steps_per_blocks = has_entries(problem, 2048 * 2048) ? 48 : 16;
  const std::int64_t steps = ceil_div(problem.k, kStepDepth);
  std::int64_t blocks = 1;
  while (blocks * blocks * most_steps_per_blocks < steps) ++blocks;
  return static_cast<int>(ceil_div(steps, blocks));
}

// Nobody knows beforehand how many tiles the guard will reject, so the time for one counts as much as that for all.
constexpr int second_tier_slices(const GemmProblem& problem, const DeviceInfo& device) {
  constexpr std::size_t kAlwaysRoom = 12 << 20;
  constexpr int kStepsOfJob = 6;  // what starting and finishing one cost
  const std::int64_t tiles = tile_count(problem);
  if (tiles > split_direct::kMostTilesWithParts) return 1;
  const std::size_t room = std::max(packed_bytes(problem.m, problem) + packed_bytes(problem.n, problem), kAlwaysRoom);
  const auto steps_taken = [&](int slices) {
    const std::int64_t waves = ceil_div(tiles * slices, std::max(device.sm_count, 1));
    return (waves + 1) * (ceil_div(steps_of(problem.k), slices) + kStepsOfJob) + slices - 1;
  };
  int best = 1;
  for (int slices = 2; slices <= split_direct::kMostParts; ++slices) {
    if (split_direct::scratch_bytes(tiles, second_tier_plan(slices)) > room) break;
    if (steps_taken(slices) < steps_taken(best)) best = slices;
  }
  return best;
}

template <class Traits>
constexpr std::size_t scratch_bytes(const GemmProblem& panel, const PlanOf<Traits>& plan, const DeviceInfo& device) {
  return scratch_layout(panel, plan, schedule_of(static_cast<int>(tile_count(panel)), panel.k, plan, device)).end;
}

template <class Traits>
constexpr bool fits_under(std::size_t scratch_cap, const GemmProblem& panel, const PlanOf<Traits>& plan,
                          const DeviceInfo& device) {
  constexpr std::int64_t kMostRowsOrTiles = std::int64_t{1} << 24;
  const std::int64_t tiles = tile_count(panel);
  if (std::max({panel.m, panel.n, tiles}) > kMostRowsOrTiles) return false;
  const bool has_counters = (allows_whole_tiles(plan, panel.k) || tiles <= std::int64_t{kCounterCount}) &&
                            (plan.second_tier_slices == 1 || tiles <= split_direct::kMostTilesWithParts);
  return has_counters && scratch_bytes(panel, plan, device) <= scratch_cap;
}

// A triangle that does not fit is halved, down to one column of tiles. This leaves room for that, even if it is
// complex.
inline constexpr int kLeastPanelOfTriangle = 2 * kTile;

template <class Traits>
constexpr std::optional<GemmProblem> panel_under(std::size_t scratch_cap, GemmProblem problem,
                                                 const PlanOf<Traits>& plan, const DeviceInfo& device) {
  const auto fits = [&](const GemmProblem& panel) { return fits_under(scratch_cap, panel, plan, device); };
  if (!is_triangle(problem)) return largest_panel(problem, kTile, fits);
  if (fits(problem)) return problem;
  problem.d.structure = Structure::general;
  return largest_panel(problem, kLeastPanelOfTriangle, fits);
}

// The panel for which plans are made, whatever the cap really is: the one that a captured call gets by default. A plan
// for a larger one would leave SMs idle there. Nothing if k is too deep for this kernel.
template <class Plan>
constexpr std::optional<GemmProblem> usual_panel(const GemmProblem& problem, const DeviceInfo& device) {
  constexpr std::size_t kMostScratch = 768 << 20;
  const std::optional<GemmProblem> panel = panel_under(kUsualScratch, problem, Plan{}, device);
  return panel || is_triangle(problem) ? panel : panel_under(kMostScratch, problem, Plan{}, device);
}

// Of the launches that only a complex product has.
constexpr double complex_passes_us(const GemmProblem& problem, const DeviceInfo& device, Form form) {
  constexpr double kLaunchUs = 2.5;
  if (form == Form::real) return 0;
  return form == Form::complex ? kLaunchUs
                               : 2 * kLaunchUs + 2.5 * result_bytes(problem) / bytes_per_us(problem, device);
}

// The time of a call, from those of the panel for which it was planned. `problem` is its planned_form().
template <class Traits>
constexpr double call_us(const GemmProblem& problem, const GemmProblem& panel, const DeviceInfo& device,
                         const PlanOf<Traits>& plan, double before_product_us, double product_us) {
  const double down = real(ceil_div(problem.m, panel.m));
  const double across = real(ceil_div(problem.n, panel.n));
  double panels = down * across * real(ceil_div(problem.batch, panel.batch));
  if (is_triangle(problem)) {
    panels = (panels + std::max(down, across)) / 2;
    product_us *= real(tile_count(problem)) / real(tile_count(panel)) / panels;
  }
  return plan.chunks * (panels * (before_product_us + product_us) + complex_passes_us(problem, device, plan.form));
}

template <class Model, class Visitor>
constexpr void for_each_plan(const Model& /*model*/, const GemmProblem& given, const DeviceInfo& device,
                             Visitor offer) {
  using Plan = typename Model::Plan;
  const int chunks = chunk_count(given);
  const GemmProblem problem = planned_form(given, chunks);
  constexpr std::array kSliceCounts{1, 2, 3, 4, 5, 6, 8, 11};
  constexpr int kMostWavesOfSlices = 5;
  const std::optional<GemmProblem> panel = splits(problem) ? usual_panel<Plan>(problem, device) : std::nullopt;
  if (!panel) return;
  Plan plan{1,
            block_steps(problem),
            second_tier_slices(*panel, device),
            split_direct::block_depth(problem),
            form_of(given),
            0,
            chunks};
  for (const int slices : kSliceCounts) {
    plan.slices = slices;
    const Schedule schedule = schedule_of(static_cast<int>(tile_count(*panel)), problem.k, plan, device);
    const int pieces = schedule.sliced_tiles * slices;
    if (slices * kLeastJobSteps > steps_of(problem.k)) return;
    if (slices == 1 || (pieces > 0 && pieces <= kMostWavesOfSlices * schedule.width)) offer(plan);
  }
}

// The lower triangle of a matrix's product with its own transpose.
constexpr GemmProblem half_of(GemmProblem problem) {
  problem.d.structure = problem.a.conjugated() != problem.b.conjugated() ? Structure::hermitian : Structure::symmetric;
  return problem;
}

constexpr bool may_be_symmetric(const GemmProblem& p) {
  return p.m == p.n && p.a.transposed() != p.b.transposed() && p.batch == 1 && !p.pointer_arrays && !may_read_c(p) &&
         !is_triangle(p);
}

// Level 3 runs a plan on windows of its product, so the plan's word for the shape will not do.
constexpr bool is_by_own_transpose(const GemmProblem& p) {
  return may_be_symmetric(p) && p.a.data == p.b.data && p.a.ld == p.b.ld && p.bias.data == nullptr;
}

template <class Model>
constexpr bool gains_by_halving(const Model& model, const GemmProblem& p, const DeviceInfo& device,
                                const Costed<typename Model::Plan>& whole) {
  return may_be_symmetric(p) && whole.plan.form != Form::complex_in_scratch &&
         estimated_us(model, half_of(p), device, whole.plan) + mirroring_us(result_bytes(p), device) < 0.9 * whole.us;
}

template <class Model>
Fit fit(const Model& model, const GemmProblem& given, const DeviceInfo& device, std::size_t scratch_cap) {
  if (!fits_strided_gemm(given)) return {Decline::shape};
  if (given.a.structure != Structure::general || given.b.structure != Structure::general) return {Decline::shape};
  if (is_triangle(given) && form_of(given) == Form::complex_in_scratch) return {Decline::shape};
  const GemmProblem problem = real_form(given);
  if (!fits_strided_gemm(problem)) return {Decline::shape};
  if (!splits(problem)) return {Decline::too_small};
  auto best = search(model, given, device);
  if (!best.found()) return {Decline::shape};
  best.plan.halves = gains_by_halving(model, given, device, best) ? 1 : 0;
  return fit_of_panel(panel_under(scratch_cap, planned_form(given, best.plan.chunks), best.plan, device), best,
                      [&](const GemmProblem& panel) { return scratch_bytes(panel, best.plan, device); });
}

}  // namespace gemmshim::packed_split
