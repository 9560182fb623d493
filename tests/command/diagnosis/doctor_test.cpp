#include <gmock/gmock.h>

#include <filesystem>

#include "tests/command/driving.h"

namespace gemmshim::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// A copy of the command, with the fake kernels beside it, on the fake driver and cuBLAS.
class Doctor : public ::testing::Test {
 protected:
  Doctor() {
    for (const char* file : {"gemmshim", "fakes/libgemmshim.so", "fakes/libgemmshim_kernels.so"})
      fs::copy(built_file(file), folder.path());
  }

  std::string findings(int status, const std::string& program = "", Environment environment = {}) {
    environment.insert({{"LD_LIBRARY_PATH", built_file("fakes")}, {"ASAN_OPTIONS", "verify_asan_link_order=0"}});
    Command command{.arguments = {folder.file("gemmshim"), "doctor"}, .environment = environment};
    if (!program.empty()) command.arguments.push_back(program);
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.exit_status, status) << outcome;
    return outcome.out + outcome.err;
  }

  TempDir folder;
};

TEST_F(Doctor, PassesAHealthyMachine) {
  EXPECT_THAT(findings(0), ContainsRegex("ok +self-test .* gave right results"));
}

TEST_F(Doctor, FailsAWrongKernel) {
  EXPECT_THAT(findings(1, "", {{"FAKE_KERNELS_FAULT", "edge"}}), HasSubstr("SGEMM gave a wrong result"));
}

TEST_F(Doctor, FailsAMissingKernelLibrary) {
  fs::remove(folder.file("libgemmshim_kernels.so"));
  EXPECT_THAT(findings(1), ContainsRegex("FAIL +kernels"));
}

TEST_F(Doctor, PointsToCalibrateOnAnotherGpu) {
  EXPECT_THAT(findings(0, "", {{"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}, {"FAKE_CUDA_CAPABILITY", "89"}}),
              HasSubstr("gemmshim calibrate"));
}

TEST_F(Doctor, ChecksTheSettings) {
  const std::string text = findings(
      1, "",
      {{"GEMMSHIM_MOED", "auto"}, {"GEMMSHIM_POLICY", folder.file("none")}, {"GEMMSHIM_LOG", folder.file("no/log")}});
  EXPECT_THAT(text, HasSubstr("did you mean GEMMSHIM_MODE"));
  EXPECT_THAT(text, ContainsRegex("FAIL +policy"));
  EXPECT_THAT(text, ContainsRegex("FAIL +log"));
}

TEST_F(Doctor, SaysWhichCublasAProgramLoadsAndWhatIsMissed) {
  write_file(folder.file("script"), "#!/usr/bin/env -S " + built_file("doctor_sample_linked") + " -x\r\n");
  for (const std::string& program : {built_file("doctor_sample_linked"), folder.file("script")}) {
    const std::string text = findings(0, program);
    EXPECT_THAT(text, HasSubstr("it loads " + built_file("fakes/libcublas.so.12")));
    EXPECT_THAT(text, ContainsRegex("caught: [^\n]*cublasSgemm_v2"));
    EXPECT_THAT(text, HasSubstr("not seen: cublasOfALaterRelease"));
    EXPECT_THAT(text, HasSubstr("in place of cuBLAS 12"));
  }
}

TEST_F(Doctor, NamesOnlyTheCostlyRoutinesThatAreNotSpedUp) {
  EXPECT_THAT(findings(0, built_file("doctor_sample_linked")),
              HasSubstr("costly, and not sped up: cublasDtrsmBatched\n"));
}

TEST_F(Doctor, FailsAProgramThatIsOutOfReach) {
  EXPECT_THAT(findings(1, built_file("doctor_sample_static")), HasSubstr("statically linked"));
  EXPECT_THAT(findings(1, built_file("doctor_sample_holding")), HasSubstr("static copy of cuBLAS"));
  fs::copy_file(built_file("doctor_sample_linked"), folder.file("setuid"));
  fs::permissions(folder.file("setuid"), fs::perms::set_uid | fs::perms::owner_read);
  EXPECT_THAT(findings(1, folder.file("setuid")), HasSubstr("is setuid"));
  write_file(folder.file("cut"), read_file(built_file("doctor_sample_linked")).substr(0, 20));
  EXPECT_THAT(findings(1, folder.file("cut")), HasSubstr("damaged"));
}

TEST_F(Doctor, ExitsWith2OnWhatIsNoProgram) {
  write_file(folder.file("text"), "hello");
  write_file(folder.file("loop"), "#!" + folder.file("loop"));
  EXPECT_THAT(findings(2, "no-such-program"), HasSubstr("there is no program"));
  EXPECT_THAT(findings(2, folder.path()), HasSubstr("not a regular file"));
  EXPECT_THAT(findings(2, folder.file("text")), HasSubstr("neither an executable nor a script"));
  EXPECT_THAT(findings(2, folder.file("loop")), HasSubstr("all scripts"));
}

}  // namespace
}  // namespace gemmshim::test
