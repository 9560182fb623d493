#include "tools/gemmshim/analysis/collector.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "tools/gemmshim/analysis/audit.h"
#include "tools/gemmshim/analysis/loading.h"
#include "tools/gemmshim/frame/failure.h"

namespace gemmshim::report {
namespace {

constexpr std::size_t kMaxPendingCalls = 50'000;
constexpr std::size_t kMaxCapturedCalls = 500'000;
constexpr std::size_t kMaxSizedOthers = 50'000;  // a solver's vectors may have every length
constexpr std::size_t kMaxStacks = 256;          // of one signature
constexpr std::size_t kMaxThreads = 1024;
constexpr std::uint64_t kLoopLength = 16;

void describe(Process& process, const ParsedRecord& start) {
  process.started = true;
  process.rank = start.integer("rank");
  process.unix_us = start.integer("unix_us");
  process.host = start.text("host");
  process.gpu = start.text("gpu");
  process.cublas_version = start.text("cublas_version");
  const auto append = [](std::string& list, std::string_view word) { list.append(list.empty() ? "" : " ") += word; };
  for (const std::string_view word : start.texts("command")) append(process.command, word);
  for (const ParsedRecord::Field& field : start.fields) {
    if (field.parent == "options" && field.name == "mode") process.mode = field.text.substr(0, kMaxTextBytes);
    if (field.parent == "options" && field.name == "precision") process.precision = field.text.substr(0, kMaxTextBytes);
    if (field.parent == "environment") append(process.environment, std::string(field.name).append("=") += field.text);
  }
  process.environment = process.environment.substr(0, kMaxTextBytes);
}

class Collector {
 public:
  explicit Collector(const CallObserver& observe) : observe_(&observe) {}

  void take(const ParsedRecord& record) {
    const std::string_view type = record.type();
    if (type == "call" || type == "other_call") {
      take_call(record, process_of(record));
    } else if (type == "time" || type == "other_time") {
      take_time(record, process_of(record));
    } else if (type == "replays") {
      take_replays(record, process_of(record));
    } else if (type == "kernels") {
      take_kernels(record);
    } else if (type == "timer") {
      findings_.timers.add(record.text("timed_by"));
      findings_.why_not_cupti.add(record.text("why"));
    } else if (type == "handle") {
      take_handle(record, process_of(record));
    } else if (type == "math_mode") {
      trackers_[process_of(record).number].audit.note_math_mode(record);
    } else if (type == "start") {
      current_.erase(identity_of(record));  // the pid has been used again
      describe(process_of(record), record);
    } else if (type == "end") {
      Process& process = process_of(record);
      process.ended = true;
      process.lacks_other_calls = record.find("other_calls") == nullptr;
      process.last_us = std::max(process.last_us, record.number("t_us").value_or(0));
      process.dropped = record.integer("dropped").value_or(0);
    }
  }

  Findings finish() {
    while (!pending_.empty()) settle(pending_.begin());
    while (!captured_.empty()) settle(captured_.begin());
    for (std::size_t row = 0; row < findings_.hot.size(); ++row) total_up(findings_.hot[row], first_calls_[row]);
    std::stable_sort(findings_.hot.begin(), findings_.hot.end(), hotter);
    std::ranges::stable_sort(findings_.outside, std::greater(), &OutsideKernel::gpu_us);
    return std::move(findings_);
  }

 private:
  using Key = std::pair<std::size_t, std::int64_t>;

  struct CallKey {
    std::size_t process;
    bool other;
    std::int64_t seq;

    auto operator<=>(const CallKey&) const = default;
  };

  // The latest calls of one thread, which were all alike.
  struct Loop {
    std::size_t row = 0;
    std::string stream;
    std::uint64_t length = 0;
  };

  struct Tracker {
    PrecisionAudit audit;
    std::vector<bool> rows_seen;
    std::unordered_map<std::int64_t, Loop> loops;
    bool destroyed_a_handle = false;
  };

  struct Pending {
    LoggedCall call;
    std::size_t row;
    bool timed = false;
  };

  // Its replays may be logged before the call itself is.
  struct Captured {
    std::optional<std::size_t> row;
    Usage* stack = nullptr;  // in that row
    Usage replayed;
  };

  static CallKey call_named_by(const ParsedRecord& record, const Process& process) {
    const std::optional<std::int64_t> other_seq = record.integer("other_seq");
    return {process.number, other_seq.has_value(), other_seq.value_or(record.integer("seq").value_or(0))};
  }

  static Key identity_of(const ParsedRecord& record) { return {record.file, record.integer("pid").value_or(0)}; }

  Process& process_of(const ParsedRecord& record) {
    const auto [entry, added] = current_.try_emplace(identity_of(record), trackers_.size());
    if (added) {
      if (trackers_.size() == kMaxProcesses) refuse(kMaxProcesses, "processes");
      findings_.processes.push_back({.number = entry->second, .pid = entry->first.second});
      trackers_.emplace_back();
    }
    return findings_.processes[entry->second];
  }

