// `gemmshim compare` on real programs and a real GPU.
#include <gmock/gmock.h>

#include <filesystem>
#include <future>
#include <sstream>

#include "tests/support/files.h"
#include "tests/support/gpu_kind.h"
#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"

namespace gemmshim::test {
namespace {

using testing::HasSubstr;

struct Compared {
  Outcome outcome;
  std::vector<JsonValue> calls;
};

Compared compare(std::vector<std::string> program, const Environment& environment = {},
                 const std::string& command = built_file("gemmshim")) {
  const TempDir folder;
  program.insert(program.begin(), {command, "compare", "--log", folder.file("log"), "--"});
  Compared compared{run({.arguments = program, .environment = environment})};
  for (const std::string& line : split_lines(read_file(folder.file("log")))) {
    JsonValue record = parse_json(line);
    if (record.HasMember("fn") && record.HasMember("route")) {
      compared.calls.push_back(std::move(record));
    } else if (record["type"] == "time" || record["type"] == "other_time") {
      const char* const number = record["type"] == "time" ? "seq" : "other_seq";
      for (JsonValue& call : compared.calls) {
        if (call.HasMember(number) && call[number] == record[number]) set_members(call, record);
      }
    }
  }
  return compared;
}

std::vector<std::string> subject(const std::string& scenario) { return {built_file("compare_subject"), scenario}; }

// Holds the errors that the log gives for cuBLAS against those that the subject found on every entry.
void expect_errors_as_printed(const JsonValue& call, const std::string& line) {
  std::string hash;
  double rms = 0;
  double largest = 0;
  std::istringstream(line) >> hash >> rms >> largest;
  // The reference is more lenient on GELU, and gives no error to an entry that is wrongly Inf or NaN.
  if (member_or<std::string>(call, "epilogue", "").starts_with("gelu") || !call["vendor_error_max"].IsNumber()) return;
  const double tolerance = 0.01 + 1e-3 * largest;
  EXPECT_LE(call["vendor_error_max"].GetDouble(), largest + tolerance);
  const bool reduces = call.HasMember("x_type");
  const long n = member_or(call, "n", 1L);
  const bool all_sampled = reduces || member_or(call, "m", n) * n * member_or(call, "batch", 1L) <= 1024;
  if (all_sampled) {
    EXPECT_NEAR(call["vendor_error_max"].GetDouble(), largest, tolerance);
  }
  if (line.ends_with(" normal") || line.ends_with(" uniform") || reduces) {
    EXPECT_NEAR(call["vendor_error"].GetDouble(), rms, 0.01 + 0.15 * rms);
  }
}

class SoundKernels : public testing::TestWithParam<const char*> {};

TEST_P(SoundKernels, PassAndTheProgramGetsCublassOwnBits) {
  if (GetParam() == std::string_view("half_calls") && !runs_hopper_kernels())
    GTEST_SKIP() << "only Hopper has a kernel";
  const Outcome alone = run({.arguments = subject(GetParam())});
  ASSERT_EQ(alone.exit_status, 0) << alone;
  const Compared compared = compare(subject(GetParam()), {{"GEMMSHIM_SAMPLE", "0,1"}});
  EXPECT_EQ(compared.outcome.exit_status, 0) << compared.outcome.err;
  const std::vector<std::string> expected = split_lines(alone.out);
  const std::vector<std::string> lines = split_lines(compared.outcome.out);
  ASSERT_EQ(lines.size(), expected.size());
  ASSERT_EQ(compared.calls.size(), lines.size());

  std::size_t both = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const JsonValue& call = compared.calls[i];
    SCOPED_TRACE(lines[i] + "\n" + text_of(call));
    EXPECT_EQ(lines[i].substr(0, lines[i].find(' ')), expected[i].substr(0, expected[i].find(' ')));
    if (call["route"] != "both") continue;
    ++both;
    EXPECT_GT(call["custom_us"].GetDouble(), 0);
    EXPECT_GT(call["vendor_us"].GetDouble(), 0);
    EXPECT_EQ(member_or(call, "mismatches", 0), 0);
    EXPECT_EQ(member_or(call, "custom_nonfinite", 0), 0);
    expect_errors_as_printed(call, lines[i]);
  }
  EXPECT_GT(both, lines.size() / 2);
}

INSTANTIATE_TEST_SUITE_P(Compare, SoundKernels,
                         testing::Values("odd_calls", "complex_calls", "every_family", "level3_forms",
                                         "level3_families", "reductions", "half_calls"),
                         [](const auto& test) { return test.param; });

TEST(Compare, AddsNoWaitForTheGpuAndKeepsToItsSample) {
  const Compared compared = compare(subject("behind_a_held_stream"), {{"GEMMSHIM_SAMPLE", "2,2"}});
  ASSERT_EQ(compared.outcome.exit_status, 0) << compared.outcome;
  std::vector<std::string> routes;
  routes.reserve(compared.calls.size());
  for (const JsonValue& call : compared.calls)
    routes.push_back(text_of(call[call["route"] == "both" ? "route" : "reason"]));
  EXPECT_THAT(routes, testing::ElementsAre("both", "both", "not_sampled", "both", "not_sampled"));
}

// The command and the shim, copied beside the faulty kernel library.
Compared compare_with_fault(const std::string& fault, const std::string& scenario) {
  const TempDir folder;
  for (const char* name : {"gemmshim", "libgemmshim.so"}) std::filesystem::copy(built_file(name), folder.file(name));
  std::filesystem::copy(built_file("libfaulty_kernels.so"), folder.file("libgemmshim_kernels.so"));
  Environment environment{{"REAL_KERNELS", built_file("libgemmshim_kernels.so")}, {"PLANTED_FAULT", fault}};
  environment["GEMMSHIM_KERNEL"] = scenario.starts_with("level3")     ? "level3_fma"
                                   : scenario == "one_double_product" ? "fp64_mma"
                                                                      : "fma_tiled";
  return compare(subject(scenario), environment, folder.file("gemmshim"));
}

class PlantedFault : public testing::TestWithParam<std::string> {};

TEST_P(PlantedFault, FailsTheComparisonButNeverReachesTheProgram) {
  const Compared compared = compare_with_fault(GetParam(), "one_product");
  EXPECT_EQ(compared.outcome.exit_status, GetParam() == "none" ? 0 : 1) << compared.outcome;
  ASSERT_EQ(compared.calls.size(), 2);
  for (const JsonValue& call : compared.calls) {
    EXPECT_LT(call["vendor_error_max"].GetDouble(), 16) << call;
    EXPECT_EQ(member_or(call, "mismatches", 0), GetParam() == "edge_entry" ? 1 : 0) << call;
    EXPECT_EQ(member_or(call, "custom_nonfinite", 0), GetParam() == "unwritten_column" ? 301 : 0) << call;
  }
}

INSTANTIATE_TEST_SUITE_P(Compare, PlantedFault,
                         testing::Values("none", "edge_entry", "slightly_wrong_entry", "unwritten_column", "tf32"),
                         [](const auto& test) { return test.param; });

class PlantedFaultOfLevel3 : public testing::TestWithParam<std::string> {};

TEST_P(PlantedFaultOfLevel3, IsFoundInEachKindOfRoutineButNeverReachesTheProgram) {
  const bool planted = GetParam() != "none";
  const Compared compared = compare_with_fault(GetParam(), "level3_of_each_kind");
  EXPECT_EQ(compared.outcome.exit_status, planted ? 1 : 0) << compared.outcome;
  EXPECT_EQ(compared.outcome.out, run({.arguments = subject("level3_of_each_kind")}).out);
  ASSERT_EQ(compared.calls.size(), 8);
  for (const JsonValue& call : compared.calls) {
    ASSERT_EQ(call["route"], "both") << call;
    EXPECT_LT(call["vendor_error_max"].GetDouble(), 32) << call;
    const JsonValue& largest = call["custom_error_max"];
    EXPECT_EQ(largest == "inf" || largest.GetDouble() > 64, planted) << call;
    // A solve works in place, so what it leaves unwritten is B, and its two solutions are not held against each other.
    if (call["op"] == "trsm") continue;
    EXPECT_EQ(member_or(call, "custom_nonfinite", 0) > 0, GetParam() == "unwritten_column") << call;
    if (GetParam() == "slightly_wrong_entry") continue;
    EXPECT_EQ(member_or(call, "mismatches", 0), GetParam() == "edge_entry" ? 1 : 0) << call;
  }
}

INSTANTIATE_TEST_SUITE_P(Compare, PlantedFaultOfLevel3,
                         testing::Values("none", "edge_entry", "slightly_wrong_entry", "unwritten_column"),
                         [](const auto& test) { return test.param; });

TEST(Compare, CatchesADoubleThatIsOffInItsLastDigits) {
  if (!runs_hopper_kernels()) GTEST_SKIP() << "the fault is planted in a kernel of Hopper's";
  EXPECT_EQ(compare_with_fault("none", "one_double_product").outcome.exit_status, 0);
  const Outcome outcome = compare_with_fault("slightly_wrong_entry", "one_double_product").outcome;
  EXPECT_EQ(outcome.exit_status, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("the largest error is"));
}

TEST(Compare, HoldsTheOnePieceAndResidueKernelsToTheirPromises) {
  std::vector<std::pair<const char*, const char*>> runs{{"fp64_calls", "residue_mma"}};
  if (runs_hopper_kernels()) runs = {{"fp64_calls", "residue_wgmma"}, {"tf32_calls", "tf32_wgmma"}};
  for (const auto& [scenario, kernel] : runs) {
    const Compared compared = compare(subject(scenario), {{"GEMMSHIM_SAMPLE", "0,1"}, {"GEMMSHIM_KERNEL", kernel}});
    EXPECT_EQ(compared.outcome.exit_status, 0) << compared.outcome.err;
    EXPECT_GE(compared.calls.size(), 16);
    for (const JsonValue& call : compared.calls) EXPECT_EQ(member_or<std::string>(call, "kernel", ""), kernel) << call;
  }
}

TEST(Compare, CatchesAReductionThatMissesAnEntry) {
  const Compared compared = compare_with_fault("short_vector", "reductions");
  EXPECT_EQ(compared.outcome.exit_status, 1) << compared.outcome;
}

TEST(PrecisionAudit, FlagsNanMadeFromFiniteInputs) {
  const Compared compared = compare({built_file("example_silent_nan")});
  EXPECT_THAT(compared.outcome.out, HasSubstr("1048576 entries are Inf or NaN"));
  EXPECT_EQ(compared.outcome.exit_status, 0) << compared.outcome;
  ASSERT_EQ(compared.calls.size(), 1);
  EXPECT_EQ(compared.calls[0]["precision"], "tf32");
  EXPECT_EQ(compared.calls[0]["vendor_nonfinite"].GetInt(), 1024 * 1024);
  EXPECT_EQ(member_or(compared.calls[0], "custom_nonfinite", 0), 0);
}

TEST(PrecisionAudit, TheSwitchMendsItAndTheProgramStillReadsItsOwnMode) {
  const Outcome outcome = run_preloaded(
      {.arguments = {built_file("example_silent_nan")}, .environment = {{"GEMMSHIM_PRECISION", "no-tf32"}}});
  EXPECT_EQ(outcome.out, "math mode 1: C(0, 0) is 3.40282e+37; 0 entries are Inf or NaN\n") << outcome;
}

TEST(PyTorchHeavy, TrainsToTheSameLossBitForBit) {
  const std::vector<std::string> train{"python3",    "-B",        built_file("python/examples/torch_train.py"),
                                       "--layers=2", "--steps=3", "--in-turn"};
  std::future<Outcome> running = std::async(std::launch::async, [&] { return run({.arguments = train}); });
  const Compared compared = compare(train);
  const Outcome alone = running.get();
  ASSERT_THAT(alone.out, HasSubstr("loss")) << alone;
  EXPECT_EQ(compared.outcome.exit_status, 0) << compared.outcome;
  EXPECT_EQ(compared.outcome.out, alone.out);
  EXPECT_GT(std::ranges::count_if(compared.calls, [](const JsonValue& call) { return call["route"] == "both"; }), 50);
}

}  // namespace
}  // namespace gemmshim::test
