// Entry-by-entry access to the operands of a product, in FP64. Plain rather than fast.
#pragma once

#include <cstdint>

#include "kernels/problem/half.h"
#include "kernels/problem/real_form.h"

namespace gemmshim::compare {

struct Entry {
  std::int64_t row;
  std::int64_t column;
  std::int64_t matrix;
};

constexpr std::int64_t entry_count(const GemmProblem& problem) { return problem.m * problem.n * problem.batch; }

__device__ inline Entry entry_number(std::int64_t number, const GemmProblem& problem) {
  const std::int64_t line = number / problem.m;
  return {number - line * problem.m, line % problem.n, line / problem.n};
}

template <class Real>
__device__ Real& at(const Matrix& matrix, const Entry& entry, bool pointer_array = false) {
  auto* const data = const_cast<void*>(matrix.data);
  Real* const base =
      pointer_array ? static_cast<Real**>(data)[entry.matrix] : static_cast<Real*>(data) + entry.matrix * matrix.stride;
  return base[entry.row + entry.column * matrix.ld];
}

// `type` is the entry's, which in a product of floats may have 16 bits.
template <class Real>
__device__ double value_at(Type type, const Matrix& matrix, const Entry& entry, bool pointer_array = false) {
  if (sizeof(Real) == sizeof(float) && is_half(type))
    return half_value(at<std::uint16_t>(matrix, entry, pointer_array), type);
  return at<Real>(matrix, entry, pointer_array);
}

// For a check whose results are in their real form, though its type is the call's: see in_real_form().
template <class Real>
struct Operands {
  const GemmProblem& problem;
  bool complex;
  EntryPair<double> alpha;
  EntryPair<double> beta;

  __device__ explicit Operands(const GemmProblem& described)
      : problem(described),
        complex(is_complex(described.type)),
        alpha(read(described.alpha)),
        beta(read(described.beta)) {}

  __device__ bool reads_c() const { return beta.first != 0 || beta.second != 0; }

  // How much of A and B is read.
  __device__ std::int64_t depth() const { return alpha.first == 0 && alpha.second == 0 ? 0 : problem.k; }

  __device__ double a(std::int64_t row, std::int64_t l, std::int64_t matrix) const {
    return of_line(problem.a, form_of_a(problem), problem.a.transposed(), row, l, matrix);
  }
  __device__ double b(std::int64_t l, std::int64_t column, std::int64_t matrix) const {
    return of_line(problem.b, form_of_b(problem), !problem.b.transposed(), column, l, matrix);
  }
  __device__ double bias(const Entry& entry) const {
    return problem.bias.data ? value_at<Real>(problem.d.type, problem.bias, {entry.row, 0, entry.matrix}) : 0;
  }

  // The other part of a complex entry, and the factor that a scalar gives to it. A real entry has itself and 0.
  __device__ Entry twin_of(const Entry& entry) const { return {entry.row ^ complex, entry.column, entry.matrix}; }
  __device__ static double for_twin(EntryPair<double> scalar, const Entry& entry) {
    return entry.row % 2 == 0 ? -scalar.second : scalar.second;
  }

  // A complex entry counts as NaN if either part is not finite: which, and how, depends on the order of multiplying.
  __device__ double result(const Matrix& matrix, const Entry& entry, bool pointer_array = false) const {
    const double value = value_at<Real>(problem.d.type, matrix, entry, pointer_array);
    return !complex || (isfinite(value) && isfinite(at<Real>(matrix, twin_of(entry), pointer_array))) ? value : nan("");
  }
  __device__ double d(const Entry& entry) const { return result(problem.d, entry, problem.pointer_arrays); }

 private:
  __device__ EntryPair<double> read(const Scalar& scalar) const {
    const auto* parts = static_cast<const Real*>(scalar.device);
    return parts ? EntryPair<double>{parts[0], complex ? parts[1] : 0} : EntryPair<double>{scalar.real, scalar.imag};
  }

  __device__ double of_line(const Matrix& operand, LineForm form, bool along_k, std::int64_t line, std::int64_t l,
                            std::int64_t matrix) const {
    const auto place = [&](std::int64_t source, std::int64_t depth) {
      return along_k ? Entry{depth, source, matrix} : Entry{source, depth, matrix};
    };
    if (!complex) return value_at<Real>(operand.type, operand, place(line, l), problem.pointer_arrays);
    const auto z = at<EntryPair<Real>>(operand, place(form.source_of(line), l / 2), problem.pointer_arrays);
    const auto [first, second] = form.entries(z.first, z.second, line);
    return l % 2 == 0 ? first : second;
  }
};

}  // namespace gemmshim::compare
