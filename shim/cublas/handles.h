// The state of the application's cuBLAS handles.
#pragma once

#include <cstddef>

#include "shim/call.h"

namespace gemmshim {

// Fills in the rest of `state` from state.handle. False if cuBLAS rejects the handle.
bool read_handle(int major, HandleState& state) noexcept;

// The mode in force, which may be an override. Empty if cuBLAS rejects the handle.
std::optional<MathMode> math_mode_of(int major, void* handle) noexcept;

// Empty if cuBLAS rejects the handle.
std::optional<bool> has_device_pointer_mode(int major, void* handle) noexcept;

// cuBLAS has no getter for the workspace, so it is followed while the log needs it.
struct Workspace {
  bool chosen = false;  // false: cuBLAS's own
  void* data = nullptr;
  std::size_t bytes = 0;
};

Workspace workspace_of(void* handle) noexcept;
void note_workspace(void* handle, const Workspace& workspace) noexcept;

// Holds a handle in pedantic mode for GEMMSHIM_PRECISION. Meanwhile read_handle() still gives the application's mode,
// so threads that share the handle each make their own override, and the last to finish restores it.
class PedanticOverride {
 public:
  PedanticOverride(int major, void* handle) noexcept;
  ~PedanticOverride();
  PedanticOverride(const PedanticOverride&) = delete;
  PedanticOverride& operator=(const PedanticOverride&) = delete;

 private:
  int major_;
  void* handle_;
};

}  // namespace gemmshim
