#include <gtest/gtest.h>

#include <string>

#include "kernels/activation/aux_layout.h"
#include "shim/policy/forwarded_calls.h"
#include "tests/unit/decide/calls.h"

namespace gemmshim::test {
namespace {

class Decide : public testing::Test {
 protected:
  Options options;
  Policy policy;
  Circumstances given{options, &policy};
  GemmCall call = sgemm();

  // Route, reason and precision.
  [[nodiscard]] std::string outcome(const auto& any_call, const DeviceInfo& device = kH100) const {
    const Verdict verdict = decide(any_call, device, given);
    return std::string(name(verdict.route)) + ' ' + std::string(name(verdict.reason)) + ' ' +
           std::string(name(verdict.precision));
  }
};

TEST_F(Decide, AutoRoutesLargeProductsAndReductionsOnAMeasuredGpu) {
  EXPECT_EQ(outcome(call), "custom faster fp32-split");
  EXPECT_EQ(outcome(dasum()), "custom faster fp64");
}

TEST_F(Decide, AnAuxiliaryOutputIsRoutedOnlyWhereTheProductPaysForItsPass) {
  const auto with_aux = [](GemmCall plain) {
    plain.problem.activation = Activation::gelu;
    plain.problem.aux = dense_aux(plain.problem, &kH100);
    return plain;
  };
  EXPECT_EQ(outcome(with_aux(call)), "custom faster fp32-split");
  const GemmCall shallow = sgemm(8192, 8192, 16);
  EXPECT_EQ(decide(shallow, kH100, given).reason, Reason::faster);
  EXPECT_EQ(outcome(with_aux(shallow)), "vendor vendor_faster fp32");
}

GemmCall cgemm(std::int64_t m = 4096, std::int64_t n = 4096, std::int64_t k = 4096) {
  GemmCall complex = sgemm(m, n, k);
  complex.problem = in_type(Type::c32, complex.problem);
  return complex;
}

TEST_F(Decide, AutoRoutesComplexProductsUnlessTheyAllowTf32) {
  call = cgemm();
  EXPECT_EQ(outcome(call), "custom faster fp32-split");
  EXPECT_EQ(outcome(cgemm(4, 1 << 22, 4)), "custom faster fp32");
  call.state.math_mode = MathMode::tf32_tensor_op;
  EXPECT_EQ(outcome(call), "vendor tf32_allowed tf32");
}

TEST_F(Decide, NoForcedKernelStopsAStrictProgramAtAComplexProduct) {
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    options.kernel = kernel.name;
    for (const GemmCall& complex : {cgemm(), cgemm(8, 8, 8)}) {
      const auto decision = decide(complex, kH100, given);
      EXPECT_FALSE(decision.forced_kernel_declined) << kernel.name;
      EXPECT_EQ(decision.reason == Reason::data_type, !contains(kernel.types, Type::c32)) << kernel.name;
    }
  }
  options.kernel = "split_wgmma";
  EXPECT_EQ(decide(cgemm(8, 8, 8), kH100, given).reason, Reason::forced_kernel);
}

TEST_F(Decide, ARuleThatNamesARealKernelLeavesComplexProductsToCublas) {
  policy.rules.push_back({.route = RuleRoute::custom, .kernel = "fma_tiled"});
  EXPECT_EQ(outcome(call), "custom policy_rule fp32");
  EXPECT_EQ(outcome(cgemm()), "vendor data_type fp32");
}

TEST_F(Decide, ACallForwardedForItsComplexScalarsIsNotRemembered) {
  const auto remembered = [&](const GemmCall& forwarded) {
    ForwardedCalls calls;
    calls.note(0x1234500, forwarded, Reason::vendor_faster, given, &kH100);
    return calls.holds(
        0x1234500, [] { return std::optional(MathMode::standard); }, [] { return std::optional(false); });
  };
  call = cgemm();
  EXPECT_TRUE(remembered(call));
  call.problem.alpha.imag = 1;
  EXPECT_FALSE(remembered(call));
  call.problem = in_type(Type::c64, call.problem);  // whose kernels take any scalars at one cost
  EXPECT_TRUE(remembered(call));
}

TEST_F(Decide, OtherGpusAreRoutedOnlyOnRequest) {
  EXPECT_EQ(outcome(call, kAda), "vendor gpu_not_measured fp32");
  options.mode = Mode::custom;
  EXPECT_EQ(outcome(call, kAda), "custom mode_custom fp32-split");
  EXPECT_EQ(outcome(call, kVolta), "vendor architecture fp32");
}

TEST_F(Decide, VendorModeOutranksAForcedKernel) {
  options.mode = Mode::vendor;
  options.kernel = "fma_tiled";
  EXPECT_EQ(outcome(call), "vendor mode_vendor fp32");
}

TEST_F(Decide, AnInvalidCallIsNamedAsSuchInEveryMode) {
  call.obstacle = Reason::invalid_call;
  for (const Mode mode : {Mode::automatic, Mode::vendor, Mode::custom, Mode::compare}) {
    options.mode = mode;
    EXPECT_EQ(outcome(call), "vendor invalid_call fp32");
  }
}

TEST_F(Decide, Tf32StaysWithCublasWhereItIsFastestUnlessWithdrawn) {
  call = sgemm(640, 640, 640);
  call.state.math_mode = MathMode::tf32_tensor_op;
  EXPECT_EQ(outcome(call), "vendor tf32_allowed tf32");
  options.precision = PrecisionPolicy::no_tf32;
  EXPECT_EQ(outcome(call), "custom faster fp32-split");
  EXPECT_EQ(outcome(call, kAda), "vendor gpu_not_measured fp32");
}

TEST_F(Decide, EmulationThatWasAskedForStaysWithCublasOnlyOnAGpuThatHasIt) {
  call.state.math_mode = MathMode::fp32_emulated_bf16x9;
  EXPECT_EQ(outcome(call, kB200), "vendor emulation_requested fp32-emulated");
  EXPECT_EQ(outcome(call, {103, 148}), "vendor emulation_requested fp32-emulated");
  EXPECT_EQ(outcome(call, {120, 170}), "vendor gpu_not_measured fp32");
  EXPECT_EQ(outcome(call), "custom faster fp32-split");
  options.mode = Mode::vendor;
  EXPECT_EQ(outcome(call), "vendor mode_vendor fp32");
}

TEST_F(Decide, AZeroInTheEnvironmentTurnsEmulationOffUnlessTheHandleIgnoresIt) {
  call.state.math_mode = MathMode::fp32_emulated_bf16x9;
  given.environment.emulate_single = false;
  EXPECT_EQ(outcome(call, kB200), "vendor gpu_not_measured fp32");
  call.state.ignores_environment = true;
  EXPECT_EQ(outcome(call, kB200), "vendor emulation_requested fp32-emulated");
}

TEST_F(Decide, TheEmulationVariablesCountOnlyInReleasesThatHaveThem) {
  given.environment = {.emulate_single = true, .emulate_double = true};
  options.mode = Mode::vendor;
  GemmCall dgemm = call;
  dgemm.problem = in_type(Type::f64, dgemm.problem);
  const auto precisions = [&](int release) {
    call.cublas_release = dgemm.cublas_release = release;
    return std::pair(decide(call, kB200, given).precision, decide(dgemm, kH100, given).precision);
  };
  EXPECT_EQ(precisions(1208), std::pair(Precision::fp32, Precision::fp64));
  EXPECT_EQ(precisions(1300), std::pair(Precision::fp32_emulated, Precision::fp64));
  EXPECT_EQ(precisions(1301), std::pair(Precision::fp32_emulated, Precision::fp64_emulated));
  call.state.ignores_environment = dgemm.state.ignores_environment = true;
  EXPECT_EQ(precisions(1301), std::pair(Precision::fp32, Precision::fp64));
}

TEST_F(Decide, OnlyFmaOnlyWithdrawsEmulationHoweverItWasAskedFor) {
  GemmCall by_mode = call;
  by_mode.state.math_mode = MathMode::fp32_emulated_bf16x9;
  GemmCall by_type = call;
  by_type.compute_type = ComputeType::f32_emulated_bf16x9;
  for (const GemmCall* asking : {&by_mode, &by_type, &call}) {
    if (asking == &call) given.environment.emulate_single = true;
    options.precision = PrecisionPolicy::no_tf32;
    EXPECT_EQ(outcome(*asking, kB200), "vendor emulation_requested fp32-emulated");
    options.precision = PrecisionPolicy::fma_only;
    EXPECT_EQ(outcome(*asking, kB200), "vendor gpu_not_measured fp32");
    EXPECT_TRUE(decide(*asking, kB200, given).overridden);
  }
}

TEST_F(Decide, ALegacyCallIsRestoredByOurKernelOrHonestlyLogged) {
  call.api = Api::legacy;
  given.environment.tf32_override = true;
  options.precision = PrecisionPolicy::no_tf32;
  EXPECT_EQ(outcome(call, kAda), "custom precision_restored fp32-split");
  options.mode = Mode::vendor;
  EXPECT_EQ(outcome(call), "vendor mode_vendor tf32");
}

TEST_F(Decide, AForcedKernelOutranksThePolicyAndLeavesOtherKindsAlone) {
  options.kernel = "fma_tiled";
  policy.rules.push_back({.op = "gemm", .route = RuleRoute::vendor});
  EXPECT_EQ(decide(call, kH100, given).kernel->name, "fma_tiled");
  EXPECT_EQ(outcome(dasum()), "custom faster fp64");
  EXPECT_FALSE(decide(dasum(), kH100, given).forced_kernel_declined);
}

TEST_F(Decide, AForcedKernelThatDeclinesIsReportedAndTheModeDecides) {
  options.kernel = "split_wgmma";
  EXPECT_TRUE(decide(call, kAda, given).forced_kernel_declined);
  EXPECT_EQ(outcome(call, kAda), "vendor gpu_not_measured fp32");
}

TEST_F(Decide, ANamedKernelGivesWayToItsSubstitutesOnProductsTooSmallForIt) {
  policy.rules.push_back({.route = RuleRoute::custom, .kernel = "split_wgmma"});
  for (const std::string reason : {"policy_rule", "forced_kernel"}) {
    if (reason == "forced_kernel") options.kernel = "split_wgmma";
    EXPECT_EQ(decide(call, kH100, given).kernel->name, "split_wgmma");
    EXPECT_EQ(decide(sgemm(4096, 4096, 64), kH100, given).kernel->name, "split_direct");
    EXPECT_EQ(decide(sgemm(8, 8, 8), kH100, given).kernel->name, "fma_tiled");
    EXPECT_EQ(outcome(sgemm(8, 8, 8)), "custom " + reason + " fp32");
    EXPECT_FALSE(decide(sgemm(8, 8, 8), kH100, given).forced_kernel_declined);
  }
}

TEST_F(Decide, WhatIsTooSmallForSplitMmaGoesToAnotherPortableKernel) {
  options.kernel = "split_mma";
  for (const auto& [k, name] :
       {std::pair{128, "split_mma"}, {64, "split_direct_mma"}, {32, "fp32_staged"}, {4, "fp32_shallow"}}) {
    const auto* kernel = decide(sgemm(4096, 4096, k), kAda, given).kernel;
    ASSERT_NE(kernel, nullptr) << k;
    EXPECT_EQ(kernel->name, name);
  }
}

TEST_F(Decide, NoSubstituteRunsWhereTheNamedKernelDeclinesForAnotherReason) {
  options.kernel = "split_wgmma";
  options.scratch_cap = 0;
  EXPECT_TRUE(decide(sgemm(4096, 4096, 4096), kH100, given).forced_kernel_declined);
  GemmCall small = sgemm(8, 8, 8);
  EXPECT_TRUE(decide(small, kAda, given).forced_kernel_declined);
  small.state.math_mode = MathMode::pedantic;
  EXPECT_TRUE(decide(small, kH100, given).forced_kernel_declined);
}

TEST_F(Decide, TheFirstMatchingRuleWinsEvenOnAnUnmeasuredGpu) {
  policy.rules.push_back({.k{.max = 64}, .route = RuleRoute::vendor});
  policy.rules.push_back({.route = RuleRoute::custom, .kernel = "fma_tiled"});
  EXPECT_EQ(outcome(sgemm(4096, 4096, 64)), "vendor policy_rule fp32");
  EXPECT_EQ(outcome(call), "custom policy_rule fp32");
  EXPECT_EQ(outcome(call, kAda), "custom policy_rule fp32");
}

TEST_F(Decide, ARuleWhoseKernelMayNotRunGetsTheBestThatMay) {
  policy.rules.push_back({.route = RuleRoute::custom, .kernel = "split_wgmma"});
  call.state.math_mode = MathMode::pedantic;
  EXPECT_EQ(outcome(call), "custom policy_rule fp32");
}

TEST_F(Decide, CompareRunsBothAndSaysWhatAutoWouldDo) {
  options.mode = Mode::compare;
  EXPECT_EQ(outcome(call), "both faster fp32");
  EXPECT_TRUE(decide(call, kH100, given).auto_would_route);
  call = sgemm(640, 640, 640);
  call.state.math_mode = MathMode::tensor_op;
  EXPECT_EQ(outcome(call), "both mode_compare tf32");
  EXPECT_FALSE(decide(call, kH100, given).auto_would_route);
}

class LtShortcut : public Decide {
 protected:
  // Whether a second such call is recognised, after one that was forwarded.
  bool learns(ComputeType compute_type, Type type, const DeviceInfo& device = kH100, bool aligned = true) {
    call.api = Api::lt;
    call.compute_type = compute_type;
    call = typed(type, call);
    ForwardedCalls remembered;
    const auto holds = [&] {
      return remembered.holds_lt([&] { return compute_type; }, [&] { return type; }, [&](Type) { return aligned; });
    };
    EXPECT_FALSE(holds());
    remembered.note_lt(call, decide(call, device, given).cause, given, &device);
    return holds();
  }
};

TEST_F(LtShortcut, LearnsAComputeTypeOnlyWhereDecideForwardsEveryShapeInIt) {
  given.policy = nullptr;
  call.obstacle = Reason::lt_attribute;
  EXPECT_TRUE(learns(ComputeType::f32_fast_bf16, Type::f32));
  EXPECT_TRUE(learns(ComputeType::f32_fast_tf32, Type::f32, kAda));
  EXPECT_FALSE(learns(ComputeType::f32_fast_tf32, Type::f32));
  EXPECT_FALSE(learns(ComputeType::f32, Type::f32));
  given.environment.tf32_override = true;
  EXPECT_FALSE(learns(ComputeType::f32, Type::f32));
}

TEST_F(LtShortcut, LearnsATypeOnlyWhileNoKernelTakesIt) {
  EXPECT_TRUE(learns(ComputeType::f32, Type::f8_e4m3));
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64})
    EXPECT_NE(learns(ComputeType::f32_pedantic, type), contains(GemmProblem::kTypes, type)) << name(type);
}

