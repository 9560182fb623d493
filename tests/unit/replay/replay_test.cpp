// What replay makes of a log, and which rules tune draws from given timings.
#include <gmock/gmock.h>

#include "tests/command/driving.h"
#include "tools/gemmshim/replay/tuning.h"

namespace gemmshim::replay {
namespace {

using test::TempDir;
using testing::HasSubstr;

std::string product(const std::string& fields = "") {
  return test::call(R"("op":"gemm","m":30,"n":20,"k":10,"lda":30,"ldb":10,"ldc":30)" +
                    (fields.empty() ? "" : "," + fields));
}

// By default test::other_call()'s solve, with a route.
std::string level3(const std::string& fields = "") {
  return test::other_call(R"("route":"vendor")" + (fields.empty() ? "" : "," + fields));
}

Workload workload_of(const std::string& log) {
  const TempDir folder;
  test::write_file(folder.file("log"), log);
  return read_workload({folder.file("log")});
}

TEST(Workload, RebuildsEveryPartOfAProduct) {
  const Workload workload = workload_of(product(
      R"("fn":"cublasLtMatmul","transa":"T","batch":4,"lda":12,"ldd":32,"stride_a":0,"stride_b":201,"stride_c":600,"stride_d":640,)"
      R"("align_a":4,"align_b":16,"align_d":8,"beta":0.5,"epilogue":"gelu_bias","compute_type":"32f_fast_tf32","lowered_by":"compute_type")"));
  ASSERT_EQ(workload.calls.size(), 1);
  const auto& gemm = std::get<GemmCase>(workload.calls[0].call.what);
  const GemmProblem& p = gemm.problem;
  EXPECT_EQ(shape_name(p), "TN 30x20x10*4");
  EXPECT_THAT((std::array{p.a.ld, p.b.ld, p.c.ld, p.d.ld}), testing::ElementsAre(12, 10, 30, 32));
  EXPECT_THAT((std::array{p.a.stride, p.b.stride, p.c.stride, p.d.stride}), testing::ElementsAre(0, 201, 600, 640));
  EXPECT_THAT(gemm.misalignment, testing::ElementsAre(1, 4, 0, 2));
  EXPECT_TRUE(gemm.bias && gemm.c_apart_from_d && p.activation == Activation::gelu && p.beta.real != 0);
  EXPECT_EQ(workload.calls[0].call.math_mode, MathMode::tf32_tensor_op);
}

TEST(Workload, RebuildsHalfProductsWithEitherTypeOfResult) {
  for (const Type result : {Type::bf16, Type::f32}) {
    const Workload workload = workload_of(product(R"("a_type":"bf16","b_type":"bf16","compute_type":"32f","ldd":33,)"
                                                  R"("align_a":8,"align_d":8,"c_type":")" +
                                                  std::string(name(result)) + '"'));
    ASSERT_EQ(workload.calls.size(), 1);
    const auto& gemm = std::get<GemmCase>(workload.calls[0].call.what);
    EXPECT_TRUE(has_half_operands(gemm.problem));
    EXPECT_EQ(gemm.problem.d.type, result);
    EXPECT_THAT(gemm.misalignment, testing::ElementsAre(4, 0, 0, 8 / bytes_of(result)));
  }
}

TEST(Workload, KeepsAComplexFp64ProductsAdjointAndScalarsThatNeverOverflow) {
  const Workload workload = workload_of(
      product(R"("fn":"cublasZgemm_v2","a_type":"c64","transa":"C","lda":10,"align_b":16,"beta":3,"beta_imag":-4)"));
  const auto& gemm = std::get<GemmCase>(workload.calls.at(0).call.what);
  EXPECT_EQ(shape_name(gemm.problem), "CN 30x20x10 c64");
  EXPECT_THAT(gemm.misalignment, testing::ElementsAre(0, 1, 0, 0));
  EXPECT_NE(gemm.problem.beta.imag, 0);
  EXPECT_NEAR(std::hypot(gemm.problem.beta.real, gemm.problem.beta.imag), 1, 1e-9);
}

TEST(Workload, KeepsAnAuxiliaryOutputApartFromThePlainActivation) {
  const Workload workload = workload_of(product(R"("epilogue":"relu_aux_bias","gpu_us":5)") +
                                        product(R"("epilogue":"relu_bias","gpu_us":3)"));
  ASSERT_EQ(workload.calls.size(), 2);
  const auto& gemm = std::get<GemmCase>(workload.calls[0].call.what);
  EXPECT_TRUE(gemm.aux && gemm.bias && gemm.problem.activation == Activation::relu);
  EXPECT_FALSE(std::get<GemmCase>(workload.calls[1].call.what).aux);
}

TEST(Workload, GivesAnLtCallItsEntryPointAndItsWorkspace) {
  const Workload workload = workload_of(product(R"("fn":"cublasLtMatmul","workspace_bytes":1048576,"gpu_us":4)") +
                                        product(R"("fn":"cublasLtMatmul","workspace_bytes":99000000000,"gpu_us":3)") +
                                        product(R"("fn":"cublasLtMatmul","gpu_us":2)") + product(R"("gpu_us":1)"));
  std::vector<std::optional<std::size_t>> offered;
  offered.reserve(workload.calls.size());
  for (const LoggedCalls& calls : workload.calls) offered.push_back(calls.call.lt_workspace);
  EXPECT_THAT(offered, testing::ElementsAre(1U << 20, 1U << 30, 0U, std::nullopt));
}

TEST(Workload, MergesLikeCallsAndPutsTheHottestFirst) {
  const Workload workload = workload_of(
      product(R"("alpha":2,"gpu_us":3)") + product(R"("alpha":3,"gpu_us":3)") + product(R"("beta":1,"gpu_us":5)") +
      product(R"("fn":"cublasDdot_v2","op":"dot","x_type":"f64","incx":2,"incy":3,"gpu_us":7)"));
  ASSERT_EQ(workload.calls.size(), 3);
  const ReductionProblem& dot = std::get<ReductionCase>(workload.calls[0].call.what).problem;
  EXPECT_TRUE(dot.operation == Reduction::dot && dot.type == Type::f64 && dot.n == 20 && dot.incy == 3);
  EXPECT_EQ(workload.calls[1].count, 2);
}

TEST(Workload, KeepsARequestForEmulationThatTheGpuDidNotGrant) {
  EXPECT_EQ(workload_of(product(R"("math_mode":"fp32_emulated_bf16x9","precision":"fp32-split")")).calls.size(), 1);
}

TEST(Workload, WeighsACapturedCallByItsReplays) {
  const Workload workload = workload_of(product() + product(R"("seq":2,"beta":1,"captured":true,"gpu_us":null)") +
                                        test::record("replays", R"("seq":2,"count":99,"gpu_us":500)") +
                                        test::record("replays", R"("other_seq":2,"count":7,"gpu_us":7)"));
  EXPECT_EQ(workload.calls.at(0).count, 100);
  EXPECT_EQ(workload.calls.at(0).logged_us, 500);
}

TEST(Workload, LeavesCallsThatAreOnlyLoggedAlone) {
  const Workload workload = workload_of(test::other_call(R"("op":"dot","x_type":"f32")") + product());
  EXPECT_EQ(workload.calls.size(), 1);
  EXPECT_TRUE(workload.left_out.empty());
}

TEST(Workload, CountsWhatCannotBeReplayed) {
  for (const char* fields :
       {R"("status":7)", R"("a_type":"i8")", R"("a_type":"f16","b_type":"bf16")",
        R"("a_type":"f16","epilogue":"gelu_aux")",
        R"("a_type":"f16","b_type":"f16","c_type":"f16","reason":"lt_attribute")", R"("b_type":"bf16")", R"("m":0)",
        R"("m":-4)", R"("lda":29)", R"("k":null)", R"("groups":2)", R"("epilogue":"dgelu")", R"("op":"trsm")",
        R"("math_mode":"fp32_emulated_bf16x9","precision":"fp32-emulated")", R"("batch":2,"stride_a":-300)",
        R"("batch":2,"stride_c":0)", R"("batch":9,"stride_a":9000000000000000000)",
        R"("op":"asum","x_type":"f64","incx":0)", R"("op":"dot","x_type":"f16")"}) {
    const Workload workload = workload_of(product(fields));
    EXPECT_TRUE(workload.calls.empty()) << fields;
    EXPECT_EQ(workload.left_out.size(), 1) << fields;
  }
}

TEST(Workload, RebuildsEveryPartOfACallOfLevel3) {
  const Workload workload = workload_of(level3(
      R"("fn":"cublasCtrmm_v2","op":"trmm","a_type":"c32","side":"R","transa":"C","diag":"U","lda":512,"ldb":1001,)"
      R"("ldc":1001,"in_place":true,"align_a":16,"align_b":8,"align_c":8,"alpha":3,"alpha_imag":4)"));
  ASSERT_EQ(workload.calls.size(), 1);
  EXPECT_EQ(workload.calls[0].label, "Ctrmm RUCU 1000x500");
  const auto& made = std::get<Level3Case>(workload.calls[0].call.what);
  const Level3Problem& p = made.problem;
  EXPECT_EQ(shape_name(p), "ctrmm RUCU 1000x500");
  EXPECT_THAT((std::array{p.a.ld, p.b.ld, p.c.ld}), testing::ElementsAre(512, 1001, 1001));
  EXPECT_THAT(made.misalignment, testing::ElementsAre(2, 1, 1));
  EXPECT_TRUE(made.in_place && p.alpha.imag != 0 && !p.beta.may_be_nonzero());
  EXPECT_NEAR(std::hypot(p.alpha.real, p.alpha.imag), 1, 1e-9);
}

TEST(Workload, GivesARankUpdateWhatItsRoutineImplies) {
  const Workload workload = workload_of(
      level3(R"("op":"herk","a_type":"c32","side":null,"diag":null,"m":null,"transa":"C","k":40,"lda":48,"beta":2,)"
             R"("pointer_mode":"device","math_mode":"pedantic")"));
  const auto& made = std::get<Level3Case>(workload.calls.at(0).call.what);
  EXPECT_EQ(shape_name(made.problem), "cherk UC 500x40");
  EXPECT_TRUE(made.problem.b.op == Op::adjoint && made.problem.b.ld == 48 && made.problem.c.ld == 500);
  EXPECT_TRUE(made.device_scalars && made.problem.beta.real == 1);
  EXPECT_EQ(workload.calls[0].call.math_mode, MathMode::pedantic);
}

TEST(Workload, TellsCallsOfLevel3ApartByEachFlag) {
  std::string log = level3() + level3(R"("alpha":7)");
  for (const char* other : {R"("op":"trmm")", R"("side":"R")", R"("uplo":"L")", R"("transa":"N")", R"("diag":"U")",
                            R"("op":"trmm","in_place":true)"})
    log += level3(other);
  const Workload workload = workload_of(log);
  ASSERT_EQ(workload.calls.size(), 7);
  EXPECT_EQ(workload.calls[0].count, 2);
}

TEST(Workload, TakesTheComplexReductionsThatHaveARoute) {
  const auto reduction = [](const std::string& op, const char* more) {
    return test::record("other_call", R"("fn":"cublasZ_64","a_type":"c64","n":90,"op":")" + op + '"' + more);
  };
  for (const std::string op : {"dotu", "dotc", "iamax"}) {
    const Workload workload =
        workload_of(reduction(op, R"(,"route":"custom","x_type":"c64","incx":2)") + reduction(op, ""));
    ASSERT_EQ(workload.calls.size(), 1) << op;
    EXPECT_EQ(workload.calls[0].count, 1) << op;
    const ReductionProblem& problem = std::get<ReductionCase>(workload.calls[0].call.what).problem;
    EXPECT_EQ(outline_of(problem).op, op);
    EXPECT_TRUE(problem.type == Type::c64 && problem.n == 90 && problem.incx == 2 && problem.wide_index) << op;
  }
}

TEST(Workload, CreditsAnOtherCallWithItsOwnReplays) {
  const std::string captured = R"("captured":true,"gpu_us":null)";
  const Workload workload = workload_of(product(captured) + level3(captured) +
                                        test::record("replays", R"("other_seq":1,"count":9,"gpu_us":90)"));
  EXPECT_TRUE(std::holds_alternative<Level3Case>(workload.calls.at(0).call.what));
  EXPECT_EQ(workload.calls.at(0).count, 10);
  EXPECT_EQ(workload.calls.at(1).count, 1);
}

TEST(Workload, SaysWhyACallOfLevel3CannotBeReplayed) {
  const std::pair<const char*, const char*> cases[]{
      {R"("status":7)", "failed"},    {R"("a_type":"f16")", "type"}, {R"("op":"hemm")", "type"},
      {R"("uplo":"?")", "flag"},      {R"("transa":"X")", "flag"},   {R"("side":1)", "flag"},
      {R"("m":0)", "sizes"},          {R"("op":"syrk")", "sizes"},   {R"("lda":999)", "sizes"},
      {R"("m":2000000000)", "sizes"}, {R"("op":"getrf")", "kind"}};
  for (const auto& [fields, why] : cases) {
    const Workload workload = workload_of(level3(fields));
    EXPECT_TRUE(workload.calls.empty()) << fields;
    EXPECT_THAT(workload.left_out, testing::ElementsAre(testing::Key(HasSubstr(why)))) << fields;
  }
}

Standing took(const char* name, std::vector<double> rounds_us, const char* fault = "") {
  return {.name = name, .fault = fault, .timing = {std::move(rounds_us)}};
}

// Each list is of our kernels on one variant of the same product. cuBLAS takes 100 us on all.
Policy tuned(const std::vector<std::vector<Standing>>& variants) {
  Results results{"Some GPU", "13.1.0"};
  for (std::vector<Standing> standings : variants) {
    standings.insert(standings.begin(), took("cublas", {100, 100, 100}));
    results.replayed.push_back({workload_of(product()).calls.at(0), standings});
  }
  const ParsedPolicy parsed = parse_policy(format_policy(winning_policy(results)), "tuned");
  EXPECT_EQ(parsed.error, "");
  return parsed.policy;
}

TEST(Tuning, RoutesJustThatCallToTheFastestKernel) {
  const Policy policy = tuned({{took("fma_tiled", {80, 80, 80}), took("split_wgmma", {40, 41, 42})}});
  EXPECT_EQ(policy.gpu, "Some GPU");
  EXPECT_EQ(policy.cublas_version, "13.1.0");
  const GemmProblem problem{.m = 30, .n = 20, .k = 10};
  ASSERT_NE(find_rule(policy, problem, false), nullptr);
  EXPECT_EQ(find_rule(policy, problem, false)->kernel, "split_wgmma");
  EXPECT_EQ(find_rule(policy, problem, true), nullptr);
  EXPECT_EQ(find_rule(policy, GemmProblem{.m = 31, .n = 20, .k = 10}, false), nullptr);
}

// On each call cuBLAS takes 100 us, and level3_split the time that is given.
Policy tuned_on(const std::vector<std::pair<std::string, double>>& calls) {
  Results results{"Some GPU", "13.1.0"};
  for (const auto& [call, us] : calls)
    results.replayed.push_back({workload_of(call).calls.at(0), {took("cublas", {100}), took("level3_split", {us})}});
  const ParsedPolicy parsed = parse_policy(format_policy(winning_policy(results)), "tuned");
  EXPECT_EQ(parsed.error, "");
  return parsed.policy;
}

TEST(Tuning, WritesARuleThatMatchesEachFormOfLevel3) {
  const std::vector<Level3Problem> calls = every_level3_call(Type::c32, 1000, 500, 40);
  ASSERT_FALSE(calls.empty());
  for (Level3Problem p : calls) {
    SCOPED_TRACE(shape_name(p));
    const std::string fields = R"("a_type":"c32","k":40,"op":")" + std::string(outline_of(p).op) + R"(","transa":")" +
                               std::string(name(p.a.op)) + '"';
    const Policy policy = tuned_on({{level3(fields), 50}});
    ASSERT_NE(find_rule(policy, p, false), nullptr);
    EXPECT_EQ(find_rule(policy, p, false)->kernel, "level3_split");
    EXPECT_EQ(find_rule(policy, p, true), nullptr);
    ++p.n;
    EXPECT_EQ(find_rule(policy, p, false), nullptr);
  }
}

