#include "bench/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gemmshim {
namespace {

std::string share_of_floor(double floor_us, double us) {
  return floor_us > 0 ? fmt::format("{:.0f}%", 100 * floor_us / us) : "-";
}

class Mean {
 public:
  void add(const Result& result) {
    ++count_;
    log_ratio_ += std::log(result.ratio().median);
    log_us_ += std::log(result.row.ours.microseconds().median);
    log_floor_us_ += std::log(result.row.floor_us);
  }

  [[nodiscard]] std::string line(const std::string& group) const {
    return fmt::format("{:<14}{:>7}{:>9.2f}{:>7}\n", group, count_, std::exp(log_ratio_ / count_),
                       share_of_floor(std::exp(log_floor_us_ / count_), std::exp(log_us_ / count_)));
  }

 private:
  int count_ = 0;
  double log_ratio_ = 0;
  double log_us_ = 0;
  double log_floor_us_ = 0;
};

std::string geometric_means(const std::vector<Result>& results) {
  std::vector<std::pair<std::string, Mean>> groups;
  Mean all;
  for (const Result& result : results) {
    if (!result.timed()) continue;
    auto group =
        std::find_if(groups.begin(), groups.end(), [&](const auto& each) { return each.first == result.group; });
    if (group == groups.end()) group = groups.insert(group, {result.group, {}});
    group->second.add(result);
    all.add(result);
  }
  if (groups.empty()) return "";
  std::string text = fmt::format("\nGeometric means\n{:<14}{:>7}{:>9}{:>7}\n", "group", "shapes", "speed-up", "floor");
  for (const auto& [group, mean] : groups) text += mean.line(group);
  return groups.size() > 1 ? text + all.line("all") : text;
}

std::string count_of_losses(const std::vector<Result>& results) {
  std::array<int, 2> calls{};  // routed, and forwarded
  std::array<int, 2> losses{};
  for (const Result& result : results) {
    if (!result.timed()) continue;
    const std::size_t route = result.row.kernel.starts_with("cublas") ? 1 : 0;
    ++calls.at(route);
    if (result.ratio().median * 1.05 < 1) ++losses.at(route);
  }
  const auto left_out = std::ranges::count_if(results, [](const Result& result) { return result.row.left_out; });
  return fmt::format("\nOver 5% slower than cuBLAS: {} of {} routed, {} of {} forwarded{}\n", losses[0], calls[0],
                     losses[1], calls[1], left_out > 0 ? fmt::format("; {} more were forwarded", left_out) : "");
}

}  // namespace

std::string table_heading() {
  return fmt::format("{:<15}{:<30}{:>10}{:>10}{:>9} {:<12}{:>8}{:>6}{:>11}{:>9}  {:<8} {}\n", "group", "shape",
                     "cuBLAS us", "ours us", "speed-up", "spread", "TFLOP/s", "floor", "cuBLAS err", "our err", "math",
                     "kernel");
}

std::string table_line(const Result& result, const std::string& math_mode) {
  const Row& row = result.row;
  std::string line = fmt::format("{:<14} {:<30}", result.group, result.name);
  if (!result.timed()) return line + "not timed: " + row.fault + "\n";
  const double us = row.ours.microseconds().median;
  const Spread ratio = result.ratio();
  line += fmt::format("{:>10.1f}{:>10.1f}{:>9.2f} {:<12}{:>8.1f}{:>6}{:>11.3g}{:>9.3g}  {:<8} {}",
                      row.vendor.microseconds().median, us, ratio.median,
                      fmt::format("{:.2f}-{:.2f}", ratio.low, ratio.high), row.flops / us / 1e6,
                      share_of_floor(row.floor_us, us), row.vendor_error, row.our_error, math_mode, row.kernel);
  for (const auto& [name, other_us] : row.other_us) line += fmt::format("  {}={:.1f}", name, other_us);
  return line + (row.fault.empty() ? "\n" : "  INACCURATE\n");
}

std::string table_summary(const std::vector<Result>& results) {
  std::string slower;
  std::string faults;
  for (const Result& result : results) {
    if (result.timed() && result.ratio().high < 1)
      slower += fmt::format("  {:<30}{:>6.3f}  {}\n", result.name, result.ratio().median, result.row.kernel);
    if (!result.row.fault.empty()) faults += fmt::format("  {}: {}\n", result.name, result.row.fault);
  }
  return geometric_means(results) +
         "\nSlower than cuBLAS beyond the spread:" + (slower.empty() ? " none\n" : "\n" + slower) +
         count_of_losses(results) + (faults.empty() ? "" : "\nFailed:\n" + faults);
}

}  // namespace gemmshim
