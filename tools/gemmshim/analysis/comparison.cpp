#include "tools/gemmshim/analysis/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/registry.h"
#include "reference/errors.h"
#include "shim/precision.h"

namespace gemmshim::report {
namespace {

constexpr std::uint64_t kCallsForSpread = 3;

// The promise for hard data: at most twice cuBLAS's error, or these.
constexpr double kRmsAllowance = 2;
constexpr double kLargestAllowance = 16;

bool exceeds(std::optional<double> error, double limit) { return error && !(*error <= limit); }

double hard_data_limit(std::optional<double> vendor_error, double allowance) {
  if (!vendor_error || std::isnan(*vendor_error)) return std::numeric_limits<double>::infinity();
  return std::max(2 * *vendor_error, allowance);
}

// What the call's formats may add to an error of ours. One that allows TF32 gets none unless our kernel made use of
// that.
double narrowing_of(const LoggedCall& call) {
  const GemmKernel* kernel = find_kernel<GemmProblem>(call.kernel);
  const Type result = from_name<Type>(call.signature.result_type()).value_or(Type::f32);
  return Narrowing::of(
             {.allows_tf32 = kernel != nullptr && kernel->arithmetic == Arithmetic::one_piece, .d{.type = result}})
      .units;
}

std::string past_classical_bound(const LoggedCall& call) {
  const double narrowing = narrowing_of(call);
  const double bound = call.terms.value_or(0) + 8 + narrowing;
  if (!call.terms || !exceeds(call.custom.error_max, bound)) return {};
  const double of_vendor = call.vendor.error_max.value_or(0);
  if (narrowing > 0 && std::isfinite(of_vendor) && !exceeds(call.custom.error_max, 2 * of_vendor)) return {};
  const std::string& type = call.signature.type;
  const char* format = type.ends_with("64") ? "FP64"
                       : narrowing == 0     ? "FP32"
                       : type == "f32"      ? "TF32"
                       : type == "f16"      ? "FP16"
                                            : "BF16";
  return fmt::format("an entry's error is {:.4g}, past {}'s bound of {:.0f}", *call.custom.error_max, format, bound);
}

void accumulate(Measured& total, const Measured& call) {
  keep_worst(total.error, call.error);
  keep_worst(total.error_max, call.error_max);
  total.nonfinite += std::min(call.nonfinite, std::numeric_limits<std::int64_t>::max() - total.nonfinite);
}

}  // namespace

void keep_worst(std::optional<double>& worst, std::optional<double> value) {
  if (value && (!worst || std::isnan(*value) || *value > *worst)) worst = value;
}

std::string broken_promise(const LoggedCall& call) {
  const Measured& custom = call.custom;
  const Measured& vendor = call.vendor;
  if (custom.nonfinite > 0) {
    return fmt::format("Inf or NaN in {} of the entries that should be finite", custom.nonfinite);
  }
  if (std::string fault = past_classical_bound(call); !fault.empty()) return fault;
  if (call.mismatches > 0) {
    return fmt::format("further from cuBLAS than rounding allows in {} of the entries", call.mismatches);
  }
  if (call.constant) return {};  // there the order of summation alone decides which error is larger
  // Where auto leaves a product of halves to cuBLAS, that may sum it without tensor cores, and so err less.
  if (call.signature.type.ends_with("f16") && !call.auto_would_route()) return {};
  if (const double limit = hard_data_limit(vendor.error, kRmsAllowance); exceeds(custom.error, limit)) {
    return fmt::format("the rms error is {:.4g}, past the limit of {:.4g}", *custom.error, limit);
  }
  if (const double limit = hard_data_limit(vendor.error_max, kLargestAllowance); exceeds(custom.error_max, limit)) {
    return fmt::format("the largest error is {:.4g}, past the limit of {:.4g}", *custom.error_max, limit);
  }
  return {};
}

void Comparison::add(const LoggedCall& call) {
  ++calls;
  kernels.add(call.kernel);
  auto_would_route = auto_would_route || call.auto_would_route();
  accumulate(custom, call.custom);
  accumulate(vendor, call.vendor);
  if (const std::string fault = broken_promise(call); !fault.empty() && faulty_calls++ == 0) {
    first_fault = fmt::format("{} ({} {})", fault, call.seq_name(), call.seq);
  }
  if (call.custom.us > kShortestUs && call.vendor.us > kShortestUs) {
    PairedTimes& paired = call.first ? first_calls : later_calls;
    paired.custom_us.add(*call.custom.us);
    paired.vendor_us.add(*call.vendor.us);
    paired.ratio.add(*call.vendor.us / *call.custom.us);
  }
}

std::string_view Comparison::verdict() const {
  if (later_calls.ratio.count() < kCallsForSpread) return "unsure";
  if (ratio_low() > 1.0) return "faster";
  return ratio_high() < 1.0 ? "slower" : "tie";
}

double Comparison::auto_saves_us_per_call() const {
  if (!auto_would_route || later_calls.ratio.count() == 0 || verdict() == "tie") return 0;
  return *later_calls.vendor_us.median() - *later_calls.custom_us.median();
}

}  // namespace gemmshim::report
