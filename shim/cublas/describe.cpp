#include "shim/cublas/describe.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/reduce/reduce_plan.h"
#include "shim/cublas/checks.h"

namespace gemmshim {
namespace {

// A batch of one has no use for its stride, so any value is good.
void place(Matrix& matrix, const Operand& operand, const Batch& batch) {
  matrix = matrix.stored_at(operand.data, operand.ld, batch.count == 1 ? 0 : operand.stride);
}

bool is_3m(Symbol symbol) { return std::string_view(name(symbol)).find("3m") != std::string_view::npos; }

// Whether a numbered one has any effect depends on the GPU, so that is left to decide().
bool is_known_algorithm(int algorithm, int cublas_release) {
  constexpr int kAutotune = 999;  // CUBLAS_GEMM_AUTOTUNE, which only asks for the fastest
  return algorithm == CUBLAS_GEMM_DEFAULT || algorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP ||
         is_numbered_algorithm(algorithm) || (algorithm == kAutotune && cublas_release >= kFirstWithAutotune);
}

// Released logs number the calls of all the other reductions, and not these.
bool takes_no_seq(Symbol symbol, const ReductionProblem& problem) {
  if (problem.operation != Reduction::iamax)
    return problem.operation == Reduction::dotu || problem.operation == Reduction::dotc;
  return is_complex(problem.type) || symbol == Symbol::cublasIamaxEx || symbol == Symbol::cublasIamaxEx_64;
}

template <class Index>
GemmCall describe_grouped(const Site& site, const GroupedArguments<Index>& given) {
  GemmCall call;
  begin_product(call, site, Api::cublas, given.handle);
  call.form = GemmForm::grouped;
  set_types_and_ops(call, given.types, CUBLAS_OP_N, CUBLAS_OP_N);
  call.compute_type = given.compute_type;
  call.groups = given.group_count;
  call.problem.pointer_arrays = true;
  obstruct_if(given.group_count == 0, call, Reason::empty_call);
  const bool has_arrays = given.transa && given.transb && given.m && given.n && given.k && given.lda && given.ldb &&
                          given.ldc && given.group_size;
  obstruct_if(given.group_count < 0 || (given.group_count > 0 && !has_arrays), call, Reason::invalid_call);
  if (call.obstacle) return call;

  Index largest = 0;
  double most_work = 0;
  for (Index group = 0; group < given.group_count; ++group) {
    const double work = 1.0 * given.m[group] * given.n[group] * given.k[group] * given.group_size[group];
    call.grouped_multiply_adds += work;
    if (work > most_work) {
      largest = group;
      most_work = work;
    }
  }
  set_types_and_ops(call, given.types, given.transa[largest], given.transb[largest]);
  GemmProblem& problem = call.problem;
  problem.m = given.m[largest];
  problem.n = given.n[largest];
  problem.k = given.k[largest];
  problem.batch = given.group_size[largest];
  problem.a.ld = given.lda[largest];
  problem.b.ld = given.ldb[largest];
  problem.c.ld = problem.d.ld = given.ldc[largest];
  obstruct_if(true, call, Reason::entry_point);
  return call;
}

}  // namespace

GemmCall describe(const Site& site, const GemmArguments& arguments) {
  GemmCall call;
  begin_product(call, site, arguments.api, arguments.handle);
  if (arguments.compute_type != kNotTaken) call.compute_type = ComputeType{arguments.compute_type};
  if (arguments.algorithm != kNotTaken) call.algorithm = arguments.algorithm;
  if (arguments.c.type != Type::f32 && is_3m(site.symbol)) call.form = GemmForm::gemm3m;
  set_types_and_ops(call, {arguments.a.type, arguments.b.type, arguments.c.type, arguments.c.type}, arguments.transa,
                    arguments.transb);

  GemmProblem& problem = call.problem;
  problem.m = arguments.m;
  problem.n = arguments.n;
  problem.k = arguments.k;
  problem.batch = arguments.batch.count;
  problem.pointer_arrays = arguments.batch.pointer_arrays;
  place(problem.a, arguments.a, arguments.batch);
  place(problem.b, arguments.b, arguments.batch);
  place(problem.c, arguments.c, arguments.batch);
  place(problem.d, arguments.c, arguments.batch);

  obstruct_if(call.api == Api::xt, call, Reason::entry_point);
  const bool unlike_scalars = arguments.scalar_type != kNotTaken &&
                              is_complex(static_cast<Type>(arguments.scalar_type)) != is_complex(arguments.c.type);
  obstruct_if(unlike_scalars, call, Reason::invalid_call);
  finish_product(call, arguments.alpha, arguments.beta);
  obstruct_if(call.algorithm && !is_known_algorithm(*call.algorithm, call.cublas_release), call,
              Reason::algorithm_named);
  return call;
}

// A vector with an increment is a matrix of one row, with that increment for its leading dimension.
GemmCall describe(const Site& site, const GemvArguments& arguments) {
  GemmCall call;
  begin_product(call, site, arguments.api, arguments.handle);
  call.form = GemmForm::gemv;
  const bool transposed = arguments.trans != CUBLAS_OP_N;
  const std::int64_t length = transposed ? arguments.columns : arguments.rows;

  GemmProblem& problem = call.problem;
  problem.k = transposed ? arguments.rows : arguments.columns;
  problem.batch = arguments.batch.count;
  problem.pointer_arrays = arguments.batch.pointer_arrays;
  Operand x = arguments.x;
  Operand y = arguments.y;
  obstruct_if(x.ld == 0 || y.ld == 0, call, Reason::invalid_call);
  obstruct_if(problem.k == 0, call, Reason::empty_call);  // unlike GEMM, it then leaves y unscaled
  obstruct_if(x.ld < 0 || y.ld < 0, call, Reason::operand_layout);
  x.ld = std::abs(x.ld);
  y.ld = std::abs(y.ld);

  set_types_and_ops(call, {arguments.a.type, x.type, y.type, y.type}, arguments.trans,
                    x.ld == 1 ? CUBLAS_OP_N : CUBLAS_OP_T);
  problem.m = length;
  problem.n = 1;
  const bool as_row = y.ld != 1;
  if (!as_row && x.ld == 1) x.ld = std::max<std::int64_t>(problem.k, 1);
  if (!as_row) y.ld = std::max<std::int64_t>(length, 1);
  place(problem.a, arguments.a, arguments.batch);
  place(problem.b, x, arguments.batch);
  place(problem.c, y, arguments.batch);
  problem.d = problem.c;
  if (as_row) {  // y' = x' op(A)'
    std::swap(problem.m, problem.n);
    std::swap(problem.a, problem.b);
    problem.a.op = Op::none;
    problem.b.op = op_of(!transposed, problem.b.conjugated());
  }
  finish_product(call, arguments.alpha, arguments.beta);
  return call;
}

GemmCall describe(const Site& site, const GroupedArguments<int>& arguments) {
  return describe_grouped(site, arguments);
}

GemmCall describe(const Site& site, const GroupedArguments<std::int64_t>& arguments) {
  return describe_grouped(site, arguments);
}

ReductionCall describe(const Site& site, const ReductionArguments& arguments) {
  ReductionCall call;
  begin_call(call, site, arguments.api, arguments.handle);
  const bool dot = is_dot(arguments.operation);
  const Type type = arguments.x.type;
  call.problem = {.operation = arguments.operation,
                  .type = type,
                  .wide_index = arguments.wide_index,
                  .n = arguments.n,
                  .x = arguments.x.data,
                  .incx = arguments.x.ld,
                  .y = arguments.y.data,
                  .incy = dot ? arguments.y.ld : 1,
                  .result = arguments.result};
  call.other = takes_no_seq(site.symbol, call.problem);

  obstruct_if(arguments.result == nullptr, call, Reason::invalid_call);
  obstruct_if(arguments.n <= 0 || (!dot && arguments.x.ld <= 0), call, Reason::empty_call);
  const bool has_kernel_type = contains(ReductionProblem::kTypes, type) && arguments.uniform_types;
  obstruct_if(!has_kernel_type, call, Reason::data_type);

  const std::int64_t item_bytes = reduce::item_bytes(call.problem);
  // The GPU writes a result in words of up to 8 bytes. On the host, std::complex<float> has only a float's alignment.
  const int result_alignment = call.state.device_pointer_mode ? std::min(result_bytes(call.problem), 8) : 4;
  const bool aligned = is_aligned(arguments.x.data, item_bytes) && (!dot || is_aligned(arguments.y.data, item_bytes)) &&
                       is_aligned(arguments.result, result_alignment);
  obstruct_if(!aligned, call, Reason::operand_layout);
  return call;
}

}  // namespace gemmshim
