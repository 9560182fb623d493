// Holds ways of making one call against OpenBLAS, with traps for whatever they must not read or write.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "reference/host_gemm.h"
#include "tests/gpu/accuracy/family_check.h"
#include "tests/gpu/accuracy/host_copy.h"
#include "tests/gpu/accuracy/random_case.h"

namespace gemmshim::test {

class Trial {
 public:
  explicit Trial(const RandomCase& drawn)
      : drawn_(drawn),
        operands_(drawn.gemm, drawn.data),
        before_(operands_),
        reference_(before_.problem(), info(drawn.data.family).quantum) {}

  [[nodiscard]] const GemmProblem& problem() const { return operands_.problem(); }

  // `runner` is the one that prepared them.
  template <class Runner>
  void run(Runner& runner, const std::vector<Contender>& kernels) {
    for (const Contender& kernel : kernels) {
      const std::string label = "BROKEN " + kernel.name + " | " + describe(drawn_) + " | ";
      const std::vector<std::byte> result = output_of(kernel.enqueue, label);
      const std::vector<Breach> breaches = judge(result);
      if (!breaches.empty()) ADD_FAILURE() << label << describe(breaches);
      if (!canaries_are_whole(result)) ADD_FAILURE() << label << "it wrote outside D";
      if (!runner.counters_were_left_zero()) ADD_FAILURE() << label << "it left a counter set";
      if (output_of(kernel.enqueue, label) != result) ADD_FAILURE() << label << "a second run gave other bits";
      if (!inputs_are_whole()) FAIL() << label << "it wrote to an input";
    }
  }

 private:
  std::vector<std::byte> output_of(const std::function<void()>& enqueue, const std::string& label) {
    operands_.restore_output();
    try {
      enqueue();
      synchronize();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(label + error.what());
    }
    return operands_.output().buffer.download<std::byte>();
  }

  [[nodiscard]] Errors errors_of(const std::vector<std::byte>& result) const {
    return reference_.errors_of(result.data() + operands_.output().first_byte);
  }

  // One draw of a small result is too few entries for the limits on ordinary data, which families_test.cpp holds.
  [[nodiscard]] DataKind kind() const {
    const GemmProblem& problem = operands_.plain();
    const DataKind of_family = info(drawn_.data.family).kind;
    const bool bare_product = problem.alpha.real == 1 && problem.alpha.imag == 0 && !may_read_c(problem) &&
                              !drawn_.gemm.bias && problem.activation != Activation::gelu;
    return of_family == DataKind::constant || (of_family == DataKind::exact && bare_product) ? of_family
                                                                                             : DataKind::hard;
  }

  // cuBLAS's errors can only widen the limits, and it is slow to load a kernel for each call, so it is asked last.
  std::vector<Breach> judge(const std::vector<std::byte>& result) {
    const Errors errors = errors_of(result);
    std::vector<Breach> breaches = check_promise(kind(), operands_.plain().k, errors, {});
    const bool reduced = problem().allows_tf32 || has_half_operands(problem());
    if (breaches.empty() || (!reduced && (breaches.size() > 1 || breaches[0].rule != 3))) return breaches;
    const Errors vendor_errors = errors_of(output_of(
        vendor().prepare(operands_.plain()), "cuBLAS | " + describe(drawn_) + " | " + describe(breaches) + " | "));
    return check_promise(kind(), operands_.plain().k, errors, vendor_errors);
  }

  [[nodiscard]] bool canaries_are_whole(std::vector<std::byte> result) const {
    const GemmProblem& problem = operands_.plain();
    const std::int64_t size = bytes_of(stored_type(problem.type, problem.d));
    std::byte* d = result.data() + operands_.output().first_byte;
    for (std::int64_t index = 0; index < problem.batch; ++index) {
      for (std::int64_t column = 0; column < problem.n; ++column) {
        std::memset(d + offset_of(problem.d, 0, column, index) * size, GemmOperands::kCanary, problem.m * size);
      }
    }
    return result == std::vector(result.size(), std::byte{GemmOperands::kCanary});
  }

  [[nodiscard]] bool inputs_are_whole() const {
    const auto whole = [&](Operand operand) {
      return operands_.storage(operand).buffer.download<std::byte>() == before_.bytes(operand);
    };
    return whole(Operand::a) && whole(Operand::b) && (!drawn_.gemm.bias || whole(Operand::bias)) &&
           (!drawn_.gemm.c_apart_from_d || whole(Operand::c));
  }

  RandomCase drawn_;
  GemmOperands operands_;
  HostCopy before_;
  HostReference reference_;
};

}  // namespace gemmshim::test
