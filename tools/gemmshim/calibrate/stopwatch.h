// Times a call on the GPU and on the host apart, in a fraction of a millisecond.
#pragma once

#include <functional>

#include "tools/gemmshim/calibrate/card.h"

namespace gemmshim::calibrate {

// `call` enqueues in the default stream, and has been made before. It is timed `count` times, after once more to fill
// the caches. A call that is timed only once must be too long for those to matter.
Timed time_burst(const std::function<void()>& call, int count);

}  // namespace gemmshim::calibrate
