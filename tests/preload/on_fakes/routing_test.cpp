#include <cublas_v2.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/preload/machine.h"
#include "tests/support/files.h"

namespace gemmshim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

constexpr const char* kRight = "0 1024.5\n";

Logged run_custom(Words steps, Environment environment = {}, int exit_status = 0) {
  environment["GEMMSHIM_MODE"] = "custom";
  return run_steps(std::move(steps), std::move(environment), exit_status);
}

// A copy of the shim with no kernel library beside it.
std::string lone_shim(const TempDir& folder) {
  std::filesystem::copy_file(machine().shim, folder.file("libgemmshim.so"));
  return folder.file("libgemmshim.so");
}

TEST(Routing, WithNoSettingTheShimIsSilent) {
  const Logged run = run_steps({"sgemm", "dasum=3"}, {{"GEMMSHIM_LOG", ""}});
  EXPECT_EQ(run.out, "0 1024.5\n0 6\n");
  EXPECT_EQ(run.err, "");
}

TEST(Routing, AutoForwardsOnAGpuThatWasNotMeasured) {
  const Logged run =
      run_steps({"sgemm", "dasum=3"}, {{"FAKE_CUDA_GPU_NAME", "NVIDIA L4"}, {"FAKE_CUDA_CAPABILITY", "89"}});
  EXPECT_THAT(run.calls({"reason"}), ElementsAre("gpu_not_measured", "gpu_not_measured"));
}

TEST(Routing, AComplexProductIsRoutedWithItsConjugationAndScalars) {
  const Logged run = run_custom({"cgemm=64"});
  EXPECT_EQ(run.out, "0 448 64\n");
  EXPECT_THAT(run.calls({"route", "precision"}), ElementsAre("custom fp32"));
}

TEST(Routing, CompareModeFindsOneWrongPartOfAComplexEntry) {
  const auto largest_error = [](const char* fault) {
    const Logged run = run_steps({"cgemm=64"}, {{"GEMMSHIM_MODE", "compare"}, {"FAKE_KERNELS_FAULT", fault}});
    EXPECT_EQ(run.out, "0 448 64\n");
    return std::stod(run.calls({"custom_error_max"}).at(0));
  };
  EXPECT_EQ(largest_error(""), 0);
  EXPECT_GT(largest_error("edge"), 1000);
}

TEST(Routing, TheStreamIsReadOnEachCall) {
  EXPECT_THAT(run_custom({"sgemm", "stream=2", "sgemm", "stream=1", "sgemm"}).calls({"stream"}),
              ElementsAre("0x0", "0x2", "0x1"));
}

TEST(Routing, AnLtAttributeOfALaterReleaseIsLeftToCublas) {
  EXPECT_THAT(run_custom({"lt_attribute=60"}).calls({"route", "reason"}), ElementsAre("vendor lt_attribute"));
}

TEST(Routing, BatchInvarianceIsLeftToCublasHoweverItIsAskedFor) {
  EXPECT_THAT(run_custom({"lt_attribute=41"}).calls({"route", "reason"}), ElementsAre("vendor lt_attribute"));
  EXPECT_THAT(run_custom({"sgemm", "lt=68", "dasum=3"}, {{"CUBLAS_BATCH_INVARIANCE_FLAGS", "8"}}).calls({"reason"}),
              ElementsAre("batch_invariance", "batch_invariance", "mode_custom"));
  EXPECT_THAT(run_custom({"sgemm"}, {{"CUBLAS_BATCH_INVARIANCE_FLAGS", "0"}}).calls({"route"}), ElementsAre("custom"));
}

TEST(Routing, AGroupedLtCallIsLoggedWithItsGroupsAndNoSizes) {
  EXPECT_THAT(run_custom({"lt_grouped=5"}).calls({"reason", "groups", "m", "n", "k", "lda"}),
              ElementsAre("entry_point 5 - - - -"));
}

