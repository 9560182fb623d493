#include "tools/gemmshim/analysis/estimate.h"

#include <algorithm>

#include "kernels/gpus/profile.h"
#include "shim/config/options.h"
#include "shim/policy/builtin_rules.h"
#include "shim/precision.h"

namespace gemmshim::report {
namespace {

Matrix dense(std::int64_t rows, std::int64_t columns, bool transposed) {
  return {.op = op_of(transposed), .ld = transposed ? columns : rows, .stride = rows * columns};
}

}  // namespace

std::optional<Estimate> estimate(const Signature& signature, std::string_view gpu, bool allow_split) {
  constexpr double kMostBytes = 0x1p40;  // past any GPU's memory, and short of overflowing a plan
  const auto profile =
      std::ranges::find(gpu_profiles(), gpu, [](const GpuProfile& each) { return std::string_view(each.name); });
  const Type type = from_name<Type>(signature.type).value_or(Type::none);
  if (profile == gpu_profiles().end() || !signature.is_product() || !is_single(type)) return std::nullopt;
  if (!signature.m || !signature.k || !signature.bytes() || signature.bytes() > kMostBytes) return std::nullopt;

  GemmProblem problem{.m = *signature.m, .n = *signature.n, .k = *signature.k, .batch = signature.batch.value_or(1)};
  if (std::max({problem.m, problem.n, problem.k, problem.batch}) > INT32_MAX) return std::nullopt;
  problem.a = dense(problem.m, problem.k, signature.transa != "N");
  problem.b = dense(problem.k, problem.n, signature.transb != "N");
  problem.c = problem.d = dense(problem.m, problem.n, false);
  problem = in_type(type, problem);
  const DeviceInfo device = describe_device(gpu, profile->compute_capability, profile->sm_count);
  const auto choice = choose_kernel(problem, device, {allow_split, Options{}.scratch_cap});
  if (choice.kernel == nullptr) return std::nullopt;
  return Estimate{vendor_us(profile->models.of_vendor(type), problem, device), choice.fit.estimated_us,
                  choice.beats_vendor};
}

}  // namespace gemmshim::report