  std::size_t row_of(const Signature& signature) {
    const auto [entry, added] = rows_.try_emplace(signature, rows_.size());
    if (added) {
      if (++(signature.other ? other_rows_ : call_rows_) > kMaxSignatures)
        refuse(kMaxSignatures, "distinct signatures");
      findings_.hot.emplace_back().signature = signature;
      first_calls_.emplace_back();
    }
    return entry->second;
  }

  [[noreturn]] static void refuse(std::size_t limit, const std::string& what) {
    throw BadInput("more than the limit of " + std::to_string(limit) + " " + what + "; report on a part of the logs");
  }

  void take_call(const ParsedRecord& record, Process& process) {
    call_.read(record);
    if (Signature& signature = call_.signature;
        signature.other && other_rows_ >= kMaxSizedOthers && !rows_.contains(signature)) {
      signature.m = signature.n = signature.k = signature.batch = std::nullopt;
      signature.logged_flops = signature.logged_bytes = std::nullopt;
    }
    const std::size_t row = row_of(call_.signature);
    Tracker& tracker = trackers_[process.number];
    if (row >= tracker.rows_seen.size()) tracker.rows_seen.resize(row + 1);
    call_.first = !tracker.rows_seen[row];
    tracker.rows_seen[row] = true;
    follow_loop(tracker, row);
    if (!record.flag("pending")) return count(call_, row, process, false);

    const CallKey key{process.number, call_.signature.other, call_.seq};
    if (const auto same = pending_.find(key); same != pending_.end()) settle(same);
    if (pending_.size() == kMaxPendingCalls) settle(pending_.begin());
    pending_.emplace(key, Pending{call_, row});
  }

  void take_time(const ParsedRecord& record, const Process& process) {
    const auto entry = pending_.find(call_named_by(record, process));
    if (entry == pending_.end()) return;
    entry->second.call.complete(record);
    entry->second.timed = true;
    settle(entry);
  }

  void settle(std::map<CallKey, Pending>::iterator entry) {
    const Pending& pending = entry->second;
    count(pending.call, pending.row, findings_.processes[entry->first.process], !pending.timed);
    pending_.erase(entry);
  }

  Captured& captured_call(const CallKey& key) {
    if (captured_.size() == kMaxCapturedCalls && !captured_.contains(key)) settle(captured_.begin());
    return captured_[key];
  }

  void take_replays(const ParsedRecord& record, Process& process) {
    const double us = *record.number("gpu_us");
    const auto count = static_cast<std::uint64_t>(*record.integer("count"));
    captured_call(call_named_by(record, process))
        .replayed.add({.replays = count, .gpu_us = us, .replay_us = us, .cupti_us = us});
    process.gpu_us += us;
  }

  void settle(std::map<CallKey, Captured>::iterator entry) {
    const auto& [known_row, stack, replayed] = entry->second;
    HotCall& row = findings_.hot[known_row ? *known_row : row_of({.fn = "(not in the log)", .other = true})];
    (stack != nullptr ? *stack : row.stacks[""]).add(replayed);
    if (replayed.replays > 0) {
      row.later_us.add(replayed.gpu_us / static_cast<double>(replayed.replays), replayed.replays);
      if (known_row) ++findings_.replayed_calls;
    }
    captured_.erase(entry);
  }

  void take_kernels(const ParsedRecord& record) {
    const auto [entry, added] = outside_.try_emplace(std::string(record.text("name")), outside_.size());
    if (added) {
      if (outside_.size() > kMaxSignatures) refuse(kMaxSignatures, "distinct kernels");
      findings_.outside.push_back({entry->first});
    }
    OutsideKernel& kernel = findings_.outside[entry->second];
    kernel.count += *record.integer("count");
    kernel.gpu_us += *record.number("gpu_us");
  }

  // Until now a stack's loading_us has held the whole time of its first calls.
  void total_up(HotCall& row, const FirstCalls& first) {
    const double loading = first.gpu_us() > 0 ? first.loading_us(row.later_us.median()) / first.gpu_us() : 0;
    for (auto& [stack, usage] : row.stacks) {
      usage.loading_us *= loading;
      row.add(usage);
    }
    findings_.add(row);
  }

  void take_handle(const ParsedRecord& record, const Process& process) {
    bool& destroyed_one = trackers_[process.number].destroyed_a_handle;
    findings_.handles.host_us += record.number("host_us").value_or(0);
    if (record.text("event") == "destroy") {
      destroyed_one = true;
    } else if (std::exchange(destroyed_one, false)) {
      ++findings_.handles.remade;
      findings_.handles.sites.add(record.text("caller"));
    }
  }

