#include "tests/fakes/cards/simulated_card.h"

#include <cmath>

#include "kernels/level3/plan.h"
#include "reference/random.h"
#include "shim/config/kernel_names.h"
#include "shim/operations/operations.h"
#include "tools/gemmshim/calibrate/plans.h"

namespace gemmshim::test {
namespace {

constexpr double kVendorHostUs = 8.5;
constexpr double kOurHostUs = 3;
// Of fma_tiled, in times the peak. That is 0.92 of the speed of cuBLAS with its usual whim, as on a real card.
constexpr double kTiledSlowness = 1.25;

// What no model can know of a call: a factor from 1 to 1 + `most`, which is the same each time.
double whim(double most, std::int64_t m, std::int64_t n, std::int64_t k) {
  return 1 + most * Random(m)[n][k].uniform();
}

}  // namespace

SimulatedCard::SimulatedCard(const CardRates& rates)
    : rates_(rates), device_(describe_device("", rates.compute_capability, rates.sm_count)) {
  device_.memory_bytes_per_us = 1e6 * rates.memory_tb_per_s;
}

calibrate::Request SimulatedCard::request() const {
  return {.gpu = rates_.name, .device = describe_device("", rates_.compute_capability, rates_.sm_count)};
}

calibrate::Rates SimulatedCard::rates() {
  return {device_.memory_bytes_per_us, 1e6 * rates_.fp32_tflops, 1e6 * rates_.fp64_tflops, 50 << 20, 16e9};
}

// A split product is three FP16 ones. One by residues is 15 of 8 bits, at twice their rate.
double SimulatedCard::computing_us(double flops, Type type, Arithmetic arithmetic) const {
  const double half_us = 1e-6 * flops / (3 * rates_.split_tflops);
  switch (arithmetic) {
    case Arithmetic::fma:
      return 1e-6 * flops / (is_single(type) ? rates_.fp32_tflops : rates_.fp64_tflops);
    case Arithmetic::split:
      return 3 * half_us;
    case Arithmetic::residues:
      return 7.5 * half_us;
    case Arithmetic::one_piece:
    case Arithmetic::half:
      break;
  }
  return half_us;
}

// cuBLAS's time is by a roofline on padded tiles, which its model can only approach.
calibrate::Timed SimulatedCard::time_of(const GemmProblem& p, const GemmKernel* kernel, const AnyPlan& plan) const {
  const double flops = GemmCall{.problem = p}.work().flops;
  if (kernel != nullptr) {
    const double modelled = rates_.slowness * calibrate::find_planner(kernel->name)->estimated_us(p, device_, plan);
    const bool compensates = kernel->name == "fp64_shallow" || kernel->name == "fp64_dots";
    const double instructions = compensates && is_double(p.type) ? kInstructionsToAddProduct
                                : kernel->name == "fma_tiled"    ? kTiledSlowness
                                                                 : 1;
    const Type summed = kernel->name.starts_with("fp64") ? Type::f64 : p.type;
    const double least =
        std::max(instructions * computing_us(flops, summed, kernel->arithmetic), memory_us(p, device_));
    return {std::max(modelled, least) * whim(0.06, p.n, p.m, p.k), kOurHostUs};
  }
  const std::int64_t side = std::min(p.m, p.n) == 1 ? 1 : 32;
  const double padded = flops * real(round_up(p.m, side)) * real(round_up(p.n, side)) / real(p.m) / real(p.n);
  // TF32 runs at half the rate of FP16, and so do unaligned halves.
  const double padded_us = p.allows_tf32 || is_half(p.a.type) ? 2 * computing_us(padded, p.type, Arithmetic::half)
                                                              : computing_us(padded, p.type, Arithmetic::fma);
  const double us = rates_.compute_capability == 90 && is_single(p.type)
                        ? vendor_us(models_of(device_), p, device_)
                        : 4 + overlapped(padded_us, 1.1 * memory_us(p, device_));
  return {us * whim(0.3, p.m, p.n, p.k), kVendorHostUs};
}

calibrate::Timed SimulatedCard::time_of(const Level3Problem& p, const Level3Kernel* kernel, const AnyPlan& plan) const {
  const auto [flops, bytes] = flops_and_bytes(p);
  const double moving_us = bytes / device_.memory_bytes_per_us;
  if (kernel == nullptr) {
    const double chain_us = p.routine == Level3::trsm ? 0.1 * real(depth_of(p)) : 0;
    return {(8 + chain_us + overlapped(1.3 * computing_us(flops, p.type, Arithmetic::fma), moving_us)) *
                whim(0.3, p.m, p.n, p.k),
            kVendorHostUs};
  }
  // Where two product kernels are level, the built-in models may give this plan to the other row of the registry.
  constexpr std::size_t kCap = std::size_t{1} << 30;
  Fit fit = kernel->fit(p, device_, kCap);
  if (const Fit plain = level3::fit_fma(p, device_, kCap);
      fit.plan != plan && plain.accepted() &&
      plain.plan.as<level3::Plan>().triangle == plan.as<level3::Plan>().triangle)
    fit = plain;
  const double modelled = rates_.slowness * fit.estimated_us;
  return {std::max({modelled, computing_us(flops, p.type, kernel->arithmetic), moving_us}) * whim(0.06, p.n, p.m, p.k),
          kOurHostUs};
}

// Ours sums floats in FP64, and doubles with compensation.
calibrate::Timed SimulatedCard::time_of(const ReductionProblem& p, const ReductionKernel* kernel,
                                        const AnyPlan& /*plan*/) const {
  const double moving_us = ReductionCall{.problem = p}.work().bytes / device_.memory_bytes_per_us;
  const double flops = 2 * real(p.n * parts_of(p.type));
  if (kernel == nullptr)
    return {6 + std::max(1.2 * moving_us, computing_us(flops, p.type, Arithmetic::fma)), kVendorHostUs};
  const double instructions = is_single(p.type) ? 3 : kInstructionsToAddProduct;
  return {3 + std::max(moving_us, instructions * computing_us(flops, Type::f64, Arithmetic::fma)), kOurHostUs};
}

calibrate::Verdicts SimulatedCard::check_products(const DeviceInfo& /*device*/, const calibrate::Tick& tick) {
  tick();
  calibrate::Verdicts verdicts;
  for (const std::string_view kernel : kernel_names()) verdicts[kernel] = inaccurate.contains(kernel) ? "rule 3" : "";
  return verdicts;
}

calibrate::Verdicts SimulatedCard::check_others(const DeviceInfo& device, const calibrate::Tick& tick) {
  return check_products(device, tick);
}

template <class Problem>
std::vector<calibrate::Timed> SimulatedCard::time_each(const Problem& problem, Entries<Problem> entries) {
  constexpr double kSetUpUs = 1000;  // of an entry: its data, its check and its burst
  std::vector<Timed> times;
  for (const auto& [kernel, plan, estimated_us] : entries) {
    times.push_back(time_of(problem, kernel, plan));
    now_us_ += kSetUpUs + 4 * times.back().gpu_us;
    if (kernel != nullptr && wrong_when_timed.contains(kernel->name)) times.back() = {.fault = "rule 1"};
  }
  return times;
}

std::vector<calibrate::Timed> SimulatedCard::time(const GemmProblem& problem, Entries<GemmProblem> entries,
                                                  const DeviceInfo& /*device*/) {
  return time_each(problem, entries);
}

std::vector<calibrate::Timed> SimulatedCard::time(const Level3Problem& problem, Entries<Level3Problem> entries,
                                                  const DeviceInfo& /*device*/) {
  return time_each(problem, entries);
}

std::vector<calibrate::Timed> SimulatedCard::time(const ReductionProblem& problem, Entries<ReductionProblem> entries,
                                                  const DeviceInfo& /*device*/) {
  return time_each(problem, entries);
}

}  // namespace gemmshim::test
