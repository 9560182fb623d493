// `gemmshim profile` runs itself under ncu with --launch-only. These are the two halves. All throw BadInput.
#pragma once

#include <string>

#include "tools/gemmshim/explain/described_call.h"
#include "tools/gemmshim/replay/workload.h"

namespace gemmshim::profile {

replay::Replayable replayable(const explain::DescribedCall& described);

// Warms up, then calls cuBLAS and the kernel once each between cudaProfilerStart and cudaProfilerStop.
void launch_both(const replay::Replayable& call, const std::string& kernel);

// Returns ncu's output. With `ncu` empty, it is looked for on the PATH and in the toolkit's usual folder.
std::string profile_this_command(const std::string& ncu);

}  // namespace gemmshim::profile
