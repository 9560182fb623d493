#include "tools/gemmshim/calibrate/hurdle.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace gemmshim::calibrate {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kJustUnder = 0.99;  // many calls may have the very score of the last one that is routed

constexpr double kLeastScatter = 0.03;

// A call that was timed stands for others, whose speed-ups scatter around its own. So even a small gain carries some
// chance of a bad loss.
double worth_of(double speed_up, double scatter = kLeastScatter) {
  constexpr double kBadLoss = 1.08;
  constexpr double kCostOfBadLoss = 40;
  const double chance = std::erfc(std::log(speed_up * kBadLoss) / scatter / std::numbers::sqrt2) / 2;
  return std::log(speed_up) - kCostOfBadLoss * chance;
}

// A wide form of Silverman's rule for a density's bandwidth, on the side of the losses.
double scatter_of(const std::vector<Outcome>& outcomes) {
  if (outcomes.empty()) return kLeastScatter;
  std::vector<double> errors(outcomes.size());
  std::ranges::transform(outcomes, errors.begin(), [](const Outcome& of) { return std::log(of.speed_up / of.score); });
  std::ranges::sort(errors);
  const double deviation = (errors[errors.size() / 2] - errors[errors.size() / 10]) / 1.28;
  return std::max(kLeastScatter, 1.3 * deviation * std::pow(errors.size(), -0.2));
}

// What a call of some score is worth, had it met the models' error on each of some others.
struct Evidence {
  double worth = 0;
  double calls = 0;

  // Those of a like score count most: a very high one often comes from an error itself.
  void add(const std::vector<Outcome>& outcomes, double scatter, double score) {
    constexpr double kReach = 1;
    for (const Outcome& outcome : outcomes) {
      const double weight = std::exp(-std::abs(std::log(outcome.score / score)) / kReach);
      worth += weight * worth_of(score * outcome.speed_up / outcome.score, scatter);
      calls += weight;
    }
  }
};

}  // namespace

// A class's few calls may all have been lucky. So it is judged as if it also had a few more, drawn from all classes.
std::vector<double> hurdles_for_leads(const std::vector<std::vector<Outcome>>& classes) {
  constexpr double kBorrowedCalls = 8;
  constexpr double kHighest = 20;
  constexpr double kLowest = 0.5;
  std::vector<double> hurdles(classes.size(), kNever);
  std::vector<double> scatters(classes.size());
  std::ranges::transform(classes, scatters.begin(), scatter_of);
  std::vector<bool> settled(classes.size());
  for (double score = kHighest; score > kLowest; score *= kJustUnder) {
    std::vector<Evidence> own(classes.size());
    Evidence all;
    for (std::size_t i = 0; i < classes.size(); ++i) {
      own[i].add(classes[i], scatters[i], score);
      all = {all.worth + own[i].worth, all.calls + own[i].calls};
    }
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const auto is_near_or_below = [&](const Outcome& outcome) { return outcome.score < 1.1 * score; };
      settled[i] = settled[i] || (score < 3 && std::ranges::none_of(classes[i], is_near_or_below)) ||
                   !(own[i].worth + kBorrowedCalls * all.worth / all.calls > 0);
      if (!settled[i]) hurdles[i] = score;
    }
  }
  for (std::size_t i = 0; i < classes.size(); ++i) {
    if (std::ranges::none_of(classes[i], [&](const Outcome& outcome) { return outcome.score > hurdles[i]; }))
      hurdles[i] = kNever;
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
