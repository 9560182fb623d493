#include "tools/gemmshim/analysis/estimate.h"

#include <algorithm>

#include "kernels/gpus/profile.h"
#include "shim/config/scratch_cap.h"
#include "shim/operations/gemm.h"
#include "shim/operations/level3.h"
#include "shim/policy/builtin_rules.h"
#include "shim/precision.h"

namespace gemmshim::report {
namespace {

Matrix dense(std::int64_t rows, std::int64_t columns, bool transposed) {
  return {.op = op_of(transposed), .ld = transposed ? columns : rows, .stride = rows * columns};
}

GemmProblem product_of(const Signature& signature, Type type, const LeadingDimensions& lds) {
  GemmProblem problem{.m = *signature.m, .n = *signature.n, .k = *signature.k, .batch = signature.batch.value_or(1)};
  problem.a = dense(problem.m, problem.k, signature.transa != "N");
  problem.b = dense(problem.k, problem.n, signature.transb != "N");
  problem.c = problem.d = dense(problem.m, problem.n, false);
  problem.a.ld = std::max(problem.a.ld, lds[0]);
  problem.b.ld = std::max(problem.b.ld, lds[1]);
  problem.c.ld = problem.d.ld = std::max(problem.d.ld, lds[2]);
  problem = is_half(type) ? in_half(type, problem) : in_type(type, problem);
  if (is_half(type) && signature.result_type() == "f32") problem.c.type = problem.d.type = Type::f32;
  return problem;
}

bool has_its_epilogue(const Signature& signature, const GemmProblem& problem) {
  if (signature.epilogue.empty()) return true;
  const Fusion* fusion = fusion_of(from_name<LtEpilogue>(signature.epilogue).value_or(LtEpilogue{}));
  return fusion != nullptr && fusion->suits(problem.a.type, problem.d.type);
}

Level3Problem level3_of(const Signature& signature, Level3 routine, Type type) {
  const bool update = is_rank_update(routine);
  const bool transposed = takes_op(routine) && signature.transa != "N";
  Level3Problem p{routine, type, update || signature.side == "L", signature.uplo == "U", signature.diag == "U"};
  p.n = *signature.n;
  p.m = update ? p.n : *signature.m;
  p.k = update ? *signature.k : 0;
  p.a = dense(update ? p.n : depth_of(p), depth_of(p), transposed);
  p.c = dense(p.m, p.n, false);
  p.b = update ? p.a : p.c;
  return with_implied_parts(p);
}

}  // namespace

std::optional<Estimate> estimate(const Signature& signature, std::string_view gpu, bool allow_split, bool allows_tf32,
                                 const LeadingDimensions& lds) {
  constexpr double kMostBytes = 0x1p40;  // past any GPU's memory, and short of overflowing a plan
  const auto profile =
      std::ranges::find(gpu_profiles(), gpu, [](const GpuProfile& each) { return std::string_view(each.name); });
  const Type type = from_name<Type>(signature.type).value_or(Type::none);
  if (profile == gpu_profiles().end() || !contains(GemmProblem::kTypes | kHalfTypes, type)) return std::nullopt;
  const bool is_real_tf32 =
      type == Type::f32 && signature.is_product() && signature.compute_type.find("fast_16") == std::string::npos;
  if (allows_tf32 && !is_real_tf32) return std::nullopt;

  const DeviceInfo device = describe_device(gpu, profile->compute_capability, profile->sm_count);
  const auto by_models = [&](const auto& problem, const auto& vendor_model) -> std::optional<Estimate> {
    const auto choice = choose_kernel(problem, device, {allow_split, kDefaultScratchCap});
    if (choice.kernel == nullptr) return std::nullopt;
    if (signature.is_product() && is_double(type) && choice.kernel->arithmetic != Arithmetic::residues)
      return std::nullopt;
    return Estimate{vendor_us(vendor_model, problem, device), choice.fit.estimated_us, choice.beats_vendor};
  };
  const auto are_sizes = [](auto... sizes) { return ((sizes > 0 && sizes <= INT32_MAX) && ...); };
  if (const std::optional<Level3> routine = signature.level3()) {
    if (!are_sizes(signature.n, is_rank_update(*routine) ? signature.k : signature.m)) return std::nullopt;
    const Level3Problem problem = level3_of(signature, *routine, type);
    if (flops_and_bytes(problem).bytes > kMostBytes) return std::nullopt;
    return by_models(problem, profile->models.level3_vendor);
  }
  if (!signature.is_product() || !signature.bytes() || signature.bytes() > kMostBytes) return std::nullopt;
  if (!are_sizes(signature.m, signature.n, signature.k, signature.batch.value_or(1))) return std::nullopt;
  const GemmProblem problem = allowing_tf32(product_of(signature, type, lds), allows_tf32);
  if ((is_half(type) && has_aligned_lds(problem)) || !has_its_epilogue(signature, problem)) return std::nullopt;
  return by_models(problem, profile->models);
}

}  // namespace gemmshim::report
