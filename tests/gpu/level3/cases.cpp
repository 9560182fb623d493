#include "tests/gpu/level3/cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "reference/random.h"

namespace gemmshim::test {

std::vector<Level3Case> every_case(Type real, const Sizes& sizes) {
  std::vector<Level3Case> calls;
  for (const Type type : {real, real == Type::f32 ? Type::c32 : Type::c64}) {
    for (Level3Problem p : every_level3_call(type, sizes.order, sizes.order, sizes.k)) {
      if (!is_rank_update(p.routine)) (p.left ? p.n : p.m) = sizes.others;
      Level3Case call{.problem = with_dense_layout(p, sizes.pad), .poisoned = true};
      if (sizes.pad > 0) call.misalignment = {1, 3, 2};
      if (p.routine == Level3::trmm) call.coupling = 0;
      calls.push_back(call);
      call.in_place = true;
      if (p.routine == Level3::trmm) calls.push_back(call);
    }
  }
  return calls;
}

std::vector<Level3Case> case_of_each_routine(Type real, const Sizes& sizes, int variant) {
  std::map<std::tuple<Type, Level3, bool>, std::vector<Level3Case>> forms;
  for (const Level3Case& call : every_case(real, sizes))
    forms[{call.problem.type, call.problem.routine, call.in_place}].push_back(call);
  std::vector<Level3Case> calls;
  calls.reserve(forms.size());
  for (const auto& [key, of_routine] : forms)
    calls.push_back(of_routine[Random(variant)[std::ssize(calls)].between(0, std::ssize(of_routine) - 1)]);
  return calls;
}

Level3Case with_scalars(Level3Case call, Scalar alpha, Scalar beta) {
  Level3Problem& p = call.problem;
  if (!is_complex(p.type) || has_real_alpha(p.routine)) alpha.imag = 0;
  if (!is_complex(p.type) || has_real_beta(p.routine)) beta.imag = 0;
  p.alpha = alpha;
  if (!is_triangular(p.routine)) p.beta = beta;
  return call;
}

std::vector<Level3Case> only(std::vector<Level3Case> calls, std::initializer_list<Level3> routines) {
  std::erase_if(calls, [&](const Level3Case& call) { return std::ranges::count(routines, call.problem.routine) == 0; });
  return calls;
}

std::string describe(const Level3Operands& operands) {
  const Level3Problem& p = operands.before();
  const bool in_place = p.routine == Level3::trmm && p.b.data == p.c.data;
  return fmt::format("{}{} ld {} {} alpha {} {} beta {} {}{} {}", shape_name(p), in_place ? " in place" : "", p.a.ld,
                     p.c.ld, p.alpha.real, p.alpha.imag, p.beta.real, p.beta.imag,
                     operands.problem().alpha.device != nullptr ? " on the device" : "", family_label(operands.data()));
}

}  // namespace gemmshim::test