  void follow_loop(Tracker& tracker, std::size_t row) {
    if (tracker.loops.size() > kMaxThreads) tracker.loops.clear();
    Loop& loop = tracker.loops[call_.tid];
    if (loop.row != row || loop.stream != call_.stream) loop = {row, call_.stream};
    const Signature& signature = call_.signature;
    if (!signature.is_product() || signature.batch > 1 || call_.captured || call_.nested || call_.status != 0) return;
    if (!signature.is_small()) return;
    if (++loop.length >= kLoopLength) findings_.hot[row].calls_in_loops += loop.length == kLoopLength ? kLoopLength : 1;
  }

  void count(const LoggedCall& call, std::size_t row_number, Process& process, bool unfinished) {
    HotCall& row = findings_.hot[row_number];
    ++process.calls;
    process.last_us = std::max(process.last_us, call.t_us.value_or(0) + (call.t_us ? call.host_us.value_or(0) : 0));
    row.host_us += call.host_us.value_or(0);
    row.precisions.add(call.precision);
    row.routes.add(call.route);
    row.reasons.add(call.reason);
    row.callers.add(call.caller);
    if (!call.ran_both()) row.kernels.add(call.kernel);
    if (call.result_to_host) {
      ++row.host_results;
      row.host_result_wait_us += call.host_us.value_or(0);
    }
    count_route(call, row);
    trackers_[process.number].audit.note_call(call, process, row);
    count_time(call, row_number, process, unfinished);  // last, as it may add a row
    if (*observe_) (*observe_)(call, process);
  }

  void count_time(const LoggedCall& call, std::size_t row_number, Process& process, bool unfinished) {
    HotCall& row = findings_.hot[row_number];
    Usage& stack =
        row.stacks.size() < kMaxStacks || row.stacks.contains(call.stack) ? row.stacks[call.stack] : row.stacks[""];
    ++stack.calls;
    if (call.status != 0) ++findings_.failed_calls;
    if (call.gpu_us) {
      const double us = *call.gpu_us;
      const bool loads = call.may_include_loading();
      stack.add({.timed_calls = 1, .gpu_us = us, .cupti_us = call.by_cupti ? us : 0, .loading_us = loads ? us : 0});
      process.gpu_us += us;
      if (loads) findings_.warmup_us += us;
      if (call.first) row.first_us.add(us);
      loads ? first_calls_[row_number].add(call) : row.later_us.add(us);
    } else if (call.nested) {
      ++findings_.nested_calls;
    } else if (call.captured || call.reason == "captured") {
      ++findings_.captured_calls;
      Captured& captured = captured_call({process.number, call.signature.other, call.seq});
      captured.row = row_number;
      captured.stack = &stack;
    } else if (unfinished) {
      ++findings_.unfinished_calls;
    } else if (call.status == 0) {
      ++findings_.untimed_calls;
    }
  }

  void count_route(const LoggedCall& call, HotCall& row) {
    if (call.route == "custom") ++findings_.custom_calls;
    if (call.only_logged) {
      ++findings_.other_calls;
      ++row.unroutable_calls;
    }
    row.lds = call.lds;
    if (call.route == "vendor") row.forwarding_reasons.add(call.reason);
    if (call.status == 0 && call.allows_tf32()) ++row.tf32_calls;
    if (call.status == 0 && call.stays_with_vendor()) {
      if (call.allows_tf32() && (call.ran_both() || call.reason == "tf32_allowed")) ++row.tf32_calls_left;
      if (call.misfit) {
        ++row.misaligned_calls;
        row.misfit = call.misfit;
      }
    }
    if (call.reason == "no_memory") {
      ++findings_.calls_without_memory;
      findings_.kernels_without_memory.add(call.route == "vendor" ? "cuBLAS" : call.kernel);
    }
    if (call.ran_both() && !call.compared()) ++findings_.unchecked_calls;
    if (!call.compared()) return;
    if (!row.comparison) row.comparison = std::make_unique<Comparison>();
    const std::uint64_t faulty_before = row.comparison->faulty_calls;
    row.comparison->add(call);
    ++findings_.compared_calls;
    findings_.faulty_calls += row.comparison->faulty_calls - faulty_before;
  }

  const CallObserver* observe_;
  Findings findings_;
  LoggedCall call_;                     // reused, so that its strings keep their memory
  std::vector<Tracker> trackers_;       // one a process
  std::map<Key, std::size_t> current_;  // the process of each file and pid
  std::map<CallKey, Pending> pending_;
  std::map<CallKey, Captured> captured_;
  std::vector<FirstCalls> first_calls_;  // one a row
  std::unordered_map<std::string, std::size_t> outside_;
  std::unordered_map<Signature, std::size_t, SignatureHash> rows_;
  std::size_t call_rows_ = 0;
  std::size_t other_rows_ = 0;
};

}  // namespace

Findings collect(const std::vector<LogPart>& logs, const CallObserver& observe) {
  Collector collector(observe);
  const ReadTotals totals = read_log_parts(logs, [&](const ParsedRecord& record) { collector.take(record); });
  Findings findings = collector.finish();
  findings.skipped_lines = totals.skipped_lines;
  return findings;
}

}  // namespace gemmshim::report
