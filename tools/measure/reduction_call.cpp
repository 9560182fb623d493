#include "tools/measure/reduction_call.h"

#include <algorithm>
#include <stdexcept>

namespace gemmshim {
namespace {

// All element types share a signature but for what their pointers point to.
template <class Index>
std::function<cublasStatus_t()> bind(void* symbol, cublasHandle_t handle, const ReductionProblem& problem) {
  using OfOne = cublasStatus_t (*)(cublasHandle_t, Index, const void*, Index, void*);
  using OfTwo = cublasStatus_t (*)(cublasHandle_t, Index, const void*, Index, const void*, Index, void*);
  const auto n = static_cast<Index>(problem.n);
  const auto incx = static_cast<Index>(problem.incx);
  const auto incy = static_cast<Index>(problem.incy);
  if (is_dot(problem.operation)) {
    return [=] { return reinterpret_cast<OfTwo>(symbol)(handle, n, problem.x, incx, problem.y, incy, problem.result); };
  }
  return [=] { return reinterpret_cast<OfOne>(symbol)(handle, n, problem.x, incx, problem.result); };
}

}  // namespace

const Routine& routine_named(std::string_view name) {
  const auto* const routine = std::ranges::find(kRoutines, name, &Routine::name);
  if (routine == kRoutines.end()) throw std::invalid_argument("no reduction is called " + std::string(name));
  return *routine;
}

std::string symbol_of(const ReductionProblem& problem) {
  Reduction operation = problem.operation;
  // The Ex functions have a complex `dot` and a real `dotc`, whose plain twins go by other names.
  if (is_dot(operation) && !is_complex(problem.type)) operation = Reduction::dot;
  if (operation == Reduction::dot && is_complex(problem.type)) operation = Reduction::dotu;
  for (const Routine& routine : kRoutines) {
    if (routine.operation == operation && routine.type == problem.type) {
      return "cublas" + std::string(routine.name) + (problem.wide_index ? "_v2_64" : "_v2");
    }
  }
  throw std::invalid_argument("no routine has this operation and element type");
}

std::function<cublasStatus_t()> prepare_reduction(Door door, cublasHandle_t handle, const ReductionProblem& problem) {
  void* const symbol = cublas_symbol(door, symbol_of(problem).c_str());
  return problem.wide_index ? bind<std::int64_t>(symbol, handle, problem) : bind<int>(symbol, handle, problem);
}

std::function<void()> prepare_reduction(Cublas& cublas, const ReductionProblem& problem, bool result_on_device) {
  cublas.set_pointer_mode(result_on_device);
  return [call = prepare_reduction(cublas.door(), cublas.handle(), problem)] { check(call(), "a reduction"); };
}

}  // namespace gemmshim
