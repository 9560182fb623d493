#include "shim/policy/builtin_rules.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/activation/plan.h"
#include "kernels/gemm/common/cost.h"
#include "kernels/gpus/profile.h"
#include "shim/policy/route_cache.h"

namespace gemmshim {
namespace {

// Tiny products take cuBLAS less, but we win those anyway.
constexpr double vendor_host_us(const GemmProblem& problem, const GpuProfile& gpu) {
  return gpu.vendor_host_us[has_a_size_of_one(problem) ? 0 : 1];
}

constexpr bool is_large_and_deep(const GemmProblem& problem) {
  return problem.k >= 512 && problem.m * problem.n >= 1 << 20;
}

// Where the two sides are near in such a product, cuBLAS's NT kernels for TF32 leave SMs idle, which its model does not
// know: on an H200 they took about 1.2 times the estimate.
constexpr double vendor_correction(const GemmProblem& problem) {
  const bool nt = !problem.a.transposed() && problem.b.transposed();
  return problem.allows_tf32 && nt && is_large_and_deep(problem) && has_aligned_lds(problem) ? 1.1 : 1;
}

// How far our estimate must be ahead: more where the models are least sure, and where both sides run near the speed of
// memory. docs/performance.md says how often a routed shape still loses.
constexpr double needed_lead(const GemmProblem& problem, const GpuProfile& gpu) {
  if (is_complex(problem.type)) return 1.15;  // our kernels' models are fitted on real products
  // On tensor cores cuBLAS's time jumps with its choice of tiles, least in a large, deep product.
  if (is_half(problem.a.type)) return 1.2;
  if (problem.allows_tf32) return is_large_and_deep(problem) && std::min(problem.m, problem.n) >= 512 ? 1.1 : 1.2;
  if (is_matrix_by_vector(problem)) return gpu.matrix_by_vector_lead;
  if (vendor_kind(problem) == VendorKind::vector) return 1.2;
  if (problem.k > 256 || !has_entries(problem, 1 << 18)) return 1.1;
  if (problem.m * problem.n <= 1 << 12) return 1.02;
  return problem.k < 64 || may_read_c(problem) ? 1.2 : 1.1;
}

// In a graph. The factor is the margin for the models' error.
constexpr double replayed_us(const Fit& fit, const GpuProfile& gpu) {
  const bool needs_scratch = fit.scratch_bytes > 0 || fit.decline == Decline::scratch_cap;
  return needs_scratch ? 1.05 * (fit.estimated_us + gpu.turn_us) : fit.estimated_us;
}

// A call must have the same bits whether it is captured or not. So it has to win when the host makes it, and to lose
// under a microsecond in a graph's replay, where cuBLAS pays no host time. Half of that is kept for the error in
// its TF32 time, which is often just under ours.
bool wins_single(const GemmProblem& problem, const DeviceInfo& device, const Fit& fit) {
  const double vendor_gpu_us = vendor_correction(problem) * vendor_us(device.profile->models, problem, device);
  return fit.estimated_us * needed_lead(problem, *device.profile) <
             std::max(vendor_host_us(problem, *device.profile), vendor_gpu_us) &&
         replayed_us(fit, *device.profile) < vendor_gpu_us + (problem.allows_tf32 ? 0.5 : 1);
}

constexpr double kLaunchBoundUs = 6.5;

// cuBLAS runs DGEMM and ZGEMM on the same tensor cores, and stages its operands: we win only where its tiles are mostly
// empty, or its launches count. The ranges are from drawn shapes on an H100.
bool wins_double(const GemmProblem& problem, double estimated_us) {
  const auto [narrow, wide] = std::minmax(problem.m, problem.n);
  const std::int64_t k = problem.k;
  const bool complex = is_complex(problem.type);
  if (narrow == 1 && k > 128) return false;
  const double most_terms = !complex ? 5e6 : narrow == 1 ? 2e5 : 1.5e6;  // the estimate knows nothing of compensation
  const double terms = real(problem.m) * real(problem.n) * real(k) * real(problem.batch);
  if (estimated_us < kLaunchBoundUs && result_bytes(problem) <= 2e6 && terms <= most_terms) return true;
  if (narrow == 1 && k > 8) return false;  // it has kernels of its own for vectors, batched too
  if (problem.batch == 1) {
    if (k > 8) return complex ? narrow <= 8 && wide <= 24 : narrow <= 16 && wide <= 64;
    return complex ? problem.m <= 8 && k > 1 : narrow <= (k > 1 ? 8 : 4);
  }
  if (complex) return k <= 8 ? wide <= 16 : wide <= 8 && k <= 64;
  if (k > 64) return wide <= 16 && narrow <= 8 && k <= 256;
  return wide <= 16 || (narrow <= 8 && (wide <= 64 || (k > 1 && k <= 8)));
}

// What the models of the kernels for doubles leave out where an SM has only two FP64 units.
double slow_fp64_us(const GemmProblem& problem, const DeviceInfo& device) {
  constexpr double kInstructionsPerUs = 2 * 2000;
  const double terms =
      real(problem.m) * real(problem.n) * real(problem.k) * real(problem.batch) * (is_complex(problem.type) ? 4 : 1);
  return device.slow_fp64 ? terms * kInstructionsToAddProduct / kInstructionsPerUs / std::max(device.sm_count, 1) : 0;
}

// Such a product is long, so the host's time does not count. The guard's cost on hard data takes some of the lead.
bool wins_by_residues(const GemmProblem& problem, const DeviceInfo& device, const Fit& fit) {
  constexpr double kLead = 1.08;
  return (fit.estimated_us + device.profile->turn_us) * kLead < vendor_us(device.profile->models, problem, device);
}

// One for each operation. The GPU has a profile.
bool wins(const GemmProblem& problem, const DeviceInfo& device, const Choice<GemmProblem>& choice) {
  if (choice.kernel->arithmetic == Arithmetic::residues) return wins_by_residues(problem, device, choice.fit);
  // This one only launches faster than cuBLAS: the other ranges of wins_double() were measured on other kernels.
  if (choice.kernel->name == "fp64_tiled" && choice.fit.estimated_us >= kLaunchBoundUs) return false;
  if (is_half(problem.a.type) && has_aligned_lds(problem)) return false;
  return is_single(problem.type) ? wins_single(problem, device, choice.fit)
                                 : wins_double(problem, choice.fit.estimated_us);
}

// cuBLAS's time jumps with the flags and the alignment, most of all in small solves with a unit diagonal. Ours is least
// sure where it goes to writing the result.
constexpr double needed_lead(const Level3Problem& problem, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::residues) return 1.12;  // such a call is long, and both times are steady
  if (is_double(problem.type) && !is_triangular(problem.routine)) return 1.7;
  if (is_rank_update(problem.routine)) return problem.k >= 512 ? 1.3 : problem.beta.may_be_nonzero() ? 2 : 1.5;
  return problem.routine == Level3::trsm && problem.unit_diagonal && depth_of(problem) < 256 ? 1.9 : 1.3;
}

bool wins(const Level3Problem& problem, const DeviceInfo& device, const Choice<Level3Problem>& choice) {
  const double vendor_gpu_us = vendor_us(device.profile->models.level3_vendor, problem, device);
  return choice.fit.estimated_us * needed_lead(problem, choice.kernel->arithmetic) < vendor_gpu_us &&
         replayed_us(choice.fit, *device.profile) < vendor_gpu_us + 1;
}

bool wins(const ReductionProblem& /*problem*/, const DeviceInfo& /*device*/,
          const Choice<ReductionProblem>& /*choice*/) {
  return true;
}

// Hurdles guard against too high an estimate for cuBLAS, but it cannot be faster than memory. Products with a vector
// come so near that on both sides that they need theirs.
bool leaves_cublas_no_room(const GemmProblem& problem, const DeviceInfo& device, const Fit& fit) {
  return is_single(problem.type) && !is_half(problem.a.type) && !has_a_size_of_one(problem) &&
         fit.estimated_us < 1.3 * memory_us(problem, device);
}

template <class Problem>
bool is_routed(const Problem& problem, const DeviceInfo& device, const Choice<Problem>& choice) {
  if (choice.kernel == nullptr || !wins(problem, device, choice)) return false;
  if (!device.profile->has_hurdles) return true;
  const auto [hurdle, score] = attempt_of(problem, device, choice);
  if constexpr (std::is_same_v<Problem, GemmProblem>) {
    if (std::isfinite(*hurdle) && leaves_cublas_no_room(problem, device, choice.fit)) return true;
  }
  return score > *hurdle;
}

template <class Problem>
Choice<Problem> offer_to(const Kernel<Problem>& named, const Problem& problem, const DeviceInfo& device,
                         const KernelLimits& limits) {
  const Kernel<Problem>* kernel = &named;
  Fit fit = fit_call(named, problem, device, limits.scratch_cap, limits.allow_split);
  for (const std::string_view name : named.substitutes) {
    const bool passes_on = kernel == &named ? fit.decline == Decline::too_small
                                            : fit.decline == Decline::shape || fit.decline == Decline::element_type;
    if (name.empty() || !passes_on) break;
    kernel = find_kernel<Problem>(name);
    fit = fit_call(*kernel, problem, device, limits.scratch_cap, limits.allow_split);
  }
  return {fit.accepted() ? kernel : nullptr, fit};
}

template <class Problem>
Choice<Problem> weigh_kernels(const Problem& problem, const DeviceInfo& device, const KernelLimits& limits) {
  Choice<Problem> best;
  Choice<Problem> without_scratch;
  Choice<Problem> with_any_scratch;
  for (const Kernel<Problem>& kernel : kernels_for<Problem>()) {
    const Fit fit = fit_call(kernel, problem, device, limits.scratch_cap, limits.allow_split);
    const auto offer = [&](Choice<Problem>& fastest) {
      if (fastest.kernel == nullptr || fit.estimated_us < fastest.fit.estimated_us) fastest = {&kernel, fit};
    };
    if (fit.accepted()) offer(best);
    if (fit.accepted() && fit.scratch_bytes == 0) offer(without_scratch);
    if (fit.accepted_with_any_scratch()) offer(with_any_scratch);
    // The reason that lies furthest along the list is the most telling one.
    if (best.kernel == nullptr) best.fit.decline = std::max(best.fit.decline, fit.decline);
  }
  if (device.profile == nullptr) return best;
  best.beats_vendor = is_routed(problem, device, best);
  // A slightly slower kernel may win where the fastest loses by its turn at scratch.
  if (!best.beats_vendor && best.fit.scratch_bytes > 0 && is_routed(problem, device, without_scratch)) {
    best = without_scratch;
    best.beats_vendor = true;
  }
  best.short_of_scratch = !with_any_scratch.fit.accepted() && is_routed(problem, device, with_any_scratch);
  return best;
}

// For a call whose score is cuBLAS's estimate over ours.
const double* hurdle_of(const GemmProblem& problem, Arithmetic arithmetic, const Hurdles& hurdles, bool host_bound) {
  constexpr int kKinds = static_cast<int>(VendorKind::count);
  const int kind = static_cast<int>(vendor_kind(problem));
  const int complex = is_complex(problem.type) ? 1 : 0;
  if (arithmetic == Arithmetic::residues) return &hurdles.residues[2 * complex + (problem.k < 1024 ? 0 : 1)];
  if (arithmetic == Arithmetic::half) return &hurdles.half[alignment_class(problem)];
  if (arithmetic == Arithmetic::one_piece) return &hurdles.tf32[2 * kKinds + (has_aligned_lds(problem) ? 0 : 1)];
  if (problem.allows_tf32) return &hurdles.tf32[(host_bound ? 0 : kKinds) + kind];
  // cuBLAS's model takes k in steps of 8, and so is least sure within the first.
  const int group = 4 * complex + (host_bound ? 0 : 2) + (problem.k < 8 ? 0 : 1);
  return &hurdles.single[group * kKinds + kind];
}

}  // namespace

