// How the operands of a problem lie in memory.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/host_device.h"
#include "kernels/problem/operations.h"
#include "reference/half.h"
#include "reference/product_kinds.h"

namespace gemmshim {

static_assert(GemmProblem::kTypes == (kRealTypes | type_set(Type::c32, Type::c64)),
              "the references and tools/measure know no other");

enum class Operand : std::uint8_t { a, b, c, bias };

struct Extent {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

constexpr Extent stored_extent(const GemmProblem& problem, Operand operand) {
  if (operand == Operand::a)
    return problem.a.transposed() ? Extent{problem.k, problem.m} : Extent{problem.m, problem.k};
  if (operand == Operand::b)
    return problem.b.transposed() ? Extent{problem.n, problem.k} : Extent{problem.k, problem.n};
  return {problem.m, operand == Operand::c ? problem.n : 1};
}

// Sets each leading dimension to the least that is valid plus `pad`, and lays a batch's matrices end to end.
constexpr GemmProblem with_dense_layout(GemmProblem problem, std::int64_t pad = 0) {
  const auto lay_out = [&](Matrix& matrix, Operand operand) {
    const Extent extent = stored_extent(problem, operand);
    matrix.ld = (extent.rows > 0 ? extent.rows : 1) + pad;
    matrix.stride = matrix.ld * extent.columns;
  };
  lay_out(problem.a, Operand::a);
  lay_out(problem.b, Operand::b);
  lay_out(problem.c, Operand::c);
  lay_out(problem.d, Operand::c);
  return problem;
}

// The number of elements from a strided batch's first entry to just past its last.
constexpr std::int64_t span_of(const Matrix& matrix, Extent extent, std::int64_t batch) {
  if (extent.rows == 0 || extent.columns == 0 || batch == 0) return 0;
  return (batch - 1) * matrix.stride + (extent.columns - 1) * matrix.ld + extent.rows;
}

GEMMSHIM_HOST_DEVICE inline std::int64_t offset_of(const Matrix& matrix, std::int64_t row, std::int64_t column,
                                                   std::int64_t index) {
  return index * matrix.stride + column * matrix.ld + row;
}

// The type of a matrix's entries in a problem of `type`, which they share unless they have 16 bits.
constexpr Type stored_type(Type type, const Matrix& matrix) { return is_half(matrix.type) ? matrix.type : type; }

// An entry of a strided batch. Part 1 of a complex one is its imaginary part.
GEMMSHIM_HOST_DEVICE inline double load(Type type, const Matrix& matrix, std::int64_t row, std::int64_t column,
                                        std::int64_t index, int part = 0) {
  const std::int64_t offset = offset_of(matrix, row, column, index) * parts_of(type) + part;
  if (is_half(matrix.type))
    return HalfFormat(matrix.type).value_of(static_cast<const std::uint16_t*>(matrix.data)[offset]);
  return is_single(type) ? static_cast<const float*>(matrix.data)[offset]
                         : static_cast<const double*>(matrix.data)[offset];
}

// `type` is the stored one.
GEMMSHIM_HOST_DEVICE inline void store(Type type, void* data, std::int64_t offset, double value, int part = 0) {
  if (is_half(type)) {
    static_cast<std::uint16_t*>(data)[offset] = HalfFormat(type).bits_of(value);
  } else if (is_single(type)) {
    static_cast<float*>(data)[offset * parts_of(type) + part] = static_cast<float>(value);
  } else {
    static_cast<double*>(data)[offset * parts_of(type) + part] = value;
  }
}

// A part of a product's entry is the sum over `term` of these factors from A and B. A complex entry has 2k terms in
// each: Re a Re b - Im a Im b, and Im a Re b + Re a Im b.
GEMMSHIM_HOST_DEVICE inline double factor_of(const GemmProblem& problem, Operand operand, std::int64_t line,
                                             std::int64_t term, std::int64_t index, int part_of_result = 0) {
  const bool of_a = operand == Operand::a;
  const Matrix& matrix = of_a ? problem.a : problem.b;
  const bool complex = is_complex(problem.type);
  const std::int64_t l = complex ? term / 2 : term;
  const int part_of_b = complex ? static_cast<int>(term % 2) : 0;
  const int part = of_a ? part_of_b ^ part_of_result : part_of_b;
  const bool lines_are_rows = of_a != matrix.transposed();
  const double value = load(problem.type, matrix, lines_are_rows ? line : l, lines_are_rows ? l : line, index, part);
  const bool subtracted = of_a && part_of_result == 0;
  return part == 1 && matrix.conjugated() != subtracted ? -value : value;
}

// Such as "TN 4096x3072x2048", with "*16" after it for a batch, and then any kind but f32.
inline std::string shape_name(const GemmProblem& problem) {
  const auto letter = [](const Matrix& matrix) { return "NTRC"[static_cast<int>(matrix.op)]; };  // R only conjugates
  std::string name{letter(problem.a), letter(problem.b), ' '};
  name += std::to_string(problem.m) + 'x' + std::to_string(problem.n) + 'x' + std::to_string(problem.k);
  if (problem.batch != 1) name += '*' + std::to_string(problem.batch);
  if (const std::string_view kind = kind_of(problem).name; kind != "f32") name.append(" ").append(kind);
  return name;
}

}  // namespace gemmshim
