#include "tools/gemmshim/analysis/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "shim/reason.h"
#include "tools/gemmshim/analysis/groups.h"
#include "tools/gemmshim/analysis/units.h"

namespace gemmshim::report {
namespace {

using Remarks = std::vector<Remark>;

// Below these a habit costs too little to be worth a reader's time.
constexpr std::uint64_t kRemadeHandles = 8;
constexpr std::uint64_t kHostResults = 100;
constexpr double kLeastShare = 0.01;
constexpr std::size_t kRemarksOnOneTopic = 3;

// Some of the calls of several rows.
struct Portion {
  std::uint64_t calls = 0;
  double us = 0;

  void add(const HotCall& row, std::uint64_t some) {
    calls += some;
    us += row.steady_us_of(some);
  }
};

std::string place(const Counts& callers, CallSites& sites) {
  return callers.entries().empty() ? "" : " in " + sites.brief(callers.commonest());
}

void advise_on_handles(const HandleUse& handles, CallSites& sites, Remarks& remarks) {
  if (handles.remade < kRemadeHandles) return;
  remarks.push_back({"handles",
                     fmt::format("A cuBLAS handle was destroyed and created again {} times{}, which took {} on the "
                                 "host. Create one handle a thread and keep it.",
                                 handles.remade, place(handles.sites, sites), duration(handles.host_us)),
                     handles.host_us});
}

std::string remedy_for(const Misfit& misfit) {
  if (misfit.field.starts_with("align")) {
    return fmt::format("Operand {} is aligned to only {} bytes: align it to {}.", misfit.field.back(), misfit.value,
                       misfit.multiple);
  }
  const auto padded = static_cast<std::uint64_t>(misfit.value / misfit.multiple + 1) * misfit.multiple;
  return fmt::format("Pad {} from {} to {}, a multiple of {}.", misfit.field, misfit.value, padded, misfit.multiple);
}

void advise_on_row(const HotCall& row, double least_us, CallSites& sites, Remarks& remarks) {
  const auto calls = [&] { return row.signature.label() + place(origins_of(row, sites), sites); };
  if (row.calls_in_loops > 0) {
    remarks.push_back({"batch",
                       fmt::format("{} small calls of {} follow each other on one stream. If they are independent, one "
                                   "strided batched call can do each loop in one launch.",
                                   row.calls_in_loops, calls()),
                       row.steady_us_of(row.calls_in_loops)});
  }
  if (row.host_results >= kHostResults) {
    remarks.push_back({"host_result",
                       fmt::format("{} calls of {} return their result to the host, which stalls until the stream is "
                                   "empty. If the result only feeds later GPU work, use CUBLAS_POINTER_MODE_DEVICE.",
                                   row.host_results, calls()),
                       row.host_result_wait_us});
  }
  if (const double us = row.steady_us_of(row.misaligned_calls); row.misfit && us >= least_us) {
    remarks.push_back({"unaligned",
                       fmt::format("{} is unaligned, which rules out cuBLAS's fastest tensor-core kernels. {}", calls(),
                                   remedy_for(*row.misfit)),
                       us});
  }
}

void advise_on_tf32(const Findings& findings, Remarks& remarks) {
  Portion allowed;
  for (const HotCall& row : findings.hot) allowed.add(row, row.tf32_calls_left);
  if (allowed.calls == 0) return;
  remarks.push_back({"tf32",
                     fmt::format("Mode auto leaves {} to cuBLAS, as the program allows TF32 or less and no kernel is "
                                 "expected to beat cuBLAS in that. 'gemmshim tune' measures them. "
                                 "GEMMSHIM_PRECISION=no-tf32 gives them FP32 accuracy.",
                                 counted(allowed.calls, "FP32 call")),
                     allowed.us});
}

void explain_forwarding(const Findings& findings, Remarks& remarks) {
  std::map<Reason, Portion> forwarded;
  for (const HotCall& row : findings.hot) {
    for (const auto& [word, calls] : row.forwarding_reasons.entries()) {
      if (const std::optional<Reason> reason = find_reason(word)) forwarded[*reason].add(row, calls);
    }
  }
  forwarded.erase(Reason::tf32_allowed);  // it has a topic of its own
  for (const auto& [reason, portion] : forwarded) {
    remarks.push_back(
        {"forwarded",
         fmt::format("{} went to cuBLAS as {}: {}.", counted(portion.calls, "call"), name(reason), meaning(reason)),
         portion.us});
  }
}

void name_unrouted_routines(const Findings& findings, Remarks& remarks) {
  Portion logged;
  std::vector<std::string> hottest;
  for (const HotCall& row : findings.hot) {
    if (row.unroutable_calls == 0) continue;
    logged.add(row, row.unroutable_calls);
    const std::string routine = row.signature.routine();
    if (hottest.size() < kRemarksOnOneTopic && std::ranges::count(hottest, routine) == 0) hottest.push_back(routine);
  }
  if (logged.us <= kLeastShare * findings.steady_us()) return;
  remarks.push_back({"only_logged",
                     fmt::format("{} went to routines that the shim only logs and cannot speed up, such as {}.",
                                 counted(logged.calls, "call"), fmt::join(hottest, ", ")),
                     logged.us});
}

void advise_on_memory(const Findings& findings, Remarks& remarks) {
  if (findings.calls_without_memory == 0) return;
  Portion displaced;
  for (const HotCall& row : findings.hot) displaced.add(row, row.reasons.count_of("no_memory"));
  std::string kernels;
  for (const auto& [kernel, calls] : findings.kernels_without_memory.entries()) {
    kernels += fmt::format("{} {} in {}", kernels.empty() ? ":" : ",", calls, kernel);
  }
  remarks.push_back({"no_memory",
                     fmt::format("{} found no memory for scratch and ran elsewhere, with other bits{}. Leave more of "
                                 "the GPU's memory free, or raise GEMMSHIM_SCRATCH_MB.",
                                 counted(findings.calls_without_memory, "call"), kernels),
                     displaced.us});
}

}  // namespace

std::vector<Remark> advice(const Findings& findings, CallSites& sites) {
  Remarks all;
  advise_on_memory(findings, all);
  advise_on_handles(findings.handles, sites, all);
  for (const HotCall& row : findings.hot) advise_on_row(row, kLeastShare * findings.steady_us(), sites, all);
  advise_on_tf32(findings, all);
  explain_forwarding(findings, all);
  name_unrouted_routines(findings, all);
  std::ranges::stable_sort(all, std::greater(), &Remark::us);

  Remarks kept;
  for (const Remark& remark : all) {
    if (std::cmp_less(std::ranges::count(kept, remark.topic, &Remark::topic), kRemarksOnOneTopic))
      kept.push_back(remark);
  }
  return kept;
}

std::vector<Remark> caveats(const Findings& findings) {
  std::vector<Remark> remarks;
  const auto note = [&](const char* topic, std::uint64_t count, const char* noun, const char* text) {
    if (count > 0) remarks.push_back({topic, counted(count, noun) + " " + text});
  };
  const auto cut_short = std::count_if(findings.processes.begin(), findings.processes.end(),
                                       [](const Process& process) { return process.started && !process.ended; });
  note("captured", findings.captured_calls - findings.replayed_calls, "call",
       findings.timer() == "cupti"
           ? "captured with no replay seen: never launched, used to update another graph, or made before CUPTI began."
           : "captured into CUDA graphs: neither timed nor compared, and only CUPTI sees the graphs' launches.");
  note("unfinished", findings.unfinished_calls, "call", "still running when the log ended: a hang, or a killed job.");
  note("untimed", findings.untimed_calls, "call", "with no GPU time in the log.");
  note("unchecked", findings.unchecked_calls, "call",
       "ran on both routes but went unchecked: the GPU failed, or the process ended, before the result was read.");
  note("failed", findings.failed_calls, "call", "returned an error status.");
  note("dropped", findings.dropped_records(), "record", "dropped by the log's writer: the counts and totals are low.");
  note("no_end", static_cast<std::uint64_t>(cut_short), "process",
       "with no end record, killed or still running: the last second of calls may be missing.");
  note("skipped", findings.skipped_lines, "line", "skipped, as damaged or not records.");
  return remarks;
}

}  // namespace gemmshim::report
