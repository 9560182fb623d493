// Chooses each call's route. Pure, and blind to live timings, so a program gives the same bits on every run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/registry.h"
#include "shim/config/options.h"
#include "shim/decision.h"
#include "shim/operations/operations.h"
#include "shim/policy/builtin_rules.h"
#include "shim/policy/policy_file.h"
#include "shim/policy/vendor_precision.h"

namespace gemmshim {

// Whether GEMMSHIM_PRECISION forbids what cuBLAS would do with a call. Its emulation of FP32 is a split product.
constexpr bool withdraws(PrecisionPolicy wanted, Precision allowed, PrecisionCause cause) {
  return (cause != PrecisionCause::none && wanted != PrecisionPolicy::as_asked) ||
         (allowed == Precision::fp32_emulated && wanted == PrecisionPolicy::fma_only);
}

constexpr bool allows_split(PrecisionPolicy wanted, bool pedantic) {
  return !pedantic && wanted != PrecisionPolicy::fma_only;
}

// What the log calls a kernel's arithmetic on operands of that type.
constexpr Precision precision_of(Arithmetic arithmetic, Type operands) {
  switch (arithmetic) {
    case Arithmetic::split:
      return Precision::fp32_split;
    case Arithmetic::residues:
      return Precision::fp64_residues;
    case Arithmetic::one_piece:
      return Precision::tf32_fp16;
    case Arithmetic::fma:
    case Arithmetic::half:
      break;
  }
  return precision_of(operands);
}

template <class Problem>
struct Decision : Verdict {
  const Kernel<Problem>* kernel = nullptr;  // null on Route::vendor
  Fit fit{};                                // that kernel's answer

  // A call's own problem never allows TF32.
  [[nodiscard]] Problem problem_for_kernel(const Problem& problem) const {
    return allowing_tf32(problem, kernel != nullptr && kernel->arithmetic == Arithmetic::one_piece);
  }
};

// Everything but the call and the GPU that bears on a route.
struct Circumstances {
  const Options& options;
  const Policy* policy = nullptr;  // null if there is none, or it was tuned on another GPU
  VendorEnvironment environment;
  bool scratch_available = true;          // false asks again after an allocation failed
  std::optional<int> compute_capability;  // for forward(), where the driver was asked; decide() takes its device's

  // A launcher sizes its panels by the cap, so it must be given the one that its kernel was chosen under.
  [[nodiscard]] std::size_t scratch_cap() const { return scratch_available ? options.scratch_cap : 0; }
};

// The reason to forward a call whatever its shape and its GPU, if there is one. decide() starts with this.
template <class AnyCall>
std::optional<Reason> screen(const AnyCall& call, const Circumstances& given);

// Whether forward() needs the compute capability to say what precision cuBLAS will use.
bool precision_depends_on_gpu(const auto& call, const Circumstances& given) {
  return call.obstacle != Reason::invalid_call && vendor_precision(call, given.environment).emulated;
}

// The decision to hand a call to cuBLAS for that reason.
template <class AnyCall>
Decision<decltype(AnyCall::problem)> forward(const AnyCall& call, Reason reason, const Circumstances& given);

template <class AnyCall>
Decision<decltype(AnyCall::problem)> decide(const AnyCall& call, const DeviceInfo& device, Circumstances given);

}  // namespace gemmshim
