// The examples and the benchmark, run as a user would run them.
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/files.h"
#include "tests/support/gpu_kind.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tools/measure/cuda.h"

namespace gemmshim::test {
namespace {

using testing::HasSubstr;

class Programs : public testing::Test {
 protected:
  // The calls that a program made under the shim. It must succeed, which the examples do only with right results.
  std::vector<JsonValue> calls_of(const std::vector<std::string>& arguments, Environment environment = {}) {
    std::remove(log_.c_str());
    environment["GEMMSHIM_LOG"] = log_;
    const Outcome outcome = run_preloaded({arguments, environment});
    EXPECT_EQ(outcome.exit_status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    std::vector<JsonValue> calls;
    for (const std::string& line : split_lines(read_file(log_))) {
      if (JsonValue record = parse_json(line); record["type"] == "call") calls.push_back(std::move(record));
    }
    return calls;
  }

  // Elsewhere, what `auto` routes depends on a calibration.
  static Environment routing() { return {{"GEMMSHIM_MODE", runs_hopper_kernels() ? "auto" : "custom"}}; }

  TempDir folder_;
  std::string log_ = folder_.file("calls.jsonl");
};

TEST_F(Programs, RowMajorExampleIsRoutedRightAndLogged) {
  const std::vector<JsonValue> calls = calls_of({built_file("example_row_major")}, routing());
  ASSERT_EQ(calls.size(), 23);
  for (const JsonValue& call : calls) {
    EXPECT_EQ(call["fn"], "cublasSgemm_v2");
    EXPECT_EQ(call["route"], "custom") << call;
  }
  EXPECT_GT(calls.back()["gpu_us"].GetDouble(), 0);
}

TEST_F(Programs, LoopExampleMakesTheProductsThatItIsGiven) {
  const std::vector<JsonValue> calls =
      calls_of({built_file("example_sgemm_loop"), "0.001", "TN,301,200,101,1,3", "NT,33,21,11,7,0"}, routing());
  ASSERT_GE(calls.size(), 2);
  EXPECT_EQ(calls.front()["fn"], "cublasSgemm_v2");
  EXPECT_EQ(calls.front()["lda"].GetDouble(), 104);
  EXPECT_EQ(calls.back()["batch"].GetDouble(), 7);
  EXPECT_EQ(calls.back()["ldb"].GetDouble(), 21);
}

TEST_F(Programs, FortranExampleIsRoutedRightAndLogged) {
  const std::vector<JsonValue> calls = calls_of({built_file("example_legacy")}, routing());
  ASSERT_EQ(calls.size(), 2);
  EXPECT_EQ(calls[0]["fn"], "cublasDasum");
  EXPECT_EQ(calls[1]["fn"], "cublasSgemm");
  for (const JsonValue& call : calls) EXPECT_EQ(call["route"], "custom") << call;
}

TEST_F(Programs, BenchmarkWritesEveryFigureAndNamesTheKernelThatRan) {
  const std::string results = folder_.file("results.json");
  const std::vector<JsonValue> calls =
      calls_of({built_file("gemmshim_bench"), "TN:700x600x500", "--mode", "custom", "--cpu", "--rounds", "3",
                "--burst-ms", "1", "--settle-ms", "1", "--json", results});
  const JsonValue report = parse_json(read_file(results));
  EXPECT_EQ(report["context"]["gpu"], current_gpu().name);
  ASSERT_EQ(report["benchmarks"].Size(), 1);
  const JsonValue& row = report["benchmarks"][0];
  for (const char* figure : {"vendor_us", "custom_us", "openblas_us", "speedup_low", "vendor_error", "custom_error"})
    EXPECT_GT(row[figure].GetDouble(), 0) << figure;
  EXPECT_LT(row["custom_error"].GetDouble(), 1);
  ASSERT_FALSE(calls.empty());
  for (const JsonValue& call : calls) ASSERT_EQ(call["kernel"], row["label"]) << "cuBLAS's side must bypass the shim";
}

TEST_F(Programs, BenchmarkChecksGraphsAndGivesTheTimeOfOneCall) {
  const std::string results = folder_.file("results.json");
  const std::vector<std::string> command{
      built_file("gemmshim_bench"), "TN:700x600x500", "--mode", "custom", "--settle-ms", "1", "--json", results};
  ASSERT_EQ(run({command}).exit_status, 0);
  const JsonValue eager = parse_json(read_file(results));
  EXPECT_EQ(eager["context"]["launch"], "eager");

  for (const char* beta : {"0", "1"}) {
    std::vector<std::string> arguments = command;
    arguments.insert(arguments.end(), {"--graph", "--beta", beta});
    const std::vector<JsonValue> calls = calls_of(arguments);
    const JsonValue report = parse_json(read_file(results));
    EXPECT_EQ(report["context"]["launch"], "graph");
    const JsonValue& row = report["benchmarks"][0];
    EXPECT_LT(row["custom_error"].GetDouble(), 1);
    EXPECT_EQ(row["calls_per_graph"].GetDouble(), 200);
    EXPECT_GE(calls.size(), 201);
    EXPECT_LE(calls.size(), 203) << "replays must make no calls";
    for (const char* figure : {"vendor_us", "custom_us"}) {
      const double ratio = row[figure].GetDouble() / eager["benchmarks"][0][figure].GetDouble();
      EXPECT_THAT(ratio, testing::AllOf(testing::Gt(0.1), testing::Lt(10))) << figure;
    }
  }
}

TEST_F(Programs, BenchmarkChecksEachKindOfProductAndNamesTheRouteThatTheShimTook) {
  const std::string results = folder_.file("results.json");
  for (const char* kind : {"--c64", "--tf32", "--bf16"}) {
    SCOPED_TRACE(kind);
    const std::vector<JsonValue> calls =
        calls_of({built_file("gemmshim_bench"), "TN:3001x3000x2999", kind, "--quick", "--json", results});
    const JsonValue report = parse_json(read_file(results));
    const JsonValue& row = report["benchmarks"][0];
    EXPECT_GT(row["vendor_error"].GetDouble(), 0);
    EXPECT_GT(row["speedup"].GetDouble(), 0);
    ASSERT_FALSE(calls.empty());
    const JsonValue& call = calls.front();
    EXPECT_EQ(text_of(row["label"]),
              call["route"] == "custom" ? text_of(call["kernel"]) : "cublas (" + text_of(call["reason"]) + ")");
  }
}

// The variable makes cuBLAS, and so the shim's forwarded calls, round their operands.
TEST_F(Programs, BenchmarkRefusesToTimeAWrongResult) {
  const Outcome outcome =
      run({{built_file("gemmshim_bench"), "2048x2048x128", "--mode", "vendor"}, {{"NVIDIA_TF32_OVERRIDE", "1"}}});
  const bool has_tf32 = current_gpu().info.compute_capability >= 80;
  EXPECT_EQ(outcome.exit_status, has_tf32 ? 1 : 0) << outcome;
  if (has_tf32) {
    EXPECT_THAT(outcome.out, HasSubstr("not timed: cublas: rule 1"));
  }
}

// DASUM wins on latency on any GPU, so the policy has a rule whatever else ties.
TEST_F(Programs, ALogIsTunedIntoAPolicyThatTheShimFollows) {
  const std::string policy = folder_.file("tuned.toml");
  calls_of({built_file("example_legacy")}, {{"GEMMSHIM_MODE", "vendor"}});
  const Outcome tuning = run({{built_file("gemmshim"), "tune", log_, "-o", policy}});
  ASSERT_EQ(tuning.exit_status, 0) << tuning;
  EXPECT_THAT(tuning.out, HasSubstr("NN 1024x1024x1024"));
  EXPECT_THAT(read_file(policy), HasSubstr(current_gpu().name));

  const std::vector<JsonValue> calls = calls_of({built_file("example_legacy")}, {{"GEMMSHIM_POLICY", policy}});
  const auto by_rule =
      std::count_if(calls.begin(), calls.end(), [](const JsonValue& call) { return call["reason"] == "policy_rule"; });
  const std::vector<std::string> lines = split_lines(read_file(policy));
  EXPECT_EQ(by_rule, std::count(lines.begin(), lines.end(), "[[rule]]")) << tuning;
  EXPECT_GT(by_rule, 0) << tuning;
}

TEST_F(Programs, ReplayChecksAndTimesEveryFormOfCall) {
  std::string log;
  const auto add = [&](const std::string& fields) { log += R"({"type":"call","pid":1,"fn":"any",)" + fields + "}\n"; };
  const std::string product = R"("op":"gemm","transa":"T","transb":"N","m":300,"n":200,"k":100,)";
  add(product + R"("a_type":"f32","epilogue":"relu_bias","ldd":304,"beta":1)");
  add(product + R"("a_type":"f32","batch":5,"pointer_arrays":true,"pointer_mode":"device","align_a":4)");
  add(product + R"("a_type":"f32","lowered_by":"math_mode")");
  add(product + R"("a_type":"f32","math_mode":"pedantic","lda":101)");
  add(product + R"("a_type":"f64","batch":3,"stride_a":0)");
  add(product + R"("a_type":"bf16","epilogue":"gelu_bias","ldd":301,"align_b":2)");
  add(product + R"("a_type":"f16","c_type":"f32","batch":3,"beta":1)");
  add(R"("op":"dot","x_type":"f32","n":5000,"incx":2,"incy":3)");
  add(R"("op":"nrm2","x_type":"c64","n":5000,"incx":2,"pointer_mode":"device")");
  add(R"("op":"iamax","x_type":"f64","n":5000)");
  const Outcome outcome = run(
      {.arguments = {built_file("gemmshim"), "replay", "-", "--rounds", "3", "--burst-ms", "0.2", "--settle-ms", "0.2"},
       .input = log});
  EXPECT_EQ(outcome.exit_status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  const std::vector<std::string> lines = split_lines(outcome.out);
  EXPECT_THAT(lines, testing::Contains(HasSubstr(" cublas ")).Times(10)) << outcome;
  EXPECT_THAT(lines, testing::Contains(HasSubstr("reduce_one_launch")).Times(3)) << outcome;
}

// The counters themselves need root, so ncu's part is tested on its recorded output.
TEST_F(Programs, ProfileMakesTheCallsThatItGivesToNcu) {
  const Outcome product =
      run({{built_file("gemmshim"), "profile", "300x200x100", "--epilogue", "bias", "--launch-only"}});
  EXPECT_EQ(product.exit_status, 0) << product;
  EXPECT_EQ(product.err, "");
  const Outcome substituted =
      run({{built_file("gemmshim"), "profile", "300x200x100", "--kernel", packed_kernel(), "--launch-only"}});
  EXPECT_EQ(substituted.exit_status, 0) << substituted;
  const Outcome declined =
      run({{built_file("gemmshim"), "profile", "5000", "--op", "asum", "--kernel", "fma_tiled", "--launch-only"}});
  EXPECT_EQ(declined.exit_status, 2) << declined;
  EXPECT_THAT(declined.err, HasSubstr("fma_tiled does not accept"));
}

TEST_F(Programs, TuneChecksAndTimesLevel3AndTheComplexReductions) {
  const std::vector<std::string> calls{
      R"("op":"syrk","a_type":"f32","uplo":"L","transa":"N","n":4096,"k":2048,"beta":1)",
      R"("op":"her2k","a_type":"c32","uplo":"U","transa":"C","n":300,"k":200,"alpha_imag":2,"lda":201,"align_b":8)",
      R"("op":"hemm","a_type":"c32","side":"R","uplo":"L","m":300,"n":200,"pointer_mode":"device")",
      R"("op":"trmm","a_type":"f32","side":"R","uplo":"U","transa":"T","diag":"U","m":300,"n":400,"in_place":true)",
      R"("op":"trsm","a_type":"c32","side":"L","uplo":"L","transa":"C","diag":"N","m":600,"n":200,"alpha_imag":1)",
      R"("op":"dotc","x_type":"c32","n":5000,"incx":2,"incy":3)",
      R"("op":"iamax","x_type":"c64","n":5000,"pointer_mode":"device")"};
  std::string log;
  for (const std::string& call : calls)
    log += R"({"type":"other_call","pid":1,"fn":"any","route":"vendor",)" + call + "}\n";
  write_file(log_, log);
  const std::string policy = folder_.file("tuned.toml");
  const Outcome tuning =
      run({{built_file("gemmshim"), "tune", log_, "--rounds", "3", "--settle-ms", "0", "-o", policy}});
  ASSERT_EQ(tuning.exit_status, 0) << tuning;
  EXPECT_EQ(tuning.err, "");
  const auto rows_of = [&](const char* kernel) {
    return std::ranges::count_if(split_lines(tuning.out),
                                 [&](const std::string& line) { return line.find(kernel) != std::string::npos; });
  };
  EXPECT_EQ(rows_of(" cublas "), std::ssize(calls)) << tuning;
  if (current_gpu().info.compute_capability < 80) return;

  EXPECT_EQ(rows_of(" level3_fma "), 5) << tuning;
  EXPECT_THAT(run({{built_file("gemmshim"), "explain", "4096x2048", "--op", "syrk", "--policy", policy}}).out,
              testing::AllOf(HasSubstr("policy_rule"), HasSubstr("kernel     level3_split")))
      << tuning;
  const Outcome profiled = run({{built_file("gemmshim"), "profile", "600x200", "--op", "trsm", "--launch-only"}});
  EXPECT_EQ(profiled.exit_status, 0) << profiled;
  EXPECT_EQ(profiled.err, "");
}

}  // namespace
}  // namespace gemmshim::test
