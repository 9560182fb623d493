// The precisions that a call asks for and runs in, and the log's names for them and for a call's other enumerations.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/problem/matrix.h"

namespace gemmshim {

// clang-format off
// ROW(enumerator, cuBLAS's number, name in the log, type of the real part of alpha and beta)
#define GEMMSHIM_COMPUTE_TYPES(ROW)                                  \
  ROW(f16,                      64, "16f",                     f16)  \
  ROW(f16_pedantic,             65, "16f_pedantic",            f16)  \
  ROW(f32,                      68, "32f",                     f32)  \
  ROW(f32_pedantic,             69, "32f_pedantic",            f32)  \
  ROW(f64,                      70, "64f",                     f64)  \
  ROW(f64_pedantic,             71, "64f_pedantic",            f64)  \
  ROW(i32,                      72, "32i",                     i32)  \
  ROW(i32_pedantic,             73, "32i_pedantic",            i32)  \
  ROW(f32_fast_f16,             74, "32f_fast_16f",            f32)  \
  ROW(f32_fast_bf16,            75, "32f_fast_16bf",           f32)  \
  ROW(f32_fast_tf32,            77, "32f_fast_tf32",           f32)  \
  ROW(f32_emulated_bf16x9,      78, "32f_emulated_16bfx9",     f32)  \
  ROW(f64_emulated_fixed_point, 79, "64f_emulated_fixedpoint", f64)

#define GEMMSHIM_MATH_MODES(ROW)                                \
  ROW(standard,                  0, "default")                  \
  ROW(tensor_op,                 1, "tensor_op")                \
  ROW(pedantic,                  2, "pedantic")                 \
  ROW(tf32_tensor_op,            3, "tf32_tensor_op")           \
  ROW(fp32_emulated_bf16x9,      4, "fp32_emulated_bf16x9")     \
  ROW(fp64_emulated_fixed_point, 8, "fp64_emulated_fixedpoint")
// clang-format on

// These three hold cuBLAS's own numbers, so a value from a later cuBLAS survives. Its name is then "unknown".
#define GEMMSHIM_ROW(name, number, ...) name = (number),
enum class ComputeType : int { GEMMSHIM_COMPUTE_TYPES(GEMMSHIM_ROW) };
enum class MathMode : int { GEMMSHIM_MATH_MODES(GEMMSHIM_ROW) };
enum class LtEpilogue : std::uint32_t { none = 1 };
#undef GEMMSHIM_ROW

#define GEMMSHIM_ROW(name, number, text, scalar) type == ComputeType::name ? Type::scalar:
constexpr Type real_scalar_type(ComputeType type) { return GEMMSHIM_COMPUTE_TYPES(GEMMSHIM_ROW) Type::none; }
#undef GEMMSHIM_ROW

// May be added to any math mode. It bears only on 16-bit results.
inline constexpr int kFullPrecisionReductionFlag = 16;

constexpr MathMode without_flag(MathMode mode) {
  return static_cast<MathMode>(static_cast<int>(mode) & ~kFullPrecisionReductionFlag);
}

// The arithmetic that the products run in.
// clang-format off
#define GEMMSHIM_PRECISIONS(ROW)                                                               \
  ROW(unknown, "unknown") ROW(fp64, "fp64") ROW(fp32, "fp32") ROW(fp32_split, "fp32-split")    \
  ROW(fp32_emulated, "fp32-emulated") ROW(fp64_emulated, "fp64-emulated") ROW(tf32, "tf32")    \
  ROW(fp16, "fp16") ROW(bf16, "bf16") ROW(fp8, "fp8") ROW(fp4, "fp4") ROW(int8, "int8")    \
  ROW(fp64_residues, "fp64-residues") ROW(tf32_fp16, "tf32-fp16")
// clang-format on
#define GEMMSHIM_ROW(name, text) name,
enum class Precision : std::uint8_t { GEMMSHIM_PRECISIONS(GEMMSHIM_ROW) };
#undef GEMMSHIM_ROW

// Of plain arithmetic on that type.
#define GEMMSHIM_ROW(name, number, bytes, real, precision) type == Type::name ? Precision::precision:
constexpr Precision precision_of(Type type) { return GEMMSHIM_TYPES(GEMMSHIM_ROW) Precision::unknown; }
#undef GEMMSHIM_ROW

// What let cuBLAS run a product of FP32 operands in less than FP32.
enum class PrecisionCause : std::uint8_t { none, math_mode, compute_type, environment };

std::string_view name(Type type);
std::string_view name(ComputeType type);
std::string_view name(MathMode mode);  // leaves out the flag
std::string_view name(Precision precision);
std::string_view name(PrecisionCause cause);
std::string_view name(LtEpilogue epilogue);
constexpr std::string_view name(Op op) { return op == Op::transpose ? "T" : op == Op::adjoint ? "C" : "N"; }

// The inverse of name(), but for PrecisionCause.
template <class Enum>
std::optional<Enum> from_name(std::string_view text);

}  // namespace gemmshim
