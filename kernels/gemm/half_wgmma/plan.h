// Host-side choices of the half_wgmma kernel, beyond those of one_product/plan.h.
#pragma once

#include "kernels/gemm/one_product/plan.h"

namespace gemmshim::half_wgmma {

using namespace one_product;

struct Plan : Division {
  static constexpr int kEntryBytes = 2;

  static constexpr std::size_t own_bytes(const Tiling& /*tiling*/) { return 0; }

  // A result of 16 bits hides the truncation of some thousand terms. In FP32 it is the only error, and cuBLAS may
  // divide k very finely.
  static constexpr int longest_block(const GemmProblem& problem) {
    constexpr int kFewTiles = 16;
    return is_half(problem.d.type) ? 8192 : Tiling(problem).tiles <= kFewTiles ? 64 : 128;
  }

  // cuBLAS may sum a small or narrow product without tensor cores, which a result in FP32 would show.
  static constexpr Decline decline(const GemmProblem& problem) {
    if (problem.k == 0) return Decline::shape;
    const bool small = std::min(problem.m, problem.n) < 32 || !has_entries(problem, 8192);
    return small && !is_half(problem.d.type) ? Decline::too_small : Decline::none;
  }
};

using Model = ModelOf<Plan>;

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::half_wgmma
