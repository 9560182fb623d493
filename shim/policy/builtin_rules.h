// Which kernel suits a problem best, and whether it was measured to beat cuBLAS there.
#pragma once

#include <cstddef>

#include "kernels/registry.h"

namespace gemmshim {

struct KernelLimits {
  bool allow_split = true;
  std::size_t scratch_cap = 0;  // 0 leaves only the kernels that need no scratch
};

template <class Problem>
struct Choice {
  const Kernel<Problem>* kernel = nullptr;  // null if none accepts the problem
  Fit fit;                                  // the kernel's answer, or why there is no kernel
  bool beats_vendor = false;                // in TF32 if the problem allows it; never set on a GPU with no profile
  bool short_of_scratch = false;            // a better kernel, which would beat cuBLAS, has no room under the cap
};

// Where a call stands among the Hurdles of the device's profile.
struct Attempt {
  const double* hurdle;
  double score;
};

Attempt attempt_of(const GemmProblem& problem, const DeviceInfo& device, const Choice<GemmProblem>& choice);
Attempt attempt_of(const Level3Problem& problem, const DeviceInfo& device, const Choice<Level3Problem>& choice);
Attempt attempt_of(const ReductionProblem& problem, const DeviceInfo& device, const Choice<ReductionProblem>& choice);

// Only a real product has a kernel that may round to TF32.
template <class Problem>
constexpr Problem allowing_tf32(Problem problem, bool allowed) {
  if constexpr (std::is_same_v<Problem, GemmProblem>) problem.allows_tf32 = allowed && problem.a.type == Type::f32;
  return problem;
}

// The best kernel, worked out afresh.
template <class Problem>
Choice<Problem> choose_kernel(const Problem& problem, const DeviceInfo& device, const KernelLimits& limits);

// The `named` kernel or its substitute; if that is null, the best. The answer may come from a cache.
template <class Problem>
Choice<Problem> choose(const Problem& problem, const DeviceInfo& device, const KernelLimits& limits,
                       const std::type_identity_t<Kernel<Problem>>* named);

}  // namespace gemmshim