TEST(Routing, ANumberedAlgorithmIsForwardedOnlyWhereItHasAnEffect) {
  const Words steps{"gemm_ex_algorithm=3", "gemm_ex_algorithm=115", "gemm_ex_algorithm=24"};
  EXPECT_THAT(run_custom(steps).calls({"reason"}), ElementsAre("mode_custom", "mode_custom", "algorithm_named"));
  EXPECT_THAT(run_custom(steps, {{"FAKE_CUDA_GPU_NAME", "Tesla T4"}, {"FAKE_CUDA_CAPABILITY", "75"}}).calls({"reason"}),
              ElementsAre("algorithm_named", "algorithm_named", "algorithm_named"));
}

TEST(Routing, AutotuneIsRoutedWhereCublasHasIt) {
  EXPECT_THAT(run_custom({"gemm_ex_algorithm=999"}).calls({"route"}),
              ElementsAre(CUBLAS_VER_MAJOR >= 13 ? "custom" : "vendor"));
}

TEST(Routing, TheLogSaysEmulatedOnlyOnAGpuThatHasIt) {
  Environment asking{{"CUBLAS_EMULATE_SINGLE_PRECISION", "1"}, {"FAKE_CUBLAS_MINOR", "9"}};
  EXPECT_THAT(run_steps({"sgemm", "gemm_ex=78"}, asking).calls({"route"}), ElementsAre("custom", "custom"));
  asking["GEMMSHIM_MODE"] = "vendor";
  EXPECT_THAT(run_steps({"sgemm"}, asking).calls({"precision"}), ElementsAre("fp32"));
  asking["FAKE_CUDA_CAPABILITY"] = "100";
  EXPECT_THAT(run_steps({"sgemm"}, asking).calls({"precision"}), ElementsAre("fp32-emulated"));
}

TEST(Routing, CallsOutsideTheRangeAreForwarded) {
  const Logged run = run_custom({"sgemm", "dasum=3", "sgemm", "sgemm"}, {{"GEMMSHIM_CALLS", "2..3"}});
  EXPECT_THAT(run.calls({"reason"}), ElementsAre("outside_calls", "mode_custom", "mode_custom", "outside_calls"));
}

TEST(Routing, TheRangeOfCallsHoldsWithoutALog) {
  const Logged run = run_custom({"sgemm", "sgemm", "sgemm"},
                                {{"GEMMSHIM_CALLS", "2..2"}, {"GEMMSHIM_LOG", ""}, {"FAKE_KERNELS_FAULT", "edge"}});
  EXPECT_EQ(run.out, "0 1024.5\n0 1025.5\n0 1024.5\n");
}

TEST(Routing, AForcedKernelRunsWhereverItMay) {
  const Logged run = run_steps({"side=128", "sgemm", "mode=2", "sgemm"}, {{"GEMMSHIM_KERNEL", "split_direct"}});
  const Words calls = run.calls({"kernel", "precision", "reason"});
  EXPECT_THAT(calls, ElementsAre("split_direct fp32-split forced_kernel", HasSubstr(" fp32 ")));
}

TEST(Routing, AnOverrideOfTf32ThatCublasMayNotHeedGrantsNoRounding) {
  const auto precision = [](Words steps, const char* at_start) {
    steps.insert(steps.end(), {"side=768", "sgemm"});
    return run_steps(steps, {{"GEMMSHIM_KERNEL", "tf32_wgmma"}, {"NVIDIA_TF32_OVERRIDE", at_start}})
        .calls({"precision"})
        .at(0);
  };
  EXPECT_EQ(precision({}, "1"), "tf32-fp16");
  EXPECT_EQ(precision({}, "1\r"), "fp32-split");
  EXPECT_NE(precision({"mode=0", "tf32_override=1"}, ""), "tf32-fp16");
  EXPECT_NE(precision({"mode=3", "tf32_override=7"}, "0"), "tf32-fp16");
}

TEST(Routing, TheLogNamesResiduesAndAPedanticCallGetsNone) {
  const Logged run =
      run_steps({"side=128", "dgemm_beta=0", "mode=2", "dgemm_beta=0"}, {{"GEMMSHIM_KERNEL", "residue_wgmma"}});
  EXPECT_EQ(run.out, std::string(kRight) + kRight);
  EXPECT_THAT(run.calls({"kernel", "precision"}),
              ElementsAre("residue_wgmma fp64-residues", testing::EndsWith(" fp64")));
}

