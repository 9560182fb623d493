// Everything that a report says about a run, gathered in one pass over its logs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/gemmshim/analysis/comparison.h"
#include "tools/gemmshim/analysis/usage.h"

namespace gemmshim::report {

struct Process {
  std::size_t number = 0;  // its place in Findings::processes
  std::int64_t pid = 0;
  std::optional<std::int64_t> rank;
  std::optional<double> unix_us;
  double last_us = 0;  // the latest time in its records
  std::string host;
  std::string command;
  std::string gpu;
  std::string cublas_version;
  std::string mode;
  std::string precision;    // GEMMSHIM_PRECISION
  std::string environment;  // the variables that bear on precision, as NAME=value
  bool started = false;
  bool ended = false;
  bool lacks_other_calls = false;  // its release did not log them
  std::uint64_t dropped = 0;
  std::uint64_t calls = 0;
  double gpu_us = 0;
};

// The FP32 calls of one signature that ran in lower precision, or would have, for one cause and in one precision.
struct Lowering {
  std::string precision;
  std::string cause;    // as `lowered_by`
  std::string setting;  // the mode, type or variable
  bool restored = false;
  std::uint64_t calls = 0;
  Counts sites;  // where the setting was made
  std::optional<double> vendor_error;
  std::optional<double> custom_error;
};

struct HotCall : Usage {
  Signature signature;
  LeadingDimensions lds{};  // of its last call
  double host_us = 0;
  Distribution first_us;  // one value a process
  Distribution later_us;  // of all that cannot include loading
  Counts precisions;
  Counts routes;
  Counts kernels;
  Counts reasons;
  Counts forwarding_reasons;
  Counts callers;
  std::map<std::string, Usage> stacks;  // as LoggedCall::stack
  std::uint64_t unroutable_calls = 0;   // that were only logged
  std::uint64_t tf32_calls = 0;         // that allowed it
  std::uint64_t tf32_calls_left = 0;    // to cuBLAS, by the built-in rules
  std::uint64_t misaligned_calls = 0;
  std::optional<Misfit> misfit;      // of the last of those
  std::uint64_t calls_in_loops = 0;  // of small products that follow each other on one stream
  std::uint64_t host_results = 0;
  double host_result_wait_us = 0;
  std::vector<Lowering> lowerings;
  std::unique_ptr<Comparison> comparison;

  [[nodiscard]] bool only_logged() const { return signature.other && unroutable_calls == calls; }

  // At the median time.
  [[nodiscard]] std::optional<double> tflops() const;
  [[nodiscard]] std::optional<double> gigabytes_per_second() const;
  [[nodiscard]] double auto_saves_us() const;
};

struct HandleUse {
  std::uint64_t remade = 0;  // created after another was destroyed
  double host_us = 0;        // in creating and destroying
  Counts sites;
};

// A GPU kernel that belongs to no cuBLAS call.
struct OutsideKernel {
  std::string name;
  std::uint64_t count = 0;
  double gpu_us = 0;
};

struct Findings : Usage {
  std::vector<HotCall> hot;            // by falling steady time
  std::vector<OutsideKernel> outside;  // by falling time
  std::vector<Process> processes;
  Counts timers;  // what `timer` records named
  Counts why_not_cupti;
  double warmup_us = 0;  // the part of gpu_us in first calls that may hold loading
  std::uint64_t custom_calls = 0;
  std::uint64_t other_calls = 0;  // that are only logged
  std::uint64_t compared_calls = 0;
  std::uint64_t unchecked_calls = 0;  // ran on both routes, with no result
  std::uint64_t faulty_calls = 0;
  std::uint64_t failed_calls = 0;
  // Calls with no GPU time, by cause.
  std::uint64_t captured_calls = 0;
  std::uint64_t replayed_calls = 0;  // those of them whose graphs were seen to launch
  std::uint64_t nested_calls = 0;
  std::uint64_t unfinished_calls = 0;
  std::uint64_t untimed_calls = 0;
  std::uint64_t skipped_lines = 0;
  std::uint64_t calls_without_memory = 0;
  Counts kernels_without_memory;  // that ran those calls
  HandleUse handles;

  [[nodiscard]] std::uint64_t dropped_records() const;
  [[nodiscard]] double auto_saves_us() const;
  // How long any process ran, from its first cuBLAS call on.
  [[nodiscard]] std::optional<double> wall_us() const;
  // "cupti", "events" or "mixed"; empty where the log does not say.
  [[nodiscard]] std::string_view timer() const;
  [[nodiscard]] double outside_us() const;
  // In cuBLAS and outside it. Known only where CUPTI saw the whole run.
  [[nodiscard]] std::optional<double> all_kernels_us() const;
  // The processes that made calls, with those of one rank added together, in order of rank.
  [[nodiscard]] std::vector<Process> ranks() const;
};

// The order of a table's rows.
bool hotter(const Usage& one, const Usage& other);

// The busiest rank's GPU time over the mean; empty with one rank or no time.
std::optional<double> imbalance(const std::vector<Process>& ranks);

}  // namespace gemmshim::report