TEST_F(LtShortcut, LearnsAHalfTypeOnlyForAlignedCalls) {
  given.policy = nullptr;
  for (const Type type : {Type::f16, Type::bf16}) {
    EXPECT_TRUE(learns(ComputeType::f32, type));
    EXPECT_FALSE(learns(ComputeType::f32, type, kH100, false));
  }
}

Decline decline(const char* kernel, const GemmProblem& problem, int compute_capability = 90, bool allow_split = true) {
  return eligible(*find_kernel<GemmProblem>(kernel), demand_of(problem), {compute_capability}, allow_split);
}

TEST(Eligible, GivesTheFirstReasonThatRulesAKernelOut) {
  const GemmProblem dgemm = in_type(Type::f64, {});
  EXPECT_EQ(decline("split_wgmma", dgemm, 89, false), Decline::arithmetic);
  EXPECT_EQ(decline("split_wgmma", dgemm, 89), Decline::architecture);
  EXPECT_EQ(decline("split_wgmma", {}, 100), Decline::architecture);
  EXPECT_EQ(decline("split_wgmma", dgemm), Decline::element_type);
  EXPECT_EQ(decline("split_wgmma", {}), Decline::none);
  EXPECT_EQ(decline("fp64_shallow", dgemm, 70), Decline::architecture);
  EXPECT_EQ(decline("fp64_shallow", dgemm, 120, false), Decline::none);
  EXPECT_EQ(decline("fp64_shallow", in_type(Type::f64, {.activation = Activation::gelu}), 75), Decline::element_type);
}