TEST(Routing, TheLogNamesTheSubstituteOfAForcedKernelAndStrictAllowsIt) {
  const Logged run =
      run_steps({"sgemm", "side=128", "sgemm"}, {{"GEMMSHIM_KERNEL", "split_wgmma"}, {"GEMMSHIM_STRICT", "1"}});
  EXPECT_THAT(run.calls({"kernel", "precision", "reason"}),
              ElementsAre("fma_tiled fp32 forced_kernel", "split_direct fp32-split forced_kernel"));
}

TEST(Routing, StrictEndsTheProcessWhenTheForcedKernelDeclines) {
  const Logged run = run_steps({"sgemm", "dasum=3", "mode=2", "sgemm"},
                               {{"GEMMSHIM_KERNEL", "split_wgmma"}, {"GEMMSHIM_STRICT", "1"}}, 2);
  EXPECT_EQ(run.out, "0 1024.5\n0 6\n");
  EXPECT_THAT(run.err, HasSubstr("split_wgmma cannot take a call to cublasSgemm_v2"));
  EXPECT_THAT(run.calls({"seq"}), SizeIs(2));
}

TEST(Routing, ThePolicyFileComesBeforeTheMode) {
  const TempDir folder;
  write_file(folder.file("policy.toml"), "format = 1\n[[rule]]\nop = 'gemm'\nk = { max = 8 }\nroute = 'vendor'\n");
  const Logged run = run_custom({"sgemm", "side=9", "sgemm"}, {{"GEMMSHIM_POLICY", folder.file("policy.toml")}});
  EXPECT_THAT(run.calls({"route", "reason"}), ElementsAre("vendor policy_rule", "custom mode_custom"));
}

TEST(Routing, APolicyTunedOnAnotherGpuIsIgnoredWithOneWarning) {
  const TempDir folder;
  write_file(folder.file("policy.toml"), "format = 1\ngpu = 'NVIDIA L4'\n[[rule]]\nroute = 'vendor'\n");
  const Logged run = run_custom({"sgemm", "sgemm"}, {{"GEMMSHIM_POLICY", folder.file("policy.toml")}});
  EXPECT_THAT(run.calls({"route"}), ElementsAre("custom", "custom"));
  EXPECT_THAT(split_lines(run.err), ElementsAre(HasSubstr("tuned on NVIDIA L4")));
}

TEST(Routing, ABadModeWarnsOnceAndForwards) {
  const Logged run = run_steps({"sgemm", "sgemm"}, {{"GEMMSHIM_MODE", "custon"}});
  EXPECT_THAT(run.calls({"reason"}), ElementsAre("mode_vendor", "mode_vendor"));
  EXPECT_THAT(split_lines(run.err), ElementsAre(HasSubstr("custom")));
}

TEST(Routing, ComparingWithoutALogWarnsOnce) {
  const Logged run = run_steps({"sgemm", "sgemm"}, {{"GEMMSHIM_MODE", "compare"}, {"GEMMSHIM_LOG", ""}});
  EXPECT_EQ(run.out, std::string(kRight) + kRight);
  EXPECT_THAT(split_lines(run.err), ElementsAre(HasSubstr("set GEMMSHIM_LOG")));
  EXPECT_EQ(run_steps({"sgemm"}, {{"GEMMSHIM_MODE", "compare"}}).err, "");
}

TEST(Routing, APrecisionThatCannotBeRestoredWarnsOnce) {
  const Environment lowered{
      {"GEMMSHIM_MODE", "vendor"}, {"GEMMSHIM_PRECISION", "no-tf32"}, {"NVIDIA_TF32_OVERRIDE", "1"}};
  EXPECT_THAT(split_lines(run_steps({"legacy_sgemm", "legacy_sgemm"}, lowered).err),
              ElementsAre(HasSubstr("GEMMSHIM_PRECISION cannot reach cublasSgemm,")));
  EXPECT_EQ(run_steps({"sgemm", "lt=68"}, lowered).err, "");
}

TEST(Routing, ARelativePreloadFindsItsKernelsAfterAChangeOfDirectory) {
  const Environment relative{{"GEMMSHIM_MODE", "custom"}, {"LD_PRELOAD", "./libgemmshim.so"}};
  const std::string folder = std::filesystem::path(machine().shim).parent_path();
  EXPECT_THAT(run_logged({{"preload_steps", "chdir", "sgemm"}, relative, "", folder}).calls({"route"}),
              ElementsAre("custom"));
}

