// The operands of a level-3 call, from the data families. A's lines are those of a GEMM's A, and B's of its B.
#pragma once

#include "reference/family_entries.h"
#include "reference/level3_shapes.h"

namespace gemmshim {

// A random triangle is singular to FP32 at all but small orders. So one that is to be solved with gets a diagonal
// of 1 to 2, and the rest of each line is scaled to a 2-norm that is called its coupling. With this one the condition
// number stays small. From 2 on it grows as a power of the order.
inline constexpr double kWellConditioned = 0.5;

class Level3Source {
 public:
  // A coupling of 0 leaves a triangle as the family has it.
  Level3Source(const Level3Problem& problem, Operand operand, const Data& data, double coupling)
      : problem_(problem),
        operand_(operand),
        lines_({.type = problem.type,
                .m = operand == Operand::c ? problem.m : line_count(problem, operand),
                .n = operand == Operand::c ? problem.n : line_count(problem, operand),
                .k = depth_of(problem),
                .b{.op = Op::transpose}},
               operand, data),
        coupling_(operand == Operand::a && is_triangular(problem.routine) ? coupling : 0),
        headroom_(problem.routine == Level3::trsm && is_double(problem.type) && data.family == Family::near_overflow
                      ? 0x1p-4
                      : 1),
        imaginary_scale_(data.imaginary_scale),
        of_diagonal_(Random(data.seed)[-2]) {}

  [[nodiscard]] constexpr Extent extent() const { return stored_extent(problem_, operand_); }
  [[nodiscard]] constexpr std::int64_t scaled_lines() const { return coupling_ > 0 ? depth_of(problem_) : 0; }

  // Over every `step`-th finite entry of a triangle's line, but for the diagonal.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE double sum_of_squares(std::int64_t line, int first = 0, int step = 1) const {
    double sum = 0;
    for (std::int64_t depth = first; depth < line; depth += step) {
      for (int part = 0; part < parts_of(problem_.type); ++part) {
        const double x = lines_.at(line, depth, 0, part);
        if (fabs(x) <= DBL_MAX) sum += x * x;
      }
    }
    return sum;
  }

  // Writes the parts of a stored entry that the routine may read. `squares` has the sum of each scaled line.
  GEMMSHIM_HOST_DEVICE void write(std::int64_t row, std::int64_t column, const double* squares) const {
    const Matrix& matrix = matrix_of(problem_, operand_);
    for (int part = 0; part < parts_of(problem_.type); ++part) {
      if (!is_read(problem_, operand_, row, column, part)) continue;
      store(problem_.type, const_cast<void*>(matrix.data), offset_of(matrix, row, column, 0),
            operand_ == Operand::c ? lines_.at(row, column, 0, part) : factor(row, column, part, squares), part);
    }
  }

 private:
  // Whichever triangle is stored, it is the family's lower one, as some families have nothing in the upper.
  [[nodiscard]] GEMMSHIM_HOST_DEVICE double factor(std::int64_t row, std::int64_t column, int part,
                                                   const double* squares) const {
    const bool of_a = operand_ == Operand::a;
    std::int64_t line = lines_are_rows(problem_, operand_) ? row : column;
    std::int64_t depth = row + column - line;
    if (!is_rank_update(problem_.routine) && problem_.upper == lines_are_rows(problem_, Operand::a)) {
      depth = depth_of(problem_) - 1 - depth;
      if (of_a) line = depth_of(problem_) - 1 - line;
    }
    if (coupling_ == 0) return headroom_ * lines_.at(line, depth, 0, part);
    if (line == depth) {
      const double x = of_diagonal_[line][part].uniform();
      return part == 0 ? 1 + x : imaginary_scale_ * (x - 0.5);
    }
    return lines_.at(line, depth, 0, part) * (squares[line] > 0 ? coupling_ / sqrt(squares[line]) : 1);
  }

  Level3Problem problem_;
  Operand operand_;
  OperandSource lines_;
  double coupling_;
  double headroom_;  // a residual is summed in doubles too, and must not overflow
  double imaginary_scale_;
  Random of_diagonal_;
};

}  // namespace gemmshim
