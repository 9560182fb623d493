// Each build of sweep.cu enqueues its own kernels.
#pragma once

#include "kernels/level3/steps.h"
#include "kernels/twin.h"

namespace gemmshim::level3 {

template <Twin>
bool enqueue_sweep(const Sweep& sweep, const Launch& launch);

}  // namespace gemmshim::level3
