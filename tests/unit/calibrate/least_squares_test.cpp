#include "tools/gemmshim/calibrate/least_squares.h"

#include <gtest/gtest.h>

#include "reference/layout.h"

namespace gemmshim::calibrate {
namespace {

TEST(FitModel, FindsTheConstantThatMadeTheTimes) {
  GpuProfile fitted = gpu_profiles().front();
  GpuProfile card = fitted;
  card.models.split_wgmma.launches_us = 42;
  std::vector<Observation> times;
  for (std::int64_t m = 256; m <= 8192; m *= 2) {
    for (std::int64_t n = 256; n <= 8192; n *= 2) {
      for (std::int64_t k = 128; k <= 8192; k *= 2) {
        const GemmProblem problem = with_dense_layout(GemmProblem{.m = m, .n = n, .k = k});
        for_each_plan(card.models.split_wgmma, problem, device_of(card), [&](const auto& plan) {
          const auto us_on = [=](const DeviceInfo& device) {
            return estimated_us(models_of(device).split_wgmma, problem, device, plan);
          };
          times.push_back({us_on, us_on(device_of(card))});
        });
      }
    }
  }
  const ModelFit fit = fit_model("split_wgmma", times, fitted);
  EXPECT_GT(fit.built_in_error, 0.1);
  EXPECT_LT(fit.error, 0.002);
  EXPECT_NEAR(fitted.models.split_wgmma.launches_us, 42, 0.1);
}

}  // namespace
}  // namespace gemmshim::calibrate