Attempt attempt_of(const GemmProblem& problem, const DeviceInfo& device, const Choice<GemmProblem>& choice) {
  const GpuProfile& gpu = *device.profile;
  const Arithmetic arithmetic = choice.kernel->arithmetic;
  if (is_double(problem.type) && arithmetic == Arithmetic::fma) {
    const double us = choice.fit.estimated_us + slow_fp64_us(problem, device);
    const int index = (is_complex(problem.type) ? 8 : 0) + (us < kLaunchBoundUs ? 0 : 4) + (problem.batch > 1 ? 2 : 0) +
                      (problem.k > 8 ? 1 : 0);
    return {&gpu.hurdles.doubles[index], 1 / us};
  }
  const double gpu_us = vendor_us(gpu.models, problem, device);
  const double host_us = vendor_host_us(problem, gpu);
  // Our own launch takes the host about half as long as cuBLAS's call.
  const double our_us = std::max(choice.fit.estimated_us, host_us / 2);
  return {hurdle_of(problem, arithmetic, gpu.hurdles, gpu_us <= host_us), std::max(gpu_us, host_us) / our_us};
}

Attempt attempt_of(const Level3Problem& problem, const DeviceInfo& device, const Choice<Level3Problem>& choice) {
  const GpuProfile& gpu = *device.profile;
  const std::size_t first = level3_type_index(problem.type) * Level3Problem::kNames.size();
  return {&gpu.hurdles.level3[first + static_cast<std::size_t>(problem.routine)],
          vendor_us(gpu.models.level3_vendor, problem, device) / choice.fit.estimated_us};
}

