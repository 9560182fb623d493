// A GPU profile as a file: TOML, with each cost model as a list of numbers. `gemmshim calibrate` writes it.
#pragma once

#include <string>
#include <string_view>

#include "kernels/gpus/profile.h"
#include "shim/config/file_text.h"

namespace gemmshim {

inline constexpr int kProfileFormat = 1;

struct SavedProfile {
  GpuProfile gpu{};
  bool portable = false;  // it was made under GEMMSHIM_PORTABLE
  std::string cublas_version;
};

// Of a profile that another build made, only the checks still tell something.
struct StaleProfile : FileMistake {
  std::string gpu;
  KernelSet not_passed = 0;
};

// What a profile must say of this build's kernels, or it is stale.
std::string kernel_set_name();

// Both throw FileMistake, which may be a StaleProfile.
SavedProfile parse_profile(std::string_view bytes);
SavedProfile load_profile(const std::string& path);

}  // namespace gemmshim
