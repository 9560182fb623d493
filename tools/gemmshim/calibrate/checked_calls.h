// The calls on which calibration checks the kernels. None has memory. A kernel is left out unless it takes one of each
// list for its operation.
#pragma once

#include <vector>

#include "kernels/problem/device.h"
#include "kernels/problem/operations.h"
#include "reference/families.h"

namespace gemmshim::calibrate {

// Each has enough entries for a steady rms error.
std::vector<GemmProblem> products_for_the_promise();

// A square one is also held to symmetry.
std::vector<GemmProblem> products_for_the_bits();

// Each family of data meets other routines and flags.
std::vector<Level3Problem> level3_calls_for(Family family);

// The GPU that such a call is planned for. With fast FP64, residues would win only in calls that take too long to
// judge.
DeviceInfo device_to_check_on(DeviceInfo device, const Level3Problem& call);

}  // namespace gemmshim::calibrate
