#include "shim/compare/shadow_result.h"

#include <atomic>
#include <cmath>
#include <cstring>
#include <memory>
#include <utility>

#include "kernels/compare/checks.h"

namespace gemmshim {
namespace {

// Their kernels may still write their tallies, so they are kept until they finish.
std::atomic<ComparisonInFlight*> abandoned;

void keep_abandoned(ComparisonInFlight* in_flight) {
  in_flight->next_abandoned = abandoned.load();
  while (!abandoned.compare_exchange_weak(in_flight->next_abandoned, in_flight)) {
  }
}

PathResult result_of(const compare::PathTally& path, std::uint32_t samples, double microseconds) {
  return {microseconds, std::sqrt(path.squared_errors / samples), path.error_max, path.nonfinite};
}

}  // namespace

ComparisonReading PendingComparison::read() noexcept {
  if (in_flight_ == nullptr) return {};
  const TimerReading whole = in_flight_->whole.read();
  if (whole.state == TimerReading::State::running) return {whole.state};

  const std::unique_ptr<ComparisonInFlight> finished(std::exchange(in_flight_, nullptr));
  const TimerReading custom = finished->custom.read();
  const TimerReading vendor = finished->vendor.read();
  finished->custom.abandon();
  finished->vendor.abandon();
  if (whole.state == TimerReading::State::lost) return {};  // the slot may yet be written, so it stays lent

  compare::Tally tally;
  std::memcpy(&tally, finished->tally.on_host(), sizeof(tally));
  finished->tally.give_back();
  if (custom.state != TimerReading::State::done || vendor.state != TimerReading::State::done) return {};
  return {ComparisonReading::State::done,
          {result_of(tally.custom, tally.samples, custom.microseconds / finished->burst),
           result_of(tally.vendor, tally.samples, vendor.microseconds / finished->burst), tally.mismatches,
           tally.constant}};
}

void PendingComparison::abandon() noexcept {
  if (in_flight_ == nullptr) return;
  keep_abandoned(std::exchange(in_flight_, nullptr));
  for (ComparisonInFlight* next = abandoned.exchange(nullptr); next != nullptr;) {
    ComparisonInFlight* const earlier = std::exchange(next, next->next_abandoned);
    if (PendingComparison(earlier).read().state == ComparisonReading::State::running) keep_abandoned(earlier);
  }
}

}  // namespace gemmshim
