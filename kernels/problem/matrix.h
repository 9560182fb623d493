// The operands of a problem.
#pragma once

#include <cstdint>

#include "kernels/problem/type.h"

namespace gemmshim {

// alpha or beta. Where `device` is set, kernels read the scalar there and the host knows nothing of its value.
struct Scalar {
  double real = 0;
  double imag = 0;
  const void* device = nullptr;

  [[nodiscard]] constexpr bool may_be_nonzero() const { return device != nullptr || real != 0 || imag != 0; }
};

// op(A). Only complex matrices are ever conjugated. No call asks for `conjugate`, but a row-major adjoint is one.
enum class Op : std::uint8_t { none, transpose, conjugate, adjoint };

constexpr Op op_of(bool transposed, bool conjugated = false) {
  return static_cast<Op>((transposed ? 1 : 0) + (conjugated ? 2 : 0));
}

// Of any but a general matrix, only one triangle is stored.
enum class Structure : std::uint8_t { general, symmetric, hermitian };

// A column-major matrix, or a batch of them. `ld` and `stride` count entries.
struct Matrix {
  const void* data = nullptr;
  Type type = Type::f32;
  Op op = Op::none;
  Structure structure = Structure::general;
  bool upper = false;  // which triangle
  std::int64_t ld = 0;
  std::int64_t stride = 0;

  [[nodiscard]] constexpr bool transposed() const { return op == Op::transpose || op == Op::adjoint; }
  [[nodiscard]] constexpr bool conjugated() const { return op == Op::conjugate || op == Op::adjoint; }

  // Entry (i, j) is stored where side() * (i - j) >= 0.
  [[nodiscard]] constexpr int side() const { return structure == Structure::general ? 0 : upper ? -1 : 1; }

  // The same kind of matrix in other memory.
  [[nodiscard]] constexpr Matrix stored_at(const void* new_data, std::int64_t new_ld,
                                           std::int64_t new_stride = 0) const {
    return {new_data, type, op, structure, upper, new_ld, new_stride};
  }
};

}  // namespace gemmshim
