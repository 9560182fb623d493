#include "tools/gemmshim/report/savings.h"

#include <algorithm>

#include "tools/gemmshim/analysis/estimate.h"

namespace gemmshim::report {
namespace {

// Any more time on the host went to loading or to a full queue, and is not in the median on the GPU.
constexpr double kLongestLaunchUs = 50;

// The timed calls and replays that fall to some of a row's calls.
double runs_of(const HotCall& row, std::uint64_t calls) {
  return calls == 0 ? 0 : row.timed_runs() * static_cast<double>(calls) / static_cast<double>(row.calls);
}

double custom_runs(const HotCall& row) { return runs_of(row, row.routes.count_of("custom")); }

// Over the signatures that cuBLAS ran then, and that we ran now.
std::optional<double> saved_since_baseline(const Subject& subject) {
  if (!subject.baseline || subject.baseline->timer() != subject.findings.timer()) return std::nullopt;
  std::optional<double> saved;
  for (const Change& change : subject.changes()) {
    if (!change.speedup() || custom_runs(*change.before) > 0 || custom_runs(*change.after) == 0) continue;
    const double gain = *change.before->later_us.median() - *change.after->later_us.median();
    saved = saved.value_or(0) + gain * custom_runs(*change.after);
  }
  return saved;
}

// A measured time takes a model's place only where it makes the saving smaller.
Savings by_models(const Findings& findings) {
  Savings total;
  const std::vector<Process> ranks = findings.ranks();
  if (ranks.empty() || std::ranges::count(ranks, ranks[0].gpu, &Process::gpu) != std::ssize(ranks)) return total;
  const bool fma_only = std::ranges::count(ranks, "fma-only", &Process::precision) > 0;
  for (const HotCall& row : findings.hot) {
    const double ours = custom_runs(row);
    const double withheld = runs_of(row, row.reasons.count_of("mode_vendor"));
    if (ours + withheld == 0) continue;
    const auto expected =
        estimate(row.signature, ranks[0].gpu, !fma_only && !row.signature.is_pedantic(), row.tf32_calls > 0, row.lds);
    if (!expected) continue;
    total.evidence = "model";
    const double measured_us = row.later_us.median().value_or(row.steady_us() / row.timed_runs());
    if (ours > 0) {
      const double host_us =
          row.timed_by() == "cupti" ? 0 : std::min(row.host_us / static_cast<double>(row.calls), kLongestLaunchUs);
      const double gain = expected->vendor_us - std::max(expected->custom_us, measured_us - host_us);
      total.saved_us = total.saved_us.value_or(0) + gain * ours;
    }
    if (withheld > 0) {
      const double gain = expected->auto_routes ? std::min(expected->vendor_us, measured_us) - expected->custom_us : 0;
      total.would_save_us = total.would_save_us.value_or(0) + std::max(gain, 0.0) * withheld;
    }
  }
  return total;
}

}  // namespace

Savings savings(const Subject& subject) {
  const Findings& findings = subject.findings;
  if (findings.compared_calls > 0) return {"compare", {}, findings.auto_saves_us()};
  if (const std::optional<double> saved = saved_since_baseline(subject)) return {"baseline", saved};
  return by_models(findings);
}

}  // namespace gemmshim::report