TEST(Routing, ALinkToTheShimFindsItsKernels) {
  const TempDir folder;
  std::filesystem::create_symlink(machine().shim, folder.file("link.so"));
  EXPECT_THAT(run_custom({"sgemm"}, {{"LD_PRELOAD", folder.file("link.so")}}).calls({"route"}), ElementsAre("custom"));
}

TEST(Fallback, AMissingKernelLibraryWarnsOnceAndCublasAnswers) {
  const TempDir folder;
  const Logged run = run_custom({"sgemm", "dasum=3"}, {{"LD_PRELOAD", lone_shim(folder)}});
  EXPECT_EQ(run.out, "0 1024.5\n0 6\n");
  EXPECT_THAT(run.calls({"route", "reason", "kernel"}),
              ElementsAre("vendor no_kernel_library fake_sgemm", "vendor no_kernel_library fake_dasum"));
  EXPECT_THAT(split_lines(run.err), ElementsAre(HasSubstr("libgemmshim_kernels.so")));
}

TEST(Fallback, AnInvalidCallDoesNotLoadTheKernelLibrary) {
  const TempDir folder;
  EXPECT_EQ(run_custom({"sgemm_null_handle"}, {{"LD_PRELOAD", lone_shim(folder)}}).err, "");
}

TEST(Fallback, ARefusedLaunchGoesToCublas) {
  const Logged run = run_custom({"sgemm"}, {{"FAKE_KERNELS_FAULT", "refuse"}});
  EXPECT_EQ(run.out, kRight);
  EXPECT_THAT(run.calls({"route", "reason"}), ElementsAre("vendor launch_refused"));
}

TEST(Fallback, AHalfEnqueuedCallFailsAndIsNotRunAgain) {
  const Logged run =
      run_custom({"sgemm", "legacy_sgemm", "legacy_error", "legacy_error"}, {{"FAKE_KERNELS_FAULT", "fail"}});
  EXPECT_EQ(run.out, "13 -1\n0 -1\nerror 13\nerror 0\n");
}

TEST(Fallback, WithNoMemoryAKernelWithoutScratchOrCublasAnswers) {
  const Logged run = run_custom({"fill_fake_device", "deep_sgemm=900000"});
  EXPECT_EQ(run.out, "0 900000\n");
  EXPECT_THAT(run.calls({"reason", "precision"}), ElementsAre("no_memory fp32"));
}

TEST(Handles, ScratchGoesWithTheLastOfEitherKind) {
  EXPECT_EQ(run_custom({"deep_sgemm=900000", "sgemm_own_handle", "holds_scratch", "destroy", "holds_scratch"}).out,
            "0 900000\n0 1024.5\nheld\nfree\n");
  EXPECT_EQ(
      run_custom({"deep_sgemm=900000", "lt_create", "destroy", "holds_scratch", "lt_destroy", "holds_scratch"}).out,
      "0 900000\nheld\nfree\n");
}

TEST(Handles, MakingDestroyingAndChangesOfModeAreLoggedWithTheirCaller) {
  const Logged run = run_steps({"sgemm_own_handle", "mode=0", "mode=3", "mode=3", "mode=0"});
  Words events;
  for (const Fields& record : run.records) {
    if (record.at("type") != "handle" && record.at("type") != "math_mode") continue;
    events.push_back(record.at(record.at("type") == "handle" ? "event" : "math_mode"));
    EXPECT_THAT(record.at("caller"), HasSubstr("libpreload_steps_library.so+0x"));
  }
  EXPECT_THAT(events, ElementsAre("create", "destroy", "create", "tf32_tensor_op", "default"));
}

TEST(DifferentialTest, CatchesAWrongEdgeEntry) {
  const Environment faulty{{"GEMMSHIM_MODE", "custom"}, {"FAKE_KERNELS_FAULT", "edge"}};
  EXPECT_THAT(run_logged({{"preload_differential", "1", "20", "8"}, faulty}, 1).out, HasSubstr("FAILED"));
}

}  // namespace
}  // namespace gemmshim::test
