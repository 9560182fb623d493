// Netlib's testers, from Debian's libblas-test, through programs/blas_adapter.cpp.
#include <gmock/gmock.h>

#include "tests/preload/machine.h"
#include "tests/support/files.h"

namespace gemmshim::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Logged run_tester(const std::string& name, const std::string& input, const std::string& directory) {
  const std::string programs = machine().programs;
  const Environment environment{{"GEMMSHIM_MODE", "custom"},
                                {"LD_PRELOAD", "SHIM " + programs + "/libpreload_blas_adapter.so"}};
  return run_logged({{programs + "/netlib/" + name}, environment, input, directory});
}

// The tester reads a file's name and unit for its summary and its snapshot, three flags, the threshold, then the sizes,
// alphas and betas, each after their count, and last the routines to test.
std::string level3_input(const std::string& routine) {
  const std::string scalars = routine[0] == 'C'
                                  ? "3\n(0.0,0.0) (1.0,0.0) (0.7,-0.9)\n3\n(0.0,0.0) (1.0,0.0) (1.3,-1.1)\n"
                                  : "3\n0.0 1.0 0.7\n3\n0.0 1.0 1.3\n";
  return "'summary'\n6\n'snapshot'\n-1\nF\nF\nT\n16.0\n4\n0 1 9 65\n" + scalars + routine + "  T\n";
}

void check_level3(const std::string& tester, const std::string& routine, const std::string& entry_point) {
  const TempDir folder;
  const Logged run = run_tester(tester, level3_input(routine), folder.path());
  const std::string summary = read_file(folder.file("summary"));
  EXPECT_THAT(summary, ContainsRegex(routine + " +PASSED THE TESTS OF ERROR-EXITS"));
  EXPECT_THAT(summary, ContainsRegex(routine + " +PASSED THE COMPUTATIONAL TESTS"));
  EXPECT_THAT(run.calls({"fn", "route"}), Contains(entry_point + " custom"));
  EXPECT_THAT(run.calls({"reason"}), testing::Each(testing::AnyOf("mode_custom", "empty_call", "invalid_call")));
}

void check_level1(const std::string& tester, const Words& entry_points) {
  const Logged run = run_tester(tester, "", "");
  EXPECT_THAT(run.out, HasSubstr("PASS"));
  EXPECT_THAT(run.out, Not(HasSubstr("FAIL")));
  for (const std::string& name : entry_points)
    EXPECT_THAT(run.calls({"fn", "route"}), Contains("cublas" + name + "_v2 custom"));
}

TEST(HeavyNetlib, SgemmPasses) { check_level3("xblat3s", "SGEMM", "cublasSgemm_v2"); }
TEST(HeavyNetlib, DgemmPasses) { check_level3("xblat3d", "DGEMM", "cublasDgemm_v2"); }
TEST(HeavyNetlib, CgemmPasses) { check_level3("xblat3c", "CGEMM", "cublasCgemm_v2"); }
TEST(Netlib, SingleReductionsPass) { check_level1("xblat1s", {"Sasum", "Snrm2", "Sdot", "Isamax"}); }
TEST(Netlib, DoubleReductionsPass) { check_level1("xblat1d", {"Dasum", "Dnrm2", "Ddot", "Idamax"}); }
TEST(Netlib, ComplexReductionsPass) { check_level1("xblat1c", {"Scasum", "Scnrm2"}); }
TEST(Netlib, DoubleComplexReductionsPass) { check_level1("xblat1z", {"Dzasum", "Dznrm2"}); }

}  // namespace
}  // namespace gemmshim::test
