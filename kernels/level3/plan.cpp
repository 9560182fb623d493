#include "kernels/level3/plan.h"

#include <algorithm>

#include "kernels/gpus/profile.h"
#include "kernels/level3/recipes.h"

namespace gemmshim::level3 {
namespace {

constexpr std::size_t kAnyScratch = std::size_t{1} << 40;

// Whatever the cap, or the bits would follow it.
bool is_faster(const Fit& fit, const Fit& other) {
  return fit.accepted_with_any_scratch() &&
         (!other.accepted_with_any_scratch() || fit.estimated_us < other.estimated_us);
}

double step_us(const Level3Model& model, const DeviceInfo& device, const Merge& merge) {
  const double share = merge.c.structure == Structure::general ? 1 : 0.5;
  const double passes = merge.beta.given.may_be_nonzero() ? 3 : 2;
  const double bytes = passes * share * real(merge.rows) * real(merge.columns) * real(bytes_of(merge.c.type));
  return model.launch_us + model.merge_factor * bytes / device.memory_bytes_per_us;
}

double step_us(const Level3Model& model, const DeviceInfo& /*device*/, const RealDiagonal& /*diagonal*/) {
  return model.launch_us;
}

double step_us(const Level3Model& /*model*/, const DeviceInfo& device, const Mirroring& mirroring) {
  const auto& [row, column, rows, columns] = mirroring.window;
  return mirroring_us(2 * real(rows) * real(columns) * real(bytes_of(mirroring.from.type)), device);
}

// What a block of a sweep adds where an SM has only two FP64 units. Its warps' instructions then take 16 cycles each.
// That leaves all but the largest triangles to cuBLAS.
double slow_fp64_us(double warps, int columns) {
  constexpr double kInstructionUs = 16 / 2000.0;
  constexpr double kInstructionsOfDiagonalBlock = 900;
  return kInstructionUs * warps * (kInstructionsOfDiagonalBlock + (warps - 1) / 2 * kWarp * columns);
}

double step_us(const Level3Model& model, const DeviceInfo& device, const Sweep& sweep) {
  const Level3Model::OfSweep& costs = model.sweeps[level3_type_index(sweep.c.type)];
  const int index = strip_index(sweep, device);
  const double blocks = real(ceil_div(ceil_div(sweep.columns, kStripWidths[index]), std::max(device.sm_count, 1)));
  const double warps = real(ceil_div(sweep.order * parts_of(sweep.c.type), kWarp));
  const double warp_us = !sweep.solves ? costs.multiply_us : sweep.unit_diagonal ? costs.unit_solve_us : costs.solve_us;
  const double block_us = warps * (warp_us + index * costs.wider_us);
  const double crowded_us = costs.crowding_us * (blocks - 1) * warps * warps;
  return model.sweep_us + block_us + crowded_us +
         (device.slow_fp64 ? blocks * slow_fp64_us(warps, kStripWidths[index]) : 0);
}

// The estimate is for a buffer that holds everything, or the choice, and so the bits, would follow the cap.
Fit fit_of(const Level3Problem& problem, const Plan& plan, const DeviceInfo& device, std::size_t scratch_cap) {
  const Level3Model& model = models_of(device).level3;
  const std::size_t buffer_bytes = buffer_under(scratch_cap, problem, plan).bytes;
  const std::size_t cap_of_products = scratch_cap - std::min(buffer_bytes, scratch_cap);
  ProductKernels kernels;
  Fit fit{buffer_bytes > scratch_cap ? Decline::scratch_cap : Decline::none, buffer_bytes, 0, AnyPlan(plan)};
  double launches = 0;
  bool splits = false;
  for_each_step(problem, plan, buffer_under(kAnyScratch, problem, plan), [&]<class Step>(const Step& step) {
    if constexpr (std::is_same_v<Step, Product>) {
      const auto& [kernel, of_product, loaded_in] = kernels.for_product(step.whole, plan, device, cap_of_products);
      if (!of_product.accepted() && fit.decline != Decline::shape) fit.decline = of_product.decline;
      fit.scratch_bytes = std::max(fit.scratch_bytes, buffer_bytes + of_product.scratch_bytes);
      fit.estimated_us += of_product.estimated_us;
      const bool packs = kernel != nullptr && kernel->takes_structure && kernel->arithmetic != Arithmetic::fma;
      launches += packs ? 2 + parts_of(problem.type) : 1;
      splits |= kernel != nullptr && kernel->arithmetic != Arithmetic::fma;
    } else {
      fit.estimated_us += step_us(model, device, step);
      ++launches;
    }
  });
  fit.estimated_us = std::max(fit.estimated_us, launches * model.host_launch_us);
  // With only multiply-adds in it, the call is level3_fma's.
  if (plan.allow_split != 0 && !splits) return {Decline::too_small};
  return fit.accepted() ? fit : Fit{fit.decline, 0, fit.estimated_us};
}

Fit fit(const Level3Problem& problem, const DeviceInfo& device, std::size_t scratch_cap, bool allow_split) {
  constexpr std::int64_t kMostOrder = 1 << 20;
  const bool rank_update = is_rank_update(problem.routine);
  if ((rank_update ? problem.n : depth_of(problem)) > kMostOrder ||
      std::max({problem.m, problem.n, problem.k, problem.a.ld, problem.b.ld, problem.c.ld}) > kMostWorkItems)
    return {Decline::shape};
  Fit best = fit_of(problem, {.allow_split = allow_split, .buffered = rank_update}, device, scratch_cap);
  if (!rank_update || (!allow_split && is_single(problem.type))) return best;
  for (const bool buffered : {false, true}) {
    if (!buffered && may_have_complex_scalars(product_of(problem))) continue;
    const Fit triangle =
        fit_of(problem, {.allow_split = allow_split, .triangle = 1, .buffered = buffered}, device, scratch_cap);
    if (is_faster(triangle, best)) best = triangle;
  }
  return best;
}

}  // namespace

Buffer buffer_under(std::size_t scratch_cap, const Level3Problem& problem, const Plan& plan) {
  const bool square = is_rank_update(problem.routine);
  const bool triangular = is_triangular(problem.routine);
  if ((triangular && !multiplies_through_buffer(problem)) || depth_of(problem) == 0 || (square && plan.buffered == 0))
    return {};
  const std::int64_t order = square ? problem.n : depth_of(problem);
  const auto bytes = [&](std::int64_t lines) {
    const std::int64_t entries = round_up(lines, kBufferLineStep) * round_up(square ? lines : order, kBufferLineStep);
    return round_up(static_cast<std::size_t>(entries * bytes_of(problem.type)), kScratchAlignment);
  };
  const std::size_t share = scratch_cap / (problem.k > 4 * order ? 8 : 2);  // long lines need the room to be packed
  std::int64_t lines = triangular ? sweep_of(problem).columns : order;
  while (lines > packed_split::kTile && bytes(lines) > share) lines = round_up(ceil_div(lines, 2), packed_split::kTile);
  return {nullptr, lines, bytes(lines)};
}

Chosen& ProductKernels::for_product(const GemmProblem& p, const Plan& plan, const DeviceInfo& device,
                                    std::size_t scratch_cap) {
  const Key key{p.m,
                p.n,
                p.k,
                p.type,
                p.a.op,
                p.b.op,
                p.d.structure,
                p.d.upper,
                may_read_c(p),
                may_have_complex_scalars(p),
                plan.allow_split,
                device,
                scratch_cap};
  for (std::size_t index = 0; index < std::min(count_, kRemembered); ++index) {
    if (known_[index].first == key) return known_[index].second;
  }
  Chosen& best = (known_[count_++ % kRemembered] = {key, {}}).second;
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    if (!contains(kernel.heeds_turn, p.type)) continue;
    const Fit fit = kernel.fit(p, device, scratch_cap, plan.allow_split != 0);
    if (is_faster(fit, best.fit)) best = {&kernel, fit};
  }
  return best;
}

Fit fit_fma(const Level3Problem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  return fit(problem, device, scratch_cap, false);
}

Fit fit_split(const Level3Problem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  return fit(problem, device, scratch_cap, true);
}

}  // namespace gemmshim::level3
