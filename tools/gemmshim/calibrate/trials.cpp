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
  return choose_kernel(problem, session.device(), {.scratch_cap = kScratchCap});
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

// Losses hide among the calls that the models expect to win narrowly, so few of the others are timed.
template <class Problem>
void gather(double share, Drawn<Problem> (*source)(const Random&), Session& session, OutcomesByHurdle& outcomes) {
  constexpr double kClearWin = 1.7;
  constexpr std::size_t kAlwaysTimed = 25;  // of a class
  constexpr int kOneIn = 8;
  session.for_a_while(share, source, [&](const Drawn<Problem>& drawn, const Random& draw) {
    const Choice<Problem> choice = route_of(drawn.problem, session);
    if (!choice.beats_vendor) return;
    const auto [hurdle, score] = attempt_of(drawn.problem, session.device(), choice);
    const bool sampled = score > kClearWin && outcomes[hurdle].size() >= kAlwaysTimed;
    if (sampled && !draw.one_in(kOneIn)) return;
    if (const std::optional<double> speed_up = race(drawn.problem, choice, session))
      outcomes[hurdle].push_back({score, *speed_up, sampled ? kOneIn : 1.0});
  });
}

// A class is forwarded where nothing vouches for it. So this draws many more calls, and times just those of rare
// classes, and those with one of the lowest scores of their class.
void fill_gaps(double share, Drawn<GemmProblem> (*source)(const Random&), Session& session,
               OutcomesByHurdle& outcomes) {
  constexpr std::ptrdiff_t kEnough = 16;
  session.for_a_while(share, source, [&](const Drawn<GemmProblem>& drawn, const Random&) {
    const Choice<GemmProblem> choice = route_of(drawn.problem, session);
    if (!choice.beats_vendor) return;
    const Attempt attempt = attempt_of(drawn.problem, session.device(), choice);
    std::vector<Outcome>& of_class = outcomes[attempt.hurdle];
    const auto is_near_or_below = [&](const Outcome& other) { return other.score < 1.1 * attempt.score; };
    if (std::ranges::count_if(of_class, is_near_or_below) >= kEnough) return;
    if (const std::optional<double> speed_up = race(drawn.problem, choice, session))
      of_class.push_back({attempt.score, *speed_up});
  });
}

template <class Problem>
void add_gains(double share, Drawn<Problem> (*source)(const Random&), Session& session, std::vector<GroupGain>& gains) {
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
  // Far past where a launch counts.
  constexpr double kAmpleUs = 20;
  constexpr double kAmpleLength = 4e6;
  session.announce("trying the routes");
  GpuProfile& profile = session.profile();
  profile.has_hurdles = false;
  OutcomesByHurdle outcomes;
  gather(0.15, draw_real, session, outcomes);
  fill_gaps(0.03, draw_real, session, outcomes);
  gather(0.04, draw_complex, session, outcomes);
  fill_gaps(0.03, draw_complex, session, outcomes);
  gather(0.04, draw_doubles, session, outcomes);
  fill_gaps(0.01, draw_doubles, session, outcomes);
  gather(0.08, draw_level3, session, outcomes);
  gather(0.03, draw_reduction, session, outcomes);
  auto& [single, doubles, tf32, half, residues, level3, reduction] = profile.hurdles;
  for (double& hurdle : single) hurdle = rounded(hurdle_for_leads(outcomes[&hurdle]));
  for (double& hurdle : level3) hurdle = rounded(hurdle_for_leads(outcomes[&hurdle]));
  for (double& hurdle : doubles) hurdle = rounded(hurdle_for_sizes(outcomes[&hurdle], kAmpleUs));
  for (double& hurdle : reduction) hurdle = rounded(hurdle_for_sizes(outcomes[&hurdle], kAmpleLength));
  profile.has_hurdles = true;
}

std::vector<GroupGain> measure_gains(Session& session) {
  session.announce("measuring the gain");
  std::vector<GroupGain> gains{{"large"}, {"medium"}, {"small"}, {"skinny"}, {"batched"}, {"layers"}};
  add_gains(0.06, draw_real, session, gains);
  add_gains(0.01, draw_complex, session, gains);
  add_gains(0.005, draw_doubles, session, gains);
  add_gains(0.02, draw_level3, session, gains);
  add_gains(0.005, draw_reduction, session, gains);
  std::erase_if(gains, [](const GroupGain& gain) { return gain.calls == 0; });
  return gains;
}

}  // namespace gemmshim::calibrate
