#include "shim/policy/vendor_precision.h"

namespace gemmshim {
namespace {

// A math mode is one of four kinds, plus flags.
constexpr int kKindBits = 3;

MathMode kind_of(MathMode mode) { return static_cast<MathMode>(static_cast<int>(mode) & kKindBits); }
bool has_flag(MathMode mode, MathMode flag) { return (static_cast<int>(mode) & static_cast<int>(flag)) != 0; }

bool has_fp32_emulation(int compute_capability) { return compute_capability == 100 || compute_capability == 103; }
bool has_fp64_emulation(int compute_capability) { return compute_capability >= 80; }

// In the order of precedence that cuBLAS 13.1 shows on Hopper. The tensor-op algorithms of cublasGemmEx change nothing.
VendorPrecision single_precision(ComputeType compute, MathMode mode, const VendorEnvironment& environment,
                                 bool can_emulate) {
  constexpr VendorPrecision kPlain{Precision::fp32};
  constexpr VendorPrecision kEmulated{.precision = Precision::fp32_emulated, .emulated = true};
  const VendorPrecision on_request = can_emulate && environment.emulate_single.value_or(true) ? kEmulated : kPlain;
  constexpr ComputeType kOldSpelling{static_cast<int>(Type::f32)};  // C callers may still pass CUDA_R_32F
  const bool tf32_enabled = environment.allows_tf32();
  if (compute == ComputeType::f32_fast_f16) return {Precision::fp16, PrecisionCause::compute_type};
  if (compute == ComputeType::f32_fast_bf16) return {Precision::bf16, PrecisionCause::compute_type};
  if (compute == ComputeType::f32_fast_tf32 && tf32_enabled) return {Precision::tf32, PrecisionCause::compute_type};
  if (compute == ComputeType::f32_emulated_bf16x9) return on_request;
  const bool follows_mode =
      compute == ComputeType::f32 || compute == ComputeType::f32_fast_tf32 || compute == kOldSpelling;
  if (!follows_mode || kind_of(mode) == MathMode::pedantic) return kPlain;

  if (kind_of(mode) == MathMode::tensor_op)
    return {tf32_enabled ? Precision::tf32 : Precision::fp16, PrecisionCause::math_mode};
  if (kind_of(mode) == MathMode::tf32_tensor_op && tf32_enabled) return {Precision::tf32, PrecisionCause::math_mode};
  if (has_flag(mode, MathMode::fp32_emulated_bf16x9)) return on_request;
  if (environment.tf32_override.value_or(false)) return {Precision::tf32, PrecisionCause::environment};
  return environment.emulate_single.value_or(false) ? on_request : kPlain;
}

VendorPrecision double_precision(ComputeType compute, MathMode mode, const VendorEnvironment& environment,
                                 bool can_emulate) {
  const bool follows_mode = compute != ComputeType::f64_pedantic && kind_of(mode) != MathMode::pedantic;
  const bool requested = compute == ComputeType::f64_emulated_fixed_point ||
                         (follows_mode && (has_flag(mode, MathMode::fp64_emulated_fixed_point) ||
                                           environment.emulate_double.value_or(false)));
  const bool emulated = requested && can_emulate && environment.emulate_double.value_or(true);
  return {.precision = emulated ? Precision::fp64_emulated : Precision::fp64, .emulated = emulated};
}

VendorPrecision on_tensor_cores(const Call& call, Type type, std::optional<ComputeType> compute,
                                const VendorEnvironment& environment, std::optional<int> compute_capability) {
  const VendorEnvironment heeded = environment.heeded_by(call);
  const MathMode mode = call.state.math_mode.value_or(MathMode::standard);
  if (precision_of(type) == Precision::fp32) {
    return single_precision(compute.value_or(ComputeType::f32), mode, heeded,
                            !compute_capability || has_fp32_emulation(*compute_capability));
  }
  if (precision_of(type) != Precision::fp64) return {precision_of(type)};
  return double_precision(compute.value_or(ComputeType::f64), mode, heeded,
                          !compute_capability || has_fp64_emulation(*compute_capability));
}

bool has_pedantic_handle(const Call& call) {
  return kind_of(call.state.math_mode.value_or(MathMode::standard)) == MathMode::pedantic;
}

}  // namespace

VendorPrecision vendor_precision(const GemmCall& call, const VendorEnvironment& environment,
                                 std::optional<int> compute_capability) {
  const Type type = call.problem.a.type;
  VendorPrecision allowed = call.form == GemmForm::gemv
                                ? VendorPrecision{precision_of(type)}
                                : on_tensor_cores(call, type, call.compute_type, environment, compute_capability);
  allowed.pedantic = has_pedantic_handle(call) || call.compute_type == ComputeType::f32_pedantic ||
                     call.compute_type == ComputeType::f64_pedantic || call.compute_type == ComputeType::f16_pedantic;
  return allowed;
}

VendorPrecision vendor_precision(const Level3Call& call, const VendorEnvironment& environment,
                                 std::optional<int> compute_capability) {
  VendorPrecision allowed = on_tensor_cores(call, call.problem.type, std::nullopt, environment, compute_capability);
  allowed.pedantic = has_pedantic_handle(call);
  return allowed;
}

}  // namespace gemmshim
