#include "tools/gemmshim/replay/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tools/gemmshim/analysis/units.h"

namespace gemmshim::replay {
namespace {

using Variants = std::vector<const Replayed*>;

Rule conditions_of(const Replayable& call) {
  const auto exactly = [](std::optional<std::int64_t> size) { return size ? SizeRange{*size, *size} : SizeRange{}; };
  const Outline is = std::visit([](const auto& what) { return outline_of(what.problem); }, call.what);
  Rule rule{is.op, is.type, is.transa, is.transb, {}, exactly(is.m), exactly(is.n), exactly(is.k), exactly(is.batch)};
  if (is.allows_tf32 && is_single(is.type)) rule.allows_tf32 = call.math_mode == MathMode::tf32_tensor_op;
  return rule;
}

bool same_conditions(const Rule& x, const Rule& y) {
  const auto conditions = [](const Rule& rule) {
    return std::tie(rule.op, rule.type, rule.transa, rule.transb, rule.allows_tf32, rule.m, rule.n, rule.k, rule.batch);
  };
  return conditions(x) == conditions(y);
}

double total_us(const Replayed& replayed, const Standing& standing) {
  return static_cast<double>(replayed.calls.count) * standing.timing.microseconds().median;
}

// An empty name is cuBLAS's. Empty if that contender was not timed.
std::optional<double> total_us(const Replayed& replayed, const std::string& kernel) {
  const auto& standings = replayed.standings;
  const auto standing = kernel.empty() ? standings.begin() : std::ranges::find(standings, kernel, &Standing::name);
  return standing != standings.end() && standing->timed() ? std::optional(total_us(replayed, *standing)) : std::nullopt;
}

// The kernel's time over all the calls, or infinity unless it clearly beat cuBLAS on each.
double winning_us(const Variants& variants, const std::string& kernel) {
  double us = 0;
  for (const Replayed* variant : variants) {
    const auto& standings = variant->standings;
    const auto standing =
        std::find_if(standings.begin(), standings.end(), [&](const Standing& each) { return each.name == kernel; });
    if (standing == standings.end() || !clearly_beats(*standing, standings[0]))
      return std::numeric_limits<double>::infinity();
    us += total_us(*variant, *standing);
  }
  return us;
}

bool vendor_won(const Replayed* variant) {
  const auto& standings = variant->standings;
  return standings.size() > 1 && standings[0].timed() &&
         std::all_of(standings.begin() + 1, standings.end(), [&](const Standing& kernel) {
           return !kernel.fault.empty() || clearly_beats(standings[0], kernel);
         });
}

// Returns whether there is a winner.
bool name_the_winner(const Variants& variants, Rule& rule) {
  double best_us = std::numeric_limits<double>::infinity();
  for (const Standing& standing : variants[0]->standings) {
    if (const double us = winning_us(variants, standing.name); us < best_us) {
      best_us = us;
      rule.kernel = standing.name;
    }
  }
  if (rule.kernel.empty()) {
    rule.comment = "cuBLAS beat every accurate kernel";
    return std::all_of(variants.begin(), variants.end(), vendor_won);
  }
  double vendor_us = 0;
  for (const Replayed* variant : variants) vendor_us += total_us(*variant, variant->standings[0]);
  rule.route = RuleRoute::custom;
  rule.comment = fmt::format("{:.2f} times as fast as cuBLAS", vendor_us / best_us);
  return true;
}

}  // namespace

bool clearly_beats(const Standing& winner, const Standing& loser) {
  if (!winner.timed() || !loser.timed() || !winner.fault.empty()) return false;
  const Spread ratio = speedup(loser.timing, winner.timing);
  return ratio.low > 1 && ratio.median >= 1.03;
}

Policy winning_policy(const Results& results) {
  std::vector<std::pair<Rule, Variants>> candidates;
  for (const Replayed& replayed : results.replayed) {
    const Rule rule = conditions_of(replayed.calls.call);
    auto same = std::find_if(candidates.begin(), candidates.end(),
                             [&](const auto& each) { return same_conditions(each.first, rule); });
    if (same == candidates.end()) same = candidates.insert(same, {rule, {}});
    same->second.push_back(&replayed);
  }
  Policy policy{results.gpu, results.cublas_version, GEMMSHIM_VERSION};
  for (auto& [rule, variants] : candidates) {
    if (name_the_winner(variants, rule)) policy.rules.push_back(rule);
  }
  return policy;
}

std::string describe_gain(const Results& results, const Policy& policy) {
  double built_in_us = 0;
  double tuned_us = 0;
  std::uint64_t rerouted = 0;
  for (const Replayed& replayed : results.replayed) {
    const Rule conditions = conditions_of(replayed.calls.call);
    const auto rule =
        std::ranges::find_if(policy.rules, [&](const Rule& each) { return same_conditions(each, conditions); });
    const std::string& tuned = rule == policy.rules.end() ? replayed.built_in : rule->kernel;
    const std::optional<double> before = total_us(replayed, replayed.built_in);
    const std::optional<double> after = total_us(replayed, tuned);
    if (!before || !after) continue;
    built_in_us += *before;
    tuned_us += *after;
    if (tuned != replayed.built_in) rerouted += replayed.calls.count;
  }
  if (tuned_us == 0) return {};
  if (rerouted == 0) return "The built-in rules already route these calls so: the policy gains nothing over them.\n";
  return fmt::format("The policy reroutes {}. In all, {} by the built-in rules becomes {}: a speed-up of {:.2f}.\n",
                     report::counted(rerouted, "call"), report::duration(built_in_us), report::duration(tuned_us),
                     built_in_us / tuned_us);
}

}  // namespace gemmshim::replay
