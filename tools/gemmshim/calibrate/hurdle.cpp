#include "tools/gemmshim/calibrate/hurdle.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace gemmshim::calibrate {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kJustUnder = 0.99;  // many calls may have the very score of the last one that is routed

// A call that was timed stands for others, whose speed-ups scatter around its own. So even a small gain carries some
// chance of a bad loss.
double worth_of(double speed_up, double scatter = 0.03) {
  constexpr double kBadLoss = 1.08;
  constexpr double kCostOfBadLoss = 15;
  const double chance = std::erfc(std::log(speed_up * kBadLoss) / scatter / std::numbers::sqrt2) / 2;
  return std::log(speed_up) - kCostOfBadLoss * chance;
}

// What a call of some score is worth, had it met the models' error on each of some others.
struct Evidence {
  double worth = 0;
  double calls = 0;
};

// Calls of a like score count most, as a far higher one often comes from an error itself; a class with few calls
// must look further. And the fewer they are, the more they have left unseen.
Evidence evidence_at(double score, const std::vector<Outcome>& outcomes) {
  constexpr double kLeastReach = 0.15;
  constexpr double kCallsInReach = 10;
  constexpr double kLeastScatter = 0.02;
  constexpr double kScatterOfOne = 0.4;
  const double reach = std::max(kLeastReach, kCallsInReach / std::max(static_cast<double>(outcomes.size()), 1.0));
  const auto tried = [](const Outcome& outcome) { return std::min(outcome.score, kSureWin); };
  const auto weight = [&](const Outcome& outcome) {
    return std::exp(-std::abs(std::log(tried(outcome) / score)) / reach);
  };
  Evidence evidence;
  for (const Outcome& outcome : outcomes) evidence.calls += weight(outcome);
  const double scatter = std::max(kLeastScatter, kScatterOfOne / std::sqrt(std::max(evidence.calls, 1.0)));
  for (const Outcome& outcome : outcomes)
    evidence.worth += weight(outcome) * worth_of(score * outcome.speed_up / tried(outcome), scatter);
  return evidence;
}

}  // namespace

// Lowers each hurdle step by step, and keeps the one at which its class has gained most. A class's few calls may all
// have been lucky, so it is judged as if it also had a few more, drawn from all classes.
std::vector<double> hurdles_for_leads(const std::vector<std::vector<Outcome>>& classes) {
  constexpr double kBorrowedCalls = 4;
  constexpr int kSteps = 247;  // down to a score of 0.5
  std::vector<double> hurdles(classes.size(), kNever);
  std::vector<double> gained(classes.size());  // since the hurdle that is best so far
  for (int step = 0; step <= kSteps; ++step) {
    const double score = kSureWin * std::pow(kJustUnder, step);
    std::vector<Evidence> own(classes.size());
    Evidence all;
    for (std::size_t i = 0; i < classes.size(); ++i) {
      own[i] = evidence_at(score, classes[i]);
      all = {all.worth + own[i].worth, all.calls + own[i].calls};
    }
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const auto is_near_or_below = [&](const Outcome& outcome) {
        return std::min(outcome.score, kSureWin) < 1.1 * score;
      };
      if (std::ranges::none_of(classes[i], is_near_or_below)) continue;
      const double mean = (own[i].worth + kBorrowedCalls * all.worth / all.calls) / (own[i].calls + kBorrowedCalls);
      gained[i] += own[i].calls * mean;
      if (gained[i] <= 0) continue;
      gained[i] = 0;
      hurdles[i] = score;
    }
  }
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const auto clears = [&](const Outcome& outcome) { return outcome.score > hurdles[i] && outcome.speed_up > 1; };
    if (std::ranges::none_of(classes[i], clears)) hurdles[i] = kNever;
  }
  return hurdles;
}

double hurdle_for_sizes(std::vector<Outcome> outcomes, double ample_size) {
  constexpr std::size_t kLeastCalls = 4;
  constexpr double kClearance = 1.6;
  std::ranges::sort(outcomes, std::greater(), &Outcome::score);
  std::size_t routed = 0;
  double best_total = 0;
  double total = 0;
  for (std::size_t count = 1; count <= outcomes.size(); ++count) {
    total += worth_of(outcomes[count - 1].speed_up);
    if (count < kLeastCalls || total <= best_total) continue;
    best_total = total;
    routed = count;
  }
  if (routed == 0) return kNever;
  const double last = kJustUnder * outcomes[routed - 1].score;
  if (routed < outcomes.size()) return std::max(last, kClearance * outcomes[routed].score);
  return last * ample_size <= 1 ? 0 : last;
}

}  // namespace gemmshim::calibrate
