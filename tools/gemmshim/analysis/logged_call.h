// The parts of a `call` or `other_call` record that reports use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tools/gemmshim/analysis/alignment.h"
#include "tools/gemmshim/analysis/signature.h"

namespace gemmshim::report {

// No timer is this fine, and dividing by less could overflow.
inline constexpr double kShortestUs = 1e-3;

// What compare mode found for one of the two routes.
struct Measured {
  std::optional<double> us;
  std::optional<double> error;
  std::optional<double> error_max;
  std::int64_t nonfinite = 0;
};

// How a call went. A `time` record may bring any of it later.
struct CallResult {
  bool only_logged = false;  // an `other_call` that gave no route, which then counts as `vendor`
  std::string route;
  std::string auto_route;
  std::string kernel;
  std::string reason;
  std::string precision;
  std::optional<double> host_us;
  std::optional<double> gpu_us;
  bool by_cupti = false;  // gpu_us is its kernels' durations
  std::int64_t status = 0;
  Measured custom;
  Measured vendor;
  std::int64_t mismatches = 0;
  bool constant = false;
};

struct LoggedCall : CallResult {
  Signature signature;
  std::int64_t seq = 0;         // or other_seq
  std::optional<double> terms;  // of its signature, which may later lose its sizes
  std::int64_t tid = 0;
  std::int64_t device = 0;
  std::optional<double> t_us;
  std::string handle;
  std::string stream;
  std::string caller;
  std::string stack;  // the caller, then any frames above it, one a line
  std::string lowered_by;
  LeadingDimensions lds{};
  std::optional<Misfit> misfit;
  bool restored = false;
  bool captured = false;
  bool nested = false;  // cuBLAS made it within an `other_call`, which has its time
  bool result_to_host = false;
  bool first = false;  // of its signature in its process

  void read(const ParsedRecord& call);
  void complete(const ParsedRecord& time);

  [[nodiscard]] const char* seq_name() const { return signature.other ? "other_seq" : "seq"; }
  [[nodiscard]] bool may_include_loading() const { return first && !by_cupti; }
  [[nodiscard]] bool ran_both() const { return route == "both"; }
  // The check's result is lost if the GPU fails, or the process ends, before it is read.
  [[nodiscard]] bool compared() const {
    return ran_both() && (custom.error || custom.error_max || custom.nonfinite > 0 || mismatches > 0 || custom.us);
  }
  [[nodiscard]] bool auto_would_route() const {
    return auto_route.empty() ? reason != "mode_compare" : auto_route == "custom";
  }
  // Whether FP32 operands were multiplied in less than FP32.
  [[nodiscard]] bool lowered() const;
  [[nodiscard]] bool allows_tf32() const { return !restored && (!lowered_by.empty() || reason == "tf32_allowed"); }
  // Whether auto leaves it to cuBLAS, as far as the log tells.
  [[nodiscard]] bool stays_with_vendor() const { return ran_both() ? !auto_would_route() : route != "custom"; }
};

}  // namespace gemmshim::report
