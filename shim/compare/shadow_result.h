// What compare mode found out about a call. It arrives later than the call returns, and is never waited for.
#pragma once

#include <cstdint>

#include "shim/device/gpu_timer.h"
#include "shim/device/pinned_slot.h"

namespace gemmshim {

// Errors are in the unit of docs/accuracy.md.
struct PathResult {
  double microseconds = 0;
  double error = 0;             // rms, on entries sampled without regard to either result
  double error_max = 0;         // on those, and on the entries where the two results differ most
  std::uint64_t nonfinite = 0;  // entries, of all, that are Inf or NaN where they should be finite
};

struct Comparison {
  PathResult custom;
  PathResult vendor;
  std::uint64_t mismatches = 0;  // entries, of all, on which the two disagree by more than rounding can explain
  bool constant = false;         // a product whose sampled entries all have the same true value
};

struct ComparisonReading {
  using State = TimerReading::State;  // lost also where the work failed
  State state = State::lost;
  Comparison comparison;
};

// Made with new, and owned by its PendingComparison.
struct ComparisonInFlight {
  GpuTimer whole;  // stops after the checks, so once it is done the tally is there
  GpuTimer custom;
  GpuTimer vendor;
  int burst = 1;  // calls that each of those two timers covers
  PinnedSlot tally;
  ComparisonInFlight* next_abandoned = nullptr;
};

// A pointer-sized ticket, used as a GpuTimer is: exactly one copy is read to the end, or abandoned.
class PendingComparison {
 public:
  PendingComparison() = default;
  explicit PendingComparison(ComparisonInFlight* in_flight) noexcept : in_flight_(in_flight) {}

  // In any thread. Unless running, the ticket is then empty.
  ComparisonReading read() noexcept;
  void abandon() noexcept;

  explicit operator bool() const noexcept { return in_flight_ != nullptr; }

 private:
  ComparisonInFlight* in_flight_ = nullptr;
};

}  // namespace gemmshim
