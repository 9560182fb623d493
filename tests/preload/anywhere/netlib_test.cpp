// Netlib's testers, from Debian's libblas-test, through programs/blas_adapter.cpp.
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "tests/preload/machine.h"
#include "tests/support/files.h"

namespace gemmshim::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string lowercase(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

Logged run_tester(const std::string& name, const std::string& input, const std::string& directory) {
  const std::string programs = machine().programs;
  const Environment environment{{"GEMMSHIM_MODE", "custom"},
                                {"LD_PRELOAD", "SHIM " + programs + "/libpreload_blas_adapter.so"}};
  return run_logged({{programs + "/netlib/" + name}, environment, input, directory});
}

// The tester reads a file's name and unit for its summary and its snapshot, three flags, the threshold, then the sizes,
// alphas and betas, each after their count, and last the routines to test.
std::string level3_input(const std::string& routine) {
  const std::string scalars = routine[0] == 'C' || routine[0] == 'Z'
                                  ? "3\n(0.0,0.0) (1.0,0.0) (0.7,-0.9)\n3\n(0.0,0.0) (1.0,0.0) (1.3,-1.1)\n"
                                  : "3\n0.0 1.0 0.7\n3\n0.0 1.0 1.3\n";
  return "'summary'\n6\n'snapshot'\n-1\nF\nF\nT\n16.0\n4\n0 1 9 65\n" + scalars + (routine + ' ').substr(0, 6) + " T\n";
}

// `routine` is in capitals. Returns the log.
Logged run_level3_tester(const std::string& routine) {
  const TempDir folder;
  Logged run = run_tester("xblat3" + lowercase(routine.substr(0, 1)), level3_input(routine), folder.path());
  const std::string summary = read_file(folder.file("summary"));
  EXPECT_THAT(summary, ContainsRegex(routine + " +PASSED THE TESTS OF ERROR-EXITS"));
  EXPECT_THAT(summary, ContainsRegex(routine + " +PASSED THE COMPUTATIONAL TESTS"));
  return run;
}

std::string entry_point_of(const std::string& routine) {
  return "cublas" + routine.substr(0, 1) + lowercase(routine.substr(1)) + "_v2";
}

void check_gemm(const std::string& routine) {
  const Logged run = run_level3_tester(routine);
  EXPECT_THAT(run.calls({"fn", "route"}), Contains(entry_point_of(routine) + " custom"));
  EXPECT_THAT(run.calls({"reason"}), Each(AnyOf("mode_custom", "empty_call", "invalid_call")));
}

void check_level1(const std::string& tester, const Words& entry_points, const Words& unnumbered = {}) {
  const Logged run = run_tester(tester, "", "");
  EXPECT_THAT(run.out, HasSubstr("PASS"));
  EXPECT_THAT(run.out, Not(HasSubstr("FAIL")));
  for (const std::string& name : entry_points)
    EXPECT_THAT(run.calls({"fn", "route"}), Contains("cublas" + name + "_v2 custom"));
  for (const std::string& name : unnumbered)
    EXPECT_THAT(run.other_calls({"fn", "route"}), Contains("cublas" + name + "_v2 custom"));
}

TEST(HeavyNetlib, SgemmPasses) { check_gemm("SGEMM"); }
TEST(HeavyNetlib, DgemmPasses) { check_gemm("DGEMM"); }
TEST(HeavyNetlib, CgemmPasses) { check_gemm("CGEMM"); }
TEST(HeavyNetlib, ZgemmPasses) { check_gemm("ZGEMM"); }

using HeavyNetlibLevel3 = testing::TestWithParam<std::string>;

// Only a call with an unknown letter has no reason.
TEST_P(HeavyNetlibLevel3, PassesOnOurKernels) {
  const Logged run = run_level3_tester(GetParam());
  EXPECT_THAT(run.other_calls({"fn", "route"}),
              Contains(entry_point_of(GetParam()) + " custom").Times(testing::Ge(150)));
  const Words reasons = run.other_calls({"reason"});
  EXPECT_THAT(std::set(reasons.begin(), reasons.end()), ElementsAre("-", "empty_call", "invalid_call", "mode_custom"));
}

INSTANTIATE_TEST_SUITE_P(Routines, HeavyNetlibLevel3,
                         testing::Values("SSYRK", "SSYR2K", "SSYMM", "STRMM", "STRSM", "CSYRK", "CHERK", "CSYR2K",
                                         "CHER2K", "CSYMM", "CHEMM", "CTRMM", "CTRSM", "DSYRK", "DSYR2K", "DSYMM",
                                         "DTRMM", "DTRSM", "ZSYRK", "ZHERK", "ZSYR2K", "ZHER2K", "ZSYMM", "ZHEMM",
                                         "ZTRMM", "ZTRSM"),
                         [](const auto& test) { return test.param; });

TEST(Netlib, SingleReductionsPass) { check_level1("xblat1s", {"Sasum", "Snrm2", "Sdot", "Isamax"}); }
TEST(Netlib, DoubleReductionsPass) { check_level1("xblat1d", {"Dasum", "Dnrm2", "Ddot", "Idamax"}); }
TEST(Netlib, ComplexReductionsPass) { check_level1("xblat1c", {"Scasum", "Scnrm2"}, {"Cdotu", "Cdotc", "Icamax"}); }
TEST(Netlib, DoubleComplexReductionsPass) {
  check_level1("xblat1z", {"Dzasum", "Dznrm2"}, {"Zdotu", "Zdotc", "Izamax"});
}

}  // namespace
}  // namespace gemmshim::test
