// Every kernel of the registry on the seeded cases that it accepts, with no shim.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/gpu/accuracy/family_check.h"
#include "tests/gpu/invariance/tally.h"

namespace gemmshim::test {
namespace {

// Halves the scratch until the kernel declines, needs none, or would spend milliseconds on its many panels.
void check_smaller_caps(InvarianceTrial& trial, const GemmKernel& kernel) {
  constexpr int kMostHalvings = 8;
  const auto fit_under = [&](std::size_t cap) { return kernel.fit(trial.problem(), kernel_runner().gpu().info, cap); };
  Fit fit = fit_under(kDefaultScratchCap);
  const double longest_us = 3000 + 4 * fit.estimated_us;
  for (int i = 0; i < kMostHalvings && fit.scratch_bytes > 0; ++i) {
    const std::size_t cap = fit.scratch_bytes / 2;
    fit = fit_under(cap);
    if (!fit.accepted() || fit.estimated_us > longest_us) return;
    trial.check_same_bits(Property::scratch_cap, fmt::format("{} bytes", cap),
                          kernel_runner().prepare(kernel, trial.problem(), cap));
  }
}

void check_case(const InvarianceCase& drawn, InvarianceTally& tally) {
  InvarianceTrial trial(drawn.call.gemm, drawn.call.data, drawn.poisoned_one_in);
  for (const Contender& kernel : contenders_for(trial.problem())) {
    try {
      trial.check_rearrangements(kernel.enqueue);
      check_smaller_caps(trial, *find_kernel<GemmProblem>(kernel.name));
      tally.add(kernel.name, drawn, trial.take_findings());
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{} | {} | {}", kernel.name, describe(drawn), error.what()));
    }
  }
}

InvarianceTally check_first_cases(std::size_t count, std::int64_t most_products = INT64_MAX) {
  std::vector<std::uint64_t> seeds = only_seeds();
  if (!seeds.empty()) count = seeds.size();
  for (std::uint64_t seed = 0; seeds.size() < count; ++seed) {
    const GemmProblem problem = invariance_case(seed).call.gemm.problem;
    if (problem.m * problem.n * problem.k * problem.batch <= most_products) seeds.push_back(seed);
  }
  InvarianceTally tally;
  for (const std::uint64_t seed : seeds) check_case(invariance_case(seed), tally);
  tally.print();
  EXPECT_EQ(tally.faults(), 0);
  EXPECT_TRUE(kernel_runner().counters_were_left_zero());
  return tally;
}

// Few and small enough for compute-sanitizer.
TEST(Invariance, HoldsInEveryKernelOnAFewCases) {
  const InvarianceTally tally = check_first_cases(8, 20'000'000);
  EXPECT_TRUE(tally.checks(Property::poison) > 0 || !only_kernel().empty());
}

TEST(HeavyInvariance, HoldsInEveryKernelOnEveryCase) {
  const InvarianceTally tally = check_first_cases(kCaseCount);
  if (!only_seeds().empty()) return;
  const DeviceInfo& device = kernel_runner().gpu().info;
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    if (!only_kernel().empty() && kernel.name != only_kernel()) continue;
    if (!kernel.architectures.suit(device, Type::f32)) continue;
    for (const Property property :
         {Property::swap, Property::symmetry, Property::rows, Property::columns, Property::batch, Property::poison}) {
      EXPECT_GT(tally.checks(std::string(kernel.name), property), 0)
          << kernel.name << ' ' << kPropertyNames[static_cast<int>(property)];
    }
  }
  // No kernel for Turing uses scratch.
  if (only_kernel().empty() && device.compute_capability >= 80) {
    EXPECT_GT(tally.checks(Property::scratch_cap), 0);
  }
}

}  // namespace
}  // namespace gemmshim::test
