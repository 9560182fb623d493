// How the shim and the command find, use and refuse a saved profile, on the fake driver.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "shim/config/known_gpu.h"
#include "tests/command/driving.h"
#include "tests/fakes/cards/simulated_card.h"
#include "tests/preload/machine.h"
#include "tools/gemmshim/calibrate/profile_text.h"

namespace gemmshim::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string& calibrated_text() {
  static const std::string text = [] {
    SimulatedCard card(kSlowFp64Card);
    return calibrate::format_profile({calibrate::calibrate(card, card.request()).profile, false, "13.1.0"});
  }();
  return text;
}

std::string with(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

class SavedProfiles : public testing::Test {
 protected:
  SavedProfiles() {
    fs::create_directory(folder_);
    write_file(path_, calibrated_text());
  }

  [[nodiscard]] Environment on_the_card(Environment environment = {}) const {
    environment.insert({{"XDG_CONFIG_HOME", home_.path()},
                        {"FAKE_CUDA_GPU_NAME", kSlowFp64Card.name},
                        {"FAKE_CUDA_CAPABILITY", "89"}});
    return environment;
  }

  [[nodiscard]] Logged two_calls(const Environment& environment = {}, int exit_status = 0) const {
    return run_steps({"sgemm", "dasum=3"}, on_the_card(environment), exit_status);
  }

  void expect_used(const Environment& environment = {}) const {
    const Logged run = two_calls(environment);
    EXPECT_EQ(run.out, "0 1024.5\n0 6\n");
    EXPECT_EQ(run.err, "");
    EXPECT_THAT(run.calls({"route", "reason"}), ElementsAre("custom faster", "custom faster"));
  }

  // With one line that holds `words`, or in silence if there are none.
  void expect_forwarded(const std::string& words, const Environment& environment = {}) const {
    const Logged run = two_calls(environment);
    EXPECT_EQ(run.out, "0 1024.5\n0 6\n");
    EXPECT_THAT(run.calls({"reason"}), ElementsAre("gpu_not_measured", "gpu_not_measured")) << words;
    if (words.empty()) {
      EXPECT_EQ(run.err, "");
    } else {
      EXPECT_THAT(split_lines(run.err), ElementsAre(AllOf(HasSubstr(words), HasSubstr("gemmshim calibrate"))));
    }
  }

  TempDir home_;
  std::string folder_ = home_.file("gemmshim");
  std::string path_ = folder_ + "/" + profile_file_name({kSlowFp64Card.name, 89, 132}, {});
};

TEST_F(SavedProfiles, AreFoundInTheUsersFolderOrByTheVariable) {
  expect_used();
  expect_used({{"XDG_CONFIG_HOME", "/nowhere"}, {"GEMMSHIM_GPU_PROFILE", folder_}});
  expect_used({{"XDG_CONFIG_HOME", "/nowhere"}, {"GEMMSHIM_GPU_PROFILE", path_}});
  fs::create_directory_symlink(home_.path(), home_.file(".config"));
  expect_used({{"XDG_CONFIG_HOME", ""}, {"HOME", home_.path()}});
}

TEST_F(SavedProfiles, AreNotLookedForOnAnotherCardOrWhenTurnedOff) {
  expect_forwarded("", {{"GEMMSHIM_GPU_PROFILE", "off"}});
  expect_forwarded("", {{"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}});
  expect_forwarded("", {{"GEMMSHIM_PORTABLE", "1"}});
}

TEST_F(SavedProfiles, OfAnotherCardGetOneLine) {
  expect_forwarded("another GPU", {{"GEMMSHIM_GPU_PROFILE", path_}, {"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}});
  expect_forwarded("another GPU", {{"GEMMSHIM_GPU_PROFILE", path_}, {"GEMMSHIM_PORTABLE", "1"}});
  expect_forwarded("the folder has no nvidia-l4-132sm-",
                   {{"GEMMSHIM_GPU_PROFILE", folder_}, {"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}});
  expect_forwarded("cannot read it", {{"GEMMSHIM_GPU_PROFILE", home_.file("none")}});
  // A GPU that the process does not use is no cause for a line.
  expect_used({{"GEMMSHIM_GPU_PROFILE", path_}, {"FAKE_CUDA_SECOND_GPU_NAME", "NVIDIA L4"}});
}

TEST_F(SavedProfiles, OfAnotherBuildAreStale) {
  fs::remove(path_);
  write_file(with(path_, kernel_set_name(), "0"), with(calibrated_text(), kernel_set_name(), "0"));
  expect_forwarded("stale");
  EXPECT_THAT(two_calls({{"GEMMSHIM_STRICT", "1"}}, 2).err, HasSubstr("stale"));
  write_file(path_, calibrated_text());
  expect_used();
}

TEST_F(SavedProfiles, ThatAreDamagedGetOneLine) {
  const std::string& text = calibrated_text();
  const std::pair<std::string, std::string> cases[] = {
      {"", "damaged"},
      {text.substr(0, text.find("[hurdles]")), "'hurdles' is missing"},
      {text.substr(0, text.size() - 9), "not TOML"},
      {with(text, "format = 1", "format = 2"), "newer gemmshim"},
      {with(text, "sm_count = 132", "sm_count = 66"), "another GPU"},
      {with(text, "fma_tiled = [", "fma_tiled = [1, "), "expected 5 numbers"},
      {with(text, "turn_us = ", "turn_us = nan #"), "turn_us"},
      {with(text, "memory_bytes_per_us = ", "memory_bytes_per_us = -"), "positive"},
      {with(text, "\"fp32_dots\"", "\"fp32_dot\""), "did you mean 'fp32_dots'"},
      {text + "extra = 1\n", "unknown key"}};
  for (const auto& [damaged, words] : cases) {
    write_file(path_, damaged);
    expect_forwarded(words);
  }
}

TEST_F(SavedProfiles, AreNotReadFromAPipe) {
  fs::remove(path_);
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  const std::fstream silent_writer(path_, std::ios::in | std::ios::out);
  expect_forwarded("not a regular file");
}

TEST_F(SavedProfiles, KeepAKernelThatDidNotPassOutOfEveryMode) {
  write_file(path_, with(calibrated_text(), ", \"reduce_one_launch\"", ""));
  for (const char* mode : {"auto", "custom"})
    EXPECT_THAT(two_calls({{"GEMMSHIM_MODE", mode}}).calls({"route"}), ElementsAre("custom", "vendor"));
}

TEST_F(SavedProfiles, KeepAKernelThatDidNotPassOutOnceTheyAreStale) {
  write_file(path_, with(with(calibrated_text(), kernel_set_name(), "0"), "\"reduce_one_launch\"", "\"gone\""));
  EXPECT_THAT(two_calls({{"GEMMSHIM_MODE", "custom"}}).calls({"route"}), ElementsAre("custom", "vendor"));
}

TEST_F(SavedProfiles, AreUsedByExplain) {
  const Json found(gemmshim({"explain", "--json", "4096x4096x4096"}, "", on_the_card()).out);
  EXPECT_EQ(found.text("/gpu_profile"), path_);
  EXPECT_THAT(found.text("/kernel"), testing::EndsWith("_mma"));
  EXPECT_THAT(gemmshim({"explain", "8x8x8", "--gpu", "h200"}, "", on_the_card()).out, HasSubstr("built in"));
  EXPECT_THAT(gemmshim({"explain", "8x8x8", "--gpu", "NVIDIA L4"}, "", on_the_card()).out,
              HasSubstr("gemmshim calibrate"));
  EXPECT_THAT(gemmshim({"explain", "8x8x8", "--gpu-profile", path_}, "", {{"GEMMSHIM_PORTABLE", "1"}}).err,
              HasSubstr("without GEMMSHIM_PORTABLE"));
  write_file(path_, "format = 1");
  EXPECT_EQ(gemmshim({"explain", "8x8x8", "--gpu-profile", path_}).exit_status, 2);
}

TEST_F(SavedProfiles, AreNamedByDoctor) {
  const TempDir installed;
  for (const char* file : {"gemmshim", "fakes/libgemmshim.so", "fakes/libgemmshim_kernels.so"})
    fs::copy(built_file(file), installed.path());
  const Command doctor{
      {installed.file("gemmshim"), "doctor"},
      on_the_card({{"LD_LIBRARY_PATH", built_file("fakes")}, {"ASAN_OPTIONS", "verify_asan_link_order=0"}})};
  const Outcome healthy = run(doctor);
  EXPECT_EQ(healthy.exit_status, 0) << healthy;
  EXPECT_THAT(healthy.out, HasSubstr("calibrated against cuBLAS 13.1.0 in " + path_));
  write_file(path_, "format = 1");
  EXPECT_THAT(run(doctor).out, testing::ContainsRegex("FAIL +GPU 0.*damaged"));
}

TEST(Run, NamesTheProfileInFullForAProgramThatChangesDirectory) {
  const auto seen_as = [](const char* value) {
    return gemmshim({"run", "--", "printenv", "GEMMSHIM_GPU_PROFILE"}, "", {{"GEMMSHIM_GPU_PROFILE", value}}).out;
  };
  EXPECT_THAT(seen_as("card.toml"), AllOf(testing::StartsWith("/"), testing::EndsWith("/card.toml\n")));
  EXPECT_EQ(seen_as("off"), "off\n");
}

TEST(BuiltInProfiles, ComeBackFromAFileWithEveryConstantAsItWas) {
  ASSERT_FALSE(gpu_profiles().empty());
  for (const GpuProfile& built_in : gpu_profiles()) {
    const GpuProfile read = parse_profile(gemmshim({"calibrate", "--built-in", built_in.chip}).out).gpu;
    EXPECT_EQ(constants_of(read.models), constants_of(built_in.models));
    DeviceInfo device = device_of(read);
    device.profile = &built_in;
    EXPECT_EQ(device, describe_device(built_in.name, built_in.compute_capability, built_in.sm_count));
    EXPECT_EQ(calibrate::format_profile({read}), calibrate::format_profile({built_in}));
    EXPECT_FALSE(read.has_hurdles);
  }
}

TEST(Calibrate, RefusesVariablesThatWouldMisleadIt) {
  for (const char* variable : {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                               "CUBLAS_EMULATE_DOUBLE_PRECISION", "CUDA_LAUNCH_BLOCKING"}) {
    const auto error_under = [&](const char* value) {
      return gemmshim({"calibrate"}, "", {{variable, value}, {"CUDA_VISIBLE_DEVICES", "-1"}}).err;
    };
    EXPECT_THAT(error_under("1"), HasSubstr(variable));
    EXPECT_THAT(error_under("0"), HasSubstr("driver"));
  }
}

TEST(Calibrate, WithNoGpuSaysSoAndWritesNothing) {
  const TempDir home;
  const Outcome outcome =
      gemmshim({"calibrate"}, "", {{"XDG_CONFIG_HOME", home.path()}, {"CUDA_VISIBLE_DEVICES", "-1"}});
  EXPECT_EQ(outcome.exit_status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("driver"));
  EXPECT_TRUE(fs::is_empty(home.path()));
}

}  // namespace
}  // namespace gemmshim::test
