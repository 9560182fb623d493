// The current GPU, with the kernel library beside the command and cuBLAS. checks.cpp has the checks.
#pragma once

#include <memory>

#include "tools/gemmshim/calibrate/card.h"
#include "tools/measure/cublas.h"
#include "tools/measure/kernel_runner.h"

namespace gemmshim::calibrate {

class RealCard final : public Card {
 public:
  RealCard();

  [[nodiscard]] const Gpu& gpu() const { return runner_.gpu(); }
  [[nodiscard]] std::string cublas_version() const { return cublas_.version(); }

  double now_seconds() override;
  Rates rates() override;
  Verdicts check_products(const DeviceInfo& device, const Tick& tick) override;
  Verdicts check_others(const DeviceInfo& device, const Tick& tick) override;
  std::vector<Timed> time(const GemmProblem& shape, std::span<const Entry<GemmProblem>> entries,
                          const DeviceInfo& device) override;
  std::vector<Timed> time(const Level3Problem& shape, std::span<const Entry<Level3Problem>> entries,
                          const DeviceInfo& device) override;
  std::vector<Timed> time(const ReductionProblem& shape, std::span<const Entry<ReductionProblem>> entries,
                          const DeviceInfo& device) override;

 private:
  template <class Problem>
  std::vector<Timed> time_each(const Problem& problem, std::span<const Entry<Problem>> entries,
                               const std::function<void()>& vendor_call, const std::string& call_name, auto try_once);

  KernelRunner runner_;
  Cublas cublas_{Door::vendor};
  std::shared_ptr<DeviceBuffer> scratch_;  // for every plan that is timed
};

// Runs `work`, which launches that kernel on that call and says what is wrong with the result. A refused launch is a
// fault too. Throws BadInput if the GPU has failed, after which nothing more can run on it.
std::string fault_in(std::string_view kernel, const std::string& call, const std::function<std::string()>& work);

}  // namespace gemmshim::calibrate
