#include "tools/measure/drawn_level3.h"

#include <algorithm>

#include "shim/operations/level3.h"
#include "tools/measure/draws.h"

namespace gemmshim {

Level3Case draw_level3_call(const Random& attempts, Type real) {
  const Level3 routine{static_cast<std::uint8_t>(attempts[-1].between(0, Level3Problem::kNames.size() - 1))};
  const Type type =
      is_hermitian(routine) || attempts[-2].one_in(2) ? (real == Type::f32 ? Type::c32 : Type::c64) : real;
  const bool large = real == Type::f64 && attempts[-3].one_in(2);
  for (std::int64_t attempt = 0;; ++attempt) {
    const Random draw = attempts[attempt];
    const std::int64_t step = std::array{1, 1, 8, 64}.at(draw[0].between(0, 3));
    const auto size = [&](int which) { return in_steps(log_uniform(draw[which], large ? 1024 : 16, 8192), step); };
    std::vector<Level3Problem> forms = every_level3_call(type, size(1), size(2), size(3));
    std::erase_if(forms, [&](const Level3Problem& form) { return form.routine != routine; });
    Level3Problem problem = forms.at(draw[4].between(0, std::ssize(forms) - 1));
    if (flops_and_bytes(problem).flops > (large ? 6e11 : 2e11)) continue;
    const bool updates = draw[5].one_in(2);
    if (updates && !is_triangular(routine)) problem.beta = {1};
    return {with_dense_layout(problem, draw[6].one_in(3) ? log_uniform(draw[7], 1, 256) : 0),
            updates && routine == Level3::trmm};
  }
}

}  // namespace gemmshim
