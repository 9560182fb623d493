// `gemmshim profile` on output that Nsight Compute wrote, and with a script in its place.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "tests/command/driving.h"
#include "tools/gemmshim/frame/failure.h"
#include "tools/gemmshim/profile/diagnosis.h"

namespace gemmshim::profile {
namespace {

using testing::HasSubstr;

std::string recording(const std::string& name) { return test::source_file("tests/data/ncu/" + name); }

std::string tables_from(const std::string& name) {
  const test::Outcome outcome = test::gemmshim({"profile", "--from", recording(name)});
  EXPECT_EQ(outcome.exit_status, 0) << outcome;
  return test::squeezed(outcome.out);
}

// From `gemmshim profile 2048x2048x2048 --transa T --save` on an H200.
TEST(RecordedProfile, SetsBothSidesOfALargeProductSideBySide) {
  const std::string tables = tables_from("large.csv");
  for (const char* text : {"gemmshim 20.2 us split_pack", "time 71.7 us 346 us", "DRAM throughput 20% 3%",
                           "warps achieved 17% 12%", "tensor pipe 86% 0%", "top stall barrier not_selected",
                           "cuBLAS takes 3.77 times as long. The gap is in issue."}) {
    EXPECT_THAT(tables, HasSubstr(text));
  }
}

// From `gemmshim profile 11008x4x4096 --transa T --kernel fma_tiled --save`: 86 blocks on 132 SMs.
TEST(RecordedProfile, BlamesTooFewBlocksOnOccupancy) {
  const std::string tables = tables_from("skinny.csv");
  EXPECT_THAT(tables, HasSubstr("cuBLAS takes 78.4 us, and is held by memory"));
  EXPECT_THAT(tables, HasSubstr("gemmshim takes 6.17 times as long. The gap is in occupancy."));
}

TEST(NcuOutput, SurvivesQuotesThousandsWindowsLinesAndMissingValues) {
  const auto kernels = parse_ncu_output(
      "==PROF== Connected\r\n\"ID\",\"Kernel Name\",\"gpu__time_duration.sum\",\"other\"\r\n\"\",\"\",\"ns\",\"%\"\r\n"
      "\"0\",\"f<1, \"\"a\"\">()\",\"1,234,500\",\"n/a\"\r\n\"1\",\"cut");
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(kernels[0].name, "f<1, \"a\">()");
  EXPECT_EQ(kernels[0].microseconds(), 1234.5);
  EXPECT_EQ(kernels[0].metric("other"), std::nullopt);
}

TEST(NcuOutput, CutAnywhereGivesTablesOrAnError) {
  const std::string text = test::read_file(recording("large.csv"));
  int refused = 0;
  for (std::size_t size = 0; size < text.size(); size += 499) {
    try {
      EXPECT_EQ(compare_profiles(parse_ncu_output(text.substr(0, size))).size(), 3);
    } catch (const BadInput&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

Limit limit_with(double dram, double fma, double sms_busy, double warps, const std::string& stall) {
  return diagnose({"kernel",
                   {{"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", dram},
                    {"sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed", fma},
                    {"sm__cycles_active.avg", sms_busy},
                    {"sm__cycles_elapsed.avg", 100},
                    {"sm__warps_active.avg.pct_of_peak_sustained_active", warps},
                    {"smsp__average_warps_issue_stalled_selected_per_issue_active.ratio", 1},
                    {"smsp__average_warps_issue_stalled_" + stall + "_per_issue_active.ratio", 0.9}}})
      .limit;
}

TEST(Diagnosis, FollowsTheManualsTable) {
  EXPECT_EQ(limit_with(85, 65, 99, 10, "barrier"), Limit::memory);
  EXPECT_EQ(limit_with(65, 85, 99, 10, "long_scoreboard"), Limit::issue);
  EXPECT_EQ(limit_with(10, 10, 25, 90, "barrier"), Limit::occupancy);
  EXPECT_EQ(limit_with(10, 10, 99, 10, "barrier"), Limit::issue);
  EXPECT_EQ(limit_with(10, 10, 99, 10, "long_scoreboard"), Limit::occupancy);
  EXPECT_EQ(limit_with(10, 10, 99, 60, "long_scoreboard"), Limit::memory);
}

class ProfileCommand : public testing::Test {
 protected:
  // The script notes its arguments, and writes `output` where ncu would.
  test::Outcome profile_with(const std::string& output) {
    const std::string script = folder_.file("ncu");
    test::write_file(folder_.file("output"), output);
    test::write_file(script,
                     "#!/bin/sh\ncd \"${0%/*}\"; echo \"$@\" >arguments\n"
                     "for word; do case $word in --log-file=*) cp output \"${word#*=}\";; esac; done\n");
    chmod(script.c_str(), S_IRWXU);
    return test::gemmshim({"profile", "64x32x16", "--transa", "T", "--ncu", script, "--save", folder_.file("saved")});
  }

  test::TempDir folder_;
};

TEST_F(ProfileCommand, RunsItselfUnderNcuAndLeavesTheClocksAlone) {
  const std::string output = test::read_file(recording("large.csv"));
  const test::Outcome outcome = profile_with(output);
  EXPECT_EQ(test::squeezed(outcome.out), tables_from("large.csv")) << outcome;
  const std::string arguments = test::read_file(folder_.file("arguments"));
  EXPECT_THAT(arguments, HasSubstr("--clock-control=none"));
  EXPECT_THAT(arguments, HasSubstr("/gemmshim profile --launch-only 64x32x16 --transa T"));
  EXPECT_EQ(test::read_file(folder_.file("saved")), output);
}

TEST_F(ProfileCommand, SaysHowToGetPermission) {
  const test::Outcome outcome = profile_with("==ERROR== ERR_NVGPUCTRPERM\n");
  EXPECT_EQ(outcome.exit_status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("NVreg_RestrictProfilingToAdminUsers=0"));
}

TEST_F(ProfileCommand, SaysWhatIsWrongWithItsInput) {
  const std::pair<std::vector<std::string>, const char*> cases[]{
      {{"profile", "64x64x64", "--ncu", folder_.file("absent")}, "Install Nsight Compute"},
      {{"profile", "64x64x64", "--type", "i8"}, "no kernel can take this call"},
      {{"profile", "64x64", "--op", "trsm", "--ncu", folder_.file("absent")}, "Install Nsight Compute"},
      {{"profile", "64x64", "--op", "trsm", "--type", "f64", "--ncu", folder_.file("absent")},
       "Install Nsight Compute"},
      {{"profile", "63x64x64", "--type", "bf16", "--ncu", folder_.file("absent")}, "Install Nsight Compute"},
      {{"profile", "64x64", "--op", "syrk", "--lda", "63"}, "invalid_call"},
      {{"profile"}, "a size is missing"},
      {{"profile", "--from", folder_.path()}, "cannot read"},
      {{"profile", "--from", "/dev/null"}, "no profiled kernel"},
  };
  for (const auto& [arguments, message] : cases) {
    const test::Outcome outcome = test::gemmshim(arguments);
    EXPECT_EQ(outcome.exit_status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace gemmshim::profile
