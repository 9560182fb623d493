#include "tools/measure/race.h"

namespace gemmshim {
namespace {

void excuse_tf32(std::vector<Breach>& breaches, const Errors& errors, const Errors& vendor) {
  std::erase_if(breaches, [&](const Breach& breach) {
    return breach.rule == 2 ? errors.misplaced <= vendor.misplaced : errors.largest <= 2 * vendor.largest;
  });
}

}  // namespace

std::vector<Contender> accepting_kernels(KernelRunner& runner, const GemmProblem& problem, std::string_view only,
                                         std::size_t scratch_cap) {
  std::vector<Contender> contenders;
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    if ((only.empty() || kernel.name == only) && runner.accepts(kernel, problem, scratch_cap)) {
      contenders.push_back({std::string(kernel.name), runner.prepare(kernel, problem, scratch_cap)});
    }
  }
  return contenders;
}

std::vector<PendingErrors> judge_each(const std::vector<Contender>& contenders, GemmOperands& operands,
                                      Coverage coverage) {
  operands.restore_output();
  const DeviceReference reference(operands.plain(), coverage, info(operands.data().family).quantum);
  std::vector<PendingErrors> pending;
  for (const Contender& contender : contenders) {
    if (!pending.empty()) operands.restore_output();
    contender.enqueue();
    pending.push_back(reference.judge());
  }
  return pending;
}

std::vector<Standing> race(GemmOperands& operands, const std::vector<Contender>& contenders, const RaceRules& rules) {
  const std::vector<PendingErrors> pending = judge_each(contenders, operands, rules.coverage);
  std::vector<Standing> standings;
  for (std::size_t i = 0; i < contenders.size(); ++i) standings.push_back({contenders[i].name, pending[i].wait()});
  const auto breaches = [&](const Errors& errors, DataKind kind) {
    const Errors& vendor = standings[0].errors;
    std::vector<Breach> found = check_promise(kind, operands.plain().k, errors, vendor);
    // In TF32 or 16 bits cuBLAS may overflow early.
    if (errors.narrowing > 0 && is_vendors_result(errors, vendor))
      std::erase_if(found, [](const Breach& breach) { return breach.rule == 2; });
    return found;
  };
  judge_and_time(contenders, rules, breaches, standings);
  return standings;
}

void judge_and_time(const std::vector<Contender>& contenders, const RaceRules& rules, const FindBreaches& find_breaches,
                    std::vector<Standing>& standings) {
  constexpr std::int64_t kEntriesForASteadyRms = 2048;
  const DataKind lenient = has_tight_limit(rules.kind) ? DataKind::hard : rules.kind;
  std::vector<bool> right;
  for (Standing& standing : standings) {
    const auto breaches = [&](DataKind kind) {
      std::vector<Breach> found = find_breaches(standing.errors, kind);
      if (rules.allows_tf32) excuse_tf32(found, standing.errors, standings[0].errors);
      return found;
    };
    standing.fault = describe(breaches(standing.errors.finite >= kEntriesForASteadyRms ? rules.kind : lenient));
    right.push_back(breaches(lenient).empty());
  }
  time_right_ones(contenders, right, rules.schedule, standings);
}

void time_right_ones(const std::vector<Contender>& contenders, const std::vector<bool>& right, const Schedule& schedule,
                     std::vector<Standing>& standings) {
  std::vector<std::function<void()>> calls;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    if (right[i]) calls.push_back(contenders[i].replay ? contenders[i].replay : contenders[i].enqueue);
  }
  const std::vector<Timing> timings = alternate(calls, synchronize, schedule);
  auto timing = timings.begin();
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    if (!right[i]) continue;
    standings[i].timing = *timing++;
    for (double& us : standings[i].timing.rounds_us) us /= contenders[i].calls_per_replay;
  }
}

const Standing* fastest_kernel(const std::vector<Standing>& standings) {
  const Standing* fastest = nullptr;
  for (std::size_t i = 1; i < standings.size(); ++i) {
    const Standing& standing = standings[i];
    if (!standing.timed() || !standing.fault.empty()) continue;
    if (fastest == nullptr || standing.timing.microseconds().median < fastest->timing.microseconds().median)
      fastest = &standing;
  }
  return fastest;
}

}  // namespace gemmshim
