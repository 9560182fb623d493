// Host-side choices of the fp32_shallow kernel, which are those of fp64_shallow.
#pragma once

#include "kernels/gemm/common/borrowed_model.h"
#include "kernels/gemm/fp64_shallow/plan.h"

namespace gemmshim::fp32_shallow {

inline constexpr TypeSet kTypes = kSingleTypes;

struct Plan : fp64_shallow::Plan {};
using Model = BorrowedModel<fp64_shallow::Model, Plan>;

inline Fit fit(const Model& model, const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  return fit(model.constants, problem, device, scratch_cap);
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::fp32_shallow
