// GPUs that exist only as rates. Calibration measures them as it does a real one, by a clock of their own.
#pragma once

#include <set>

#include "tools/gemmshim/calibrate/calibration.h"

namespace gemmshim::test {

struct CardRates {
  const char* name;
  int compute_capability;
  int sm_count;
  double memory_tb_per_s;
  double fp32_tflops;
  double fp64_tflops;
  double split_tflops;  // of FP32 products on the tensor cores
  double slowness = 1;  // of an SM, in times an H100's
};

// Of 132 SMs, as the fake driver's cards have.
inline constexpr CardRates kStrongCard{"Simulated Strong", 80, 132, 1.7, 20, 19, 55, 1.6};
inline constexpr CardRates kSlowFp64Card{"Simulated Slow FP64", 89, 132, 0.9, 45, 0.8, 100, 0.8};
inline constexpr CardRates kWeakTensorCard{"Simulated Weak Tensor", 86, 132, 0.8, 30, 0.5, 20, 1.2};
// Its times are the built-in models', but for the noise.
inline constexpr CardRates kHopperTwin{"Simulated Hopper", 90, 132, 3.1, 50, 50, 1000};

class SimulatedCard final : public calibrate::Card {
 public:
  using Timed = calibrate::Timed;
  template <class Problem>
  using Entries = std::span<const calibrate::Entry<Problem>>;

  explicit SimulatedCard(const CardRates& rates);

  [[nodiscard]] calibrate::Request request() const;

  // The truth, by which a test judges the routes. A null kernel is cuBLAS.
  [[nodiscard]] Timed time_of(const GemmProblem& problem, const GemmKernel* kernel, const AnyPlan& plan) const;
  [[nodiscard]] Timed time_of(const Level3Problem& problem, const Level3Kernel* kernel, const AnyPlan& plan) const;
  [[nodiscard]] Timed time_of(const ReductionProblem& problem, const ReductionKernel* kernel,
                              const AnyPlan& plan) const;

  std::set<std::string_view> inaccurate;  // kernels that fail the checks
  std::set<std::string_view> wrong_when_timed;

  double now_seconds() override { return 1e-6 * now_us_; }
  calibrate::Rates rates() override;
  calibrate::Verdicts check_products(const DeviceInfo& device, const calibrate::Tick& tick) override;
  calibrate::Verdicts check_others(const DeviceInfo& device, const calibrate::Tick& tick) override;
  std::vector<Timed> time(const GemmProblem& problem, Entries<GemmProblem> entries, const DeviceInfo& device) override;
  std::vector<Timed> time(const Level3Problem& problem, Entries<Level3Problem> entries,
                          const DeviceInfo& device) override;
  std::vector<Timed> time(const ReductionProblem& problem, Entries<ReductionProblem> entries,
                          const DeviceInfo& device) override;

 private:
  template <class Problem>
  std::vector<Timed> time_each(const Problem& problem, Entries<Problem> entries);
  [[nodiscard]] double computing_us(double flops, Type type, Arithmetic arithmetic) const;

  CardRates rates_;
  DeviceInfo device_;  // with no profile, so its estimates are by the built-in models
  double now_us_ = 0;
};

}  // namespace gemmshim::test
