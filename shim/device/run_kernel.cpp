#include "shim/device/run_kernel.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "kernels/gemm/common/panels.h"
#include "shim/device/context_resources.h"
#include "shim/device/scratch_release.h"

namespace gemmshim {
namespace {

template <class Problem>
Launcher<Problem> launcher_of(const Kernel<Problem>& kernel) {
  static constinit std::array<KeptSymbol<Launcher<Problem>>, kMostKernels> kept;
  return kept[&kernel - kernels_for<Problem>().data()].get(kernel.launcher);
}

template <class Problem>
RunStatus enqueue_with_scratch(const Kernel<Problem>& kernel, Launcher<Problem> launcher, LoadedTurns<Problem>& turns,
                               const Problem& problem, Launch& launch, const Fit& wanted, const Context& context) {
  const StreamState state = inspect_stream(launch.stream);
  if (state.mode == StreamMode::unusable) return RunStatus::refused;
  const bool captured = state.mode == StreamMode::capturing;
  const auto fit = [&](std::size_t cap) { return kernel.fit(problem, context.info, cap); };
  const ScratchRequest request{.device = context.device,
                               .stream = static_cast<CUstream>(launch.stream),
                               .stream_id = captured ? std::nullopt : std::optional(state.id),
                               .wanted = {launch.scratch_cap, block_bytes(wanted.scratch_bytes)},
                               .fit = std::cref(fit)};
  start_sweeping_scratch();
  const ScratchLease lease = context.resources->scratch.lease(request);
  if (lease.block == 0) return RunStatus::no_memory;

  launch.scratch_cap = lease.cap;
  launch.counters = reinterpret_cast<std::uint32_t*>(lease.block);
  launch.scratch = reinterpret_cast<void*>(lease.block + kCounterBytes);
  // The estimate is for the usual panels. Smaller ones leave SMs idle, and must not cost a waiting call its turn.
  const double expected_us = wanted.estimated_us * std::clamp(real(kUsualScratch) / real(lease.cap), 1.0, 8.0);
  const LaunchStatus status = lease.lane ? turns.launch_in_turn(launcher, problem, launch, *lease.lane, captured,
                                                                expected_us, context.resources->enqueuing_turn)
                                         : launcher(&problem, &launch);
  lease.finish(request.stream, status == LaunchStatus::enqueued);
  return outcome_of(status);
}

}  // namespace

RunStatus outcome_of(LaunchStatus status) noexcept {
  note_launch();
  if (status == LaunchStatus::enqueued) return RunStatus::enqueued;
  return status == LaunchStatus::refused ? RunStatus::refused : RunStatus::failed;
}

template <class Problem>
RunStatus run_kernel(const Kernel<Problem>& kernel, const Problem& problem, const Fit& fit,
                     const RunTarget& target) noexcept {
  const KernelLibrary library = kernel_library();
  if (library == KernelLibrary::exiting) return RunStatus::exiting;
  const Launcher<Problem> launcher = library == KernelLibrary::ready ? launcher_of(kernel) : nullptr;
  if (launcher == nullptr) return RunStatus::no_kernel_library;

  // Loading a kernel's code and mapping memory must not end a capture, be it this thread's or another's.
  const RelaxedCapture relaxed;
  const Context& context = *target.context;
  auto& turns = std::get<LoadedTurns<Problem>>(context.resources->turns);
  turns.load(context.info);
  Launch launch{target.stream, context.id, context.info, target.scratch_cap, fit.plan};
  if (fit.scratch_bytes == 0) return outcome_of(launcher(&problem, &launch));
  return enqueue_with_scratch(kernel, launcher, turns, problem, launch, fit, context);
}

#define INSTANTIATE(Name)                                                                       \
  template RunStatus run_kernel(const Kernel<Name##Problem>&, const Name##Problem&, const Fit&, \
                                const RunTarget&) noexcept;
GEMMSHIM_OPERATIONS(INSTANTIATE)

}  // namespace gemmshim