Attempt attempt_of(const ReductionProblem& problem, const DeviceInfo& device,
                   const Choice<ReductionProblem>& /*choice*/) {
  const Reduction operation = is_dot(problem.operation) ? Reduction::dot : problem.operation;
  const int index =
      (is_complex(problem.type) ? 8 : 0) + (is_single(problem.type) ? 0 : 4) + static_cast<int>(operation);
  return {&device.profile->hurdles.reduction[index], 1 / real(problem.n)};
}

template <class Problem>
Choice<Problem> choose_kernel(const Problem& problem, const DeviceInfo& device, const KernelLimits& limits) {
  Choice<Problem> best = weigh_kernels(problem, device, limits);
  if constexpr (std::is_same_v<Problem, GemmProblem>) {
    // The ranges in which the small kernels win hold whatever the residues' estimate is.
    if (best.kernel != nullptr && best.kernel->arithmetic == Arithmetic::residues && !best.beats_vendor) {
      const Choice<Problem> plain = weigh_kernels(problem, device, {false, limits.scratch_cap});
      if (plain.beats_vendor) return plain;
    }
    // Allowing TF32 should not slow cuBLAS. The shortcut counts on this: it does not ask a forwarded call's math mode.
    if (problem.allows_tf32 && (best.beats_vendor || best.short_of_scratch)) {
      const Choice<Problem> in_fp32 = weigh_kernels(allowing_tf32(problem, false), device, limits);
      if (!in_fp32.beats_vendor && !in_fp32.short_of_scratch) best.beats_vendor = best.short_of_scratch = false;
    }
  }
  return best;
}

template <class Problem>
Choice<Problem> choose(const Problem& problem, const DeviceInfo& device, const KernelLimits& limits,
                       const std::type_identity_t<Kernel<Problem>>* named) {
  const auto fresh = [&] {
    return named ? offer_to(*named, problem, device, limits) : choose_kernel(problem, device, limits);
  };
  if constexpr (requires { problem_key(problem); }) {
    static constinit RouteCache<Choice<Problem>, 10> choices;
    if (const std::optional<ProblemKey> key = problem_key(problem))
      return choices.get({*key, limits.allow_split, limits.scratch_cap, named, device}, fresh);
  }
  return fresh();
}

#define INSTANTIATE(Name)                                                                                     \
  template Choice<Name##Problem> choose_kernel(const Name##Problem&, const DeviceInfo&, const KernelLimits&); \
  template Choice<Name##Problem> choose(const Name##Problem&, const DeviceInfo&, const KernelLimits&,         \
                                        const Kernel<Name##Problem>*);
GEMMSHIM_OPERATIONS(INSTANTIATE)

}  // namespace gemmshim
