// Calls any kernel of the registry straight through its Launcher, with no shim and no policy.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "kernels/launch.h"
#include "kernels/registry.h"
#include "shim/config/scratch_cap.h"
#include "tools/measure/cuda.h"

namespace gemmshim {

// Whether the kernels so far left every counter at zero, as they must. Zeroes them if not.
[[nodiscard]] bool were_left_zero(DeviceBuffer& counters);

// The path of a library beside this program. Throws if it is not there.
std::string path_of_library(const std::string& name);

class KernelRunner {
 public:
  // Opens the libgemmshim_kernels.so that belongs to this program, for the current GPU.
  explicit KernelRunner(const std::string& library = path_of_library("libgemmshim_kernels.so"));

  // Plans and launches are from now on for the GPU as described so.
  void assume(const DeviceInfo& device) { gpu_.info = device; }

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }

  template <class Problem>
  [[nodiscard]] bool accepts(const Kernel<Problem>& kernel, const Problem& problem,
                             std::size_t scratch_cap = kDefaultScratchCap) const {
    return kernel.fit(problem, gpu_.info, scratch_cap).accepted();
  }

  // A function that enqueues a problem that the kernel accepts. It owns just the scratch that the kernel asked for,
  // which starts as all ones: NaN in every floating-point type.
  template <class Problem>
  [[nodiscard]] std::function<void()> prepare(const Kernel<Problem>& kernel, const Problem& problem,
                                              std::size_t scratch_cap = kDefaultScratchCap, bool guard = true) {
    const Fit fit = kernel.fit(problem, gpu_.info, scratch_cap);
    if (!fit.accepted()) throw std::runtime_error(std::string(kernel.name) + " declines the problem");
    const auto scratch = std::make_shared<DeviceBuffer>(fit.scratch_bytes);
    if (scratch->bytes() > scratch_cap)
      throw std::runtime_error(std::string(kernel.name) + " asks for scratch above the cap");
    scratch->set_bytes(0xff);
    return prepare_plan(kernel, problem, fit.plan, scratch, scratch_cap, guard);
  }

  // The same for any of the kernel's plans. Scratch as large as the cap suits them all.
  template <class Problem>
  [[nodiscard]] std::function<void()> prepare_plan(const Kernel<Problem>& kernel, const Problem& problem,
                                                   const AnyPlan& plan, const std::shared_ptr<DeviceBuffer>& scratch,
                                                   std::size_t scratch_cap, bool guard = true) {
    const Launch launch{.context_id = context_id_,
                        .device = gpu_.info,
                        .scratch_cap = scratch_cap,
                        .plan = plan,
                        .scratch = scratch->data(),
                        .counters = scratch->bytes() > 0 ? counters_.data<std::uint32_t>() : nullptr,
                        .guard = guard};
    return [problem, launch, scratch, name = kernel.name,
            launcher = reinterpret_cast<Launcher<Problem>>(symbol(kernel.launcher))] {
      const LaunchStatus status = launcher(&problem, &launch);
      if (status != LaunchStatus::enqueued)
        throw std::runtime_error(std::string(name) +
                                 (status == LaunchStatus::refused ? " refused to launch" : " failed to launch"));
    };
  }

  [[nodiscard]] bool counters_were_left_zero() { return were_left_zero(counters_); }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  Gpu gpu_;
  void* library_;
  std::uint64_t context_id_;
  DeviceBuffer counters_;
};

}  // namespace gemmshim
