// Host-side choices of the half_wgmma kernel, beyond those of one_product/plan.h.
#pragma once

#include "kernels/gemm/one_product/plan.h"

namespace gemmshim::half_wgmma {

using namespace one_product;

struct Plan : Division {
  static constexpr int kEntryBytes = 2;

  static constexpr std::size_t own_bytes(const Tiling& /*tiling*/) { return 0; }
  static constexpr Decline decline(const GemmProblem& problem) {
    return problem.k == 0 ? Decline::shape : Decline::none;
  }
};

using Model = ModelOf<Plan>;

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::half_wgmma
