#include "tests/gpu/accuracy/family_check.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <stdexcept>

namespace gemmshim::test {

KernelRunner& kernel_runner() {
  static auto* const runner = new KernelRunner;
  return *runner;
}

Cublas& vendor() {
  static auto* const cublas = new Cublas(Door::vendor);
  return *cublas;
}

GemmCase dense_case(const char* transposes, std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch) {
  return {with_dense_layout({.m = m,
                             .n = n,
                             .k = k,
                             .batch = batch,
                             .a{.op = op_of(transposes[0] != 'N', transposes[0] == 'C')},
                             .b{.op = op_of(transposes[1] != 'N', transposes[1] == 'C')}})};
}

std::string_view only_kernel() {
  const char* only = std::getenv("ONLY_KERNEL");
  if (only == nullptr || *only == '\0') return {};
  if (find_kernel<GemmProblem>(only) == nullptr)
    throw std::invalid_argument(fmt::format("ONLY_KERNEL: no GEMM kernel is named '{}'", only));
  return only;
}

std::vector<Contender> contenders_for(const GemmProblem& problem, std::size_t scratch_cap) {
  return accepting_kernels(kernel_runner(), problem, only_kernel(), scratch_cap);
}

std::vector<Judgement> judge_family(GemmOperands& operands, const std::vector<Contender>& contenders, Data data) {
  const GemmProblem& problem = operands.plain();
  const std::int64_t draws = std::clamp<std::int64_t>(4096 / (problem.m * problem.n * problem.batch), 1, 32);
  std::vector<Contender> calls = contenders;
  calls.push_back({"cuBLAS", vendor().prepare(problem)});

  std::vector<PendingErrors> pending;
  for (std::int64_t draw = 0; draw < draws; ++draw, ++data.seed) {
    operands.fill(data);
    std::ranges::move(judge_each(calls, operands, Coverage::every_entry), std::back_inserter(pending));
  }
  check(cudaDeviceSynchronize(), shape_name(problem) + " " + family_label(data) + " (ONLY_KERNEL finds the kernel)");
  std::vector<Errors> errors(calls.size());
  for (std::size_t i = 0; i < pending.size(); ++i) errors[i % calls.size()].merge(pending[i].wait());
  const Errors& vendor_errors = errors.back();

  std::vector<Judgement> judgements;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    const auto breaches = check_promise(info(data.family).kind, problem.k, errors[i], vendor_errors);
    const std::string figures =
        !breaches.empty() ? describe(breaches)
                          : fmt::format("rms {:.3g} and largest {:.3g} against cuBLAS's {:.3g} and {:.3g}",
                                        errors[i].rms(), errors[i].largest, vendor_errors.rms(), vendor_errors.largest);
    judgements.push_back(
        {fmt::format("{} | {} | {} | {}", contenders[i].name, shape_name(problem), family_label(data), figures),
         breaches.empty()});
  }
  return judgements;
}

void expect_promise_kept(GemmOperands& operands, const std::vector<Contender>& contenders, Family family) {
  for (const bool mirrored : {false, true}) {
    for (const Judgement& judgement : judge_family(operands, contenders, {.family = family, .mirrored = mirrored})) {
      if (!judgement.kept) ADD_FAILURE() << "BROKEN " << judgement.line;
    }
  }
}

}  // namespace gemmshim::test
