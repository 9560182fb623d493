// The launches of a packed split kernel, over chunks of k, panels and triangles.
//
// One launch packs both operands (pack.cuh), a second multiplies them, and a third computes the entries that the guard
// rejected. A complex product is packed in its real form, and has one or two launches more (complex_passes.cuh).
//
// `Tiers` is the kernel's own part: its Traits, Plan, Format and packing(k), and enqueue_first_tier(),
// load_second_tier() and enqueue_second_tier().
#pragma once

#include "kernels/enqueue.h"
#include "kernels/gemm/common/mirror.h"
#include "kernels/gemm/packed_split/complex_passes.cuh"
#include "kernels/gemm/packed_split/pack.cuh"
#include "kernels/gemm/packed_split/plan.h"

namespace gemmshim::packed_split {

// A panel in the call's own type.
struct Source {
  StridedGemm gemm;
  LineForm of_a;
  LineForm of_b;
  Matrix d;  // for its structure
};

// The real product that the two tiers compute for a complex panel. Only the second reads its A and B.
inline StridedGemm real_product(StridedGemm gemm, Form form, const ScratchLayout& layout, std::byte* scratch) {
  gemm.m *= 2;
  gemm.k *= 2;
  gemm.c.ld *= 2;
  gemm.d.ld *= 2;
  const auto dense = [&](std::size_t offset, int run, int runs, bool along_k) {
    return View{scratch + offset, std::int64_t{run} * runs * std::int64_t{sizeof(float)}, 0,
                static_cast<std::uint32_t>(run), along_k};
  };
  const auto copy_of = [&](const View& source, std::size_t offset, int lines) {
    return source.along_k ? dense(offset, round_up(gemm.k, 4), lines, true)
                          : dense(offset, round_up(lines, 4), gemm.k, false);
  };
  gemm.a = copy_of(gemm.a, 0, gemm.m);
  gemm.b = copy_of(gemm.b, layout.packed_b, gemm.n);
  if (form == Form::complex_in_scratch) {
    gemm.c = gemm.d = dense(layout.complex_sums, gemm.m, gemm.n, false);
    gemm.alpha = factor({1}, Type::f32);
    gemm.beta = {};
    gemm.pointer_arrays = false;
  }
  return gemm;
}

template <class Tiers>
bool enqueue_pack(const Source& source, Form form, const PackedProduct& product, const Launch& launch) {
  const StridedGemm& gemm = product.gemm;
  const Packing cover = Tiers::packing(gemm.k);
  const auto log2 = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };
  const auto operand = [&](const View& view, LineForm lines, const Packed& packed, const OperandFacts& facts,
                           int rows) {
    return PackedOperand{
        view, lines, packed, facts, rows, log2(cover.row_groups), Divisor(ceil_div(rows, 8 * cover.row_groups))};
  };
  PackArguments arguments{.operands = {operand(source.gemm.a, source.of_a, product.a, product.rejects.of_a, gemm.m),
                                       operand(source.gemm.b, source.of_b, product.b, product.rejects.of_b, gemm.n)},
                          .alpha = source.gemm.alpha,
                          .rejected_count = product.rejects.count,
                          .turn = launch.turn,
                          .k = gemm.k,
                          .cluster_log2 = log2(cover.cluster),
                          .pointer_arrays = source.gemm.pointer_arrays};
  arguments.strips_of_a = static_cast<int>(arguments.operands[0].strips.value() * std::int64_t{gemm.batch});
  const std::int64_t strips = arguments.strips_of_a + arguments.operands[1].strips.value() * gemm.batch;
  const Grid grid{strips * cover.cluster, cover.warps * kWarp, 0, cover.cluster};
  return form == Form::real ? enqueue<split_pack<float, typename Tiers::Format>>(launch, grid, arguments)
                            : enqueue<split_pack<ComplexFloat, typename Tiers::Format>>(launch, grid, arguments);
}

