#include "tools/gemmshim/replay/arena.h"

#include <fmt/core.h>
#include <unistd.h>

#include "kernels/activation/plan.h"
#include "shim/cuda/kernel_library.h"
#include "shim/device/run_call.h"
#include "shim/policy/builtin_rules.h"
#include "shim/policy/decide.h"
#include "tools/gemmshim/frame/failure.h"
#include "tools/gemmshim/frame/files.h"
#include "tools/gemmshim/frame/terminal.h"
#include "tools/gemmshim/replay/reduction_operands.h"
#include "tools/measure/level3_call.h"
#include "tools/measure/level3_race.h"
#include "tools/measure/reduction_call.h"

namespace gemmshim::replay {
namespace {

// `enter` makes a contender from a name and a function that prepares a launch of a problem of this shape.
template <class Problem>
void add_kernels(Heat& heat, const Problem& problem, const RunTarget& target, bool allow_split, auto enter) {
  const DeviceInfo& device = target.context->info;
  const KernelLimits limits{allow_split, target.scratch_cap};
  for (const Kernel<Problem>& kernel : kernels_for<Problem>()) {
    if (const auto* runs = choose(problem, device, limits, &kernel).kernel)
      heat.runs_when_named.emplace(kernel.name, runs->name);
    const Fit fit = fit_call(kernel, problem, device, limits.scratch_cap, limits.allow_split);
    if (!fit.accepted()) continue;
    heat.contenders.push_back(enter(std::string(kernel.name), [&](const Problem& launched) -> std::function<void()> {
      return [&kernel, &launched, fit, target] {
        const RunStatus status = run_call(kernel, launched, fit, target);
        if (status == RunStatus::no_memory) throw std::bad_alloc();
        if (status != RunStatus::enqueued) throw std::runtime_error(fmt::format("{} did not launch", kernel.name));
      };
    }));
  }
  const Choice<Problem> best = choose(problem, device, limits, nullptr);
  if (best.kernel != nullptr) heat.favourite = best.kernel->name;
  heat.favourite_wins = best.beats_vendor;
}

template <class Problem>
void add_kernels(Heat& heat, const Problem& problem, const RunTarget& target, bool allow_split) {
  add_kernels(heat, problem, target, allow_split, [&](std::string name, auto prepare) {
    return Contender{std::move(name), prepare(problem)};
  });
}

std::vector<Standing> race(ReductionOperands& operands, const std::vector<Contender>& contenders,
                           const Schedule& schedule) {
  const ReductionReference reference = operands.reference();
  std::vector<Standing> standings;
  std::vector<bool> right;
  for (const Contender& contender : contenders) {
    const double error = operands.error_of(contender.enqueue, reference);
    standings.push_back({contender.name, {.finite = 1, .sum_of_squares = error * error, .largest = error}});
    right.push_back(is_right_beside(error, standings[0].errors.largest));
    if (!right.back())
      standings.back().fault =
          fmt::format("its error is {:.3g}, and cuBLAS's {:.3g}", error, standings[0].errors.largest);
  }
  time_right_ones(contenders, right, schedule, standings);
  return standings;
}

template <class Operands>
auto race_on(const std::shared_ptr<Operands>& operands, bool vendor_alone_in_tf32) {
  return [operands, vendor_alone_in_tf32](const std::vector<Contender>& contenders, const Schedule& schedule) {
    return race(*operands, contenders, {.schedule = schedule, .allows_tf32 = vendor_alone_in_tf32});
  };
}

}  // namespace

Arena::Arena() try {
  const ParsedOptions parsed = parse_options(environ);
  options_ = parsed.options;
  for (const std::string& problem : parsed.problems) warn(problem);
  static const std::string library = beside_command(kKernelLibraryFile);
  use_kernel_library_at(library.c_str());
  gpu_ = current_gpu();
  target_ = {current_context(), nullptr, options_.scratch_cap};
  cublas(MathMode::standard);
  if (target_.context == nullptr || kernel_library() != KernelLibrary::ready)
    throw std::runtime_error("the kernel library did not load");
} catch (const std::runtime_error& error) {
  throw BadInput(
      fmt::format("this needs a GPU, cuBLAS and libgemmshim_kernels.so ({}); see 'gemmshim doctor'", error.what()));
}

Cublas& Arena::cublas(MathMode math_mode) {
  return handles_.try_emplace(math_mode, Door::vendor, static_cast<cublasMath_t>(math_mode)).first->second;
}

Heat Arena::prepare(const Replayable& call) {
  return std::visit([&](const auto& what) { return prepare(what, call); }, call.what);
}

Heat Arena::prepare(const GemmCase& gemm, const Replayable& call) {
  const MathMode math_mode = call.math_mode;
  const bool allows_tf32 = math_mode == MathMode::tf32_tensor_op;
  GemmCase made = gemm;
  made.problem = allowing_tf32(gemm.problem, allows_tf32);
  const auto operands = std::make_shared<GemmOperands>(made);
  const GemmProblem& problem = operands->problem();
  Cublas& vendor = cublas(math_mode);
  Heat heat{{{"cublas", call.lt_workspace ? vendor.prepare_lt(problem, *call.lt_workspace) : vendor.prepare(problem)}}};
  add_kernels(heat, problem, target_, allows_split(options_.precision, math_mode == MathMode::pedantic));
  const bool vendor_alone_in_tf32 = allows_tf32 && !problem.allows_tf32;
  if (vendor_alone_in_tf32) heat.favourite_wins = false;
  heat.check_and_time = race_on(operands, vendor_alone_in_tf32);
  return heat;
}

Heat Arena::prepare(const Level3Case& level3, const Replayable& call) {
  const auto operands = std::make_shared<Level3Operands>(level3);
  const auto enter = [&](std::string name, const PrepareLevel3& prepare) {
    return contender_of(std::move(name), *operands, prepare);
  };
  cublasHandle_t handle = cublas(call.math_mode).handle();
  Heat heat{
      {enter("cublas", [&](const Level3Problem& problem) { return prepare_level3(Door::vendor, handle, problem); })}};
  const bool allow_split = allows_split(options_.precision, call.math_mode == MathMode::pedantic);
  add_kernels(heat, operands->problem(), target_, allow_split, enter);
  const bool allows_tf32 = call.math_mode == MathMode::tf32_tensor_op;
  if (allows_tf32) heat.favourite_wins = false;
  heat.check_and_time = race_on(operands, allows_tf32);
  return heat;
}

Heat Arena::prepare(const ReductionCase& reduction, const Replayable& call) {
  const MathMode math_mode = call.math_mode;
  const auto operands = std::make_shared<ReductionOperands>(reduction);
  const ReductionProblem& problem = operands->problem();
  RunTarget target = target_;
  target.place = reduction.result_on_device ? ResultPlace::device : ResultPlace::host;
  Heat heat{{{"cublas", prepare_reduction(cublas(math_mode), problem, reduction.result_on_device)}}};
  add_kernels(heat, problem, target, true);
  heat.check_and_time = [operands](const std::vector<Contender>& contenders, const Schedule& schedule) {
    return race(*operands, contenders, schedule);
  };
  return heat;
}

}  // namespace gemmshim::replay
