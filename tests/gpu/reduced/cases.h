// The kinds of call that tf32_wgmma and half_wgmma take.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <ostream>
#include <string>

#include "kernels/gemm/one_product/plan.h"
#include "reference/product_kinds.h"
#include "tests/gpu/accuracy/family_check.h"

namespace gemmshim::test {

struct Reduced {
  std::string_view kind;

  [[nodiscard]] std::string_view kernel_name() const { return kind == "tf32" ? "tf32_wgmma" : "half_wgmma"; }
  [[nodiscard]] const GemmKernel& kernel() const { return *find_kernel<GemmProblem>(kernel_name()); }

  [[nodiscard]] GemmCase applied_to(GemmCase gemm) const {
    GemmProblem& problem = gemm.problem;
    problem = find_product_kind(kind)->applied_to(problem);
    problem.bias.ld = problem.m;
    return gemm;
  }

  [[nodiscard]] Contender contender(const GemmProblem& problem, std::size_t cap = kDefaultScratchCap,
                                    bool guard = true) const {
    return {std::string(kernel_name()), kernel_runner().prepare(kernel(), problem, cap, guard)};
  }

  // In so many slices of k, whatever the cost model would choose.
  [[nodiscard]] Contender in_slices(const GemmProblem& problem, int slices) const {
    auto division =
        kernel().fit(problem, kernel_runner().gpu().info, kDefaultScratchCap).plan.as<one_product::Division>();
    division.slices = slices;
    constexpr std::size_t kCap = 64 << 20;
    const auto scratch = std::make_shared<DeviceBuffer>(kCap);
    scratch->set_bytes(0xff);
    return {std::string(kernel_name()) + " in " + std::to_string(slices) + " slices",
            kernel_runner().prepare_plan(kernel(), problem, AnyPlan(division), scratch, kCap)};
  }

  friend std::ostream& operator<<(std::ostream& stream, const Reduced& reduced) {
    for (const char letter : reduced.kind) stream << (letter == '-' ? '_' : letter);  // for a test's name
    return stream;
  }
};

inline constexpr Reduced kTf32{"tf32"};
inline constexpr std::array kEveryKind{kTf32, Reduced{"f16"}, Reduced{"bf16"}, Reduced{"f16-f32"}, Reduced{"bf16-f32"}};

using OfEveryKind = testing::TestWithParam<Reduced>;

#define GEMMSHIM_FOR_EVERY_KIND(Suite) \
  INSTANTIATE_TEST_SUITE_P(Hopper, Suite, testing::ValuesIn(kEveryKind), testing::PrintToStringParamName())

}  // namespace gemmshim::test
