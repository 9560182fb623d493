#include "reference/promise.h"

#include <fmt/format.h>

#include <algorithm>

namespace gemmshim {
namespace {

std::string describe(const Sample& sample) {
  return fmt::format("D[{}]({}, {}) is {:.9g}, not {:.9g}", sample.at.matrix, sample.at.row, sample.at.column,
                     sample.got, sample.expected);
}

bool as_good_as_vendor(DataKind kind, const Errors& ours, const Errors& vendor) {
  if (has_tight_limit(kind)) return rms_ratio(kind, ours, vendor) <= 1.25;
  if (kind == DataKind::constant || (kind == DataKind::exact && ours.narrowing == 0)) return true;
  return ours.rms() <= std::max(2 * vendor.rms(), 2.0) && ours.largest <= std::max(2 * vendor.largest, 16.0);
}

}  // namespace

std::vector<Breach> check_promise(DataKind kind, std::int64_t k, const Errors& ours, const Errors& vendor) {
  std::vector<Breach> breaches;
  const bool narrowed = ours.narrowing > 0;
  const double bound = std::max(static_cast<double>(k + 8) + ours.narrowing, narrowed ? 2 * vendor.largest : 0);
  if (ours.largest > bound) {
    const std::string limit = narrowed ? fmt::format("{:.3g}", bound) : "k + 8";
    breaches.push_back({1, fmt::format("error {:.3g} passes {}, {}", ours.largest, limit, describe(ours.worst))});
  }
  if (ours.misplaced > 0) {
    breaches.push_back(
        {2, fmt::format("Inf or NaN wrong in {} entries, {}", ours.misplaced, describe(ours.misplaced_sample))});
  }
  if (narrowed && vendor.misplaced > 0) return breaches;  // its error is infinite
  if (!as_good_as_vendor(kind, ours, vendor)) {
    breaches.push_back({3, fmt::format("rms {:.3g} and largest {:.3g} against cuBLAS's {:.3g} and {:.3g}, {}",
                                       ours.rms(), ours.largest, vendor.rms(), vendor.largest, describe(ours.worst))});
  }
  if (kind == DataKind::exact && ours.inexact > 0 && !(narrowed && vendor.inexact > 0)) {
    breaches.push_back({4, fmt::format("{} entries inexact, {}", ours.inexact, describe(ours.inexact_sample))});
  }
  return breaches;
}

double rms_ratio(DataKind kind, const Errors& ours, const Errors& vendor) {
  return ours.rms() / std::max(vendor.rms(), kind == DataKind::structured ? 0.6 : 0.4);
}

std::string describe(const std::vector<Breach>& breaches) {
  std::string text;
  for (const Breach& breach : breaches)
    text += fmt::format("{}rule {}: {}", text.empty() ? "" : "; ", breach.rule, breach.figures);
  return text;
}

}  // namespace gemmshim
