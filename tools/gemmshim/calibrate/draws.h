// The seeded calls that calibration times. None has memory.
#pragma once

#include <string_view>

#include "kernels/problem/operations.h"
#include "reference/random.h"

namespace gemmshim::calibrate {

template <class Problem>
struct Drawn {
  Problem problem;
  std::string_view group;  // under which its gain is reported
};

template <class Problem>
using Draw = Drawn<Problem> (*)(const Random&);

Drawn<GemmProblem> draw_real(const Random& draw);
Drawn<GemmProblem> draw_complex(const Random& draw);
Drawn<GemmProblem> draw_doubles(const Random& draw);
Drawn<GemmProblem> draw_large_doubles(const Random& draw);
Drawn<GemmProblem> draw_tf32(const Random& draw);
Drawn<GemmProblem> draw_half(const Random& draw);
Drawn<Level3Problem> draw_level3(const Random& draw);
Drawn<Level3Problem> draw_double_level3(const Random& draw);
Drawn<ReductionProblem> draw_reduction(const Random& draw);

}  // namespace gemmshim::calibrate
