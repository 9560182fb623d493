// The benchmarks of reductions.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bench/reduction_cub.h"
#include "bench/suite.h"
#include "reference/random.h"
#include "reference/reduction.h"
#include "shim/policy/decide.h"
#include "shim/policy/settings.h"
#include "tools/measure/reduction_call.h"

namespace gemmshim {
namespace {

constexpr std::int64_t kGigabyte = std::int64_t{1} << 30;
constexpr std::int64_t kLongBytes = 64 << 20;  // past the cache

struct Case {
  const Routine& routine;
  std::int64_t n;
  bool result_on_device = false;
};

int operand_count(const Routine& routine) { return is_dot(routine.operation) ? 2 : 1; }

// Fills x, and y after it. Long vectors repeat a stretch of random values, so that the host need not visit a gigabyte.
template <class Real>
ReductionReference fill(const ReductionProblem& problem, std::uint64_t seed) {
  const std::int64_t count = reduce::real_count(problem);
  const std::int64_t period = std::min<std::int64_t>(count, 100'003 * reduce::item_bytes(problem) / sizeof(Real));
  const auto fill_one = [&](const void* vector, Random random) {
    std::vector<Real> values(period);
    for (std::int64_t i = 0; i < period; ++i) values[i] = static_cast<Real>(random[i].normal() / 3.0);
    auto* const data = static_cast<Real*>(const_cast<void*>(vector));
    check(cudaMemcpy(data, values.data(), period * sizeof(Real), cudaMemcpyHostToDevice), "filling a vector");
    for (std::int64_t filled = period; filled < count; filled *= 2) {
      const std::size_t bytes = std::min(filled, count - filled) * sizeof(Real);
      check(cudaMemcpy(data + filled, data, bytes, cudaMemcpyDeviceToDevice), "filling a vector");
    }
    return values;
  };
  const std::vector<Real> x = fill_one(problem.x, Random(seed)[0]);
  const std::vector<Real> y = is_dot(problem.operation) ? fill_one(problem.y, Random(seed)[1]) : x;
  ReductionReference reference(problem.operation, problem.type);
  for (std::int64_t i = 0; i < period; ++i) reference.take(x[i], y[i], count / period + (i < count % period ? 1 : 0));
  return reference;
}

std::string route_of(const Bench& bench, const ReductionProblem& problem) {
  const Policy* policy = suits_gpu(settings().policy, bench.gpu.name) ? &settings().policy : nullptr;
  const auto decision = decide(ReductionCall{.problem = problem}, bench.gpu.info, {settings().options, policy});
  return decision.kernel ? std::string(decision.kernel->name) : fmt::format("cublas ({})", name(decision.reason));
}

Row measure(Bench& bench, const Case& described) {
  ReductionProblem problem{.operation = described.routine.operation, .type = described.routine.type, .n = described.n};
  const bool single = is_single(problem.type);
  const std::int64_t vector_bytes = problem.n * bytes_of(problem.type);
  const DeviceBuffer operands(vector_bytes * operand_count(described.routine));
  const DeviceBuffer device_result(sizeof(ResultBits));
  ResultBits host_result = 0;
  problem.x = operands.data();
  problem.y = operands.data<char>() + operands.bytes() - vector_bytes;
  problem.result = described.result_on_device ? device_result.data() : &host_result;
  const ReductionReference reference =
      single ? fill<float>(problem, bench.options.seed) : fill<double>(problem, bench.options.seed);

  std::vector contenders{prepare_reduction(bench.vendor, problem, described.result_on_device),
                         prepare_reduction(bench.shim, problem, described.result_on_device)};
  const auto error_of = [&](const std::function<void()>& call) {
    host_result = ~ResultBits{0};
    check(cudaMemset(device_result.data(), 0xff, device_result.bytes()), "clearing the result");
    call();
    const ResultBits bits = described.result_on_device ? device_result.download<ResultBits>()[0] : host_result;
    return reference.error_of(value_of_result(problem, bits));
  };
  Row row{.kernel = route_of(bench, problem),
          .vendor_error = error_of(contenders[0]),
          .our_error = error_of(contenders[1]),
          .flops = static_cast<double>(reduce::real_count(problem)) *
                   (is_dot(problem.operation) || problem.operation == Reduction::nrm2 ? 2 : 1) *
                   (has_complex_result(problem) ? 2 : 1),
          .sizes = {{"n", static_cast<double>(problem.n)}, {"bytes", static_cast<double>(operands.bytes())}}};
  row.floor_us = bench.floor_us(0, static_cast<double>(operands.bytes()), Type::f32);
  if (!is_right_beside(row.our_error, row.vendor_error)) {
    row.fault = fmt::format("an error of {:.3g}, where cuBLAS has {:.3g}", row.our_error, row.vendor_error);
    return row;
  }

  if (operands.bytes() >= kLongBytes) contenders.push_back(prepare_cub_sum(operands.data(), operands.bytes(), single));
  const std::vector<Timing> timings = alternate(contenders, synchronize, bench.options.schedule);
  row.vendor = timings[0];
  row.ours = timings[1];
  if (timings.size() > 2) row.other_us["cub"] = timings[2].microseconds().median;
  return row;
}

void add_jobs(const BenchOptions& /*options*/, std::vector<Job>& jobs) {
  const auto add = [&](const char* group, const Case& described) {
    jobs.push_back({group, fmt::format("{} {}", described.routine.name, described.n), false,
                    [described](Bench& bench) { return measure(bench, described); }});
  };
  const Routine& dasum = routine_named("Dasum");
  constexpr std::array kDecades{100, 1000, 10'000, 100'000, 1'000'000};
  for (const int n : {100, 300, 1000}) add("reduce-short", {dasum, n});
  for (const char* name : {"Dasum", "Sasum", "Ddot"}) {
    for (const int n : {10'000, 100'000, 1'000'000}) add("reduce-mid", {routine_named(name), n});
  }
  for (const int n : kDecades) add("reduce-nrm2", {routine_named("Dnrm2"), n});
  for (const int n : kDecades) add("reduce-device", {dasum, n, true});
  for (const int n : {10'000'000, 1 << 27}) add("reduce-long", {dasum, n});
  for (const Routine& routine : kRoutines) {
    const bool paired = pairs_parts(routine.operation, routine.type);
    for (const int n : {1000, 100'000}) {
      if (paired) add("reduce-complex", {routine, n});
    }
    add(paired ? "reduce-complex-1gb" : "reduce-1gb",
        {routine, kGigabyte / bytes_of(routine.type) / operand_count(routine)});
  }
}

const Suite suite(add_jobs);

}  // namespace
}  // namespace gemmshim
