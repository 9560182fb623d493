// Checks several ways of computing one product against the same reference, then times those that are right.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reference/promise.h"
#include "tools/measure/alternate.h"
#include "tools/measure/device_reference.h"
#include "tools/measure/kernel_runner.h"
#include "tools/measure/operands.h"

namespace gemmshim {

struct Contender {
  std::string name;
  std::function<void()> enqueue;
  std::function<void()> replay = nullptr;  // if there is one, it is timed in place of `enqueue`
  int calls_per_replay = 1;
};

// The registry's kernels that accept the problem, or just the one named `only`.
std::vector<Contender> accepting_kernels(KernelRunner& runner, const GemmProblem& problem, std::string_view only = {},
                                         std::size_t scratch_cap = kDefaultScratchCap);

// Enqueues each contender on what the operands hold, and the judging of its result.
std::vector<PendingErrors> judge_each(const std::vector<Contender>& contenders, GemmOperands& operands,
                                      Coverage coverage);

struct Standing {
  std::string name;
  Errors errors;
  std::string fault;  // how it breaks the accuracy promise, if it does
  Timing timing;      // no rounds for a wrong result; one that only misses a tight limit is timed

  [[nodiscard]] bool timed() const { return !timing.rounds_us.empty(); }
};

struct RaceRules {
  Schedule schedule;
  DataKind kind = DataKind::ordinary;
  bool allows_tf32 = false;  // though the problem does not say so: a result may then be as far off as cuBLAS's
  Coverage coverage = Coverage::sample;  // of a GEMM
};

// The first contender is cuBLAS.
std::vector<Standing> race(GemmOperands& operands, const std::vector<Contender>& contenders, const RaceRules& rules);

// As of cuBLAS itself, and of a call that the shim forwards.
inline bool is_vendors_result(const Errors& errors, const Errors& vendor) {
  return errors.misplaced == vendor.misplaced && errors.sum_of_squares == vendor.sum_of_squares;
}

// What a race does once each standing has its errors: it gives them their faults, and times those that are right.
using FindBreaches = std::function<std::vector<Breach>(const Errors&, DataKind)>;
void judge_and_time(const std::vector<Contender>& contenders, const RaceRules& rules, const FindBreaches& find_breaches,
                    std::vector<Standing>& standings);

// Times, in place, the contenders whose standing is marked in `right`.
void time_right_ones(const std::vector<Contender>& contenders, const std::vector<bool>& right, const Schedule& schedule,
                     std::vector<Standing>& standings);

// The fastest after the first that keeps the promise; null if there is none.
const Standing* fastest_kernel(const std::vector<Standing>& standings);

}  // namespace gemmshim
