// A level-3 call in host memory, with NaN wherever it must not read, and OpenBLAS's result rounded to its type.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "reference/host_level3.h"
#include "reference/level3_entries.h"

namespace gemmshim {

template <class Real>
struct HostCallOf {
  explicit HostCallOf(const Level3Problem& shape, const Data& data = {}, double coupling = kWellConditioned)
      : problem(with_dense_layout(shape, 3)) {
    fill(Operand::a, problem.a, data, problem.routine == Level3::trsm ? coupling : 0);
    fill(Operand::b, problem.b, data, 0);
    fill(Operand::c, problem.c, data, 0);
    if (!takes_b(problem.routine)) problem.b = problem.a;
    for (const double value : openblas_result(problem)) result.push_back(static_cast<Real>(value));
  }

  void fill(Operand operand, Matrix& matrix, const Data& data, double coupling) {
    const auto [rows, columns] = stored_extent(problem, operand);
    std::vector<Real>& values = stored.at(static_cast<std::size_t>(operand));
    values.assign(matrix.ld * columns * parts_of(problem.type), NAN);
    matrix.data = values.data();
    const Level3Source source(problem, operand, data, coupling);
    std::vector<double> squares(source.scaled_lines());
    for (std::int64_t line = 0; line < source.scaled_lines(); ++line) squares[line] = source.sum_of_squares(line);
    for (std::int64_t i = 0; i < rows * columns; ++i) source.write(i % rows, i / rows, squares.data());
  }

  [[nodiscard]] Errors errors_by_sums(double quantum = 0) const {
    return errors_against_sums(problem, result.data(), quantum);
  }

  [[nodiscard]] Real largest_result() const { return std::ranges::max(result); }

  Level3Problem problem;
  std::array<std::vector<Real>, 3> stored;
  std::vector<Real> result;
};

using HostCall = HostCallOf<float>;

}  // namespace gemmshim
