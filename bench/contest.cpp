#include "bench/contest.h"

#include <algorithm>

namespace gemmshim {

std::vector<Data> data_asked_for(const BenchOptions& options) {
  std::vector<Data> asked;
  for (const FamilyInfo& family : families()) {
    const auto selects = [&](const std::string& word) { return is_selected_by(family, word); };
    if (options.families.empty() ? family.family == Family::normal : std::ranges::any_of(options.families, selects))
      asked.push_back({.family = family.family, .seed = options.seed, .imaginary_scale = options.imaginary_scale});
  }
  return asked;
}

std::string job_name(const std::string& shape, const Data& data, const BenchOptions& options) {
  return options.families.empty() ? shape : shape + " " + family_label(data);
}

Row row_of(const std::vector<Standing>& standings, const BenchOptions& options) {
  const Standing* fastest = fastest_kernel(standings);
  const Standing& ours = fastest != nullptr ? *fastest : standings[1];
  Row row{.kernel = ours.name,
          .vendor = standings[0].timing,
          .ours = ours.timing,
          .vendor_error = standings[0].errors.rms(),
          .our_error = ours.errors.rms(),
          .vendor_bias = standings[0].errors.bias(),
          .our_bias = ours.errors.bias()};
  for (const Standing& standing : standings) {
    if (!standing.fault.empty()) row.fault += (row.fault.empty() ? "" : "; ") + standing.name + ": " + standing.fault;
    if (options.each_kernel && standing.timed() && &standing != standings.data())
      row.other_us[standing.name] = standing.timing.microseconds().median;
  }
  return row;
}

}  // namespace gemmshim