TEST(Tuning, WritesARuleForAComplexReduction) {
  const std::string dotc =
      test::record("other_call", R"("fn":"cublasCdotc_v2","op":"dotc","route":"custom","x_type":"c32","n":90)");
  const Policy policy = tuned_on({{dotc, 150}});
  ASSERT_NE(find_rule(policy, ReductionProblem{Reduction::dotc, Type::c32, false, 90}), nullptr);
  EXPECT_EQ(policy.rules.at(0).route, RuleRoute::vendor);
  EXPECT_EQ(find_rule(policy, ReductionProblem{Reduction::dotu, Type::c32, false, 90}), nullptr);
}

TEST(Tuning, NeedsAWinOnBothSidesAsARuleCannotTellThem) {
  EXPECT_EQ(tuned_on({{level3(), 50}, {level3(R"("side":"R")"), 60}}).rules.size(), 1);
  EXPECT_TRUE(tuned_on({{level3(), 50}, {level3(R"("side":"R")"), 150}}).rules.empty());
}

TEST(Tuning, WritesNoRuleForATie) {
  EXPECT_TRUE(tuned({{took("fma_tiled", {80, 80, 101})}}).rules.empty());
  EXPECT_TRUE(tuned({{took("fma_tiled", {99, 99, 99})}}).rules.empty());
}

