// A complex product is a real one with twice the rows and twice the depth, as in BLIS's 1m method:
//
//   | Re d |   | Re a  -Im a |   | Re b |
//   | Im d | = | Im a   Re a | x | Im b |
//
// C and D already lie in memory as those real matrices. Each part of an entry is the sum of its own terms, so a tiny
// imaginary part keeps its accuracy.
#pragma once

#include "kernels/problem/gemm.h"

namespace gemmshim {

// Its sizes and types, for plans and cost models. A real problem is its own real form.
constexpr GemmProblem real_form(GemmProblem problem) {
  const int parts = parts_of(problem.type);
  problem.m *= parts;
  problem.k *= parts;
  problem.c.ld *= parts;
  problem.d.ld *= parts;
  return in_type(real_part(problem.type), problem);
}

template <class Real>
struct EntryPair {
  Real first;
  Real second;
};

// How the rows of a complex op(A), or the columns of op(B), become real lines.
struct LineForm {
  bool of_a;
  bool conjugated;

  [[nodiscard]] constexpr int lines_of_each() const { return of_a ? 2 : 1; }
  [[nodiscard]] constexpr auto source_of(auto line) const { return of_a ? line / 2 : line; }

  // The two entries that a complex one gives to a real line.
  template <class Real>
  [[nodiscard]] constexpr EntryPair<Real> entries(Real real, Real imag, auto line) const {
    if (conjugated) imag = -imag;
    if (!of_a) return {real, imag};
    return line % 2 == 0 ? EntryPair<Real>{real, -imag} : EntryPair<Real>{imag, real};
  }
};

constexpr LineForm form_of_a(const GemmProblem& problem) { return {true, problem.a.conjugated()}; }
constexpr LineForm form_of_b(const GemmProblem& problem) { return {false, problem.b.conjugated()}; }

}  // namespace gemmshim
