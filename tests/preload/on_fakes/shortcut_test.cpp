// With the log off, forwarded calls skip the decision. Here our kernels add 1 to the last entry, which shows who ran.
#include <gmock/gmock.h>

#include "tests/preload/machine.h"
#include "tests/support/files.h"

namespace gemmshim::test {
namespace {

constexpr const char* kInTf32 = "0 1025";
constexpr const char* kByCublas = "0 1024.5";
constexpr const char* kByUs = "0 1025.5";

// At this size we beat cuBLAS in FP32, and not in TF32.
constexpr const char* kMiddling = "side=640";

const Environment::value_type kWithEnvironmentMode{"FAKE_CUBLAS_MINOR", "9"};

Words run_unlogged(Words steps, Environment environment = {}) {
  environment.merge(Environment{{"GEMMSHIM_LOG", ""}, {"FAKE_KERNELS_FAULT", "edge"}});
  steps.insert(steps.begin(), kMiddling);
  return split_lines(run_steps(std::move(steps), std::move(environment)).out);
}

// What the second of two such calls asks of cuBLAS and the driver.
std::string questions_of_repeated(const std::string& step, const Environment& environment) {
  return run_unlogged({step, "forget_questions", step, "questions"}, environment).back();
}

TEST(Shortcut, ARepeatedCallAsksOnlyWhatCouldChangeItsRoute) {
  EXPECT_EQ(questions_of_repeated("sgemm", {{"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}}), "0 asked");
  EXPECT_EQ(questions_of_repeated("sgemm", {{"NVIDIA_TF32_OVERRIDE", "1"}, kWithEnvironmentMode}), "2 asked");
  EXPECT_EQ(questions_of_repeated("lt=77", {{"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}}), "1 asked");
  EXPECT_EQ(questions_of_repeated("lt=75", {}), "1 asked");
  EXPECT_EQ(run_unlogged({"mode=3", "sgemm", "forget_questions", "sgemm", "questions"}).back(), "1 asked");
}

TEST(Shortcut, TheFirstLtCallOfItsTypesIsDecidedInFull) {
  EXPECT_NE(run_unlogged({"forget_questions", "lt=75", "questions"}).back(), questions_of_repeated("lt=75", {}));
}

TEST(Shortcut, AmongUnlikeGpusTheDriverIsStillAsked) {
  const Environment unlike{{"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}, {"FAKE_CUDA_SECOND_GPU_NAME", "NVIDIA H200"}};
  EXPECT_EQ(questions_of_repeated("sgemm", unlike), "5 asked");
}

TEST(Shortcut, FollowsTheMathMode) {
  EXPECT_EQ(run_unlogged({"mode=3", "sgemm", "sgemm", "mode=0", "sgemm", "mode=3", "sgemm"}),
            (Words{kInTf32, kInTf32, kByUs, kInTf32}));
}

TEST(Shortcut, FollowsTheEnvironmentMode) {
  EXPECT_EQ(run_unlogged({"sgemm", "sgemm", "environment_mode=1", "sgemm", "environment_mode=0", "sgemm"},
                         {{"NVIDIA_TF32_OVERRIDE", "1"}, kWithEnvironmentMode}),
            (Words{kInTf32, kInTf32, kByUs, kInTf32}));
}

// Whether C is read can change which path is faster.
TEST(Shortcut, DecidesAgainWhenBetaBecomesZeroOrStopsBeingIt) {
  const auto questions = [](const std::string& first, const std::string& second) {
    return run_unlogged({"side=600", first, "forget_questions", second, "questions"}).back();
  };
  EXPECT_EQ(questions("dgemm_beta=0", "dgemm_beta=0"), "1 asked");
  EXPECT_EQ(questions("dgemm_beta=1", "dgemm_beta=2"), "1 asked");
  EXPECT_EQ(questions("dgemm_beta=0", "dgemm_beta=1"), "6 asked");
  EXPECT_EQ(questions("dgemm_beta=1", "dgemm_beta=0"), "6 asked");
}

TEST(Shortcut, ARepeatedCallOfLevel3AsksOnlyWhatCouldChangeItsRoute) {
  EXPECT_EQ(questions_of_repeated("ssymm", {{"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}}), "0 asked");
  EXPECT_EQ(run_unlogged({"mode=3", "ssymm", "forget_questions", "ssymm", "questions"}).back(), "1 asked");
  EXPECT_EQ(run_unlogged({"side=8", "mode=3", "ssymm", "mode=2", "forget_questions", "ssymm", "questions"}).back(),
            "6 asked");
}

// The first call is only logged, but its function must not be left to cuBLAS for good.
TEST(Shortcut, ACallOfLevel3IsDecidedAfterOneWithAnUnknownFlag) {
  EXPECT_NE(run_unlogged({"ssymm_uplo=3", "forget_questions", "ssymm", "questions"}).back(), "0 asked");
}

TEST(Shortcut, TellsComputeTypesApart) {
  EXPECT_EQ(run_unlogged({"gemm_ex=77", "gemm_ex=68", "lt=77", "lt=68"}), (Words{kInTf32, kByUs, kInTf32, kByUs}));
  EXPECT_EQ(run_unlogged({"lt=77"}, {{"NVIDIA_TF32_OVERRIDE", "0"}}), Words{kByUs});
}

TEST(Shortcut, AForwardedTf32CallHidesNoOtherShape) {
  EXPECT_EQ(run_unlogged({"gemm_ex=77", "lt=77", "side=8", "gemm_ex=77", "lt=77"}),
            (Words{kInTf32, kInTf32, kByUs, kByUs}));
}

Words run_unlogged_halves(Words products) {
  return split_lines(
      run_half_products(std::move(products), {{"GEMMSHIM_LOG", ""}, {"FAKE_KERNELS_FAULT", "edge"}}).out);
}

TEST(Shortcut, AForwardedHalfProductAsksAtMostForItsTypeAndLeadingDimensions) {
  const auto questions = [](const std::string& product) {
    return run_unlogged_halves({product, product, "questions"}).back();
  };
  EXPECT_EQ(questions("gemm_ex,bf16,64x64x64"), "0 asked");
  EXPECT_EQ(questions("hgemm,f16,64x64x64,device"), "0 asked");
  EXPECT_EQ(questions("hgemm,f16,63x64x64,beta"), "0 asked");
  EXPECT_EQ(questions("lt,bf16,64x64x64,bias"), "4 asked");
}

TEST(Shortcut, AForwardedHalfProductHidesNoneThatIsRouted) {
  EXPECT_EQ(run_unlogged_halves({"lt,bf16,64x64x64", "lt,bf16,2047x2048x1024,no_sum",
                                 "hgemm,f16,2047x2048x1024,no_sum,device", "hgemm,f16,2047x2048x1024,no_sum"}),
            (Words{"0 0 wrong", "0 1 wrong", "0 0 wrong", "0 1 wrong"}));
}

TEST(Shortcut, ForgetsAReasonThatMayPass) {
  EXPECT_EQ(run_unlogged({"sm_target=8", "sgemm", "sm_target=0", "sgemm"}), (Words{kByCublas, kByUs}));
}

TEST(Shortcut, IsNotTakenUnderOptionsThatChangeSuchCalls) {
  const Words steps{"mode=3", "sgemm", "sgemm", "lt=77"};
  for (const auto& option :
       Environment{{"GEMMSHIM_MODE", "custom"}, {"GEMMSHIM_PRECISION", "no-tf32"}, {"GEMMSHIM_KERNEL", "fma_tiled"}}) {
    EXPECT_EQ(run_unlogged(steps, {option}), Words(3, kByUs)) << option.first;
  }
  EXPECT_EQ(run_unlogged({"mode=3", "sgemm", "sgemm", "mode=0", "sgemm", "sgemm"}, {{"GEMMSHIM_CALLS", "1..3"}}),
            (Words{kInTf32, kInTf32, kByUs, kByCublas}));
}

}  // namespace
}  // namespace gemmshim::test
