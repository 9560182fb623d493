// A GEMM as kernels see it: D(i, j) comes from the sum over l of A(i, l) B(j, l), so both operands are rows along k.
// Sizes and leading dimensions have 32 bits, so that an address costs one multiply-add; offsets have 64.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/problem/operations.h"

namespace gemmshim {

// Lines of neighbouring entries, `ld` entries apart. In C and D the lines are columns.
struct View {
  const void* data = nullptr;
  std::int64_t batch_bytes = 0;
  std::int64_t offset_bytes = 0;  // kept apart from `data`, which may be an array of pointers
  std::uint32_t ld = 0;
  bool along_k = false;  // for A and B: a line is a row, not a column

  [[nodiscard]] constexpr std::int64_t index(std::uint32_t row, std::uint32_t column) const {
    return along_k ? std::int64_t{row} * ld + column : std::int64_t{column} * ld + row;
  }
};

// Unless the value is on the device, it lies from `bits` on as it would in a variable of its type.
struct Factor {
  const void* device = nullptr;
  alignas(ComplexDouble) std::uint64_t bits = 0;
  std::uint64_t more_bits = 0;  // the imaginary part of a c64
};

constexpr Factor factor(const Scalar& scalar, Type type) {
  static_assert(GemmProblem::kTypes == (kRealTypes | type_set(Type::c32, Type::c64)), "no other type is converted");
  const ComplexFloat single{static_cast<float>(scalar.real), static_cast<float>(scalar.imag)};
  if (is_single(type)) return {scalar.device, std::bit_cast<std::uint64_t>(single)};
  return {scalar.device, std::bit_cast<std::uint64_t>(scalar.real), std::bit_cast<std::uint64_t>(scalar.imag)};
}

struct StridedGemm {
  View a;
  View b;
  View c;
  View d;
  View bias;
  Factor alpha;
  Factor beta;
  int m = 0;
  int n = 0;
  int k = 0;
  int batch = 0;
  bool pointer_arrays = false;
  Activation activation = Activation::none;
};

// Leaves room to round a size up to whole tiles.
inline constexpr std::int64_t kLongestSide = (std::int64_t{1} << 31) - (1 << 20);

// The limit on entries is far beyond any GPU's memory, and keeps counts of tiles from overflowing.
constexpr bool fits_strided_gemm(const GemmProblem& problem) {
  constexpr double kMostResultEntries = 0x1p48;
  return std::min({problem.m, problem.n, problem.batch}) > 0 &&
         std::max({problem.m, problem.n, problem.k, problem.batch}) <= kLongestSide &&
         static_cast<double>(problem.m * problem.n) * static_cast<double>(problem.batch) <= kMostResultEntries &&
         std::max({problem.a.ld, problem.b.ld, problem.c.ld, problem.d.ld}) <= UINT32_MAX;
}

// Of an entry of A and B, and of one of C, D and the bias. Only halves are narrower than the problem's type.
struct EntryBytes {
  std::int64_t operand;
  std::int64_t result;

  constexpr explicit EntryBytes(const GemmProblem& problem)
      : operand(is_half(problem.a.type) ? 2 : bytes_of(problem.type)),
        result(is_half(problem.d.type) ? 2 : bytes_of(problem.type)) {}
};

constexpr StridedGemm strided(const GemmProblem& problem) {
  const EntryBytes bytes(problem);
  const auto view = [&](const Matrix& matrix, std::int64_t entry_bytes, bool along_k = false) {
    return View{matrix.data, matrix.stride * entry_bytes, 0, static_cast<std::uint32_t>(matrix.ld), along_k};
  };
  return {.a = view(problem.a, bytes.operand, problem.a.transposed()),
          .b = view(problem.b, bytes.operand, !problem.b.transposed()),
          .c = view(problem.c, bytes.result),
          .d = view(problem.d, bytes.result),
          .bias = view({.data = problem.bias.data, .stride = problem.bias.stride}, bytes.result),
          // An empty sum stays 0 even under an infinite alpha.
          .alpha = factor(problem.k == 0 ? Scalar{0} : problem.alpha, problem.type),
          .beta = factor(problem.beta, problem.type),
          .m = static_cast<int>(problem.m),
          .n = static_cast<int>(problem.n),
          .k = static_cast<int>(problem.k),
          .batch = static_cast<int>(problem.batch),
          .pointer_arrays = problem.pointer_arrays,
          .activation = problem.activation};
}

// For kernels that treat the longer side of D as its rows. C, D and the bias stay as they are.
constexpr StridedGemm with_swapped_operands(StridedGemm gemm) {
  std::swap(gemm.a, gemm.b);
  std::swap(gemm.m, gemm.n);
  return gemm;
}

// Calls `visit` with two std::bool_constant: whether each operand lies along k.
template <class Visitor>
constexpr auto with_layouts(const View& first, const View& second, Visitor visit) {
  constexpr std::true_type kYes;
  constexpr std::false_type kNo;
  if (first.along_k) return second.along_k ? visit(kYes, kYes) : visit(kYes, kNo);
  return second.along_k ? visit(kNo, kYes) : visit(kNo, kNo);
}

}  // namespace gemmshim
