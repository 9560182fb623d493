// What sweep_errors keeps of its cases.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "reference/layout.h"
#include "reference/promise.h"

namespace gemmshim {

class ErrorTally {
 public:
  // Returns how the case breaks the promise for ordinary data, if it does.
  std::vector<Breach> add(const std::string& kernel, Family family, const GemmProblem& problem, const Errors& ours,
                          const Errors& vendor) {
    std::vector<Breach> breaches = check_promise(DataKind::ordinary, problem.k, ours, vendor);
    Row& row = rows_[{kernel, family}];
    ++row.cases;
    row.broken += breaches.empty() ? 0 : 1;
    if (const double ratio = rms_ratio(ours, vendor); ratio >= row.worst_ratio) {
      row.worst_ratio = ratio;
      row.worst = fmt::format("{}: {:.3g} against {:.3g}", shape_name(problem), ours.rms(), vendor.rms());
    }
    return breaches;
  }

  [[nodiscard]] bool empty() const { return rows_.empty(); }

  [[nodiscard]] bool all_kept() const {
    return std::ranges::all_of(rows_, [](const auto& row) { return row.second.broken == 0; });
  }

  [[nodiscard]] std::string table() const {
    constexpr auto kFormat = "{:<13} {:<11} {:>6} {:>6} {:>5.4}  {}\n";
    std::string text = fmt::format(kFormat, "kernel", "family", "cases", "broken", "most", "at");
    for (const auto& [key, row] : rows_) {
      text += fmt::format(kFormat, key.first, info(key.second).name, row.cases, row.broken,
                          fmt::format("{:.2f}", row.worst_ratio), row.worst);
    }
    return text;
  }

 private:
  struct Row {
    int cases = 0;
    int broken = 0;
    double worst_ratio = 0;
    std::string worst;
  };

  std::map<std::pair<std::string, Family>, Row> rows_;
};

}  // namespace gemmshim
