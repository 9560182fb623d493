#include "tools/measure/level3_race.h"

#include "reference/level3_promise.h"

namespace gemmshim {

Contender contender_of(std::string name, Level3Operands& operands, const PrepareLevel3& prepare) {
  const std::function<void()> call = prepare(operands.problem());
  const Level3Problem* undoing = operands.undoing();
  if (undoing == nullptr) return {std::move(name), call};
  const auto there_and_back = [call, undo = prepare(*undoing)] {
    call();
    undo();
  };
  return {std::move(name), call, there_and_back, 2};
}

std::vector<Standing> race(Level3Operands& operands, const std::vector<Contender>& contenders, const RaceRules& rules) {
  std::vector<Standing> standings;
  for (const Contender& contender : contenders) {
    operands.restore_output();
    contender.enqueue();
    standings.push_back({contender.name, operands.judge(Coverage::glance).wait()});
  }
  operands.restore_output();
  const Level3Problem& problem = operands.before();
  const DataKind kind = kind_of(problem, operands.data().family);
  const auto breaches = [&](const Errors& errors, DataKind held_to) {
    const Errors& vendor = standings[0].errors;
    std::vector<Breach> found = check_promise(held_to, problem, errors, vendor);
    // Nothing says that cuBLAS leaves out a triangle's zeros, which would spread Inf and NaN.
    if (is_vendors_result(errors, vendor) && kind == DataKind::hard)
      std::erase_if(found, [](const Breach& breach) { return breach.rule == 2; });
    return found;
  };
  judge_and_time(contenders, {rules.schedule, kind, rules.allows_tf32}, breaches, standings);
  return standings;
}

}  // namespace gemmshim
