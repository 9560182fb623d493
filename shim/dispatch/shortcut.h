// Recognises calls that dispatch.h would only forward, from their arguments and with few questions to cuBLAS.
// A launch empties the processor's caches, so each getter and each line of code costs several times what it does warm.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "shim/base/hash.h"
#include "shim/cublas/arguments.h"
#include "shim/cublas/checks.h"
#include "shim/cublas/environment_mode.h"
#include "shim/cublas/handles.h"
#include "shim/cublas/level3_arguments.h"
#include "shim/cublas/lt_descriptors.h"
#include "shim/dispatch/routing.h"
#include "shim/policy/forwarded_calls.h"

namespace gemmshim {

inline constinit ForwardedCalls forwarded_calls;

template <class... Operands>
std::uint64_t fingerprint_with(Hash hash, const Operands&... operands) {
  return (hash.add(operands.type, operands.ld, operands.stride), ...).value();
}

// The bindings name every argument, so a new one does not compile until it is hashed or left out on purpose.
inline std::uint64_t fingerprint_of(const Site& site, const GemmArguments& given) {
  const auto& [api, handle, transa, transb, m, n, k, alpha, a, b, beta, c, batch, compute_type, algorithm,
               scalar_type] = given;
  return fingerprint_with(Hash().add(site.symbol, transa, transb, m, n, k, batch.count, compute_type, algorithm), a, b,
                          c);
}

inline std::uint64_t fingerprint_of(const Site& site, const GemvArguments& given) {
  const auto& [api, handle, trans, rows, columns, alpha, a, x, beta, y, batch] = given;
  return fingerprint_with(Hash().add(site.symbol, trans, rows, columns, batch.count), a, x, y);
}

inline std::uint64_t fingerprint_of(const Site& site, const Level3Arguments& given) {
  const auto& [routine, type, left, upper, unit_diagonal, m, n, k, alpha, beta, a, b, c] = given.problem;
  const int flags = left + 2 * upper + 4 * unit_diagonal + 8 * (c.data == b.data) + 16 * given.uniform_types;
  return Hash().add(site.symbol, type, flags, a.op, m, n, k, a.ld, b.ld, c.ld).value();
}

// Empty if cuBLAS will reject the call.
template <class Arguments>
std::optional<bool> may_have_nonzero_beta(const Site& site, const Arguments& given, Type type) {
  const std::optional<bool> on_device =
      given.api == Api::legacy ? false : has_device_pointer_mode(site.major, given.handle);
  if (!on_device || given.beta == nullptr) return std::nullopt;
  return *on_device || host_scalar(given.beta, type).may_be_nonzero();
}

// For a product whose types are all alike.
std::optional<bool> may_read_c(const Site& site, const auto& given) {
  return may_have_nonzero_beta(site, given, given.a.type);
}

inline std::optional<bool> may_read_c(const Site& site, const Level3Arguments& given) {
  const Level3Problem& p = given.problem;
  if (is_triangular(p.routine)) return false;
  return may_have_nonzero_beta(site, given, has_real_beta(p.routine) ? real_part(p.type) : p.type);
}

struct Recognition {
  bool forwarded = false;
  std::uint64_t fingerprint = 0;  // 0 for a call that is not to be remembered; 1 for any Lt call
};

// Only under Shortcut::known_calls.
template <class Arguments>
Recognition recognise(const Site& site, const Arguments& given) {
  if constexpr (requires { fingerprint_of(site, given); }) {
    std::uint64_t fingerprint = fingerprint_of(site, given);
    if (given.api == Api::cublas && ignores_environment(site.major, given.handle)) fingerprint = ~fingerprint;
    return {forwarded_calls.holds(
                fingerprint, [&] { return math_mode_of(site.major, given.handle); },
                [&] { return may_read_c(site, given); }),
            fingerprint};
  }
  return {};
}

// A call with a bad descriptor goes to cuBLAS by either path, so any type will do for it.
inline Recognition recognise(const Site& site, const LtArguments& given) {
  const auto compute_type = [&] { return compute_type_of(site.major, given.operation).value_or(ComputeType{}); };
  const auto a_type = [&] { return data_type_of(site.major, given.a_layout).value_or(Type{}); };
  const auto is_aligned_for = [&](Type type) {
    const auto ld = [&](cublasLtMatrixLayout_t layout) { return ld_of(site.major, layout).value_or(0); };
    return are_aligned(ld(given.a_layout), ld(given.b_layout), ld(given.d_layout), type);
  };
  return {forwarded_calls.holds_lt(compute_type, a_type, is_aligned_for), 1};
}

template <class AnyCall>
void remember_if_forwarded(std::uint64_t fingerprint, const AnyCall& call, const Plan<AnyCall>& plan) {
  if constexpr (!std::is_same_v<AnyCall, ReductionCall>) {
    if (fingerprint == 0 || plan.decision.route != Route::vendor) return;
    const Reason reason = plan.decision.reason;
    const DeviceInfo* every_gpu =
        plan.context != nullptr && plan.context->all_gpus_alike ? &plan.context->info : nullptr;
    if (call.api != Api::lt) {
      forwarded_calls.note(fingerprint, call, reason, plan.given, every_gpu);
    } else if constexpr (std::is_same_v<AnyCall, GemmCall>) {
      if (call.obstacle || reason == Reason::data_type || is_half(call.problem.a.type) ||
          plan.decision.cause != PrecisionCause::none)
        forwarded_calls.note_lt(call, plan.decision.cause, plan.given, every_gpu);
    }
  }
}

}  // namespace gemmshim
