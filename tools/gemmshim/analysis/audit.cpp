#include "tools/gemmshim/analysis/audit.h"

#include <algorithm>

namespace gemmshim::report {
namespace {

constexpr std::size_t kMaxSetters = 4096;

std::string cause_of(const LoggedCall& call, const Process& process) {
  if (!call.lowered_by.empty()) return call.lowered_by;
  const Signature& asked = call.signature;
  if (asked.compute_type.find("fast") != std::string::npos || asked.compute_type.starts_with("32f_emulated"))
    return "compute_type";
  if (asked.math_mode.ends_with("tensor_op") || asked.math_mode.starts_with("fp32_emulated")) return "math_mode";
  return process.environment.empty() ? "unknown" : "environment";
}

std::string setting_of(const std::string& cause, const LoggedCall& call, const Process& process) {
  if (cause == "math_mode") return call.signature.math_mode;
  if (cause == "compute_type") return call.signature.compute_type;
  return cause == "environment" ? process.environment : "";
}

}  // namespace

void PrecisionAudit::note_math_mode(const ParsedRecord& record) {
  if (setters_.size() == kMaxSetters) setters_.clear();
  setters_[{std::string(record.text("handle")), std::string(record.text("math_mode"))}] = record.text("caller");
}

void PrecisionAudit::note_call(const LoggedCall& call, const Process& process, HotCall& row) const {
  if (call.status != 0 || (!call.lowered() && !call.restored)) return;
  const std::string cause = cause_of(call, process);
  auto entry = std::find_if(row.lowerings.begin(), row.lowerings.end(), [&](const Lowering& other) {
    return other.precision == call.precision && other.cause == cause && other.restored == call.restored;
  });
  if (entry == row.lowerings.end()) {
    entry = row.lowerings.insert(entry, {call.precision, cause, setting_of(cause, call, process), call.restored});
  }
  ++entry->calls;
  keep_worst(entry->vendor_error, call.vendor.error);
  keep_worst(entry->custom_error, call.custom.error);
  if (cause == "compute_type") {
    entry->sites.add(call.caller);  // it comes with the call itself
  } else if (cause == "math_mode") {
    const auto setter = setters_.find({call.handle, call.signature.math_mode});
    if (setter != setters_.end()) entry->sites.add(setter->second);
  }
}

}  // namespace gemmshim::report
