// The matrix product, as a kernel is given it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/problem/demand.h"
#include "kernels/problem/matrix.h"

namespace gemmshim {

enum class Activation : std::uint8_t { none, relu, gelu };

// D = activation(alpha op(A) op(B) + beta C + bias), already checked to be a valid call. In BLAS calls D is C.
struct GemmProblem {
  static constexpr std::array<std::string_view, 1> kNames{"gemm"};
  // The values of `type`. A and B may also be of kHalfTypes: see has_half_operands().
  static constexpr TypeSet kTypes = kSingleTypes | kDoubleTypes;

  Type type = Type::f32;        // of the scalars, and the least that the sums have
  bool pointer_arrays = false;  // each `data` is a device array of `batch` pointers, and strides are unused
  Activation activation = Activation::none;
  bool allows_tf32 = false;  // the operands may be rounded to 11 bits; in the shim only decide() sets it
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  Scalar alpha{1};
  Scalar beta{0};
  Matrix a;
  Matrix b;
  Matrix c;
  Matrix d;
  Matrix bias;  // m entries of D's type, added to every column; absent where `data` is null
  Matrix aux;   // what the activation's gradient needs: GELU's input, or a bit for each of ReLU's. Absent likewise
};

// The problem with all its parts in one type.
constexpr GemmProblem in_type(Type type, GemmProblem problem) {
  problem.type = problem.a.type = problem.b.type = problem.c.type = problem.d.type = problem.bias.type = type;
  return problem;
}

constexpr bool has_one_type(const GemmProblem& p) {
  return p.a.type == p.type && p.b.type == p.type && p.c.type == p.type && p.d.type == p.type;
}

// A and B are both FP16 or both BF16, the scalars and sums are FP32, and C and D have one of those two types.
constexpr bool has_half_operands(const GemmProblem& p) {
  return is_half(p.a.type) && p.b.type == p.a.type && p.type == Type::f32 && p.c.type == p.d.type &&
         (p.d.type == p.a.type || p.d.type == Type::f32);
}

// The problem with all its matrices in a 16-bit type.
constexpr GemmProblem in_half(Type type, GemmProblem problem) {
  problem = in_type(type, problem);
  problem.type = Type::f32;
  return problem;
}

constexpr bool may_read_c(const GemmProblem& problem) { return problem.beta.may_be_nonzero(); }

// Whether a real epilogue cannot apply them to each part of a complex entry.
constexpr bool may_have_complex_scalars(const auto& p) {
  return is_complex(p.type) && (p.alpha.imag != 0 || p.beta.imag != 0 || p.alpha.device || p.beta.device);
}

constexpr const void* result_of(const GemmProblem& problem) { return problem.d.data; }

constexpr Demand demand_of(const GemmProblem& p) {
  const bool has_epilogue = is_complex(p.type) ? p.activation == Activation::none && p.bias.data == nullptr
                                               : p.activation != Activation::gelu || p.type == Type::f32;
  const auto structured = [](const Matrix& matrix) { return matrix.structure != Structure::general; };
  const bool has_types = (has_one_type(p) && !is_half(p.type)) || has_half_operands(p);
  return {has_types && has_epilogue ? p.a.type : Type::none, structured(p.a) || structured(p.b) || structured(p.d),
          p.allows_tf32};
}

constexpr Outline outline_of(const GemmProblem& p) {
  return {GemmProblem::kNames[0], p.a.type, p.a.transposed(), p.b.transposed(), false, p.m, p.n, p.k, p.batch};
}

}  // namespace gemmshim
