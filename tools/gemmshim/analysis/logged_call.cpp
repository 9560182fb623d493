#include "tools/gemmshim/analysis/logged_call.h"

namespace gemmshim::report {
namespace {

void replace(std::string& old, std::string_view fresh) {
  if (!fresh.empty()) old = fresh;
}

void replace(std::optional<double>& old, std::optional<double> fresh) {
  if (fresh) old = fresh;
}

void replace(std::int64_t& old, std::optional<std::int64_t> fresh) { old = fresh.value_or(old); }

}  // namespace

void LoggedCall::read(const ParsedRecord& call) {
  signature.read(call);
  seq = call.integer(seq_name()).value_or(0);
  terms = signature.terms();
  tid = call.integer("tid").value_or(0);
  device = call.integer("device").value_or(0);
  t_us = call.number("t_us");
  handle = call.text("handle");
  stream = call.text("stream");
  caller = call.text("caller");
  stack = caller;
  for (const std::string_view frame : call.texts("frames")) stack.append("\n") += frame;
  const auto ld = [&](const char* field) { return call.integer(field).value_or(0); };
  lds = {ld("lda"), ld("ldb"), call.integer("ldd").value_or(ld("ldc"))};
  misfit = find_misfit(call, signature);
  lowered_by = call.text("lowered_by");
  restored = call.flag("restored");
  captured = call.flag("captured");
  nested = call.integer("inside").has_value();
  const bool reduces = signature.other ? call.find("x_type") != nullptr : !signature.is_product();
  result_to_host = reduces && call.text("pointer_mode") == "host";
  static_cast<CallResult&>(*this) = {};
  only_logged = signature.other;
  if (only_logged) route = "vendor";
  complete(call);
}

void LoggedCall::complete(const ParsedRecord& time) {
  only_logged = only_logged && time.text("route").empty();
  replace(route, time.text("route"));
  replace(kernel, time.text("kernel"));
  replace(reason, time.text("reason"));
  replace(precision, time.text("precision"));
  replace(host_us, time.number("host_us"));
  replace(gpu_us, time.number("gpu_us"));
  if (time.find("gpu_us") != nullptr) by_cupti = time.text("timed_by") == "cupti";
  replace(status, time.integer("status"));
  replace(auto_route, time.text("auto_route"));
  if (!ran_both()) return;
  replace(custom.us, time.number("custom_us"));
  replace(custom.error, time.number("custom_error"));
  replace(custom.error_max, time.number("custom_error_max"));
  replace(custom.nonfinite, time.integer("custom_nonfinite"));
  replace(vendor.us, time.number("vendor_us"));
  replace(vendor.error, time.number("vendor_error"));
  replace(vendor.error_max, time.number("vendor_error_max"));
  replace(vendor.nonfinite, time.integer("vendor_nonfinite"));
  replace(mismatches, time.integer("mismatches"));
  constant = constant || time.flag("constant");
}

bool LoggedCall::lowered() const {
  if (precision == "tf32" || precision == "tf32-fp16") return true;
  return (precision == "fp16" || precision == "bf16") && (signature.type == "f32" || signature.type == "c32");
}

}  // namespace gemmshim::report
