// Holds the kernels to the accuracy promise and the rules for bits on this GPU, whose tensor cores may round in a way
// of their own. It is a short form of the GPU tests.
#include <fmt/core.h>

#include "reference/level3_promise.h"
#include "tools/gemmshim/calibrate/checked_calls.h"
#include "tools/gemmshim/calibrate/real_card.h"
#include "tools/gemmshim/replay/reduction_operands.h"
#include "tools/measure/drift.h"
#include "tools/measure/invariance_trial.h"
#include "tools/measure/level3_call.h"
#include "tools/measure/level3_operands.h"
#include "tools/measure/reduction_call.h"

namespace gemmshim::calibrate {
namespace {

// Those that take the problem and have not failed yet.
template <class Problem>
std::vector<const Kernel<Problem>*> still_in(const KernelRunner& runner, const Problem& problem, Verdicts& verdicts) {
  std::vector<const Kernel<Problem>*> kernels;
  for (const Kernel<Problem>& kernel : kernels_for<Problem>()) {
    if (runner.accepts(kernel, problem) && verdicts[kernel.name].empty()) kernels.push_back(&kernel);
  }
  return kernels;
}

void check_promise_on(const GemmCase& gemm, KernelRunner& runner, Cublas& cublas, Verdicts& verdicts) {
  if (still_in(runner, gemm.problem, verdicts).empty()) return;
  GemmOperands operands(gemm);
  const std::function<void()> vendor_call = cublas.prepare(operands.problem());
  for (const FamilyInfo& family : families()) {
    const Data data{.family = family.family, .mirrored = Random(gemm.problem.k)[&family - families().data()].one_in(2)};
    operands.fill(data);
    const DeviceReference reference(operands.plain(), Coverage::every_entry, family.quantum);
    vendor_call();
    const Errors of_vendor = reference.errors();
    for (const GemmKernel* kernel : still_in(runner, operands.problem(), verdicts)) {
      verdicts[kernel->name] = fault_in(kernel->name, shape_name(gemm.problem) + " " + family_label(data), [&] {
        operands.restore_output();
        runner.prepare(*kernel, operands.problem())();
        return describe(check_promise(family.kind, gemm.problem.k, reference.errors(), of_vendor));
      });
    }
  }
}

// Only the split kernels have a bias, and what they give back for it suits Hopper's way of truncating.
void check_drift_on(const Chain& chain, KernelRunner& runner, Cublas& cublas, Verdicts& verdicts) {
  const std::vector<double> expected = chain.end_in_fp64(cublas);
  for (const GemmKernel* kernel : still_in(runner, chain.shape(), verdicts)) {
    if (kernel->arithmetic != Arithmetic::split) continue;
    verdicts[kernel->name] = fault_in(kernel->name, fmt::format("{} {}", shape_name(chain.shape()), chain.name), [&] {
      const Drift drift(chain.end([&](const GemmProblem& problem) { return runner.prepare(*kernel, problem); }),
                        expected);
      return chain.allows(drift)
                 ? ""
                 : fmt::format("rule 6: it drifts by {:.2e}, and the limit is {}", drift.*chain.figure, chain.limit);
    });
  }
}

std::string broken_property(invariance::InvarianceTrial& trial, const GemmKernel& kernel, KernelRunner& runner) {
  trial.check_rearrangements(runner.prepare(kernel, trial.problem()));
  const std::size_t half = kernel.fit(trial.problem(), runner.gpu().info, kDefaultScratchCap).scratch_bytes / 2;
  if (half > 0 && runner.accepts(kernel, trial.problem(), half))
    trial.check_same_bits(invariance::Property::scratch_cap, "", runner.prepare(kernel, trial.problem(), half));
  for (const auto& [property, fault] : trial.take_findings()) {
    if (!fault.empty())
      return fmt::format("its bits fail the {} check: {}", invariance::kPropertyNames.at(static_cast<int>(property)),
                         fault);
  }
  return runner.counters_were_left_zero() ? "" : "it left a counter set";
}

// With poisoned lines, a split kernel's second tier has a part in the result.
void check_bits_on(const GemmCase& gemm, KernelRunner& runner, Verdicts& verdicts) {
  for (const int poisoned_one_in : {0, 30}) {
    for (const GemmKernel* kernel : still_in(runner, gemm.problem, verdicts)) {
      invariance::InvarianceTrial trial(gemm, {}, poisoned_one_in);
      verdicts[kernel->name] =
          fault_in(kernel->name, shape_name(gemm.problem), [&] { return broken_property(trial, *kernel, runner); });
    }
  }
}

void check_level3_on(const Level3Case& call, const Data& data, KernelRunner& runner, Cublas& cublas,
                     Verdicts& verdicts) {
  if (still_in(runner, call.problem, verdicts).empty()) return;
  Level3Operands operands(call, data);
  const auto errors_of = [&](const std::function<void()>& enqueue, Coverage coverage) {
    operands.restore_output();
    enqueue();
    return operands.judge(coverage).wait();
  };
  const std::function<void()> vendor_call = prepare_level3(Door::vendor, cublas.handle(), operands.problem());
  const Errors glance_at_vendor = errors_of(vendor_call, Coverage::glance);
  const auto breaches = [&](const Level3Kernel& kernel, Coverage coverage) {
    const Errors of_vendor = coverage == Coverage::glance ? glance_at_vendor : errors_of(vendor_call, coverage);
    const Errors ours = errors_of(runner.prepare(kernel, operands.problem()), coverage);
    // Inf and NaN may leave too few entries to compare rms errors by.
    const DataKind kind = kind_of(operands.before(), data.family);
    const bool judgeable = kind == DataKind::exact || ours.finite >= 4096;
    return describe(check_promise(judgeable ? kind : DataKind::constant, operands.before(), ours, of_vendor));
  };
  for (const Level3Kernel* kernel : still_in(runner, operands.problem(), verdicts)) {
    // Judging every entry is slow, so it only confirms what a sample shows.
    verdicts[kernel->name] = fault_in(kernel->name, shape_name(call.problem) + " " + family_label(data), [&] {
      return breaches(*kernel, Coverage::glance).empty() ? "" : breaches(*kernel, Coverage::every_entry);
    });
  }
}

void check_reduction_on(const ReductionProblem& shape, KernelRunner& runner, Cublas& cublas, Verdicts& verdicts) {
  replay::ReductionOperands operands({.problem = shape, .result_on_device = true});
  const ReductionReference reference = operands.reference();
  const double of_vendor = operands.error_of(prepare_reduction(cublas, operands.problem(), true), reference);
  for (const ReductionKernel* kernel : still_in(runner, operands.problem(), verdicts)) {
    verdicts[kernel->name] = fault_in(kernel->name, symbol_of(shape), [&] {
      const double error = operands.error_of(runner.prepare(*kernel, operands.problem()), reference);
      return is_right_beside(error, of_vendor)
                 ? ""
                 : fmt::format("its error is {:.3g}, and cuBLAS's {:.3g}", error, of_vendor);
    });
  }
}

}  // namespace

Verdicts RealCard::check_products(const DeviceInfo& device, const Tick& tick) {
  runner_.assume(device);
  Verdicts promise;
  for (const GemmProblem& product : products_for_the_promise()) {
    tick();
    check_promise_on({product}, runner_, cublas_, promise);
  }
  constexpr std::int64_t kSide = 1024;  // every split kernel takes it
  for (const Chain& chain :
       {orthogonal_chain(kSide, cublas_), banded_stochastic_chain(kSide), dense_stochastic_chain(kSide)})
    check_drift_on(chain, runner_, cublas_, promise);
  Verdicts bits;
  for (const GemmProblem& product : products_for_the_bits()) {
    tick();
    check_bits_on({product}, runner_, bits);
  }
  // A kernel needs both.
  std::erase_if(promise, [&](const auto& verdict) { return verdict.second.empty() && !bits.contains(verdict.first); });
  for (auto& [kernel, fault] : promise) {
    if (fault.empty()) fault = bits[kernel];
  }
  return promise;
}

Verdicts RealCard::check_others(const DeviceInfo& device, const Tick& tick) {
  Verdicts verdicts;
  for (const FamilyInfo& family : families()) {
    for (const Level3Problem& call : level3_calls_for(family.family)) {
      const Level3Case poisoned{
          .problem = call, .coupling = call.routine == Level3::trmm ? 0 : kWellConditioned, .poisoned = true};
      tick();
      runner_.assume(device_to_check_on(device, call));
      check_level3_on(poisoned, {family.family}, runner_, cublas_, verdicts);
    }
  }
  runner_.assume(device);
  for (const Routine& routine : kRoutines) {
    for (const int n : {1000, 300'007})
      check_reduction_on({.operation = routine.operation, .type = routine.type, .n = n}, runner_, cublas_, verdicts);
  }
  return verdicts;
}

}  // namespace gemmshim::calibrate
