// What the suites share: asking for a call's route, choosing its data, and making a row of its race.
#pragma once

#include <string>
#include <vector>

#include "bench/suite.h"
#include "shim/policy/decide.h"
#include "shim/policy/settings.h"
#include "tools/measure/race.h"

namespace gemmshim {

// Asks the function that the shim asks, as a log would add its own cost to the timings.
auto decision_for(const Bench& bench, auto call) {
  call.state.math_mode = bench.options.math_mode == "default"    ? MathMode::standard
                         : bench.options.math_mode == "pedantic" ? MathMode::pedantic
                                                                 : MathMode::tf32_tensor_op;
  const Policy* policy = suits_gpu(settings().policy, bench.gpu.name) ? &settings().policy : nullptr;
  return decide(call, bench.gpu.info, {.options = settings().options, .policy = policy});
}

// The kernel, or "cublas (reason)".
std::string route_of(const auto& decision) {
  return decision.kernel != nullptr ? std::string(decision.kernel->name)
                                    : "cublas (" + std::string(name(decision.reason)) + ")";
}

// A draw from each of --family, or else normal data.
std::vector<Data> data_asked_for(const BenchOptions& options);

// A job's name: its shape's, and its family's if any was asked for.
std::string job_name(const std::string& shape, const Data& data, const BenchOptions& options);

inline Coverage coverage_asked_for(const BenchOptions& options) {
  return options.quick ? Coverage::glance : Coverage::sample;
}

// The times, errors and faults of cuBLAS, which stands first, and of the fastest of the others.
Row row_of(const std::vector<Standing>& standings, const BenchOptions& options);

}  // namespace gemmshim
