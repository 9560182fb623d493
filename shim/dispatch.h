// The one path that every intercepted call takes: decide, run, record.
#pragma once

#include <type_traits>

#include "shim/cublas/vendor.h"
#include "shim/dispatch/comparing.h"
#include "shim/dispatch/routing.h"
#include "shim/dispatch/shortcut.h"
#include "shim/log/recording.h"

namespace gemmshim {

// As in cuBLAS, a reduction whose stream fails while the host waits reports a failed copy.
template <class AnyCall>
Status failure_status(const AnyCall& call) {
  const bool host_waited = std::is_same_v<AnyCall, ReductionCall> && !call.state.device_pointer_mode;
  return host_waited ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_EXECUTION_FAILED;
}

// Runs a call as planned. A kernel that enqueues nothing gives way to one that needs no scratch, then to cuBLAS, and
// the plan is left saying what really ran.
template <class AnyCall>
Status run(const AnyCall& call, Plan<AnyCall>& plan, const Vendor& vendor) {
  while (plan.decision.route == Route::custom) {
    const auto& chosen = plan.decision;
    const RunStatus status =
        run_call(*chosen.kernel, chosen.problem_for_kernel(call.problem), chosen.fit, plan.target(call));
    if (status == RunStatus::enqueued) return CUBLAS_STATUS_SUCCESS;
    if (status == RunStatus::failed) return failure_status(call);
    fall_back(call, plan, status);
  }
  return vendor.run(call, plan.decision);
}

template <class AnyCall>
Status dispatch(const AnyCall& call, const Settings& settings, const Vendor& vendor, std::uint64_t fingerprint) {
  Plan<AnyCall> plan = make_plan(call, settings);
  remember_if_forwarded(fingerprint, call, plan);
  if (plan.decision.route == Route::both && settings.options.log.empty()) warn_of_comparing_without_a_log();
  if (!settings.options.observing()) return run(call, plan, vendor);

  Recording recording(settings.options, call, plan.decision, plan.kernel_name());
  const Status status =
      plan.decision.route == Route::both ? run_compared(call, plan, vendor, recording) : run(call, plan, vendor);
  recording.stop();
  const bool ran_in_cublas = plan.decision.route == Route::vendor && status == CUBLAS_STATUS_SUCCESS;
  recording.finish(plan.decision, ran_in_cublas ? vendor.kernel_name(call, plan.decision) : plan.kernel_name(), status);
  return status;
}

}  // namespace gemmshim
