// What the tests of the residue kernels share. Each runs for real and for complex doubles.
#pragma once

#include <gtest/gtest.h>

#include "tests/gpu/accuracy/family_check.h"
#include "tests/support/gpu_kind.h"

namespace gemmshim::test {

class OfBothTypes : public testing::TestWithParam<Type> {
 protected:
  static const GemmKernel& kernel() {
    return *find_kernel<GemmProblem>(runs_hopper_kernels() ? "residue_wgmma" : "residue_mma");
  }

  static GemmCase case_of(const char* ops, std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch = 1) {
    GemmProblem problem = in_type(GetParam(), dense_case(ops, m, n, k, batch).problem);
    for (Matrix* input : {&problem.a, &problem.b})
      input->op = op_of(input->transposed(), is_complex(GetParam()) && input->conjugated());
    return {problem};
  }

  static Contender contender(const GemmProblem& problem, std::size_t scratch_cap = kDefaultScratchCap,
                             bool guard = true) {
    return {std::string(kernel().name), kernel_runner().prepare(kernel(), problem, scratch_cap, guard)};
  }
};

#define GEMMSHIM_FOR_BOTH_TYPES(suite)                                             \
  INSTANTIATE_TEST_SUITE_P(Residues, suite, testing::Values(Type::f64, Type::c64), \
                           [](const auto& test) { return is_complex(test.param) ? "c64" : "f64"; })

}  // namespace gemmshim::test
