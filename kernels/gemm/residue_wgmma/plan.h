// The residue_wgmma kernel has the plans of residues/plan.h, and constants of its own.
#pragma once

#include "kernels/gemm/common/borrowed_model.h"
#include "kernels/gemm/residues/plan.h"

namespace gemmshim::residue_wgmma {

struct Plan : residues::Plan {};

struct Model : BorrowedModel<residues::Model, Plan> {};

inline Fit fit(const Model& model, const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  return residues::fit_residues(model, problem, device, scratch_cap);
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::residue_wgmma
