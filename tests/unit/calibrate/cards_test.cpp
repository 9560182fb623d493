// Calibrates simulated cards, and judges the routes by the cards' true times on calls that calibration never saw.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "reference/level3_shapes.h"
#include "reference/product_kinds.h"
#include "shim/policy/builtin_rules.h"
#include "tests/fakes/cards/simulated_card.h"
#include "tools/gemmshim/calibrate/checked_calls.h"
#include "tools/gemmshim/calibrate/draws.h"
#include "tools/gemmshim/calibrate/hurdle.h"
#include "tools/gemmshim/calibrate/profile_text.h"

namespace gemmshim::test {
namespace {

using namespace calibrate;  // NOLINT(google-build-using-namespace)
using testing::Contains;
using testing::Key;
using testing::Not;

constexpr KernelLimits kLimits{.scratch_cap = std::size_t{1} << 30};
const GemmProblem kLarge = with_dense_layout(GemmProblem{.m = 4096, .n = 4096, .k = 4096});

// As the shim would have it, by way of the file.
GpuProfile profile_of(SimulatedCard& card) {
  return parse_profile(format_profile({calibrate::calibrate(card, card.request()).profile})).gpu;
}

template <class Problem>
std::string route_of(const Problem& problem, const GpuProfile& profile) {
  const Choice<Problem> choice = choose_kernel(problem, device_of(profile), kLimits);
  return std::string(choice.beats_vendor ? choice.kernel->name : "cublas");
}

template <class Problem>
double speed_up(const Problem& problem, const GpuProfile& profile, const SimulatedCard& card) {
  const Choice<Problem> choice = choose_kernel(problem, device_of(profile), kLimits);
  if (!choice.beats_vendor) return 1;
  return card.time_of(problem, nullptr, {}).eager_us() /
         card.time_of(problem, choice.kernel, choice.fit.plan).eager_us();
}

struct Fared {
  double mean = 1;
  double worst = 1;
  std::string worst_call;
};

template <class Problem>
Fared on_unseen(Draw<Problem> draw, const GpuProfile& profile, const SimulatedCard& card, std::string_view group = {}) {
  Fared fared;
  for (int i = 0, count = 0; i < 1000; ++i) {
    const Drawn<Problem> drawn = draw(Random(2027)[i]);
    if (!group.empty() && drawn.group != group) continue;
    const double ratio = speed_up(drawn.problem, profile, card);
    fared.mean *= std::pow(ratio / fared.mean, 1.0 / ++count);
    if (ratio >= fared.worst) continue;
    fared.worst = ratio;
    fared.worst_call = fmt::format("{} call {} by {}", drawn.group, i, route_of(drawn.problem, profile));
  }
  return fared;
}

void expect_no_bad_loss(const GpuProfile& profile, const SimulatedCard& card) {
  constexpr double kBadLoss = 1 / 1.08;
  const auto expect_of = [&](auto draw) {
    const Fared fared = on_unseen(draw, profile, card);
    EXPECT_GT(fared.worst, kBadLoss) << fared.worst_call;
  };
  for (const auto draw : {draw_real, draw_complex, draw_doubles, draw_large_doubles, draw_tf32, draw_half})
    expect_of(draw);
  for (const auto draw : {draw_level3, draw_double_level3}) expect_of(draw);
  expect_of(draw_reduction);
}

TEST(Calibration, RoutesLargeProductsToStrongTensorCores) {
  SimulatedCard card(kStrongCard);
  const GpuProfile profile = profile_of(card);
  EXPECT_FALSE(profile.slow_fp64);
  EXPECT_THAT(route_of(kLarge, profile), testing::StartsWith("split_"));
  EXPECT_GT(on_unseen(draw_real, profile, card).mean, 1.2);
  EXPECT_EQ(route_of(ReductionProblem{.n = 1 << 28}, profile), "reduce_one_launch");
  // Only Hopper has a one-piece kernel, and a split one loses to TF32.
  EXPECT_EQ(route_of(find_product_kind("tf32")->applied_to(kLarge), profile), "cublas");
  expect_no_bad_loss(profile, card);
}

TEST(Calibration, KeepsLongWorkOffSlowFp64) {
  SimulatedCard card(kSlowFp64Card);
  const GpuProfile profile = profile_of(card);
  EXPECT_TRUE(profile.slow_fp64);
  EXPECT_THAT(route_of(kLarge, profile), testing::StartsWith("split_"));
  const GemmProblem tiny_batch = with_dense_layout(GemmProblem{.m = 4, .n = 4, .k = 4, .batch = 100'000});
  EXPECT_EQ(route_of(tiny_batch, profile), "fp32_shallow");
  EXPECT_EQ(route_of(in_type(Type::f64, kLarge), profile), "residue_mma");
  EXPECT_EQ(route_of(in_type(Type::c64, kLarge), profile), "residue_mma");
  EXPECT_EQ(route_of(level3_call("syrk", Type::f64, "LN", 4096, 4096, 4096), profile), "level3_residues");
  EXPECT_EQ(route_of(ReductionProblem{.n = 1000}, profile), "reduce_one_launch");
  EXPECT_EQ(route_of(ReductionProblem{.n = 1 << 28}, profile), "cublas");
  expect_no_bad_loss(profile, card);
}

TEST(Calibration, LeavesLargeProductsToCublasWhereTensorCoresGiveNoGain) {
  SimulatedCard card(kWeakTensorCard);
  const GpuProfile profile = profile_of(card);
  EXPECT_EQ(route_of(kLarge, profile), "cublas");
  EXPECT_EQ(route_of(level3_call("syrk", Type::f32, "LN", 4096, 4096, 4096), profile), "cublas");
  EXPECT_GT(on_unseen(draw_real, profile, card, "batched").mean, 1.2);
  expect_no_bad_loss(profile, card);
}

TEST(Calibration, OfAHopperComesWithinThreePercentOfTheBuiltInProfile) {
  SimulatedCard card(kHopperTwin);
  const GpuProfile profile = profile_of(card);
  for (const char* group : {"large", "medium", "small", "skinny", "batched", "layers"}) {
    const double built_in = on_unseen(draw_real, gpu_profiles().front(), card, group).mean;
    EXPECT_GT(built_in, 1.1) << group;
    EXPECT_GT(on_unseen(draw_real, profile, card, group).mean, 0.97 * built_in) << group;
  }
  for (const auto draw : {draw_complex, draw_large_doubles, draw_tf32, draw_half}) {
    const double built_in = on_unseen(draw, gpu_profiles().front(), card).mean;
    EXPECT_GT(on_unseen(draw, profile, card).mean, 0.97 * built_in) << draw(Random(0)).group;
  }
  EXPECT_EQ(route_of(find_product_kind("tf32")->applied_to(kLarge), profile),
            route_of(find_product_kind("tf32")->applied_to(kLarge), gpu_profiles().front()));
  EXPECT_EQ(route_of(in_half(Type::bf16, with_dense_layout(kLarge, 1)), profile), "half_wgmma");
  EXPECT_EQ(route_of(in_type(Type::c64, kLarge), profile), "residue_wgmma");
  expect_no_bad_loss(profile, card);
}

TEST(Calibration, LeavesOutAKernelThatFailsACheckOrGoesWrongLater) {
  SimulatedCard card(kHopperTwin);
  card.inaccurate = {"split_wgmma"};
  card.wrong_when_timed = {"split_direct"};
  Request request = card.request();
  request.seconds = 5;
  request.without = {"fp64_dots"};
  const Calibration result = calibrate::calibrate(card, request);
  EXPECT_THAT(result.left_out, testing::ElementsAre(Key("split_direct"), Key("split_wgmma")));

  const GpuProfile profile = parse_profile(format_profile({result.profile})).gpu;
  EXPECT_THAT(passed_kernels(profile), testing::AllOf(Contains("fp64_mma"), Not(Contains("fp64_dots"))));
  EXPECT_EQ(find_kernel<GemmProblem>("split_wgmma")->fit(kLarge, device_of(profile), kLimits.scratch_cap).decline,
            Decline::left_out);
  // With no split product left, level 3 has only its other kernel.
  const Level3Problem syrk = level3_call("syrk", Type::f32, "LN", 4096, 4096, 4096);
  EXPECT_EQ(choose_kernel(syrk, device_of(gpu_profiles().front()), kLimits).kernel->name, "level3_split");
  EXPECT_EQ(choose_kernel(syrk, device_of(profile), kLimits).kernel->name, "level3_fma");
}

TEST(Calibration, ChecksEveryKernelThatMayRun) {
  struct KnownCard {
    const char* name;
    int compute_capability, sm_count;
    double memory_bytes_per_us;
    bool slow_fp64;
  };
  for (const KnownCard& card : {KnownCard{"H100", 90, 132, 3.1e6, false},
                                {"H100 PCIe", 90, 114, 1.8e6, false},
                                {"H20", 90, 78, 3.6e6, true},
                                {"A100", 80, 108, 1.4e6, false},
                                {"A100 slice", 80, 14, 0.18e6, false},
                                {"RTX 4090", 89, 128, 0.9e6, true},
                                {"B200", 100, 148, 7e6, false},
                                {"T4", 75, 40, 0.25e6, true}}) {
    const GpuProfile untried{.compute_capability = card.compute_capability,
                             .sm_count = card.sm_count,
                             .memory_bytes_per_us = card.memory_bytes_per_us,
                             .models = gpu_profiles().front().models,
                             .slow_fp64 = card.slow_fp64};
    const auto expect_all_take_one = [&]<class Problem>(const std::vector<Problem>& calls) {
      for (const Kernel<Problem>& kernel : kernels_for<Problem>()) {
        const auto takes = [&](const Problem& call) {
          DeviceInfo device = device_of(untried);
          if constexpr (std::is_same_v<Problem, Level3Problem>) device = device_to_check_on(device, call);
          return kernel.fit(call, device, kLimits.scratch_cap).accepted();
        };
        EXPECT_EQ(std::ranges::any_of(calls, takes), std::ranges::count(passed_kernels(untried), kernel.name) == 1)
            << kernel.name << " on " << card.name;
      }
    };
    expect_all_take_one(products_for_the_promise());
    expect_all_take_one(products_for_the_bits());
    std::vector<Level3Problem> level3;
    for (const FamilyInfo& family : families())
      std::ranges::copy(level3_calls_for(family.family), std::back_inserter(level3));
    expect_all_take_one(level3);
  }
}

// Calls with scores from 1.1 to 4, whose speed-ups are that share of them.
std::vector<Outcome> outcomes_of(int count, double share) {
  std::vector<Outcome> outcomes;
  for (int i = 0; i < count; ++i) {
    const double score = 1.1 + 2.9 * i / (count - 1);
    outcomes.push_back({score, share * score});
  }
  return outcomes;
}

double hurdle_alone(const std::vector<Outcome>& outcomes) { return hurdles_for_leads({outcomes}).front(); }

TEST(Hurdle, ForLeadsMakesUpForTheModelsErrors) {
  EXPECT_LT(hurdle_alone(outcomes_of(300, 1)), 1.15);
  EXPECT_GT(hurdle_alone(outcomes_of(10, 1)), hurdle_alone(outcomes_of(300, 1)));
  EXPECT_THAT(hurdle_alone(outcomes_of(300, 0.7)), testing::AllOf(testing::Gt(1 / 0.7), testing::Lt(1.15 / 0.7)));
  std::vector<Outcome> outcomes = outcomes_of(300, 1);
  outcomes.insert(outcomes.end(), 10, {1.4, 0.85});
  EXPECT_THAT(hurdle_alone(outcomes), testing::AllOf(testing::Gt(1.4), testing::Lt(1.8)));
}

TEST(Hurdle, ForLeadsIsNotRaisedByOneFarTooHighScore) {
  std::vector<Outcome> outcomes = outcomes_of(300, 1);
  outcomes.push_back({25, 0.9});
  EXPECT_THAT(hurdles_for_leads({outcomes, outcomes_of(300, 1)}), testing::Each(testing::Lt(1.15)));
}

TEST(Hurdle, ForLeadsKeepsOutWhatNoCallVouchesFor) {
  EXPECT_TRUE(std::isinf(hurdle_alone({})));
  EXPECT_TRUE(std::isinf(hurdle_alone(std::vector<Outcome>(100, {2, 0.95}))));
  EXPECT_GT(hurdle_alone(std::vector<Outcome>(100, {2, 2})), 1.8);
}

TEST(Hurdle, ForLeadsOfAClassWithFewCallsHeedsTheOthersErrors) {
  const std::vector<double> hurdles =
      hurdles_for_leads({outcomes_of(4, 1), outcomes_of(9000, 1), outcomes_of(400, 0.6)});
  EXPECT_GT(hurdles[0], hurdles_for_leads({outcomes_of(4, 1), outcomes_of(9000, 1)})[0] + 0.1);
  EXPECT_LT(hurdles[1], 1.1);
}

TEST(Hurdle, ForSizesIsOpenOnlyIfAmpleOnesGain) {
  std::vector<Outcome> outcomes{{1e-1, 2}, {1e-2, 2}, {1e-3, 2}, {1e-4, 1.5}};
  EXPECT_NEAR(hurdle_for_sizes(outcomes, 1e6), 1e-4, 2e-6);
  EXPECT_EQ(hurdle_for_sizes(outcomes, 1e3), 0);
  outcomes.push_back({1e-7, 0.8});
  EXPECT_NEAR(hurdle_for_sizes(outcomes, 1e3), 1e-4, 2e-6);
}

}  // namespace
}  // namespace gemmshim::test
