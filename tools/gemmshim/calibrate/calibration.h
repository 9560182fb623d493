// Makes a GPU's profile: measures its rates, checks the kernels, fits the cost models, and tries the routes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tools/gemmshim/calibrate/card.h"
#include "tools/gemmshim/calibrate/least_squares.h"

namespace gemmshim::calibrate {

struct Request {
  std::string gpu;
  DeviceInfo device;  // as it is described with no profile
  bool portable = false;
  double seconds = 55;  // of timing; the checks and the fits come on top
  std::uint64_t seed = 1;
  std::vector<std::string> without;  // kernels to leave out untried
  std::function<void(double share, std::string_view stage)> progress;
};

// On calls that had no part in making the profile. Speed-ups are over cuBLAS, and a forwarded call's is 1.
struct GroupGain {
  std::string_view group;
  int calls = 0;
  int routed = 0;
  double speed_up = 1;  // the geometric mean
  double worst = 0;     // of the routed calls
  std::string worst_call;
};

struct Calibration {
  GpuProfile profile{};
  Rates rates;
  Verdicts left_out;
  std::vector<ModelFit> fits;
  std::vector<GroupGain> gains;
};

Calibration calibrate(Card& card, const Request& request);

}  // namespace gemmshim::calibrate
