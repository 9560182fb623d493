// The precision that cuBLAS may use for a call.
#pragma once

#include <optional>

#include "shim/call.h"

namespace gemmshim {

// cuBLAS's own variables.
struct VendorEnvironment {
  std::optional<bool> tf32_override;  // NVIDIA_TF32_OVERRIDE
  bool emulate_single = false;        // CUBLAS_EMULATE_SINGLE_PRECISION
  bool emulate_double = false;        // CUBLAS_EMULATE_DOUBLE_PRECISION

  [[nodiscard]] bool allows_tf32() const { return tf32_override.value_or(true); }
};

VendorEnvironment read_vendor_environment();

struct VendorPrecision {
  Precision precision = Precision::unknown;
  PrecisionCause cause = PrecisionCause::none;  // set if FP32 operands may be multiplied in less
  bool pedantic = false;
  bool emulated = false;
};

VendorPrecision vendor_precision(const GemmCall& call, const VendorEnvironment& environment);

// The precision of plain arithmetic on that type.
Precision precision_of(DataType type);

}  // namespace gemmshim
