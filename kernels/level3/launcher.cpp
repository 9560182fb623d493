// Enqueues a level-3 call's steps, for all of its rows in the registry.
#include "kernels/enqueue.h"
#include "kernels/level3/recipes.h"

namespace gemmshim::level3 {
namespace {

LaunchStatus take_product(const Product& product, const Plan& plan, const Buffer& buffer, Launch launch) {
  thread_local ProductKernels kernels;
  Chosen& chosen = kernels.for_product(product.whole, plan, launch.device, launch.scratch_cap - buffer.bytes);
  // A window may need another variant of the kernel than the whole does.
  const bool is_whole = product.part.m == product.whole.m && product.part.n == product.whole.n;
  if (launch.only_loads && is_whole && chosen.loaded_in == launch.context_id) return LaunchStatus::enqueued;
  launch.scratch = static_cast<std::byte*>(launch.scratch) + buffer.bytes;
  launch.scratch_cap = chosen.fit.scratch_bytes;
  launch.plan = chosen.fit.plan;
  const LaunchStatus status = enqueue_product(*chosen.kernel, product.part, launch);
  if (status == LaunchStatus::enqueued && is_whole) chosen.loaded_in = launch.context_id;
  return status;
}

LaunchStatus take_steps(const Level3Problem& problem, const Launch& launch) {
  const auto plan = launch.plan.as<Plan>();
  Buffer buffer = buffer_under(launch.scratch_cap, problem, plan);
  buffer.data = launch.scratch;
  Launches launches;
  for_each_step(problem, plan, buffer, [&]<class Step>(const Step& step) {
    launches.add([&] {
      if constexpr (std::is_same_v<Step, Product>) {
        return take_product(step, plan, buffer, launch);
      } else {
        return status_of_only_launch(enqueue_step(step, launch));
      }
    });
  });
  return launches.status();
}

}  // namespace

// All code is loaded first, which can fail on a full GPU: after the first step, cuBLAS could no longer take the call.
GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_launch_level3(const Level3Problem* problem,
                                                           const Launch* launch) noexcept {
  if (!problem->alpha.may_be_nonzero()) return status_of_only_launch(enqueue_step(scaling_of(*problem), *launch));
  Launch loading = *launch;
  loading.only_loads = true;
  return take_steps(*problem, loading) == LaunchStatus::enqueued ? take_steps(*problem, *launch)
                                                                 : LaunchStatus::refused;
}

}  // namespace gemmshim::level3
