// 1024.5 survives a product in FP32, and not one in TF32.
#include <cublas_v2.h>
#include <gmock/gmock.h>

#include "tests/preload/machine.h"
#include "tests/support/files.h"

namespace gemmshim::test {
namespace {

using testing::AnyOf;
using testing::Each;
using testing::ElementsAre;

const auto kExact = testing::Eq("0 1024.5");
const auto kRounded = AnyOf("0 1024", "0 1025");

TEST(Precision, TheLogSaysWhatLoweredEachCall) {
  const Logged run = run_steps({"side=640", "gemm_ex=77", "lt=77", "mode=1", "sgemm", "mode=3", "sgemm", "gemm_ex=68"});
  EXPECT_THAT(split_lines(run.out), Each(kRounded));
  EXPECT_THAT(run.calls({"math_mode", "precision", "lowered_by", "reason"}),
              ElementsAre("default tf32 compute_type tf32_allowed", "- tf32 compute_type tf32_allowed",
                          "tensor_op tf32 math_mode tf32_allowed", "tf32_tensor_op tf32 math_mode tf32_allowed",
                          "tf32_tensor_op tf32 math_mode tf32_allowed"));
}

TEST(Precision, ASmallCallThatAllowsTf32GetsFp32AndTheLogShowsBoth) {
  const Logged run = run_steps({"side=32", "gemm_ex=77", "lt=77", "mode=3", "sgemm", "mode=0", "sgemm"});
  if (run.calls({"reason"}).back() == "gpu_not_measured") GTEST_SKIP() << "auto routes nothing on this GPU";
  EXPECT_THAT(split_lines(run.out), ElementsAre(kExact, kExact, kExact, kExact));
  EXPECT_THAT(
      run.calls({"precision", "lowered_by", "reason"}),
      ElementsAre("fp32 compute_type faster", "fp32 compute_type faster", "fp32 math_mode faster", "fp32 - faster"));
}

TEST(Precision, TheOnePieceKernelRoundsOnlyCallsThatAllowIt) {
  const Logged run =
      run_steps({"side=704", "gemm_ex=77", "gemm_ex=68", "lt=77", "lt=68"}, {{"GEMMSHIM_KERNEL", "tf32_wgmma"}});
  if (machine().has_gpu && run.calls({"reason"}).at(0) != "forced_kernel") GTEST_SKIP() << "tf32_wgmma needs Hopper";
  EXPECT_THAT(split_lines(run.out), ElementsAre(kRounded, kExact, kRounded, kExact));
  EXPECT_THAT(run.calls({"precision", "lowered_by"}),
              ElementsAre("tf32-fp16 compute_type", "fp32-split -", "tf32-fp16 compute_type", "fp32-split -"));
}

TEST(Precision, TheTensorOpAlgorithmAndPedanticTypesKeepFp32) {
  const Logged run =
      run_steps({"gemm_ex_algorithm=99", "mode=3", "gemm_ex=69", "lt=68"}, {{"GEMMSHIM_MODE", "vendor"}});
  EXPECT_THAT(split_lines(run.out), ElementsAre(kExact, kExact, kExact));
  EXPECT_THAT(run.calls({"precision", "lowered_by"}), ElementsAre("fp32 -", "fp32 -", "fp32 -"));
}

TEST(Precision, NoTf32RestoresCublasAndTheApplicationKeepsItsMode) {
  const Logged run = run_steps({"gemm_ex=77", "lt=77", "mode=3", "sgemm", "get_mode"},
                               {{"GEMMSHIM_MODE", "vendor"}, {"GEMMSHIM_PRECISION", "no-tf32"}});
  EXPECT_THAT(split_lines(run.out), ElementsAre(kExact, kExact, kExact, "mode 3"));
  EXPECT_THAT(run.calls({"route", "precision", "restored"}),
              ElementsAre("vendor fp32 true", "vendor fp32 true", "vendor fp32 true"));
  EXPECT_EQ(run.of_type("math_mode").size(), 1);
}

TEST(Precision, NoTf32WorksWithoutALog) {
  const Logged run = run_steps({"mode=1", "sgemm"},
                               {{"GEMMSHIM_MODE", "vendor"}, {"GEMMSHIM_PRECISION", "no-tf32"}, {"GEMMSHIM_LOG", ""}});
  EXPECT_THAT(split_lines(run.out), ElementsAre(kExact));
}

TEST(Precision, NvidiasOverrideLowersEveryDoorAndIsNamedAsTheCause) {
  const Logged run = run_steps({"side=640", "sgemm", "lt=68", "legacy_sgemm"}, {{"NVIDIA_TF32_OVERRIDE", "1"}});
  EXPECT_THAT(split_lines(run.out), ElementsAre(kRounded, kRounded, kRounded));
  EXPECT_THAT(run.calls({"precision", "lowered_by"}), Each("tf32 environment"));
}

// As cuSOLVER's does. The results are cuBLAS's own, so they show that the log is right.
TEST(Precision, AHandleCanIgnoreNvidiasOverride) {
  if (CUBLAS_VER_MAJOR < 13) GTEST_SKIP() << "not every cuBLAS 12 has an environment mode";
  const Logged forced = run_steps({"environment_mode=1", "sgemm", "environment_mode=0", "sgemm"},
                                  {{"GEMMSHIM_MODE", "vendor"}, {"NVIDIA_TF32_OVERRIDE", "1"}});
  EXPECT_THAT(split_lines(forced.out), ElementsAre(kExact, kRounded));
  EXPECT_THAT(forced.calls({"precision", "lowered_by"}), ElementsAre("fp32 -", "tf32 environment"));
  const Words kernels = forced.calls({"kernel"});
  EXPECT_NE(kernels.at(0), kernels.at(1));

  const Logged forbidden = run_steps({"mode=3", "environment_mode=1", "sgemm", "environment_mode=0", "sgemm"},
                                     {{"GEMMSHIM_MODE", "vendor"}, {"NVIDIA_TF32_OVERRIDE", "0"}});
  EXPECT_THAT(split_lines(forbidden.out), ElementsAre(kRounded, kExact));
  EXPECT_THAT(forbidden.calls({"precision", "lowered_by"}), ElementsAre("tf32 math_mode", "fp32 -"));
}

TEST(Precision, FmaOnlyOutranksNvidiasOverride) {
  const Logged run = run_steps({"sgemm", "lt=68", "legacy_sgemm"},
                               {{"NVIDIA_TF32_OVERRIDE", "1"}, {"GEMMSHIM_PRECISION", "fma-only"}});
  EXPECT_THAT(split_lines(run.out), ElementsAre(kExact, kExact, kExact));
  EXPECT_THAT(run.calls({"precision", "restored"}), Each("fp32 true"));
}

TEST(Precision, ThreadsThatShareAHandleAllGetFp32) {
  const Logged run = run_steps({"side=64", "mode=3", "threads=40", "get_mode"},
                               {{"GEMMSHIM_MODE", "vendor"}, {"GEMMSHIM_PRECISION", "no-tf32"}});
  EXPECT_EQ(run.out, "0 wrong\nmode 3\n");
}

}  // namespace
}  // namespace gemmshim::test