TEST(Tuning, NeverNamesAnInaccurateKernel) {
  EXPECT_EQ(tuned({{took("fma_tiled", {80, 80, 80}), took("split_wgmma", {9, 9, 9}, "rule 3")}}).rules.at(0).kernel,
            "fma_tiled");
  EXPECT_EQ(tuned({{took("split_wgmma", {}, "rule 1")}}).rules.at(0).route, RuleRoute::vendor);
}

TEST(Tuning, KeepsACallOnCublasWhereThatWins) {
  EXPECT_EQ(tuned({{took("fma_tiled", {120, 120, 120})}}).rules.at(0).route, RuleRoute::vendor);
}

TEST(Tuning, NeedsAWinOnEveryCallThatTheRuleWouldMatch) {
  const Standing plain = took("fma_tiled", {80, 80, 80});
  EXPECT_TRUE(tuned({{plain}, {took("fma_tiled", {120, 120, 120})}}).rules.empty());
  EXPECT_EQ(tuned({{plain, took("split_wgmma", {9, 9, 9})}, {plain}}).rules.at(0).kernel, "fma_tiled");
}

TEST(Tuning, SaysWhatThePolicyGainsOverTheBuiltInRules) {
  const auto gain = [](const char* built_in, double kernel_us) {
    const std::vector<Standing> standings{took("cublas", {100}), took("fma_tiled", {125}),
                                          took("split_wgmma", {kernel_us})};
    const Results results{
        "Some GPU", "13.1.0", {{workload_of(product() + product()).calls.at(0), standings, built_in}}};
    return describe_gain(results, winning_policy(results));
  };
  EXPECT_THAT(gain("", 50),
              HasSubstr("reroutes 2 calls. In all, 200 us by the built-in rules becomes 100 us: a speed-up of 2.00"));
  EXPECT_THAT(gain("fma_tiled", 50), HasSubstr("a speed-up of 2.50"));
  EXPECT_THAT(gain("fma_tiled", 150), HasSubstr("a speed-up of 1.25"));
  EXPECT_THAT(gain("split_wgmma", 50), HasSubstr("gains nothing"));
  EXPECT_THAT(gain("fma_tiled", 100), HasSubstr("gains nothing"));
}

TEST(TuneCommand, KeepsTheOldPolicyWhenItCannotMeasure) {
  const TempDir folder;
  const std::string policy = folder.file("policy.toml");
  test::write_file(policy, "old");
  const std::pair<std::string, const char*> cases[]{{product(), "needs a GPU"},
                                                    {product(R"("a_type":"i8")"), "no call that can be replayed"}};
  for (const auto& [log, message] : cases) {
    const test::Outcome outcome = test::gemmshim({"tune", "-", "-o", policy}, log, {{"CUDA_VISIBLE_DEVICES", ""}});
    EXPECT_EQ(outcome.exit_status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(test::read_file(policy), "old");
  }
}

TEST(TuneCommand, NeverWritesOverItsLog) {
  const TempDir folder;
  test::write_file(folder.file("log"), product());
  EXPECT_EQ(test::gemmshim({"tune", folder.file("log"), "-o", folder.file("log")}).exit_status, 2);
  EXPECT_EQ(test::read_file(folder.file("log")), product());
}

}  // namespace
}  // namespace gemmshim::replay
