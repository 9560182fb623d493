#include "tools/gemmshim/replay/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/gemmshim/analysis/units.h"
#include "tools/gemmshim/frame/progress_bar.h"
#include "tools/gemmshim/replay/arena.h"
#include "tools/gemmshim/replay/tuning.h"
#include "tools/gemmshim/report/document.h"

namespace gemmshim::replay {
namespace {

using report::counted;
using report::duration;
using report::Text;

std::vector<Text> row_of(const Standing& standing, const Standing& vendor) {
  std::vector<Text> row{{}, {}, {standing.name}, {"-"}, {}, {}, {report::three_digits(standing.errors.rms())}, {}};
  if (standing.timed()) row[3] = {duration(standing.timing.microseconds().median)};
  if (standing.timed() && vendor.timed() && &standing != &vendor) {
    const Spread ratio = speedup(vendor.timing, standing.timing);
    row[4] = {fmt::format("{:.2f}", ratio.median)};
    row[5] = {fmt::format("{:.2f}-{:.2f}", ratio.low, ratio.high)};
    row[7] = clearly_beats(standing, vendor) ? Text{"faster", {}, Style::good}
                                             : Text{clearly_beats(vendor, standing) ? "slower" : "tie"};
  }
  if (!standing.fault.empty()) row[7] = {"INACCURATE", {}, Style::bad};
  return row;
}

}  // namespace

bool Results::has_faults() const {
  return std::any_of(replayed.begin(), replayed.end(), [](const Replayed& each) {
    return std::any_of(each.standings.begin(), each.standings.end(),
                       [](const Standing& standing) { return !standing.fault.empty(); });
  });
}

void Session::declare(Arguments& arguments) {
  arguments.option("LOG", logs_, "Logs, folders of *.jsonl logs, or - for standard input").value_name("").required();
  arguments.option("--top", top_, "How many distinct calls to time, from the hottest down")
      .within(1, 10'000)
      .show_default();
  arguments.option("--rounds", rounds_, "Bursts of each contender").within(3, 10'000).show_default();
  arguments.option("--burst-ms", burst_ms_, "The length of a burst").show_default();
  arguments
      .option("--settle-ms", settle_ms_,
              "Before it is timed, a contender runs in stretches of this length until they agree; 0 for none")
      .show_default();
}

std::vector<LoggedCalls> Session::hottest_calls() const {
  Workload workload = read_workload(logs_);
  for (const auto& [why, count] : workload.left_out) warn(fmt::format("left out {} {}", counted(count, "call"), why));
  if (workload.calls.empty()) throw BadInput("the logs hold no call that can be replayed");
  if (std::ssize(workload.calls) > top_) {
    warn(fmt::format("only the hottest {} of {} distinct calls are timed; see --top", top_, workload.calls.size()));
    workload.calls.resize(top_);
  }
  return workload.calls;
}

Results Session::run() const {
  if (!(burst_ms_ > 0 && burst_ms_ <= 60'000)) throw BadInput("--burst-ms must be above 0 and at most 60000");
  if (!(settle_ms_ >= 0 && settle_ms_ <= 60'000)) throw BadInput("--settle-ms must be from 0 to 60000");
  const std::vector<LoggedCalls> hottest = hottest_calls();
  Arena arena;
  Results results{arena.gpu().name, arena.cublas_version()};
  ProgressBar progress;
  for (const LoggedCalls& calls : hottest) {
    const std::size_t done = results.replayed.size();
    progress.show(static_cast<double>(done) / static_cast<double>(hottest.size()),
                  fmt::format("{} of {}", done, hottest.size()));
    Replayed& replayed = results.replayed.emplace_back(Replayed{calls});
    try {
      const Heat heat = arena.prepare(calls.call);
      if (heat.favourite_wins) replayed.built_in = heat.favourite;
      replayed.standings = heat.check_and_time(heat.contenders, {static_cast<int>(rounds_), burst_ms_, settle_ms_});
    } catch (const std::exception& error) {
      progress.clear();
      const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
      warn(fmt::format("left out {}: {}", calls.label, no_memory ? "there is too little memory" : error.what()));
      if (cudaDeviceSynchronize() != cudaSuccess) throw BadInput("the GPU failed, so nothing more can be timed");
    }
  }
  return results;
}

void print_results(const Results& results, std::FILE* stream) {
  report::Section table{fmt::format("Replayed on {}, cuBLAS {}", results.gpu, results.cublas_version),
                        {{"call", false},
                         {"calls"},
                         {"kernel", false},
                         {"time"},
                         {"speed-up"},
                         {"spread"},
                         {"error"},
                         {"verdict", false}}};
  double vendor_us = 0;
  double best_us = 0;
  for (const auto& [calls, standings, built_in] : results.replayed) {
    if (standings.empty()) continue;
    const std::size_t first_row = table.rows.size();
    for (const Standing& standing : standings) {
      table.rows.push_back(row_of(standing, standings[0]));
      if (!standing.fault.empty())
        table.say(fmt::format("{} on {}: {}", standing.name, calls.label, standing.fault), Style::bad);
    }
    const MathMode mode = calls.call.math_mode;
    table.rows[first_row][0] = {calls.label + (mode == MathMode::standard   ? ""
                                               : mode == MathMode::pedantic ? " pedantic"
                                                                            : " tf32")};
    table.rows[first_row][1] = {std::to_string(calls.count)};
    if (!standings[0].timed()) continue;
    const Standing* fastest = fastest_kernel(standings);
    const Standing& best = fastest != nullptr && clearly_beats(*fastest, standings[0]) ? *fastest : standings[0];
    vendor_us += static_cast<double>(calls.count) * standings[0].timing.microseconds().median;
    best_us += static_cast<double>(calls.count) * best.timing.microseconds().median;
  }
  if (best_us > 0) {
    table.say(fmt::format("These calls take {} on cuBLAS, and {} on the winners: a speed-up of {:.2f}.",
                          duration(vendor_us), duration(best_us), vendor_us / best_us));
  }
  print(report::lay_out({table}, Terminal::of(stream)), stream);
}

}  // namespace gemmshim::replay
