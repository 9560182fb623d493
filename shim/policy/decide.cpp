#include "shim/policy/decide.h"

#include "kernels/problem/alignment.h"
#include "shim/policy/builtin_rules.h"

namespace gemmshim {
namespace {

// What the application asked of a call's arithmetic, once GEMMSHIM_PRECISION has had its say.
struct Allowance {
  VendorPrecision vendor;
  bool overridden = false;
  bool allows_tf32 = false;
  bool surely_allows_tf32 = false;  // only then may a kernel of ours round to it
  bool allow_split = false;
  bool vendor_obeys = true;  // the legacy and Xt handles have no math mode to override
};

Allowance allowance_of(const auto& call, const Circumstances& given) {
  const VendorPrecision vendor = vendor_precision(call, given.environment, given.compute_capability);
  const PrecisionPolicy wanted = given.options.precision;
  const bool lowered = vendor.cause != PrecisionCause::none;
  const bool overridden = withdraws(wanted, vendor.precision, vendor.cause) && call.obstacle != Reason::invalid_call;
  const bool allows_tf32 = lowered && !overridden;
  return {vendor,
          overridden,
          allows_tf32,
          allows_tf32 && !given.environment.tf32_override_changed,
          allows_split(wanted, vendor.pedantic),
          call.api == Api::cublas || call.api == Api::lt};
}

Verdict vendor_verdict(const Allowance& allowance, Reason reason) {
  const bool overridden = allowance.overridden && allowance.vendor_obeys;
  return {.reason = reason,
          .precision = overridden ? Precision::fp32 : allowance.vendor.precision,
          .cause = allowance.vendor.cause,
          .overridden = overridden};
}

// What the built-in rules forward on every GPU. They know cuBLAS's time in TF32 only for real products, and not its
// time in the 16-bit types that a call may allow for FP32 operands.
template <class Problem>
std::optional<Reason> never_won(const Problem& problem, const Allowance& allowance) {
  if constexpr (std::is_same_v<Problem, GemmProblem>) {
    if (is_half(problem.a.type) && has_aligned_lds(problem)) return Reason::vendor_faster;
    if (allowance.surely_allows_tf32 && problem.type == Type::f32 && allowance.vendor.precision == Precision::tf32)
      return std::nullopt;
  }
  return allowance.allows_tf32 ? std::optional(Reason::tf32_allowed) : std::nullopt;
}

Reason reason_for(Decline decline) {
  if (decline == Decline::architecture || decline == Decline::left_out) return Reason::architecture;
  if (decline == Decline::element_type) return Reason::data_type;
  return decline == Decline::scratch_cap ? Reason::scratch_cap : Reason::shape;
}

// One call's way through the options, the policy file and the built-in rules, in that order.
template <class Problem>
struct Router {
  const Problem& problem;
  const Allowance& allowance;
  const DeviceInfo& device;
  const Circumstances& given;
  KernelLimits limits{allowance.allow_split && !keeps_residues_out(given.options.kernel), given.scratch_cap()};

  [[nodiscard]] Decision<Problem> decide() const {
    if (const auto reason = kept_out_by(given.options.kernel)) return forward(*reason);
    const Kernel<Problem>* forced = named(given.options.kernel);
    const Choice<Problem> forced_choice = offer_to(forced);
    Decision<Problem> decision =
        forced_choice.kernel ? run(forced_choice, Reason::forced_kernel) : by_rules(given.options.mode);
    if (given.options.mode == Mode::compare) decision = compared(decision);
    // A script that forces a kernel under GEMMSHIM_STRICT may count on complex products to run all the same.
    decision.forced_kernel_declined = forced != nullptr && forced_choice.kernel == nullptr && !is_complex_product();
    return decision;
  }

  [[nodiscard]] Decision<Problem> by_rules(Mode mode) const {
    if (const Rule* rule = given.policy ? find_rule(*given.policy, problem, allowance.allows_tf32) : nullptr) {
      if (rule->route == RuleRoute::vendor) return forward(Reason::policy_rule);
      if (const auto reason = kept_out_by(rule->kernel)) return forward(*reason);
      const Choice<Problem> choice = offer_to(named(rule->kernel));
      return run(choice.kernel ? choice : best(keeps_residues_out(rule->kernel)), Reason::policy_rule);
    }
    if (mode == Mode::custom) return run(best(), Reason::mode_custom);
    if (allowance.overridden && !allowance.vendor_obeys) return run(best(), Reason::precision_restored);
    return by_builtin_rules();
  }

  [[nodiscard]] Decision<Problem> by_builtin_rules() const {
    if (const auto reason = never_won(problem, allowance)) return forward(*reason);
    if (allowance.vendor.emulated && !allowance.overridden) return forward(Reason::emulation_requested);
    if (device.profile == nullptr)
      return forward(allowance.allows_tf32 ? Reason::tf32_allowed : Reason::gpu_not_measured);
    const Choice<Problem> choice =
        choose(allowing_tf32(problem, allowance.surely_allows_tf32), device, limits, nullptr);
    if (allowance.allows_tf32 && !choice.beats_vendor)
      return forward(choice.short_of_scratch ? Reason::no_memory : Reason::tf32_allowed);
    const Reason reason = choice.short_of_scratch ? Reason::no_memory
                          : choice.beats_vendor   ? Reason::faster
                                                  : Reason::vendor_faster;
    return choice.kernel && !choice.beats_vendor ? forward(reason) : run(choice, reason);
  }