// Before the first tier is enqueued: after that, cuBLAS could no longer take the call.
template <class Tiers>
bool load_later_kernels(const StridedGemm& gemm, Form form, const Launch& launch) {
  return Tiers::load_second_tier(gemm, launch) &&
         (form == Form::real ||
          (loaded_kernel<write_real_form<Tiers>>(launch) && loaded_kernel<scale_sums<Tiers>>(launch)));
}

template <class Tiers>
bool enqueue_real_form(const Source& source, const PackedProduct& product, const Launch& launch) {
  const WriteArguments arguments{
      source.gemm, {source.of_a, source.of_b}, {product.gemm.a, product.gemm.b}, product.rejects.count, launch.turn};
  return enqueue<write_real_form<Tiers>>(launch, {4 * launch.device.sm_count, kPassThreads}, arguments);
}

template <class Tiers>
bool enqueue_scaling(const StridedGemm& gemm, const View& sums, const Launch& launch) {
  const ScaleArguments arguments{gemm, static_cast<const ComplexFloat*>(sums.data),
                                 std::int64_t{gemm.m} * gemm.n * gemm.batch, launch.turn};
  return enqueue<scale_sums<Tiers>>(launch, {ceil_div(arguments.count, kPassThreads), kPassThreads}, arguments);
}

template <class Tiers>
LaunchStatus enqueue_panel(const Source& source, const typename Tiers::Plan& plan, std::size_t scratch_bytes,
                           const Launch& launch) {
  const GemmProblem panel = real_form({.type = plan.form == Form::real ? Type::f32 : Type::c32,
                                       .m = source.gemm.m,
                                       .n = source.gemm.n,
                                       .k = source.gemm.k,
                                       .batch = source.gemm.batch,
                                       .d = source.d});
  const auto tiles = static_cast<int>(tile_count(panel));
  Schedule schedule = schedule_of(tiles, panel.k, plan, launch.device);
  // A smaller panel at an edge may have a longer last wave than there is room to slice.
  if (scratch_layout(panel, plan, schedule).end > scratch_bytes) schedule = {schedule.width, tiles};
  const ScratchLayout layout = scratch_layout(panel, plan, schedule);
  auto* scratch = static_cast<std::byte*>(launch.scratch);
  const StridedGemm gemm =
      plan.form == Form::real ? source.gemm : real_product(source.gemm, plan.form, layout, scratch);
  const int row_tiles = ceil_div(gemm.m, kTile);
  const int column_tiles = ceil_div(gemm.n, kTile);
  const PackedProduct product{
      .gemm = gemm,
      .a = {scratch, row_tiles},
      .b = {scratch + layout.packed_b, column_tiles},
      .rejects = {.list = TileList(panel),
                  .of_a = {reinterpret_cast<LineFacts*>(scratch + layout.facts_a), row_tiles},
                  .of_b = {reinterpret_cast<LineFacts*>(scratch + layout.facts_b), column_tiles},
                  .tiles = reinterpret_cast<RejectedTile*>(scratch + layout.rejected_tiles),
                  .count = reinterpret_cast<int*>(scratch + layout.rejected_count),
                  .masks = reinterpret_cast<TileMask*>(scratch + layout.masks)},
      .schedule = schedule,
      .partials = reinterpret_cast<float4*>(scratch + layout.partials)};
  if (!load_later_kernels<Tiers>(gemm, plan.form, launch) || !enqueue_pack<Tiers>(source, plan.form, product, launch) ||
      !Tiers::enqueue_first_tier(product, plan, launch))
    return LaunchStatus::refused;
  Launch second_tier = launch;
  second_tier.scratch = scratch + layout.second_tier_partials;
  const bool enqueued = (plan.form == Form::real || enqueue_real_form<Tiers>(source, product, launch)) &&
                        Tiers::enqueue_second_tier(gemm, product.rejects, plan, second_tier) &&
                        (plan.form != Form::complex_in_scratch || enqueue_scaling<Tiers>(source.gemm, gemm.d, launch));
  return enqueued ? LaunchStatus::enqueued : LaunchStatus::failed;
}

