// cuBLAS's own environment variables, and which of them a call is subject to.
#pragma once

#include <optional>

#include "shim/call.h"

namespace gemmshim {

// One word, so that it is read atomically without a lock.
struct alignas(8) VendorEnvironment {
  std::optional<bool> tf32_override;   // NVIDIA_TF32_OVERRIDE
  std::optional<bool> emulate_single;  // CUBLAS_EMULATE_SINGLE_PRECISION
  std::optional<bool> emulate_double;  // CUBLAS_EMULATE_DOUBLE_PRECISION
  bool batch_invariance = false;       // CUBLAS_BATCH_INVARIANCE_FLAGS is set, and not to 0
  bool tf32_override_changed = false;  // it was otherwise when a handle was made, so cuBLAS may go by either value

  [[nodiscard]] bool allows_tf32() const { return tf32_override.value_or(true); }
  [[nodiscard]] bool bears_on_precision() const { return tf32_override || emulate_single || emulate_double; }

  // Without the variables that the call's handle ignores, or that its release of cuBLAS lacks.
  [[nodiscard]] VendorEnvironment heeded_by(const Call& call) const {
    if (call.state.ignores_environment) return {.batch_invariance = batch_invariance};
    VendorEnvironment heeded = *this;
    if (call.cublas_release < kFirstWithFp32Emulation) heeded.emulate_single.reset();
    if (call.cublas_release < kFirstWithFp64Emulation) heeded.emulate_double.reset();
    return heeded;
  }
};

VendorEnvironment read_vendor_environment();

// As read at the first call that computes: cuBLAS reads them once, too.
VendorEnvironment vendor_environment();

// cuBLAS may read NVIDIA_TF32_OVERRIDE as early as this.
void note_environment_of_new_handle();

}  // namespace gemmshim
