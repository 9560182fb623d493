// What calibration asks of a GPU. The tests give it simulated ones.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/registry.h"

namespace gemmshim::calibrate {

struct Rates {
  double memory_bytes_per_us = 0;
  double fp32_flops_per_us = 0;  // of cuBLAS's SGEMM
  double fp64_flops_per_us = 0;
  double cache_bytes = 0;
  double free_bytes = 0;
};

// One way to make a call.
template <class Problem>
struct Entry {
  const Kernel<Problem>* kernel = nullptr;  // null for cuBLAS
  AnyPlan plan{};
  double estimated_us = 0;
};

// Of one call among many that are made back to back.
struct Timed {
  double gpu_us = 0;
  double host_us = 0;
  std::string fault;  // a wrong result or a refused launch; there are then no times

  [[nodiscard]] double eager_us() const { return std::max(gpu_us, host_us); }
};

// For each kernel that was tried, how it first failed. The text is empty if it passed.
using Verdicts = std::map<std::string_view, std::string>;

// Called before each call that is checked, as a slow card takes long over them.
using Tick = std::function<void()>;

class Card {
 public:
  virtual ~Card() = default;

  virtual double now_seconds() = 0;
  virtual Rates rates() = 0;

  // These hold each eligible kernel to the accuracy promise, and products also to the rules for bits. The second runs
  // on the kernels that passed the first.
  virtual Verdicts check_products(const DeviceInfo& device, const Tick& tick) = 0;
  virtual Verdicts check_others(const DeviceInfo& device, const Tick& tick) = 0;

  // The problems have no memory, and the first entry is cuBLAS. Nothing comes back if there is too little memory.
  virtual std::vector<Timed> time(const GemmProblem&, std::span<const Entry<GemmProblem>>, const DeviceInfo&) = 0;
  virtual std::vector<Timed> time(const Level3Problem&, std::span<const Entry<Level3Problem>>, const DeviceInfo&) = 0;
  virtual std::vector<Timed> time(const ReductionProblem&, std::span<const Entry<ReductionProblem>>,
                                  const DeviceInfo&) = 0;
};

}  // namespace gemmshim::calibrate
