// The routes of products that allow TF32, of half precision, and of large FP64 products.
#include <gtest/gtest.h>

#include <string>

#include "tests/unit/decide/calls.h"

namespace gemmshim::test {
namespace {

GemmCall in_tf32(GemmCall call) {
  call.state.math_mode = MathMode::tf32_tensor_op;
  return call;
}

class Routes : public testing::Test {
 protected:
  Options options;
  Policy policy;
  Circumstances given{options, &policy};
  const GemmCall tf32 = in_tf32(sgemm(8192, 8192, 8192));
  const GemmCall unaligned = typed(Type::bf16, sgemm(50257, 4096, 768));
  const GemmCall aligned = typed(Type::bf16, sgemm(50304, 4096, 768));
  const GemmCall zgemm = typed(Type::c64, sgemm(8192, 8192, 8192));

  // Kernel, reason and precision.
  [[nodiscard]] std::string outcome(const GemmCall& call, const DeviceInfo& device = kH100) const {
    const auto decision = decide(call, device, given);
    return std::string(decision.kernel != nullptr ? decision.kernel->name : "cuBLAS") + ' ' +
           std::string(name(decision.reason)) + ' ' + std::string(name(decision.precision));
  }
};

TEST_F(Routes, ALargeTf32CallGetsOnePieceAndTheVerdictSaysWhatAllowedIt) {
  EXPECT_EQ(outcome(tf32), "tf32_wgmma faster tf32-fp16");
  const auto decision = decide(tf32, kH100, given);
  EXPECT_EQ(decision.cause, PrecisionCause::math_mode);
  EXPECT_TRUE(decision.problem_for_kernel(tf32.problem).allows_tf32);
  EXPECT_EQ(outcome(tf32, kAda), "cuBLAS tf32_allowed tf32");
}

TEST_F(Routes, SmallSkinnyAndTinyBatchedTf32CallsGetFp32Kernels) {
  GemmCall batched = sgemm(4, 4, 4);
  batched.problem.batch = 100'000;
  for (const GemmCall& call : {sgemm(32, 32, 32), sgemm(8, 8, 100'000), batched}) {
    const auto decision = decide(in_tf32(call), kH100, given);
    EXPECT_EQ(decision.reason, Reason::faster) << call.problem.m;
    EXPECT_TRUE(name(decision.precision).starts_with("fp32")) << call.problem.m;
  }
}

TEST_F(Routes, ACallThatAllowsA16BitTypeStaysWithCublasAndOtherwiseGetsAtLeastTf32) {
  GemmCall call = sgemm(8192, 8192, 8192);
  for (const auto& [compute_type, allowed] :
       {std::pair{ComputeType::f32_fast_f16, "fp16"}, {ComputeType::f32_fast_bf16, "bf16"}}) {
    call.compute_type = compute_type;
    options.kernel = "";
    EXPECT_EQ(outcome(call), std::string("cuBLAS tf32_allowed ") + allowed);
    options.kernel = "tf32_wgmma";
    EXPECT_EQ(outcome(call), "tf32_wgmma forced_kernel tf32-fp16");
  }
}

TEST_F(Routes, CustomModeAndARuleWithNoKernelGiveTf32CallsFp32) {
  options.mode = Mode::custom;
  EXPECT_EQ(outcome(tf32), "split_wgmma mode_custom fp32-split");
  policy.rules.push_back({.allows_tf32 = true, .route = RuleRoute::custom});
  EXPECT_EQ(outcome(tf32), "split_wgmma policy_rule fp32-split");
}

TEST_F(Routes, NamingTheOnePieceKernelReachesOnlyCallsThatAllowIt) {
  policy.rules.push_back({.route = RuleRoute::custom, .kernel = "tf32_wgmma"});
  EXPECT_EQ(outcome(tf32), "tf32_wgmma policy_rule tf32-fp16");
  EXPECT_EQ(outcome(sgemm()), "split_wgmma policy_rule fp32-split");
  EXPECT_EQ(outcome(typed(Type::c32, tf32)), "cuBLAS data_type tf32");
  options.kernel = "tf32_wgmma";
  options.precision = PrecisionPolicy::no_tf32;
  EXPECT_EQ(outcome(tf32), "split_wgmma policy_rule fp32-split");
  EXPECT_TRUE(decide(tf32, kH100, given).forced_kernel_declined);
}

TEST_F(Routes, WithNoScratchALargeCallGoesToCublasAndSaysWhy) {
  options.scratch_cap = 0;
  EXPECT_EQ(outcome(tf32), "cuBLAS no_memory tf32");
  EXPECT_EQ(outcome(unaligned), "cuBLAS scratch_cap bf16");
  EXPECT_EQ(outcome(zgemm), "cuBLAS no_memory fp64");
}

TEST_F(Routes, AnFp32ResultOfHalvesNeedsTheirAlignment) {
  const auto with_rows = [](std::int64_t rows) {
    GemmCall call = typed(Type::bf16, sgemm(rows, 4096, 4096));
    call.problem.a.op = Op::transpose;
    call.problem.a.ld = call.problem.b.ld = 4096;
    call.problem.c.type = call.problem.d.type = Type::f32;
    return call;
  };
  EXPECT_EQ(outcome(with_rows(4104)), "cuBLAS vendor_faster bf16");
  EXPECT_EQ(outcome(with_rows(4100)), "half_wgmma faster bf16");
}

TEST_F(Routes, AutoTakesHalfPrecisionOnlyWhereALeadingDimensionIsUnaligned) {
  EXPECT_EQ(outcome(unaligned), "half_wgmma faster bf16");
  EXPECT_EQ(outcome(typed(Type::f16, unaligned)), "half_wgmma faster fp16");
  EXPECT_EQ(outcome(aligned), "cuBLAS vendor_faster bf16");
  GemmCall padded = unaligned;
  padded.problem.a.ld = padded.problem.c.ld = padded.problem.d.ld = 50264;
  EXPECT_EQ(outcome(padded), "cuBLAS vendor_faster bf16");
  EXPECT_EQ(outcome(typed(Type::bf16, sgemm(33, 33, 64))), "cuBLAS vendor_faster bf16");
  options.mode = Mode::custom;
  EXPECT_EQ(outcome(aligned), "half_wgmma mode_custom bf16");
}

TEST_F(Routes, AnAlignedHalfCallIsForwardedWithoutAskingForItsGpu) {
  given.policy = nullptr;
  EXPECT_EQ(screen(aligned, given), Reason::vendor_faster);
  EXPECT_EQ(screen(unaligned, given), std::nullopt);
}

TEST_F(Routes, RulesAndKernelNamesWrittenForFp32LeaveHalfPrecisionAlone) {
  policy.rules.push_back({.route = RuleRoute::custom});
  EXPECT_EQ(outcome(aligned), "cuBLAS vendor_faster bf16");
  policy.rules.push_back({.route = RuleRoute::custom, .kernel = "split_wgmma"});
  EXPECT_EQ(outcome(unaligned), "cuBLAS data_type bf16");
  policy.rules.insert(policy.rules.begin(), {.type = Type::bf16, .route = RuleRoute::custom});
  EXPECT_EQ(outcome(aligned), "half_wgmma policy_rule bf16");
  options.kernel = "split_wgmma";
  EXPECT_EQ(outcome(unaligned), "cuBLAS data_type bf16");
  EXPECT_FALSE(decide(unaligned, kH100, given).forced_kernel_declined);
}

TEST_F(Routes, LargeFp64ProductsGoByResiduesAndSmallOnesKeepTheirKernels) {
  EXPECT_EQ(outcome(zgemm), "residue_wgmma faster fp64-residues");
  EXPECT_EQ(outcome(typed(Type::f64, zgemm)), "residue_wgmma faster fp64-residues");
  EXPECT_EQ(outcome(typed(Type::f64, sgemm(600, 600, 600))), "cuBLAS vendor_faster fp64");
  EXPECT_TRUE(outcome(typed(Type::f64, sgemm(8, 8, 100'000))).ends_with(" faster fp64"));
  options.mode = Mode::custom;
  EXPECT_EQ(outcome(zgemm, {.compute_capability = 89, .sm_count = 128, .slow_fp64 = true}),
            "residue_mma mode_custom fp64-residues");
}

TEST_F(Routes, NamingAPlainKernelKeepsResiduesOut) {
  const GemmCall dgemm = typed(Type::f64, zgemm);
  policy.rules.push_back({.route = RuleRoute::custom, .kernel = "fma_tiled"});
  EXPECT_TRUE(outcome(dgemm).ends_with(" policy_rule fp64"));
  policy.rules.clear();
  options.kernel = "fma_tiled";
  EXPECT_EQ(outcome(dgemm), "cuBLAS vendor_faster fp64");
}

TEST_F(Routes, PedanticCallsAndRequestsForEmulationKeepCublasFp64) {
  GemmCall call = zgemm;
  call.compute_type = ComputeType::f64_pedantic;
  EXPECT_EQ(outcome(call), "cuBLAS vendor_faster fp64");
  call.compute_type = ComputeType::f64_emulated_fixed_point;
  EXPECT_EQ(outcome(call), "cuBLAS emulation_requested fp64-emulated");
  given.environment.emulate_double = false;
  EXPECT_EQ(outcome(call), "residue_wgmma faster fp64-residues");
  options.precision = PrecisionPolicy::fma_only;
  EXPECT_EQ(outcome(zgemm), "cuBLAS vendor_faster fp64");
}

TEST_F(Routes, EachClassHasHurdlesOfItsOwn) {
  const GemmCall small_tf32 = in_tf32(sgemm(32, 32, 32));
  const auto routes_with = [&](auto Hurdles::*closed) {
    GpuProfile profile = *kH100.profile;
    profile.has_hurdles = true;
    (profile.hurdles.*closed).fill(std::numeric_limits<double>::infinity());
    std::string routes;
    for (const GemmCall& call : {tf32, small_tf32, unaligned, zgemm, sgemm()}) {
      const GemmProblem problem = allowing_tf32(call.problem, call.state.math_mode != MathMode::standard);
      routes += choose_kernel(problem, device_of(profile), {true, options.scratch_cap}).beats_vendor ? '+' : '-';
    }
    return routes;
  };
  EXPECT_EQ(routes_with(&Hurdles::doubles), "+++++");
  EXPECT_EQ(routes_with(&Hurdles::tf32), "--+++");
  EXPECT_EQ(routes_with(&Hurdles::half), "++-++");
  EXPECT_EQ(routes_with(&Hurdles::residues), "+++-+");
  EXPECT_EQ(routes_with(&Hurdles::single), "--++-");  // what loses to cuBLAS's FP32 loses to its TF32
}

}  // namespace
}  // namespace gemmshim::test
