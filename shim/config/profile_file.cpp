#include "shim/config/profile_file.h"

#include <array>
#include <charconv>
#include <limits>

#include "shim/base/floating_point.h"
#include "shim/base/text.h"
#include "shim/config/kernel_names.h"
#include "shim/config/toml_file.h"

namespace gemmshim {
namespace {

struct Bounds {
  double least;
  double most;
  const char* in_words;
};

constexpr Bounds kRate{1e-6, 1e12, "a positive number"};
constexpr Bounds kConstant{0, 1e12, "a number from 0"};
constexpr Bounds kSignedConstant{-1e12, 1e12, "a number"};
constexpr Bounds kHurdle{0, std::numeric_limits<double>::infinity(), "a number from 0, or inf"};

// A table that must have each key that is asked for, and no other.
class Section {
 public:
  explicit Section(const toml::table& table) : table_(table) {}

  template <class Value>
  const auto& get(std::string_view key, const char* expected) {
    const toml::node& found = node(key);
    if (!found.is<Value>()) reject(found, key, std::string("expected ") + expected);
    return *found.as<Value>();
  }

  std::string text(std::string_view key) { return get<std::string>(key, "text in quotes").get(); }
  bool flag(std::string_view key) { return get<bool>(key, "true or false").get(); }
  Section section(std::string_view key) { return Section(get<toml::table>(key, "a table")); }
  double number(std::string_view key, const Bounds& bounds) { return number_of(node(key), key, bounds); }

  int count(std::string_view key) {
    const auto& whole = get<std::int64_t>(key, "a whole number");
    return static_cast<int>(number_of(whole, key, {1, 1e6, "a whole number from 1"}));
  }

  // `list` is any struct of doubles. What it holds now tells which may be negative.
  template <class List>
  void read(std::string_view key, List& list, const Bounds& bounds) {
    list = model_of<List>(numbers(key, constants_of(list), bounds));
  }

  void expect_no_more() const { check_keys(table_, asked_); }

 private:
  const toml::node& node(std::string_view key) {
    asked_.push_back(key);
    const toml::node* found = table_.get(key);
    if (found == nullptr) throw FileMistake{0, "it is damaged, or no GPU profile: " + in_quotes(key) + " is missing"};
    return *found;
  }

  static double number_of(const toml::node& node, std::string_view key, const Bounds& bounds) {
    const std::optional<double> number = node.value<double>();
    if (!number || !(*number >= bounds.least && *number <= bounds.most))
      reject(node, key, std::string("expected ") + bounds.in_words);
    return *number;
  }

  std::vector<double> numbers(std::string_view key, std::vector<double> values, const Bounds& bounds) {
    const toml::array& list = get<toml::array>(key, "a list of numbers");
    if (list.size() != values.size())
      reject(list, key, "expected " + std::to_string(values.size()) + " numbers, not " + std::to_string(list.size()));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = number_of(list[i], key, values[i] < 0 ? kSignedConstant : bounds);
    return values;
  }

  const toml::table& table_;
  std::vector<std::string_view> asked_;
};

// Those that are not built for the GPU need no mark.
KernelSet kernels_left_out(const toml::array& passed, const GpuProfile& gpu) {
  KernelSet left_out = 0;
  for_each_operation([&]<class Problem>(const Problem&) {
    for (const Kernel<Problem>& kernel : kernels_for<Problem>()) {
      if (kernel.architectures.suit({gpu.compute_capability}, Type::f32)) left_out |= kernel_bit(kernel.name);
    }
  });
  for (const toml::node& entry : passed) {
    const std::string_view name = entry.value_or(std::string_view());
    if (kernel_bit(name) == 0)
      reject(entry, "passed", "unknown kernel " + in_quotes(name) + "; " + suggestion(name, kernel_names()));
    left_out &= ~kernel_bit(name);
  }
  return left_out;
}

// It may name kernels that are gone.
StaleProfile stale_profile(const toml::table& table, const std::string& kernels) {
  StaleProfile stale{{0, "it is stale: it measured kernel set " + in_quotes(kernels) + ", and this gemmshim has " +
                             in_quotes(kernel_set_name())},
                     table["gpu"].value_or(std::string())};
  if (const toml::array* passed = table["passed"].as_array()) {
    stale.not_passed = ~KernelSet{0};
    for (const toml::node& entry : *passed) stale.not_passed &= ~kernel_bit(entry.value_or(std::string_view()));
  }
  return stale;
}

void read_rates(Section rates, GpuProfile& gpu) {
  gpu.memory_bytes_per_us = rates.number("memory_bytes_per_us", kRate);
  gpu.cache.size = static_cast<float>(rates.number("cache_size", kRate));
  gpu.cache.speed = static_cast<float>(rates.number("cache_speed", kRate));
  gpu.slow_fp64 = rates.flag("slow_fp64");
  rates.read("vendor_host_us", gpu.vendor_host_us, kRate);
  gpu.turn_us = rates.number("turn_us", kRate);
  gpu.matrix_by_vector_lead = rates.number("matrix_by_vector_lead", kRate);
  rates.expect_no_more();
}

}  // namespace

std::string kernel_set_name() {
  std::array<char, 8> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), kKernelInterface, 16).ptr};
}

SavedProfile parse_profile(std::string_view bytes) {
  const DefaultFloatingPoint modes;
  const toml::table table = parse_toml(bytes);
  check_format(table, kProfileFormat);
  Section file(table);
  file.count("format");
  if (const std::string kernels = file.text("kernel_set"); lowercase(trimmed(kernels)) != kernel_set_name())
    throw stale_profile(table, kernels);

  SavedProfile saved{.gpu{.models = gpu_profiles().front().models}};
  GpuProfile& gpu = saved.gpu;
  trimmed(file.text("gpu")).copy(gpu.name, sizeof gpu.name - 1);
  if (gpu.name[0] == 0) reject(*table.get("gpu"), "gpu", "expected the name that nvidia-smi -L shows");
  gpu.compute_capability = file.count("compute_capability");
  gpu.sm_count = file.count("sm_count");
  saved.portable = file.flag("portable");
  saved.cublas_version = file.text("cublas_version");
  gpu.left_out = kernels_left_out(file.get<toml::array>("passed", "a list of kernels"), gpu);
  read_rates(file.section("rates"), gpu);

  Section models = file.section("models");
  for_each_model(gpu.models, [&](std::string_view name, auto& model) { models.read(name, model, kConstant); });
  Section hurdles = file.section("hurdles");
  for_each_hurdle_list(gpu.hurdles, [&](std::string_view name, auto& list) { hurdles.read(name, list, kHurdle); });
  gpu.has_hurdles = gpu.hurdles != Hurdles{};
  for (const Section* section : {&file, &models, &hurdles}) section->expect_no_more();
  return saved;
}

SavedProfile load_profile(const std::string& path) { return parse_profile(read_file_bytes(path)); }

}  // namespace gemmshim
