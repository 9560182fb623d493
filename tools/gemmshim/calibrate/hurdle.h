// Chooses the hurdles of classes of calls from how their calls fared.
#pragma once

#include <vector>

namespace gemmshim::calibrate {

struct Outcome {
  double score;
  double speed_up;
};

// All higher leads count as this one.
inline constexpr double kSureWin = 6;

// Both give the hurdle that gains most, where a call that loses 8% costs as much as about 20 that double their speed.
// It is infinity if no calls would be left to vouch for it.

// One for each class, where a score is the expected speed-up. None is far below the lowest score that was tried.
std::vector<double> hurdles_for_leads(const std::vector<std::vector<Outcome>>& classes);

// For a score that is 1 over a size. If calls of `ample_size` or more still gain, so will all larger ones.
double hurdle_for_sizes(std::vector<Outcome> outcomes, double ample_size);

}  // namespace gemmshim::calibrate
