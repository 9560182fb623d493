// Races the routes of `auto` against cuBLAS on fresh calls: first to set the hurdles, then to report the gain.
#include <fmt/core.h>

#include <cmath>
#include <map>
#include <optional>

#include "reference/level3_shapes.h"
#include "shim/policy/builtin_rules.h"
#include "tools/gemmshim/calibrate/hurdle.h"
#include "tools/gemmshim/calibrate/session.h"

namespace gemmshim::calibrate {
namespace {

std::string shape_name(const ReductionProblem& problem) {
  return fmt::format("{} {} {}", outline_of(problem).op, name(problem.type), problem.n);
}

template <class Problem>
Choice<Problem> route_of(const Problem& problem, const Session& session) {
  return choose_kernel(problem, session.device(), {.scratch_cap = kDefaultScratchCap});
}

// As the host makes the calls, unless a graph's replay would lose more than the rules mean it to.
double speed_up_of(const Timed& vendor, const Timed& ours) {
  constexpr double kShimUs = 0.5;
  constexpr double kToleratedInGraphUs = 1.5;
  const double eager = vendor.eager_us() / std::max(ours.gpu_us, ours.host_us + kShimUs);
  const double replayed = (vendor.gpu_us + kToleratedInGraphUs) / ours.gpu_us;
  return replayed < 1 ? std::min(eager, replayed) : eager;
}

// What looks like a loss is timed again, since another process or the host's scheduler can spoil one time.
template <class Problem>
std::optional<double> race(const Problem& problem, const Choice<Problem>& choice, Session& session) {
  constexpr int kMostTries = 3;
  const double us = choice.fit.estimated_us;
  const std::vector<Entry<Problem>> entries{{.estimated_us = us}, {choice.kernel, choice.fit.plan, us}};
  std::vector<Timed> best = session.time(problem, entries);
  if (best.empty()) return std::nullopt;
  for (int tries = 1; tries < kMostTries && speed_up_of(best[0], best[1]) < 1; ++tries) {
    const std::vector<Timed> again = session.time(problem, entries);
    for (std::size_t i = 0; i < again.size(); ++i)
      best[i] = {std::min(best[i].gpu_us, again[i].gpu_us), std::min(best[i].host_us, again[i].host_us)};
  }
  return speed_up_of(best[0], best[1]);
}

using OutcomesByHurdle = std::map<const double*, std::vector<Outcome>>;

// Takes the calls whose route now is one of the plans that were timed on them.
template <class Problem>
void recall(const std::vector<Timing<Problem>>& timings, Session& session, OutcomesByHurdle& outcomes) {
  for (const auto& [problem, entries, times] : timings) {
    const Choice<Problem> choice = route_of(problem, session);
    const auto timed = std::ranges::find_if(entries, [&](const Entry<Problem>& entry) {
      return entry.kernel == choice.kernel && entry.plan == choice.fit.plan;
    });
    if (!choice.beats_vendor || timed == entries.end()) continue;
    std::optional<double> speed_up = speed_up_of(times[0], times[timed - entries.begin()]);
    if (*speed_up < 1) speed_up = race(problem, choice, session);
    const auto [hurdle, score] = attempt_of(problem, session.device(), choice);
    if (speed_up) outcomes[hurdle].push_back({score, *speed_up});
  }
}

// It draws many more calls than it times. The more calls of a class have about the same score, the fewer join them, so
// that rare ones get their turn. Losses hide among the narrow wins, so clear ones have enough sooner.
template <class Problem>
void gather(double share, Draw<Problem> source, Session& session, OutcomesByHurdle& outcomes) {
  constexpr double kAlike = 1.2;
  constexpr double kNarrowWin = 1.5;
  session.for_a_while(share, source, [&](const Drawn<Problem>& drawn, const Random& draw) {
    const Choice<Problem> choice = route_of(drawn.problem, session);
    if (!choice.beats_vendor) return;
    const Attempt attempt = attempt_of(drawn.problem, session.device(), choice);
    const double score = std::min(attempt.score, kSureWin);
    std::vector<Outcome>& of_class = outcomes[attempt.hurdle];
    const std::int64_t alike = std::ranges::count_if(of_class, [&](const Outcome& other) {
      return score < kAlike * other.score && std::min(other.score, kSureWin) < kAlike * score;
    });
    if (draw.uniform() * real(alike) * std::max(score / kNarrowWin, 1.0) > 1) return;
    if (const std::optional<double> speed_up = race(drawn.problem, choice, session))
      of_class.push_back({attempt.score, *speed_up});
  });
}

// `list` is a name in for_each_hurdle_list().
std::vector<double> hurdles_of(std::string_view list, const std::vector<std::vector<Outcome>>& classes) {
  // Far past where a launch counts.
  constexpr double kAmpleUs = 20;
  constexpr double kAmpleLength = 4e6;
  if (list != "doubles" && list != "reduction") return hurdles_for_leads(classes);
  std::vector<double> hurdles(classes.size());
  std::ranges::transform(classes, hurdles.begin(), [&](const std::vector<Outcome>& outcomes) {
    return hurdle_for_sizes(outcomes, list == "doubles" ? kAmpleUs : kAmpleLength);
  });
  return hurdles;
}

template <class Problem>
void add_gains(double share, Draw<Problem> source, Session& session, std::vector<GroupGain>& gains) {
  session.for_a_while(share, source, [&](const Drawn<Problem>& drawn, const Random&) {
    const Choice<Problem> choice = route_of(drawn.problem, session);
    const std::optional<double> speed_up = choice.beats_vendor ? race(drawn.problem, choice, session) : 1;
    if (!speed_up) return;
    auto gain = std::ranges::find(gains, drawn.group, &GroupGain::group);
    if (gain == gains.end()) gain = gains.insert(gain, {drawn.group});
    gain->speed_up *= std::pow(*speed_up / gain->speed_up, 1.0 / ++gain->calls);
    if (!choice.beats_vendor || (gain->routed++ > 0 && *speed_up >= gain->worst)) return;
    gain->worst = *speed_up;
    gain->worst_call = fmt::format("{} by {}", shape_name(drawn.problem), choice.kernel->name);
  });
}

}  // namespace

void set_hurdles(Session& session) {
  session.announce("trying the routes");
  GpuProfile& profile = session.profile();
  profile.has_hurdles = false;
  OutcomesByHurdle outcomes;
  recall(session.fitted_products, session, outcomes);
  recall(session.fitted_level3, session, outcomes);
  gather(0.12, draw_real, session, outcomes);
  gather(0.065, draw_complex, session, outcomes);
  gather(0.03, draw_doubles, session, outcomes);
  gather(0.04, draw_tf32, session, outcomes);
  gather(0.015, draw_half, session, outcomes);
  gather(0.03, draw_large_doubles, session, outcomes);
  gather(0.05, draw_level3, session, outcomes);
  gather(0.07, draw_double_level3, session, outcomes);
  gather(0.03, draw_reduction, session, outcomes);
  for_each_hurdle_list(profile.hurdles, [&](std::string_view name, auto& list) {
    std::vector<std::vector<Outcome>> classes;
    for (const double& hurdle : list) classes.push_back(outcomes[&hurdle]);
    std::ranges::transform(hurdles_of(name, classes), list.begin(), rounded);
  });
  profile.has_hurdles = true;
}

std::vector<GroupGain> measure_gains(Session& session) {
  session.announce("measuring the gain");
  std::vector<GroupGain> gains{{"large"}, {"medium"}, {"small"}, {"skinny"}, {"batched"}, {"layers"}};
  add_gains(0.035, draw_real, session, gains);
  add_gains(0.005, draw_complex, session, gains);
  add_gains(0.004, draw_doubles, session, gains);
  add_gains(0.008, draw_large_doubles, session, gains);
  add_gains(0.005, draw_tf32, session, gains);
  add_gains(0.003, draw_half, session, gains);
  add_gains(0.01, draw_level3, session, gains);
  add_gains(0.007, draw_double_level3, session, gains);
  add_gains(0.003, draw_reduction, session, gains);
  std::erase_if(gains, [](const GroupGain& gain) { return gain.calls == 0; });
  return gains;
}

}  // namespace gemmshim::calibrate