GemmProblem plain_product_for(const GemmKernel& kernel) {
  const Type type{std::countr_zero(kernel.types)};
  return is_half(type) ? in_half(type, {}) : in_type(type, {.allows_tf32 = true});
}

TEST(Eligible, KeepsEveryKernelFromMixedTypesAndFromStructureThatItDoesNotKnow) {
  ASSERT_FALSE(kernels_for<GemmProblem>().empty());
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    for (Matrix GemmProblem::*operand : {&GemmProblem::a, &GemmProblem::b, &GemmProblem::c, &GemmProblem::d}) {
      GemmProblem mixed;
      mixed.allows_tf32 = true;
      (mixed.*operand).type = Type::f64;
      EXPECT_EQ(eligible(kernel, demand_of(mixed), {kernel.architectures.oldest}), Decline::element_type)
          << kernel.name;
      GemmProblem structured = plain_product_for(kernel);
      (structured.*(operand == &GemmProblem::c ? &GemmProblem::d : operand)).structure =
          Structure::symmetric;  // D speaks for C
      structured.m = structured.n = structured.k = 1024;
      const bool knows = kernel.takes_structure && structured.d.structure != Structure::general;
      EXPECT_EQ(kernel.fit(structured, {kernel.architectures.oldest, 132}, 1 << 30).decline,
                knows ? Decline::none : Decline::shape)
          << kernel.name;
      GemmKernel willing = kernel;
      willing.takes_structure = true;
      EXPECT_EQ(eligible(willing, demand_of(structured), {kernel.architectures.oldest}), Decline::none) << kernel.name;
    }
  }
}

