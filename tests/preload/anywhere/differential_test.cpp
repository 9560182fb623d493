#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "shim/cublas/symbols.h"
#include "tests/preload/machine.h"

namespace gemmshim::test {
namespace {

using testing::AnyOf;
using testing::Each;

std::set<std::string> routed_entry_points() {
#define NAME(symbol, ...) #symbol,
  const Words all{GEMMSHIM_ENTRY_POINTS(NAME)};
  const std::regex routed("cublas([SD]gem[mv]|Gemm|LtMatmul|.*(asum|nrm2|dot|amax)|Dotc?Ex|Nrm2Ex).*");
  std::set<std::string> names;
  for (const std::string& name : all) {
    if (std::regex_match(name, routed) && name.find("Grouped") == std::string::npos) names.insert(name);
  }
  return names;
}

Logged run_trials(int seed, int trials, int largest_size, Environment environment) {
  return run_logged(
      {{"preload_differential", std::to_string(seed), std::to_string(trials), std::to_string(largest_size)},
       std::move(environment)});
}

TEST(Differential, EveryRoutedEntryPointAgreesWithCublasAndOpenBlas) {
  const Logged run = run_trials(1, 3000, machine().has_gpu ? 100 : 24, {{"GEMMSHIM_MODE", "custom"}});
  std::set<std::string> seen;
  for (const Words& calls : {run.calls({"fn", "route"}), run.other_calls({"fn", "route"})})
    seen.insert(calls.begin(), calls.end());
  for (const std::string& name : routed_entry_points()) EXPECT_TRUE(seen.contains(name + " custom")) << name;
  EXPECT_THAT(run.calls({"reason"}), Each(AnyOf("mode_custom", "invalid_call", "empty_call", "lt_attribute")));
}

TEST(Differential, HeavyProductsAgreeInAutoModeWithoutALog) {
  EXPECT_THAT(run_trials(10'000, 300, machine().has_gpu ? 700 : 64, {{"GEMMSHIM_LOG", ""}}).out,
              testing::EndsWith(" 0 failed\n"));
}

TEST(Differential, ForwardedAndLoggedCallsAreUnchanged) {
  EXPECT_THAT(run_trials(20'000, 300, 24, {{"GEMMSHIM_MODE", "vendor"}}).calls({"route"}), Each("vendor"));
}

TEST(Differential, ReductionsThatOnceWereOnlyLoggedKeepTheirFieldsAndTakeNoSeq) {
  const Logged run = run_trials(30'000, 600, 24, {{"GEMMSHIM_MODE", "custom"}, {"GEMMSHIM_CALLS", "1.."}});
  const auto unnumbered = testing::ContainsRegex("dot[uc]|Dotc|I[cz]?amax");
  EXPECT_THAT(run.calls({"fn"}), Each(testing::Not(unnumbered)));
  EXPECT_THAT(run.calls({"fn", "op", "x_type", "route"}),
              testing::Contains(testing::ContainsRegex("DotEx(_64)? dot c.. custom")));
  // The trials also call cublasLtMatmul behind the shim's back, and what it calls in turn is logged.
  auto reductions = run.of_type("other_call");
  std::erase_if(reductions, [](const Fields& call) { return call.at("fn") == "cublasLtMatrixTransform"; });
  ASSERT_GT(reductions.size(), 50);
  for (const Fields& call : reductions) {
    EXPECT_THAT(call.at("fn"), unnumbered);
    EXPECT_THAT(call.at("op"), AnyOf("dotu", "dotc", "iamax"));
    EXPECT_EQ(call.at("a_type"), call.at("x_type"));
    EXPECT_EQ(call.contains("bytes"), std::stoi(call.at("n")) > 0);
    EXPECT_THAT(call.at("reason"), AnyOf("outside_calls", "empty_call"));
  }
}

Logged run_level3_trials(int seed, int trials, int largest_size, Environment environment) {
  return run_logged(
      {{"preload_differential", std::to_string(seed), std::to_string(trials), std::to_string(largest_size), "level3"},
       std::move(environment)});
}

TEST(Differential, EveryRoutedFunctionOfLevel3AgreesWithCublasAndOpenBlas) {
  const Logged run = run_level3_trials(1, 4000, machine().has_gpu ? 100 : 24, {{"GEMMSHIM_MODE", "custom"}});
  const Words calls = run.other_calls({"fn", "route"});
  std::set<std::string> routed;
  for (const std::string& call : calls) {
    if (call.ends_with(" custom")) routed.insert(call.substr(0, call.find(' ')));
  }
  const std::regex level3("cublas[SDCZ]((sy|he)(rk|r2k|rkx|mm)|tr[ms]m)(3m)?(Ex)?(_v2)?(_64)?");
  std::set<std::string> expected{GEMMSHIM_OTHER_FUNCTIONS(NAME)};
  std::erase_if(expected, [&](const std::string& name) { return !std::regex_match(name, level3); });
  EXPECT_EQ(expected.size(), 98);
  EXPECT_EQ(routed, expected);
  const Words reasons = run.other_calls({"reason"});
  EXPECT_THAT(std::set(reasons.begin(), reasons.end()),
              testing::ElementsAre("-", "empty_call", "invalid_call", "mode_custom"));
  // The log has always kept this letter as it was given.
  EXPECT_THAT(run.other_calls({"a_type", "transa", "route"}), testing::Contains("f32 C custom"));
}

TEST(Differential, ComparedCallsThatTakeNoSeqKeepTheirResultsAndShowNoMismatch) {
  const Environment compare{{"GEMMSHIM_MODE", "compare"}};
  for (const Logged& run : {run_trials(40'000, 300, 24, compare), run_level3_trials(40'000, 200, 24, compare)}) {
    const Words calls = run.other_calls({"route", "mismatches", "fn", "other_seq"});
    EXPECT_THAT(calls, testing::Contains(testing::StartsWith("both 0 ")).Times(testing::Ge(20)));
    EXPECT_THAT(calls, Each(testing::Not(testing::ContainsRegex("^both [1-9]"))));
  }
}

// On a GPU, this shows that cuBLAS too leaves alone what BLAS says it does.
TEST(Differential, HeavyCallsOfLevel3AgreeInAutoModeWithoutALog) {
  EXPECT_THAT(run_level3_trials(10'000, 300, machine().has_gpu ? 400 : 64, {{"GEMMSHIM_LOG", ""}}).out,
              testing::EndsWith(" 0 failed\n"));
}

}  // namespace
}  // namespace gemmshim::test
