// The top of a report: where the time went, how that is known, and what the shim made of it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/gemmshim/analysis/advice.h"
#include "tools/gemmshim/analysis/units.h"
#include "tools/gemmshim/report/savings.h"
#include "tools/gemmshim/report/tables.h"

namespace gemmshim::report {
namespace {

constexpr std::size_t kCommandBytes = 200;
constexpr std::size_t kRoutinesNamed = 3;

std::string describe_run(const Findings& findings) {
  const auto first = std::find_if(findings.processes.begin(), findings.processes.end(),
                                  [](const Process& process) { return process.started && process.calls > 0; });
  if (first == findings.processes.end()) return {};
  std::string text = first->command.substr(0, kCommandBytes) + (first->command.size() > kCommandBytes ? "..." : "");
  const auto add = [&](const std::string& lead, const std::string& fact) {
    if (!fact.empty()) text += (text.empty() ? "" : " | ") + lead + fact;
  };
  add("", first->gpu);
  add("cuBLAS ", first->cublas_version);
  add("mode ", first->mode);
  return text;
}

std::string wall_time(const Subject& subject) {
  const std::optional<double> logged = subject.findings.wall_us();
  std::string whole = subject.program_us ? duration(subject.program_us) + " in all" : "";
  if (!logged) return whole;
  return duration(logged) + " from the first cuBLAS call on" + (whole.empty() ? "" : "; " + whole);
}

// The GPU times of several processes or streams may add up to more than the wall time.
std::string of_wall_time(double us, const Findings& findings) {
  const std::optional<double> share = quotient(us, findings.wall_us());
  if (const std::size_t ranks = findings.ranks().size(); ranks > 1) return fmt::format(" over {} ranks", ranks);
  return share && *share <= 1 ? ", " + percent(share) + " of that wall time" : "";
}

std::string all_kernels(const Findings& findings) {
  if (const std::optional<double> us = findings.all_kernels_us()) return duration(us) + of_wall_time(*us, findings);
  if (findings.timer() != "mixed")
    return findings.timers.entries().empty() ? "not known without CUPTI; see GEMMSHIM_CUPTI"
                                             : "not known without CUPTI";
  return "at least " + duration(findings.cupti_us + findings.outside_us());
}

std::string in_cublas(const Findings& findings) {
  if (findings.gpu_us == 0) return "none timed";
  const double us = findings.steady_us();
  const std::optional<double> share = quotient(us, findings.all_kernels_us());
  const std::string loading =
      findings.loading_us > 0 ? ", without about " + duration(findings.loading_us) + " of loading in first calls" : "";
  return duration(us) + (share ? ", " + percent(share) + " of all kernels" : of_wall_time(us, findings)) + loading;
}

std::string calls(const Findings& findings) {
  return fmt::format("{} of {}{}; {} on custom kernels", counted(findings.calls, "call"),
                     counted(findings.hot.size(), "signature"),
                     findings.replays > 0 ? ", and " + counted(findings.replays, "replay") + " in graphs" : "",
                     counted(findings.custom_calls, "call"));
}

std::string hottest(const Subject& subject) {
  const Findings& findings = subject.findings;
  if (findings.steady_us() <= 0) return {};
  const auto share = [&](const Usage& usage) { return percent(usage.steady_us() / findings.steady_us()); };
  std::string text =
      findings.hot.front().signature.label() + ", " + share(findings.hot.front()) + " of the time in cuBLAS";
  const std::vector<Group> routines = fold(findings, GroupBy::routine, subject.sites);
  if (routines.size() == 1 || routines.size() == findings.hot.size()) return text;
  for (std::size_t at = 0; at < std::min(routines.size(), kRoutinesNamed); ++at) {
    text += (at == 0 ? "; by routine, " : ", ") + routines[at].name + " " + share(routines[at]);
  }
  return text;
}

std::string saving(const Subject& subject) {
  const auto [evidence, saved_us, would_save_us] = savings(subject);
  const auto amount = [about = evidence == "model" ? "about " : ""](double us, const char* gain, const char* loss) {
    if (us == 0) return std::string(gain) + " nothing";
    return fmt::format("{} {}{}", us < 0 ? loss : gain, about, duration(std::abs(us)));
  };
  std::vector<std::string> claims;
  if (saved_us) claims.push_back(amount(*saved_us, "saved", "lost"));
  if (would_save_us) claims.push_back(amount(*would_save_us, "would save", "would lose") + " in mode auto");
  if (claims.empty())
    claims.emplace_back(subject.findings.custom_calls > 0 ? "saved a time that the log does not tell"
                                                          : "took no call from cuBLAS");
  return fmt::format("{}{}", fmt::join(claims, " and "),
                     evidence == "compare"    ? ", as compared"
                     : evidence == "baseline" ? " against the baseline"
                     : evidence == "model"    ? ", by its cost models; 'gemmshim compare' measures it"
                                              : "; 'gemmshim compare' measures the gain");
}

std::string timed_by(const Findings& findings) {
  if (findings.timer().empty()) return {};
  if (findings.timer() == "cupti") return "CUPTI: the kernels' own durations";
  const std::string why = findings.why_not_cupti.commonest();
  return fmt::format("{}events, which also count any wait for the host, and so overstate short calls{}",
                     findings.timer() == "mixed" ? "CUPTI in part, and otherwise " : "",
                     why == "not_found" ? "; CUPTI was not found"
                     : why == "in_use"  ? "; the program's own profiler had CUPTI"
                     : why.empty()      ? ""
                                        : "; CUPTI failed");
}

}  // namespace

Section summary(const Subject& subject) {
  const Findings& findings = subject.findings;
  Section section;
  section.state("Program", describe_run(findings), Style::dim);
  if (findings.calls == 0) {
    section.say(kNoCalls, Style::bad);
  } else {
    section.state("Wall time", wall_time(subject));
    section.state("All kernels", all_kernels(findings));
    section.state("In cuBLAS", in_cublas(findings), Style::bold);
    section.state("Calls", calls(findings));
    section.state("Hottest", hottest(subject));
    section.state("The shim", saving(subject), Style::bold);
    section.state("Timed by", timed_by(findings));
  }
  for (const Remark& caveat : caveats(findings)) section.say(caveat.text, Style::caution);
  return section;
}

}  // namespace gemmshim::report