  // Compare mode tries a kernel even where auto would not, and the application gets cuBLAS's result.
  [[nodiscard]] Decision<Problem> compared(const Decision<Problem>& in_auto) const {
    const bool by_rule = in_auto.reason == Reason::policy_rule || in_auto.reason == Reason::gemm_kernel_named;
    if (in_auto.route == Route::vendor && by_rule) return in_auto;
    const bool routed = in_auto.route == Route::custom;
    Decision<Problem> decision = routed ? in_auto : run(best(), Reason::mode_compare);
    if (decision.route == Route::vendor) return decision;
    static_cast<Verdict&>(decision) = vendor_verdict(allowance, decision.reason);
    decision.route = Route::both;
    decision.auto_would_route = routed;
    return decision;
  }

  [[nodiscard]] bool is_complex_product() const {
    return std::is_same_v<Problem, GemmProblem> && is_complex(problem.type);
  }

  // Whoever names a GEMM kernel may mean to keep clear of our others, and need not have thought of complex or
  // half-precision products or the rest of level 3.
  [[nodiscard]] std::optional<Reason> kept_out_by(std::string_view name) const {
    const GemmKernel* kernel = name.empty() ? nullptr : find_kernel<GemmProblem>(name);
    if (kernel == nullptr) return std::nullopt;
    if (std::is_same_v<Problem, Level3Problem>) return Reason::gemm_kernel_named;
    const Type type = outline_of(problem).type;
    const bool unforeseen = is_complex_product() || is_half(type);
    return unforeseen && !contains(kernel->types, type) ? std::optional(Reason::data_type) : std::nullopt;
  }

  // Nor need they have thought of residues.
  [[nodiscard]] bool keeps_residues_out(std::string_view name) const {
    const GemmKernel* kernel = name.empty() || !is_double(problem.type) ? nullptr : find_kernel<GemmProblem>(name);
    return kernel != nullptr && kernel->arithmetic != Arithmetic::residues;
  }

  [[nodiscard]] const Kernel<Problem>* named(std::string_view name) const {
    return name.empty() ? nullptr : find_kernel<Problem>(name);
  }

  [[nodiscard]] Choice<Problem> offer_to(const Kernel<Problem>* kernel) const {
    if (kernel == nullptr) return {};
    return choose(allowing_tf32(problem, allowance.surely_allows_tf32), device, limits, kernel);
  }

  // At full precision even where TF32 is allowed: `custom` and rules without a kernel have always meant that.
  [[nodiscard]] Choice<Problem> best(bool only_fma = false) const {
    return choose(allowing_tf32(problem, false), device, {limits.allow_split && !only_fma, limits.scratch_cap},
                  nullptr);
  }

  [[nodiscard]] Decision<Problem> forward(Reason reason) const { return {vendor_verdict(allowance, reason)}; }

  [[nodiscard]] Decision<Problem> run(const Choice<Problem>& choice, Reason reason) const {
    if (choice.kernel == nullptr) return forward(reason_for(choice.fit.decline));
    Decision<Problem> decision{vendor_verdict(allowance, reason), choice.kernel, choice.fit};
    decision.route = Route::custom;
    decision.overridden = allowance.overridden;
    decision.precision = precision_of(choice.kernel->arithmetic, demand_of(problem).type);
    return decision;
  }
};

}  // namespace

template <class AnyCall>
std::optional<Reason> screen(const AnyCall& call, const Circumstances& given) {
  const Options& options = given.options;
  if (call.obstacle == Reason::invalid_call) return Reason::invalid_call;
  if (options.mode == Mode::vendor) return Reason::mode_vendor;
  if (call.obstacle) return call.obstacle;
  if (call.is_other() ? options.calls != CallRange{} : !options.calls.contains(call.seq)) return Reason::outside_calls;
  if (call.state.sm_count_target != 0) return Reason::sm_count_target;
  if (!std::is_same_v<AnyCall, ReductionCall> && given.environment.batch_invariance) return Reason::batch_invariance;
  // The commonest forwarded calls need not wait for the driver to say which GPU they are on.
  const bool builtin_rules_decide = options.builtin_rules_decide() && given.policy == nullptr;
  return builtin_rules_decide ? never_won(call.problem, allowance_of(call, given)) : std::nullopt;
}

template <class AnyCall>
Decision<decltype(AnyCall::problem)> forward(const AnyCall& call, Reason reason, const Circumstances& given) {
  return {vendor_verdict(allowance_of(call, given), reason)};
}

template <class AnyCall>
Decision<decltype(AnyCall::problem)> decide(const AnyCall& call, const DeviceInfo& device, Circumstances given) {
  given.compute_capability = device.compute_capability;
  if (const auto reason = screen(call, given)) return forward(call, *reason, given);
  if constexpr (std::is_same_v<AnyCall, GemmCall>) {  // from Ampere on, cuBLAS ignores the numbered algorithms
    if (call.algorithm && is_numbered_algorithm(*call.algorithm) && device.compute_capability < 80)
      return forward(call, Reason::algorithm_named, given);
  }
  return Router<decltype(call.problem)>{call.problem, allowance_of(call, given), device, given}.decide();
}

#define INSTANTIATE(Name)                                                                    \
  template std::optional<Reason> screen(const Name##Call&, const Circumstances&);            \
  template Decision<Name##Problem> forward(const Name##Call&, Reason, const Circumstances&); \
  template Decision<Name##Problem> decide(const Name##Call&, const DeviceInfo&, Circumstances);
GEMMSHIM_OPERATIONS(INSTANTIATE)

}  // namespace gemmshim
