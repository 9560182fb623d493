// Compare mode's checks of products and of level 3, as plain loops that hold every entry against FP64.
#include <cmath>

#include "kernels/compare/checks.h"
#include "kernels/launch.h"
#include "reference/level3_errors.h"
#include "tests/fakes/driver/fake_cuda.h"

namespace gemmshim {
namespace {

void* matrix_of(const Matrix& matrix, std::int64_t item, bool pointer_array = false) {
  auto* const data = const_cast<void*>(matrix.data);
  return pointer_array ? static_cast<void**>(data)[item]
                       : static_cast<std::byte*>(data) + item * matrix.stride * bytes_of(matrix.type);
}

Scalar on_host(const Scalar& scalar, Type type) {
  const auto part = [&](int which) { return load(type, {scalar.device}, 0, 0, 0, which); };
  return scalar.device == nullptr ? scalar : Scalar{part(0), is_complex(type) ? part(1) : 0};
}

compare::PathTally tally_of(const Errors& errors) {
  return {errors.sum_of_squares, errors.largest, static_cast<unsigned long long>(errors.misplaced)};
}

// One product of a batch, with its scalars on the host.
GemmProblem item_of(GemmProblem problem, std::int64_t item) {
  for (Matrix* matrix : {&problem.a, &problem.b, &problem.c, &problem.d}) {
    if (matrix->data != nullptr) matrix->data = matrix_of(*matrix, item, problem.pointer_arrays);
  }
  if (problem.bias.data != nullptr) problem.bias.data = matrix_of(problem.bias, item);
  for (Scalar* scalar : {&problem.alpha, &problem.beta}) *scalar = on_host(*scalar, problem.type);
  return problem;
}

template <class Visit>
void for_each_entry(const compare::GemmCheck& check, Visit visit) {
  for (std::int64_t item = 0; item < check.vendor.batch; ++item) {
    const GemmProblem problem = item_of(check.vendor, item);
    for (std::int64_t j = 0; j < problem.n; ++j) {
      for (std::int64_t i = 0; i < problem.m; ++i) {
        for (int part = 0; part < parts_of(problem.type); ++part) visit(problem, Position{i, j, item, part});
      }
    }
  }
}

void seed(const compare::GemmCheck& check) {
  for_each_entry(check, [&](const GemmProblem& problem, Position at) {
    const double start = may_read_c(problem) ? load(problem.type, problem.c, at.row, at.column, 0, at.part) : NAN;
    for (const Matrix& copy : {check.shadow, check.start}) {
      if (copy.data != nullptr)
        store(stored_type(problem.type, copy), const_cast<void*>(copy.data),
              offset_of(copy, at.row, at.column, at.matrix), start, at.part);
    }
    if (problem.pointer_arrays)
      static_cast<void**>(const_cast<void*>(check.custom.d.data))[at.matrix] = matrix_of(check.shadow, at.matrix);
  });
}

void judge(const compare::GemmCheck& check) {
  Errors custom;
  Errors vendor;
  for_each_entry(check, [&](GemmProblem problem, Position at) {
    const auto product = [&](int part) {
      Expected sum;
      for (std::int64_t term = 0; problem.alpha.may_be_nonzero() && term < problem.k * parts_of(problem.type); ++term)
        sum.add(factor_of(problem, Operand::a, at.row, term, 0, part),
                factor_of(problem, Operand::b, at.column, term, 0));
      return sum;
    };
    const Position in_item{at.row, at.column, 0, at.part};
    problem.c = check.start.stored_at(matrix_of(check.start, at.matrix), check.start.ld);
    const Expected other_part = is_complex(problem.type) ? product(1 - at.part) : Expected{};
    const Expected expected = apply_epilogue(problem, product(at.part), in_item, other_part);
    custom.add(problem, at, load_result(problem.type, check.shadow, at), expected);
    vendor.add(problem, at, load_result(problem.type, problem.d, in_item), expected);
  });
  *check.tally = {.custom = tally_of(custom),
                  .vendor = tally_of(vendor),
                  .samples = static_cast<std::uint32_t>(check.vendor.m * check.vendor.n * check.vendor.batch *
                                                        parts_of(check.vendor.type))};
}

void judge_level3(const compare::Level3Check& check) {
  Level3Problem before = check.vendor;
  before.alpha = on_host(before.alpha, has_real_alpha(before.routine) ? real_part(before.type) : before.type);
  before.beta = on_host(before.beta, has_real_beta(before.routine) ? real_part(before.type) : before.type);
  if (compare::works_in_place(before)) before.b = check.start;
  std::uint32_t samples = 0;
  const auto judge_route = [&](const Matrix& result) {
    Level3Problem laid_out_alike = before;
    laid_out_alike.c = result;
    Level3Problem product = judged_product(laid_out_alike, result.data);
    product.c = check.start;
    Errors errors;
    samples = 0;
    for (std::int64_t j = 0; j < before.n; ++j) {
      for (std::int64_t i = 0; i < before.m; ++i) {
        if (!is_written(before, i, j)) continue;
        judge_entry(errors, laid_out_alike, result.data, {i, j}, expected_entry(product, i, j), 0);
        samples += parts_of(before.type);
      }
    }
    return tally_of(errors);
  };
  *check.tally = {.custom = judge_route(check.custom.c), .vendor = judge_route(check.vendor.c), .samples = samples};
}

template <class Check>
LaunchStatus enqueue(void (*step)(const Check&), const Check& check, const Launch& launch) {
  const CUresult launched = fake_cuda_launch(launch.stream, "compare", [step, check] { step(check); });
  return launched == CUDA_SUCCESS ? LaunchStatus::enqueued : LaunchStatus::failed;
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_seed_shadow(const compare::GemmCheck* check,
                                                         const Launch* launch) noexcept {
  return enqueue(seed, *check, *launch);
}

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_check_gemm(const compare::GemmCheck* check,
                                                        const Launch* launch) noexcept {
  return enqueue(judge, *check, *launch);
}

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_check_level3(const compare::Level3Check* check,
                                                          const Launch* launch) noexcept {
  return enqueue(judge_level3, *check, *launch);
}

}  // namespace gemmshim
