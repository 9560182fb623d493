// The residue_wgmma kernel has the plans of residues/plan.h, and constants of its own.
#pragma once

#include "kernels/gemm/residues/plan.h"

namespace gemmshim::residue_wgmma {

struct Plan : residues::Plan {};

using Model = BorrowedModel<residues::Model, Plan>;

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::residue_wgmma
