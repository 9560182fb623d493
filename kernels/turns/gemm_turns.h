// What each build of end_gemm_turn.cu, and end_half_turn.cu, give to a GEMM's TurnKernels.
#pragma once

#include "kernels/turns/turns.h"
#include "kernels/twin.h"

namespace gemmshim::turns {

template <Twin>
LaneLock* load_for_gemm();

template <Twin>
bool end_for_gemm(const GemmProblem& problem, const Launch& launch);

// Only Hopper has a kernel for halves.
LaneLock* load_for_halves();
bool end_for_halves(const GemmProblem& problem, const Launch& launch);

}  // namespace gemmshim::turns
