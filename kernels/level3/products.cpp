// Hands a level-3 call's products to the GEMM kernels, and its sweeps to the build that suits the GPU.
#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "kernels/level3/sweep.h"

namespace gemmshim::level3 {
namespace {

// By their places in the registry. The library is asked for itself, as it was not opened into the global scope.
std::array<Launcher<GemmProblem>, kMostKernels> find_launchers() {
  std::array<Launcher<GemmProblem>, kMostKernels> launchers{};
  Dl_info self{};
  if (dladdr(reinterpret_cast<const void*>(&find_launchers), &self) == 0) return launchers;
  void* const library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return launchers;
  std::ranges::transform(kernels_for<GemmProblem>(), launchers.begin(), [&](const GemmKernel& kernel) {
    return reinterpret_cast<Launcher<GemmProblem>>(dlsym(library, kernel.launcher));
  });
  dlclose(library);
  return launchers;
}

// Filled as the library loads, so that no call waits for the loader.
const auto g_launchers = find_launchers();

}  // namespace

LaunchStatus enqueue_product(const GemmKernel& kernel, const GemmProblem& problem, const Launch& launch) {
  const Launcher<GemmProblem> launcher = g_launchers[&kernel - kernels_for<GemmProblem>().data()];
  return launcher != nullptr ? launcher(&problem, &launch) : LaunchStatus::refused;
}

bool enqueue_step(const Sweep& sweep, const Launch& launch) {
  return twin_for(launch.device) == Twin::hopper ? enqueue_sweep<Twin::hopper>(sweep, launch)
                                                 : enqueue_sweep<Twin::portable>(sweep, launch);
}

}  // namespace gemmshim::level3
