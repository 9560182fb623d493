#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <string>

#include "shim/policy/builtin_rules.h"
#include "tests/unit/decide/calls.h"

namespace gemmshim::test {
namespace {

Level3Call call_of(Level3 routine, Type type = Type::f32) {
  constexpr std::int64_t kSide = 8192;
  const Matrix square{.ld = kSide};
  Level3Call call;
  call.state.math_mode = MathMode::standard;
  call.problem = with_implied_parts({.routine = routine,
                                     .type = type,
                                     .m = kSide,
                                     .n = kSide,
                                     .k = is_rank_update(routine) ? kSide : 0,
                                     .a = square,
                                     .b = square,
                                     .c = square});
  return call;
}

class DecideLevel3 : public testing::Test {
 protected:
  Options options;
  Policy policy;
  Circumstances given{options, &policy};
  Level3Call syrk = call_of(Level3::syrk);

  // The kernel or cuBLAS, and the reason.
  [[nodiscard]] std::string outcome(const auto& call, const DeviceInfo& device = kH100) const {
    const auto decision = decide(call, device, given);
    EXPECT_FALSE(decision.forced_kernel_declined);
    return std::string(decision.kernel ? decision.kernel->name : "cublas") + ' ' + std::string(name(decision.reason));
  }

  void use_rules(const std::string& text) {
    const ParsedPolicy parsed = parse_policy("[[rule]]\n" + text, "p.toml");
    ASSERT_EQ(parsed.error, "");
    policy = parsed.policy;
  }
};

TEST_F(DecideLevel3, AutoRoutesLargeCallsOfEveryRoutine) {
  for (std::size_t index = 0; index < Level3Problem::kNames.size(); ++index) {
    EXPECT_EQ(outcome(call_of(static_cast<Level3>(index), Type::c32)), "level3_split faster") << index;
  }
  EXPECT_EQ(outcome(syrk), "level3_split faster");
  EXPECT_EQ(outcome(syrk, kAda), "cublas gpu_not_measured");
}

TEST_F(DecideLevel3, AutoRoutesLargeCallsInFp64ToResiduesUnlessTheyArePedantic) {
  for (std::size_t index = 0; index < Level3Problem::kNames.size(); ++index) {
    Level3Call call = call_of(static_cast<Level3>(index), Type::c64);
    EXPECT_EQ(outcome(call), "level3_residues faster") << index;
    call.state.math_mode = MathMode::pedantic;
    EXPECT_EQ(outcome(call).find("residues"), std::string::npos) << index;
  }
  EXPECT_EQ(outcome(call_of(Level3::syrk, Type::f64)), "level3_residues faster");
}

TEST_F(DecideLevel3, AutoSolvesForFewRightHandSidesButNotForOne) {
  for (const Type type : {Type::f32, Type::c32, Type::f64, Type::c64}) {
    Level3Call solve = call_of(Level3::trsm, type);
    solve.problem.n = 16;
    EXPECT_EQ(outcome(solve), "level3_fma faster") << name(type);
    solve.problem.n = 1;
    EXPECT_TRUE(outcome(solve).starts_with("cublas")) << name(type);
  }
}

TEST_F(DecideLevel3, PrecisionIsAsForGemm) {
  syrk.state.math_mode = MathMode::tf32_tensor_op;
  EXPECT_EQ(outcome(syrk), "cublas tf32_allowed");
  options.precision = PrecisionPolicy::no_tf32;
  EXPECT_EQ(outcome(syrk), "level3_split faster");
  options = {};
  syrk.state.math_mode = MathMode::fp32_emulated_bf16x9;
  EXPECT_EQ(outcome(syrk), "level3_split faster");
  EXPECT_EQ(outcome(syrk, kB200), "cublas emulation_requested");
  options.mode = Mode::custom;
  syrk.state.math_mode = MathMode::pedantic;
  EXPECT_EQ(outcome(syrk), "level3_fma mode_custom");
  given.environment.batch_invariance = true;
  EXPECT_EQ(outcome(syrk), "cublas batch_invariance");
}

TEST_F(DecideLevel3, NoRangeOfCallsHoldsIt) {
  syrk.seq = 5;
  for (const CallRange range : {CallRange{1}, CallRange{0, 9}}) {
    options.calls = range;
    EXPECT_EQ(outcome(syrk), "cublas outside_calls");
  }
}

TEST_F(DecideLevel3, OnlyAGemmKernelsNameKeepsItOnCublas) {
  for (const Mode mode : {Mode::automatic, Mode::custom, Mode::compare}) {
    options.mode = mode;
    options.kernel = "split_wgmma";
    EXPECT_EQ(outcome(syrk), "cublas gemm_kernel_named");
    options.kernel = "level3_fma";
    EXPECT_EQ(outcome(syrk), "level3_fma forced_kernel");
  }
  options.mode = Mode::automatic;
  EXPECT_EQ(outcome(sgemm()), "split_wgmma faster");
  options.kernel = "reduce_one_launch";
  EXPECT_EQ(outcome(syrk), "level3_split faster");
}

TEST_F(DecideLevel3, ARuleWithNoOpSteersItToOurKernelsOnlyByTheirNames) {
  use_rules("route='vendor'");
  EXPECT_EQ(outcome(syrk), "cublas policy_rule");
  use_rules("k={min=64}\nroute='custom'\n[[rule]]\nroute='vendor'");
  EXPECT_EQ(outcome(syrk), "cublas policy_rule");
  use_rules("route='custom'");
  EXPECT_EQ(outcome(syrk, kAda), "cublas gpu_not_measured");
  use_rules("n={min=64}\nroute='custom'\nkernel='fma_tiled'");
  EXPECT_EQ(outcome(syrk), "cublas gemm_kernel_named");
  use_rules("route='custom'\nkernel='level3_fma'");
  EXPECT_EQ(outcome(syrk), "level3_fma policy_rule");
}

TEST_F(DecideLevel3, ARuleWithAnOpHoldsForThatRoutineAlone) {
  use_rules("op='trsm'\nm=8192\ntransa='N'\nroute='custom'\n[[rule]]\nop='gemm'\nroute='vendor'");
  constexpr DeviceInfo kUnmeasured{90, 132};
  EXPECT_EQ(outcome(call_of(Level3::trsm), kUnmeasured), "level3_split policy_rule");
  EXPECT_EQ(outcome(call_of(Level3::trmm), kUnmeasured), "cublas gpu_not_measured");
}

// Each problem differs from the last in one thing, so a field that the key lacks gives a stale answer.
TEST(Level3Choice, IsTheSameFromTheCacheAsAfresh) {
  std::mt19937 engine(1);
  const auto pick = [&]<class T>(std::initializer_list<T> choices) {
    return choices.begin()[engine() % choices.size()];
  };
  const auto scalar = [&] { return pick({Scalar{0}, Scalar{1}, Scalar{2}, Scalar{0, 1}, Scalar{.device = &engine}}); };
  Level3Problem drawn = call_of(Level3::syrk).problem;
  KernelLimits limits;
  const std::vector<std::function<void()>> changes{
      [&] { drawn.routine = static_cast<Level3>(engine() % Level3Problem::kNames.size()); },
      [&] {
        drawn.type = pick({Type::f32, Type::c32, Type::f64, Type::c64});
      },
      [&] {
        *pick({&drawn.left, &drawn.upper, &drawn.unit_diagonal, &limits.allow_split}) ^= true;
      },
      [&] {
        drawn.a.op = pick({Op::none, Op::transpose});
      },
      [&] {
        *pick({&drawn.m, &drawn.n, &drawn.k}) = pick({40, 700, 3000});
      },
      [&] {
        *pick({&drawn.alpha, &drawn.beta}) = scalar();
      },
      [&] {
        pick({&drawn.a, &drawn.b, &drawn.c})->ld = pick({8192L, 8193L, 8194L, 1L << 32});
      },
      [&] {
        limits.scratch_cap = pick({0UL, 1UL << 20, 1UL << 30});
      }};
  const auto answer = [](const Choice<Level3Problem>& choice) {
    const auto& [kernel, fit, beats_vendor, short_of_scratch] = choice;
    return std::tuple(kernel, fit.decline, fit.scratch_bytes, fit.estimated_us, beats_vendor, short_of_scratch);
  };
  for (int step = 0; step < 5000; ++step) {
    changes[engine() % changes.size()]();
    const Level3Problem problem = with_implied_parts(drawn);
    ASSERT_EQ(answer(choose(problem, kH100, limits, nullptr)), answer(choose_kernel(problem, kH100, limits))) << step;
  }
}

TEST(Level3Rule, ThatCanNeverMatchIsAMistake) {
  for (const char* rule : {"op='syrk'\nm=4", "op='trsm'\nk=4", "op='symm'\ntransa='T'", "op='herk'\nbatch=2",
                           "op='syrk'\nkernel='split_wgmma'", "op='gemm'\nkernel='level3_fma'"}) {
    EXPECT_NE(parse_policy(std::string("[[rule]]\nroute='custom'\n") + rule, "p.toml").error, "") << rule;
  }
}

}  // namespace
}  // namespace gemmshim::test
