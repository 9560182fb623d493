// The user's routing rules, and the TOML file that holds them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kernels/registry.h"

namespace gemmshim {

inline constexpr int kPolicyFormat = 1;
inline constexpr std::size_t kMostPolicyRules = 10'000;

enum class RuleRoute : std::uint8_t { vendor, custom };
inline constexpr std::array<std::string_view, 2> kRuleRoutes{"vendor", "custom"};

// Both ends included. The default holds every size.
struct SizeRange {
  std::int64_t min = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] constexpr bool contains(std::int64_t size) const { return min <= size && size <= max; }
  bool operator==(const SizeRange&) const = default;
};

// A condition that is left out holds for every call.
struct Rule {
  std::string_view op;  // one of operation_names()
  std::optional<Type> type;
  std::optional<bool> transa;
  std::optional<bool> transb;
  std::optional<bool> allows_tf32;  // whether cuBLAS may run the call below FP32
  SizeRange m;
  SizeRange n;  // also a reduction's length
  SizeRange k;
  SizeRange batch;
  RuleRoute route = RuleRoute::vendor;
  std::string kernel;   // with RuleRoute::custom: a name in the registry, or empty for the best that fits
  std::string comment;  // written above the rule; not read back
  int line = 0;         // where it was read

  // Whether its conditions are true of the call. One about something that the operation does not have is not.
  [[nodiscard]] bool holds_for(const Outline& call) const;

  template <class Problem>
  [[nodiscard]] bool allows_kernels_for() const {
    return kernel.empty() || find_kernel<Problem>(kernel) != nullptr;
  }

  // A rule with no `op` was most likely written for GEMM. So it may keep the rest of level 3 on cuBLAS, by its route or
  // by naming a GEMM kernel, but gives it to our kernels only by naming one of them. Likewise a rule with no `type`
  // gives half precision to our kernels only by naming one.
  template <class Problem>
  [[nodiscard]] bool speaks_of(Type call_type) const {
    if (is_half(call_type) && !type && kernel.empty()) return route == RuleRoute::vendor;
    if (!std::is_same_v<Problem, Level3Problem> || !op.empty()) return allows_kernels_for<Problem>();
    if (kernel.empty()) return route == RuleRoute::vendor;
    return allows_kernels_for<Level3Problem>() || allows_kernels_for<GemmProblem>();
  }
};

struct Policy {
  // What `gemmshim tune` measured on; empty in a file written by hand.
  std::string gpu;  // as cuDeviceGetName gives it
  std::string cublas_version;
  std::string shim_version;
  std::vector<Rule> rules;
};

// The first rule that matches, or null.
template <class Problem>
const Rule* find_rule(const Policy& policy, const Problem& problem, bool allows_tf32 = false) {
  Outline call = outline_of(problem);
  if (call.allows_tf32) call.allows_tf32 = allows_tf32;
  const auto rule = std::ranges::find_if(
      policy.rules, [&](const Rule& each) { return each.holds_for(call) && each.speaks_of<Problem>(call.type); });
  return rule == policy.rules.end() ? nullptr : &*rule;
}

// False if the policy was tuned on a GPU of another name, where it must be ignored.
bool suits_gpu(const Policy& policy, std::string_view gpu_name);

struct ParsedPolicy {
  Policy policy;      // empty after an error
  std::string error;  // "FILE:LINE: what is wrong", or empty
};

ParsedPolicy parse_policy(std::string_view text, std::string_view file_name);
ParsedPolicy load_policy(const std::string& path);

// The text of a policy file.
std::string format_policy(const Policy& policy);

}  // namespace gemmshim
