// The default of GEMMSHIM_SCRATCH_MB, which the tools assume too.
#pragma once

#include <cstddef>

namespace gemmshim {

inline constexpr std::size_t kDefaultScratchCap = std::size_t{1024} << 20;

}  // namespace gemmshim
