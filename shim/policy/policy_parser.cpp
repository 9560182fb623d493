// Reads a policy file.
#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "shim/base/text.h"
#include "shim/config/kernel_names.h"
#include "shim/config/toml_file.h"
#include "shim/policy/policy_file.h"
#include "shim/precision.h"

namespace gemmshim {
namespace {

using Names = std::span<const std::string_view>;

constexpr std::array<std::string_view, 5> kFileKeys{"format", "gpu", "cublas_version", "shim_version", "rule"};
constexpr std::array<std::string_view, 11> kRuleKeys{"op", "type", "transa", "transb", "allows_tf32", "m",
                                                     "n",  "k",    "batch",  "route",  "kernel"};
constexpr std::array<std::string_view, 2> kRangeKeys{"min", "max"};
constexpr std::array<std::string_view, 3> kTranspositions{"n", "t", "c"};

template <class Value>
std::optional<Value> read_word(const toml::table& table, std::string_view key, Names names) {
  if (!table.contains(key)) return std::nullopt;
  const std::string word = read_text(table, key);
  const auto index = find_word(word, names);
  if (!index) reject(*table.get(key), key, "unknown value " + in_quotes(word) + "; " + suggestion(word, names));
  return static_cast<Value>(*index);
}

// Empty if the key is absent.
std::string_view read_name(const toml::table& table, std::string_view key, const std::vector<std::string_view>& names) {
  const auto index = read_word<std::size_t>(table, key, names);
  return index ? names[*index] : "";
}

// Those that some operation has kernels for.
std::vector<std::string_view> type_names() {
  TypeSet types = kHalfTypes;
  for_each_operation([&]<class Problem>(const Problem&) { types |= Problem::kTypes; });
  std::vector<std::string_view> names;
  for (; types != 0; types &= types - 1) names.push_back(name(Type{std::countr_zero(types)}));
  return names;
}

std::optional<bool> read_boolean(const toml::table& table, std::string_view key) {
  constexpr std::array<std::string_view, 2> kWords{"false", "true"};
  const toml::node* node = table.get(key);
  if (node == nullptr || node->is_string()) return read_word<bool>(table, key, kWords);
  if (!node->is_boolean()) reject(*node, key, "expected true or false");
  return node->as_boolean()->get();
}

std::int64_t read_size(const toml::node& node, std::string_view key) {
  if (!node.is_integer() || node.as_integer()->get() < 0) {
    reject(node, key, "expected a whole number from 0, or a range such as { min = 1, max = 64 }");
  }
  return node.as_integer()->get();
}

SizeRange read_range(const toml::table& rule, std::string_view key) {
  const toml::node* node = rule.get(key);
  if (node == nullptr) return {};
  const toml::table* ends = node->as_table();
  if (ends == nullptr) return {read_size(*node, key), read_size(*node, key)};
  check_keys(*ends, kRangeKeys);
  if (ends->empty()) reject(*node, key, "a range needs min, max or both");
  SizeRange range;
  if (const toml::node* min = ends->get("min")) range.min = read_size(*min, key);
  if (const toml::node* max = ends->get("max")) range.max = read_size(*max, key);
  if (range.min > range.max) reject(*node, key, "min is above max, so no call can match");
  return range;
}

// Tries the rule on the call that it describes, as a routine with that outline would have it.
bool can_hold(const Rule& rule, const Outline& has) {
  const auto flag = [](std::optional<bool> exists, std::optional<bool> wanted) { return exists ? wanted : exists; };
  const auto size = [](std::optional<std::int64_t> exists, SizeRange range) { return exists ? range.min : exists; };
  return rule.holds_for({has.op, rule.type.value_or(has.type), flag(has.transa, rule.transa),
                         flag(has.transb, rule.transb), flag(has.allows_tf32, rule.allows_tf32), size(has.m, rule.m),
                         size(has.n, rule.n), size(has.k, rule.k), size(has.batch, rule.batch)});
}

bool can_match(const Rule& rule) {
  bool matches = false;
  for_each_operation([&]<class Problem>(Problem problem) {
    for (std::size_t index = 0; index < Problem::kNames.size(); ++index) {
      if constexpr (std::is_same_v<Problem, Level3Problem>) problem.routine = static_cast<Level3>(index);
      Outline has = outline_of(problem);
      has.op = Problem::kNames[index];
      matches = matches || (can_hold(rule, has) && rule.allows_kernels_for<Problem>());
    }
  });
  return matches;
}

// A rule that could never do what it says is a mistake.
void check_sense(Rule rule, const toml::table& table) {
  if (!rule.kernel.empty() && rule.route != RuleRoute::custom) {
    reject(*table.get("kernel"), "kernel", "it needs route = \"custom\"");
  }
  const GemmKernel* named = find_kernel<GemmProblem>(rule.kernel);
  if (named != nullptr && named->arithmetic == Arithmetic::one_piece && rule.allows_tf32 == false)
    reject(*table.get("kernel"), "kernel", in_quotes(rule.kernel) + " takes only calls that allow TF32");
  if (can_match(rule)) return;
  const std::string kernel = std::exchange(rule.kernel, {});
  if (can_match(rule))
    reject(*table.get("kernel"), "kernel", in_quotes(kernel) + " does not run the operation that this rule describes");
  reject(*table.get("op"), "op",
         in_quotes(rule.op) + " lacks a size or a flag that this rule asks about" +
             (find_word(rule.op, ReductionProblem::kNames) ? "; a reduction has only n" : ""));
}

Rule read_rule(const toml::node& node) {
  const toml::table* table = node.as_table();
  if (table == nullptr) reject(node, "rule", "start each rule with [[rule]]");
  check_keys(*table, kRuleKeys);
  Rule rule;
  rule.line = static_cast<int>(node.source().begin.line);
  rule.op = read_name(*table, "op", operation_names());
  rule.type = from_name<Type>(read_name(*table, "type", type_names()));
  rule.transa = read_word<bool>(*table, "transa", kTranspositions);
  rule.transb = read_word<bool>(*table, "transb", kTranspositions);
  rule.allows_tf32 = read_boolean(*table, "allows_tf32");
  rule.m = read_range(*table, "m");
  rule.n = read_range(*table, "n");
  rule.k = read_range(*table, "k");
  rule.batch = read_range(*table, "batch");
  const auto route = read_word<RuleRoute>(*table, "route", kRuleRoutes);
  if (!route) reject(node, "route", R"(it is missing; give route = "vendor" or route = "custom")");
  rule.route = *route;
  rule.kernel = read_name(*table, "kernel", kernel_names());
  check_sense(rule, *table);
  return rule;
}

Policy read_policy(std::string_view bytes) {
  const toml::table file = parse_toml(bytes);
  if (file.empty()) throw FileMistake{0, "the file is empty; a policy starts with format = 1"};
  check_format(file, kPolicyFormat);
  check_keys(file, kFileKeys);

  Policy policy{read_text(file, "gpu"), read_text(file, "cublas_version"), read_text(file, "shim_version"), {}};
  const toml::node* rules = file.get("rule");
  if (rules == nullptr) return policy;
  if (!rules->is_array()) reject(*rules, "rule", "start each rule with [[rule]]");
  for (const toml::node& rule : *rules->as_array()) {
    if (policy.rules.size() == kMostPolicyRules) {
      reject(rule, "rule", "the file has more than " + std::to_string(kMostPolicyRules) + " rules");
    }
    policy.rules.push_back(read_rule(rule));
  }
  return policy;
}

}  // namespace

ParsedPolicy parse_policy(std::string_view text, std::string_view file_name) {
  try {
    return {read_policy(text), {}};
  } catch (const FileMistake& mistake) {
    return {{}, mistake.in(file_name)};
  }
}

ParsedPolicy load_policy(const std::string& path) {
  try {
    return parse_policy(read_file_bytes(path), path);
  } catch (const FileMistake& mistake) {
    return {{}, mistake.in(path)};
  }
}

}  // namespace gemmshim
