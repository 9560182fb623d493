#include "tools/gemmshim/calibrate/calibration.h"

#include <optional>

#include "tools/gemmshim/calibrate/profile_text.h"
#include "tools/gemmshim/calibrate/session.h"

namespace gemmshim::calibrate {
namespace {

GpuProfile first_draft(const Request& request, const Rates& rates) {
  constexpr double kHopperCacheBytes = 50 << 20;
  const GpuProfile& hopper = gpu_profiles().front();
  GpuProfile draft{.compute_capability = request.device.compute_capability,
                   .sm_count = request.device.sm_count,
                   .memory_bytes_per_us = rounded(rates.memory_bytes_per_us),
                   .matrix_by_vector_lead = hopper.matrix_by_vector_lead,
                   .models = hopper.models,
                   .slow_fp64 = request.portable || rates.fp32_flops_per_us > 6 * rates.fp64_flops_per_us};
  request.gpu.copy(draft.name, sizeof draft.name - 1);
  // The cache's speed is only a yardstick, of which each model fits its own share.
  const double speed =
      std::max(real(draft.sm_count) / hopper.sm_count, 0.5 * rates.memory_bytes_per_us / hopper.memory_bytes_per_us);
  draft.cache = {static_cast<float>(rounded(rates.cache_bytes / kHopperCacheBytes)),
                 static_cast<float>(rounded(speed))};
  return draft;
}

// A kernel that could run here, but that no check reached, has not passed.
template <class Problem>
void heed(const Verdicts& verdicts, Session& session) {
  for (const Kernel<Problem>& kernel : kernels_for<Problem>()) {
    if (std::ranges::count(passed_kernels(session.profile()), kernel.name) == 0) continue;
    const auto verdict = verdicts.find(kernel.name);
    if (verdict == verdicts.end()) {
      session.leave_out(kernel.name, "it took none of the checks' calls");
    } else if (!verdict->second.empty()) {
      session.leave_out(kernel.name, verdict->second);
    }
  }
}

}  // namespace

Calibration calibrate(Card& card, const Request& request) {
  Calibration result;
  Session session(card, request, result);
  session.announce("measuring the rates");
  result.rates = card.rates();
  result.profile = first_draft(request, result.rates);
  for (const std::string& kernel : request.without) result.profile.left_out |= kernel_bit(kernel);

  const Tick tick = [&session, calls = 0]() mutable {
    session.announce("checking the kernels on call " + std::to_string(++calls));
  };
  heed<GemmProblem>(card.check_products(session.device(), tick), session);
  const Verdicts others = card.check_others(session.device(), tick);
  heed<Level3Problem>(others, session);
  heed<ReductionProblem>(others, session);

  result.fits = fit_models(session);
  // A kernel that goes wrong this late leaves its calls to others, which were not tried on them.
  for (std::optional<KernelSet> tried_without; tried_without != result.profile.left_out;) {
    tried_without = result.profile.left_out;
    set_hurdles(session);
    result.gains = measure_gains(session);
  }
  return result;
}

}  // namespace gemmshim::calibrate