// `size` is of the real form.
template <class Tiers>
LaunchStatus enqueue_in_panels(const GemmProblem& problem, std::optional<GemmProblem> size,
                               const typename Tiers::Plan& plan, std::size_t bytes, const Launch& launch) {
  if (size) size->m /= parts_of(problem.type);
  return enqueue_panels(problem, size, [&](const StridedGemm& panel) {
    return enqueue_panel<Tiers>({panel, form_of_a(problem), form_of_b(problem), problem.d}, plan, bytes, launch);
  });
}

// A triangle that needs more than `bytes` becomes two smaller ones and a rectangle.
template <class Tiers>
LaunchStatus enqueue_within(std::size_t bytes, const GemmProblem& problem, const typename Tiers::Plan& plan,
                            const Launch& launch) {
  const GemmProblem real = real_form(problem);
  if (!is_triangle(problem))
    return enqueue_in_panels<Tiers>(problem, panel_under(bytes, real, plan, launch.device), plan, bytes, launch);
  if (problem.n <= kTile || fits_under(bytes, real, plan, launch.device))
    return enqueue_in_panels<Tiers>(problem, real, plan, bytes, launch);
  const std::int64_t first = round_up(problem.n / 2, kTile);
  const std::int64_t rest = problem.n - first;
  Launches launches;
  const auto add = [&](const Window& window) {
    launches.add([&] { return enqueue_within<Tiers>(bytes, window_of(problem, window), plan, launch); });
  };
  add({0, 0, first, first});
  add({first, first, rest, rest});
  problem.d.upper ? add({0, first, first, rest}) : add({first, 0, rest, first});
  return launches.status();
}

// A graph's nodes must not depend on addresses, so a call that may be captured computes the whole.
template <class Traits>
bool computes_half(const GemmProblem& problem, const GemmProblem& panel, const PlanOf<Traits>& plan,
                   const Launch& launch) {
  return plan.halves != 0 && is_by_own_transpose(problem) && launch.turn.holder == nullptr &&
         std::min(panel.m, panel.n) >= kLeastPanelOfTriangle && load_mirroring(problem.type, launch);
}

// Each chunk adds to those before it, and the last has the epilogue.
inline GemmProblem chunk_of(GemmProblem problem, int chunk, int chunks) {
  const std::int64_t start = chunk_start(problem.k, chunk, chunks);
  problem.k = chunk_start(problem.k, chunk + 1, chunks) - start;
  if (chunk > 0) {
    problem.a = corner_of(problem.a, 0, start);
    problem.b = corner_of(problem.b, start, 0);
    problem.c = problem.d;
    problem.beta = {1};
  }
  if (chunk < chunks - 1) {
    problem.bias = {};
    problem.activation = Activation::none;
  }
  return problem;
}

template <class Tiers>
LaunchStatus enqueue_call(const GemmProblem& problem, const typename Tiers::Plan& plan, const Launch& launch) {
  const std::optional<GemmProblem> size =
      panel_under(launch.scratch_cap, planned_form(problem, plan.chunks), plan, launch.device);
  if (!size) return LaunchStatus::refused;
  const std::size_t bytes = scratch_bytes(*size, plan, launch.device);
  const bool half = computes_half(problem, *size, plan, launch);
  const GemmProblem computed = half ? half_of(problem) : problem;
  Launches launches;
  for (int chunk = 0; chunk < plan.chunks; ++chunk)
    launches.add([&] { return enqueue_within<Tiers>(bytes, chunk_of(computed, chunk, plan.chunks), plan, launch); });
  if (half) {
    const Mirroring copy{computed.d, {0, 0, problem.m, problem.n}, problem.d};
    launches.add([&] { return status_of_only_launch(enqueue_mirroring(copy, launch)); });
  }
  return launches.status();
}

}  // namespace gemmshim::packed_split
