#include "tools/gemmshim/calibrate/profile_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/product_kinds.h"

namespace gemmshim::calibrate {
namespace {

std::string list_line(std::string_view key, const std::vector<double>& numbers) {
  constexpr std::size_t kInALine = 11;
  if (numbers.size() <= kInALine) return fmt::format("{} = [{}]\n", key, fmt::join(numbers, ", "));
  std::string text = fmt::format("{} = [\n", key);
  for (std::size_t at = 0; at < numbers.size(); at += kInALine)
    text += fmt::format("  {},\n",
                        fmt::join(std::span(numbers).subspan(at, std::min(kInALine, numbers.size() - at)), ", "));
  return text + "]\n";
}

}  // namespace

std::vector<std::string_view> passed_kernels(const GpuProfile& gpu) {
  std::vector<std::string_view> names;
  for_each_operation([&]<class Problem>(const Problem&) {
    for (const Kernel<Problem>& kernel : kernels_for<Problem>()) {
      const auto can_take = [&](const ProductKind& kind) {
        return eligible(kernel, {.type = kind.type, .allows_tf32 = kind.allows_tf32}, device_of(gpu)) == Decline::none;
      };
      if (std::ranges::any_of(kProductKinds, can_take)) names.push_back(kernel.name);
    }
  });
  return names;
}

std::string format_profile(const SavedProfile& saved) {
  const GpuProfile& gpu = saved.gpu;
  std::vector<std::string> passed;
  for (const std::string_view kernel : passed_kernels(gpu)) passed.push_back(fmt::format("\"{}\"", kernel));
  std::string text = fmt::format(
      "# A GPU profile, written by `gemmshim calibrate`. The manual's calibrating.md describes it.\n"
      "format = {}\nkernel_set = \"{}\"\ngpu = {:?}\ncompute_capability = {}\nsm_count = {}\nportable = {}\n"
      "cublas_version = \"{}\"\npassed = [{}]\n",
      kProfileFormat, kernel_set_name(), std::string_view(gpu.name), gpu.compute_capability, gpu.sm_count,
      saved.portable, saved.cublas_version, fmt::join(passed, ", "));
  text += fmt::format(
      "\n[rates]\nmemory_bytes_per_us = {}\ncache_size = {}\ncache_speed = {}\nslow_fp64 = {}\nvendor_host_us = [{}]\n"
      "turn_us = {}\nmatrix_by_vector_lead = {}\n",
      gpu.memory_bytes_per_us, gpu.cache.size, gpu.cache.speed, gpu.slow_fp64, fmt::join(gpu.vendor_host_us, ", "),
      gpu.turn_us, gpu.matrix_by_vector_lead);
  const auto add_list = [&](std::string_view key, const auto& list) { text += list_line(key, constants_of(list)); };
  text += "\n# The constants of each cost model, in the order of its members.\n[models]\n";
  for_each_model(gpu.models, add_list);
  text += "\n# For each class of calls: 0 leaves it to the built-in rules, and inf forwards all of it.\n[hurdles]\n";
  for_each_hurdle_list(gpu.hurdles, add_list);
  return text;
}

}  // namespace gemmshim::calibrate
