#include "kernels/turns/gemm_turns.h"

#include "kernels/turns/take_turn.h"

namespace gemmshim::turns {
namespace {

using enum Twin;

// No kernel for Turing uses scratch.
LaneLock* load_twin(const DeviceInfo& device) {
  if (device.compute_capability < 80) return nullptr;
  if (twin_for(device) != hopper) return load_for_gemm<portable>();
  return load_for_halves() != nullptr ? load_for_gemm<hopper>() : nullptr;
}

bool take_for_gemm(const GemmProblem& /*problem*/, const Launch& launch, double estimated_us) {
  return take(launch, estimated_us);
}

bool end(const GemmProblem& problem, const Launch& launch) {
  if (has_half_operands(problem)) return end_for_halves(problem, launch);
  return twin_for(launch.device) == hopper ? end_for_gemm<hopper>(problem, launch)
                                           : end_for_gemm<portable>(problem, launch);
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT const TurnKernels<GemmProblem> gemmshim_gemm_turns{load_twin, take_for_gemm, end, abandon};

}  // namespace gemmshim::turns
