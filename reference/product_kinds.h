// The kinds of product that the tools can make up, by the names that their options and shape files use.
#pragma once

#include <array>
#include <string_view>

#include "kernels/problem/gemm.h"

namespace gemmshim {

struct ProductKind {
  std::string_view name;
  std::string_view description;
  Type type;  // of A and B
  bool allows_tf32 = false;
  bool fp32_result = false;  // C, D and the bias are, though A and B have 16 bits

  [[nodiscard]] constexpr GemmProblem applied_to(GemmProblem problem) const {
    problem.allows_tf32 = allows_tf32;
    problem = is_half(type) ? in_half(type, problem) : in_type(type, problem);
    if (fp32_result) problem.c.type = problem.d.type = problem.bias.type = Type::f32;
    return problem;
  }
};

inline constexpr std::array kProductKinds{
    ProductKind{"f32", "SGEMM", Type::f32},
    ProductKind{"f64", "DGEMM", Type::f64},
    ProductKind{"c32", "CGEMM", Type::c32},
    ProductKind{"c64", "ZGEMM", Type::c64},
    ProductKind{"tf32", "SGEMM with TF32 allowed", Type::f32, true},
    ProductKind{"f16", "FP16 matrices, summed in FP32", Type::f16},
    ProductKind{"bf16", "BF16 matrices, summed in FP32", Type::bf16},
    ProductKind{"f16-f32", "FP16 operands and an FP32 result", Type::f16, false, true},
    ProductKind{"bf16-f32", "BF16 operands and an FP32 result", Type::bf16, false, true},
};

// Null if there is none of that name.
constexpr const ProductKind* find_product_kind(std::string_view name) {
  for (const ProductKind& kind : kProductKinds) {
    if (kind.name == name) return &kind;
  }
  return nullptr;
}

// TF32 counts only with real matrices, as no kernel makes use of it with others.
constexpr const ProductKind& kind_of(const GemmProblem& problem) {
  const Type type = is_half(problem.a.type) ? problem.a.type : problem.type;
  const bool fp32_result = is_half(type) && problem.d.type == Type::f32;
  for (const ProductKind& kind : kProductKinds) {
    if (kind.type == type && kind.fp32_result == fp32_result &&
        kind.allows_tf32 == (problem.allows_tf32 && type == Type::f32))
      return kind;
  }
  return kProductKinds[0];
}

}  // namespace gemmshim
