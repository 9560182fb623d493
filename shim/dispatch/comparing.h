// The step of dispatch.h that runs both paths.
#pragma once

#include "shim/base/warn.h"
#include "shim/compare/shadow.h"
#include "shim/cublas/entry.h"
#include "shim/cublas/vendor.h"
#include "shim/dispatch/routing.h"
#include "shim/log/recording.h"

namespace gemmshim {

inline void warn_of_comparing_without_a_log() {
  static constinit WarnOnce warn_once;
  warn_once({"GEMMSHIM_MODE=compare shows its results only in a log; set GEMMSHIM_LOG, or use 'gemmshim compare'"});
}

// The application gets cuBLAS's result and status. A call that cannot be compared becomes a forwarded one.
template <class AnyCall>
Status run_compared(const AnyCall& call, Plan<AnyCall>& plan, const Vendor& vendor, Recording& recording) {
  const Verdict& verdict = plan.decision;
  // cuBLAS's side of a comparison is all its own, with the products that it makes within a TRSM.
  std::optional<Entry> entry;
  const ShadowSettings shadow{.target = plan.target(call),
                              .sampling = plan.given.options.sample,
                              .signature = signature_of(call, Role::layout).value(),
                              .vendor_lowered = verdict.cause != PrecisionCause::none && !verdict.overridden,
                              .on_start = [&] { entry.emplace(vendor.site); }};
  Status status = CUBLAS_STATUS_INTERNAL_ERROR;
  const auto applications_call = [&] { return (status = vendor.run(call, verdict)) == CUBLAS_STATUS_SUCCESS; };
  const ShadowOutcome outcome = run_both(*plan.decision.kernel, plan.decision.problem_for_kernel(call.problem), shadow,
                                         std::cref(applications_call));
  if (outcome.not_compared) {
    plan.decision = forward(call, *outcome.not_compared, plan.given);
  } else {
    recording.compared(outcome.comparison);
  }
  return status;
}

}  // namespace gemmshim