struct PrecisionCase {
  int math_mode;
  std::optional<int> compute_type;
  std::optional<bool> tf32_override;
  bool lowered;
};

// Each row is what cuBLAS 13.1 did to a product of side 512 on Hopper.
TEST(VendorPrecision, IsLoweredExactlyWhereCublasWasSeenToLowerIt) {
  constexpr std::nullopt_t kNone = std::nullopt;
  const std::initializer_list<PrecisionCase> seen{
      {0, kNone, kNone, false}, {1, kNone, kNone, true},  {2, kNone, kNone, false},  {3, kNone, kNone, true},
      {4, kNone, kNone, false}, {7, kNone, kNone, true},  {16, kNone, kNone, false}, {19, kNone, kNone, true},
      {0, 68, kNone, false},    {0, 74, kNone, true},     {0, 75, kNone, true},      {0, 77, kNone, true},
      {2, 77, kNone, true},     {3, 0, kNone, true},      {3, 69, kNone, false},     {3, 78, kNone, false},
      {1, kNone, false, true},  {3, kNone, false, false}, {0, 77, false, false},     {0, 74, false, true},
      {0, kNone, true, true},   {2, kNone, true, false},  {4, kNone, true, false},   {8, kNone, true, true},
      {0, 69, true, false}};
  for (const PrecisionCase& row : seen) {
    GemmCall call = sgemm();
    call.state.math_mode = static_cast<MathMode>(row.math_mode);
    if (row.compute_type) call.compute_type = static_cast<ComputeType>(*row.compute_type);
    EXPECT_EQ(vendor_precision(call, {row.tf32_override}).cause != PrecisionCause::none, row.lowered)
        << "row " << &row - seen.begin();
    call.form = GemmForm::gemv;
    EXPECT_EQ(vendor_precision(call, {row.tf32_override}).precision, Precision::fp32);
  }
}

}  // namespace
}  // namespace gemmshim::test
