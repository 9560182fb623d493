#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <cfenv>
#include <set>

#include "shim/policy/forwarded_calls.h"
#include "tests/unit/decide/calls.h"

namespace gemmshim::test {
namespace {

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[*rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, choices.size()))];
}

bool either() { return one_of({false, true}); }
std::int64_t any_size() { return one_of<std::int64_t>({1, 3, 16, 33, 128, 1000, 4096, 70'000}); }

struct Drawn {
  Options options;
  Policy policy;
  Circumstances given{options, &policy};
  DeviceInfo device = one_of({kH100, kH100, kH100, kAda, kVolta});
  GemmCall call = sgemm(any_size(), any_size(), any_size());

  Drawn() {
    options.mode = one_of({Mode::automatic, Mode::custom, Mode::compare, Mode::vendor});
    options.precision = one_of({PrecisionPolicy::as_asked, PrecisionPolicy::no_tf32, PrecisionPolicy::fma_only});
    options.scratch_cap = one_of<std::size_t>({0, 1 << 20, 1 << 30});
    options.kernel = one_of({"", "", "", "split_wgmma", "fma_tiled", "tf32_wgmma"});
    if (either())
      policy.rules.push_back({.route = one_of({RuleRoute::vendor, RuleRoute::custom}),
                              .kernel = one_of({"", "split_wgmma", "tf32_wgmma"})});
    given.environment.tf32_override = one_of<std::optional<bool>>({std::nullopt, false, true});
    given.scratch_available = one_of({true, true, false});
    call.state.math_mode = static_cast<MathMode>(one_of({0, 0, 1, 2, 3, 4, 18, 19}));
    if (either()) call.compute_type = static_cast<ComputeType>(one_of({68, 69, 74, 75, 77}));
    call.problem.batch = one_of({1, 1, 100});
  }

  // The call is FP32 until this is called.
  void draw_type() {
    const Type type = one_of({Type::f32, Type::f32, Type::c32, Type::f64, Type::c64, Type::f16, Type::bf16});
    call = typed(type, call);
    if (!is_single(type)) call.compute_type.reset();
    if (!options.kernel.empty())
      options.kernel =
          one_of({"split_wgmma", "fma_tiled", "fp64_mma", "residue_wgmma", "residue_mma", "half_wgmma", "tf32_wgmma"});
  }

  [[nodiscard]] Decision<GemmProblem> decision() const { return decide(call, device, given); }
};

Arithmetic arithmetic_of(const Decision<GemmProblem>& decision) {
  return decision.kernel != nullptr ? decision.kernel->arithmetic : Arithmetic::fma;
}

RC_GTEST_PROP(DecideAlways, ChoosesAKernelThatAcceptsWithinTheCap, ()) {
  Drawn drawn;
  drawn.draw_type();
  const auto decision = drawn.decision();
  RC_ASSERT((decision.kernel == nullptr) == (decision.route == Route::vendor));
  if (decision.kernel == nullptr) return;
  const std::size_t cap = drawn.given.scratch_available ? drawn.options.scratch_cap : 0;
  const Fit fit = decision.kernel->fit(decision.problem_for_kernel(drawn.call.problem), drawn.device, cap);
  RC_ASSERT(fit.accepted() && fit.scratch_bytes == decision.fit.scratch_bytes && fit.scratch_bytes <= cap);
}

RC_GTEST_PROP(DecideAlways, KeepsAutosKernelUnderASmallerCapOrSaysWhyNot, ()) {
  Drawn drawn;
  drawn.draw_type();
  drawn.options = {.scratch_cap = std::size_t{64} << 30};
  drawn.given.policy = nullptr;
  drawn.given.scratch_available = true;
  const auto ample = drawn.decision();
  drawn.options.scratch_cap = one_of<std::size_t>({0, 1 << 16, 1 << 20, 1 << 24});
  const auto tight = drawn.decision();
  RC_ASSERT(tight.kernel == ample.kernel || tight.reason == Reason::no_memory || tight.reason == Reason::scratch_cap);
}

RC_GTEST_PROP(DecideAlways, GivesPedanticAndFmaOnlyCallsOnlyMultiplyAdds, ()) {
  Drawn drawn;
  drawn.draw_type();
  const int how = one_of({0, 1, 2});
  if (how == 0) drawn.call.state.math_mode = static_cast<MathMode>(one_of({2, 18}));
  if (how == 1) drawn.call.compute_type = ComputeType::f32_pedantic;
  if (how == 2) drawn.options.precision = PrecisionPolicy::fma_only;
  RC_ASSERT(arithmetic_of(drawn.decision()) == Arithmetic::fma);
}

// Each way of asking for FP32 is spelled out here, so that the test does not lean on vendor_precision().
RC_GTEST_PROP(DecideAlways, KeepsACallThatAsksForFp32FromTheOnePieceKernel, ()) {
  Drawn drawn;
  GemmCall& call = drawn.call;
  call.problem.allows_tf32 = either();  // which no caller of decide() may grant
  std::optional<bool>& tf32_override = drawn.given.environment.tf32_override;
  const int how = one_of({0, 1, 2, 3, 4, 5});
  if (how <= 2) call.compute_type = one_of<std::optional<ComputeType>>({std::nullopt, ComputeType::f32});
  if (how == 0) {
    call.state.math_mode = static_cast<MathMode>(one_of({0, 16}));
    call.state.ignores_environment = tf32_override == true;
  }
  if (how == 1) call.state.math_mode = static_cast<MathMode>(one_of({2, 18, 4}));
  if (how == 2) {
    call.state.math_mode = MathMode::tf32_tensor_op;
    if (either()) call.compute_type = ComputeType::f32_fast_tf32;
    tf32_override = false;
  }
  if (how == 3) call.compute_type = one_of({ComputeType::f32_pedantic, ComputeType::f32_emulated_bf16x9});
  if (how == 4) drawn.options.precision = one_of({PrecisionPolicy::no_tf32, PrecisionPolicy::fma_only});
  if (how == 5) call.form = GemmForm::gemv;
  const auto decision = drawn.decision();
  RC_ASSERT(arithmetic_of(decision) != Arithmetic::one_piece);
  RC_ASSERT(!decision.problem_for_kernel(call.problem).allows_tf32);
  RC_ASSERT(name(decision.precision).starts_with("fp32"));
}

RC_GTEST_PROP(DecideAlways, GivesFp32OnceTheAllowanceIsWithdrawn, ()) {
  Drawn drawn;
  drawn.options.precision = one_of({PrecisionPolicy::no_tf32, PrecisionPolicy::fma_only});
  RC_ASSERT(name(drawn.decision().precision).starts_with("fp32"));
}

RC_GTEST_PROP(DecideAlways, ForwardsWhatNoKernelMayTake, ()) {
  Drawn drawn;
  const int how = one_of({0, 1, 2});
  if (how == 0) drawn.call.obstacle = one_of({Reason::invalid_call, Reason::algorithm_named, Reason::lt_attribute});
  if (how == 1) drawn.call.state.sm_count_target = 8;
  if (how == 2) drawn.options.calls = {2, 9};
  RC_ASSERT(drawn.decision().route == Route::vendor);
}

RC_GTEST_PROP(DecideAlways, TakesAnEmptyPolicyForNone, ()) {
  Drawn drawn;
  drawn.draw_type();
  drawn.policy.rules.clear();
  const auto with_empty = drawn.decision();
  drawn.given.policy = nullptr;
  RC_ASSERT(drawn.decision().reason == with_empty.reason && drawn.decision().kernel == with_empty.kernel);
}

RC_GTEST_PROP(DecideAlways, ForetellsAutoInCompareMode, ()) {
  Drawn drawn;
  drawn.draw_type();
  drawn.options.mode = Mode::automatic;
  const auto in_auto = drawn.decision();
  drawn.options.mode = Mode::compare;
  const auto compared = drawn.decision();
  RC_ASSERT(compared.route != Route::custom && compared.auto_would_route == (in_auto.route == Route::custom));
  RC_ASSERT(!compared.auto_would_route || compared.kernel == in_auto.kernel);
}

RC_GTEST_PROP(RememberedChoice, IsTheFreshOneWhateverCallsCameBefore, ()) {
  GemmProblem problem = sgemm(any_size(), any_size(), any_size()).problem;
  for (int change = 0; change < 8; ++change) {
    const DeviceInfo device = one_of({kH100, kH100, kAda});
    const KernelLimits limits{either(), one_of<std::size_t>({0, 1 << 30})};
    problem = one_of({0, 0, 0, 1}) == 0 ? in_type(one_of({Type::f32, Type::f32, Type::f64}), problem)
                                        : in_half(Type::bf16, problem);
    problem = allowing_tf32(problem, either());
    problem.activation = one_of({Activation::none, Activation::none, Activation::gelu});
    problem.beta.real = one_of({0.0, 1.0});
    for (const std::int64_t ld :
         {problem.m, problem.m, problem.m + 1, problem.m + 4, std::int64_t{1} << 40, problem.m}) {
      problem.d.ld = ld;
      const GemmKernel& named = *find_kernel<GemmProblem>(one_of({"split_direct", "fp64_mma", "fma_tiled"}));
      const auto fit_of = [&](const GemmKernel& kernel) {
        return kernel.fit(problem, device, limits.scratch_cap, limits.allow_split);
      };
      const bool passes_on = fit_of(named).decline == Decline::too_small && !named.substitutes[0].empty();
      const GemmKernel& runs = passes_on ? *find_kernel<GemmProblem>(named.substitutes[0]) : named;
      RC_ASSERT(choose(problem, device, limits, &named).kernel == (fit_of(runs).accepted() ? &runs : nullptr));
      const auto fresh = choose_kernel(problem, device, limits);
      const auto cached = choose(problem, device, limits, nullptr);
      RC_ASSERT(cached.kernel == fresh.kernel && cached.fit.decline == fresh.fit.decline &&
                cached.fit.scratch_bytes == fresh.fit.scratch_bytes &&
                cached.fit.estimated_us == fresh.fit.estimated_us && cached.beats_vendor == fresh.beats_vendor &&
                cached.short_of_scratch == fresh.short_of_scratch);
    }
  }
}

TEST(RememberedPlan, FollowsTheAlignmentOfAProductIntoItsAuxiliaryOutput) {
  static const float kEntry = 0;
  GemmProblem problem = allowing_tf32(sgemm(4096, 4096, 8192).problem, true);
  problem.activation = Activation::gelu;
  problem.d.ld = 4097;
  problem.aux = {.data = &kEntry, .ld = 4096};
  const KernelLimits limits{.scratch_cap = kDefaultScratchCap};
  std::set<int> blocks;
  for (const std::int64_t ldb : {8192, 8193}) {
    problem.b.ld = ldb;
    const auto block_of = [](const auto& choice) {
      return choice.fit.plan.template as<tf32_wgmma::Plan>().block_steps;
    };
    EXPECT_EQ(block_of(choose(problem, kH100, limits, nullptr)), block_of(choose_kernel(problem, kH100, limits)));
    blocks.insert(block_of(choose_kernel(problem, kH100, limits)));
  }
  EXPECT_EQ(blocks.size(), 2);
}

TEST(RememberedPlan, OfLevel3IsNotThatOfACallWithAHugeLeadingDimension) {
  Level3Problem solve{.routine = Level3::trsm, .m = 4097, .n = 8, .a{.ld = 4097}};
  for (const std::int64_t ld : {2'000'000'000, 4097, 2'000'000'000}) {
    solve.b.ld = solve.c.ld = ld;
    EXPECT_EQ(choose(solve, kH100, {.scratch_cap = kDefaultScratchCap}, nullptr).kernel != nullptr, ld == 4097);
  }
}

// Draws what a fingerprint leaves out.
void redraw_state(GemmCall& call) {
  alignas(256) static constexpr std::array<float, 2> kMemory{};
  call.state.math_mode = static_cast<MathMode>(one_of({0, 0, 1, 2, 3, 4, 16, 18, 19}));
  GemmProblem& problem = call.problem;
  for (Matrix* matrix : {&problem.a, &problem.b, &problem.c, &problem.d}) matrix->data = &kMemory[either() ? 1 : 0];
  for (Scalar* scalar : {&problem.alpha, &problem.beta})
    *scalar = one_of<Scalar>({{0}, {1}, {.device = kMemory.data()}});
}

RC_GTEST_PROP(DecideAlways, ForwardsWhatIsRememberedAsForwarded, ()) {
  constexpr std::uint64_t kFingerprint = 0x123456789abcdef0;
  Drawn drawn;
  drawn.draw_type();
  drawn.options = {.scratch_cap = drawn.options.scratch_cap};
  drawn.given.policy = nullptr;
  redraw_state(drawn.call);
  ForwardedCalls remembered;
  remembered.note(kFingerprint, drawn.call, drawn.decision().reason, drawn.given, &drawn.device);
  for (int change = 0; change < 8; ++change) {
    redraw_state(drawn.call);
    const auto read_mode = [&] { return drawn.call.state.math_mode; };
    const auto reads_c = [&] { return std::optional(may_read_c(drawn.call.problem)); };
    RC_ASSERT(!remembered.holds(kFingerprint, read_mode, reads_c) || drawn.decision().route == Route::vendor);
    RC_ASSERT(!remembered.holds(kFingerprint ^ 0x100, read_mode, reads_c));
  }
}

// Fortran programs often trap on these.
RC_GTEST_PROP(DecideAlways, RaisesNoFloatingPointException, ()) {
  Drawn drawn;
  drawn.draw_type();
  if (either()) drawn.call.problem.k = 0;
  std::feclearexcept(FE_ALL_EXCEPT);
  static_cast<void>(drawn.decision());
  RC_ASSERT(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW) == 0);
}

}  // namespace
}  // namespace gemmshim::test
