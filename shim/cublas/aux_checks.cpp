// Whether our kernels may write the auxiliary output of an Lt call.
#include "kernels/activation/aux_layout.h"
#include "shim/cublas/checks.h"
#include "shim/operations/spans.h"

namespace gemmshim {

bool has_valid_aux(const GemmProblem& problem, std::int32_t type) {
  const Matrix& aux = problem.aux;
  const std::int64_t granule = aux_granule(problem.activation);
  const bool known_type = type == -1 || (problem.activation == Activation::gelu && Type{type} == Type::f32);
  const bool valid_ld = aux.ld >= problem.m && aux.ld <= INT32_MAX && aux.ld % granule == 0;
  const bool matrices_apart = aux.stride >= Wide{aux.ld} * problem.n || (problem.batch == 1 && aux.stride == 0);
  return has_aux(problem) && known_type && valid_ld && matrices_apart && aux.stride % granule == 0;
}

bool has_plain_aux(const GemmProblem& problem) {
  const GemmProblem& p = problem;
  const Span aux = span_of(p.aux, p.m, p.n, p.batch, p.activation == Activation::relu ? 1 : 32);
  return is_aligned(p.aux.data, 16) && !overlaps_an_input(aux, p) && !aux.overlaps(span_of_result(p));
}

}  // namespace gemmshim
