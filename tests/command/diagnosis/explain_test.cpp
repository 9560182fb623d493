#include <gmock/gmock.h>

#include "tests/command/driving.h"

namespace gemmshim::test {
namespace {

using ::testing::HasSubstr;

std::string answer(std::vector<std::string> arguments, const Environment& environment = {}) {
  arguments.insert(arguments.begin(), {"explain", "--json"});
  const Outcome outcome = gemmshim(arguments, "", environment);
  EXPECT_EQ(outcome.exit_status, 0) << outcome;
  const Json json(outcome.out);
  return json.text("/route") + " " + json.text("/precision") + " " + json.text("/reason");
}

TEST(Explain, FollowsTheCallTheGpuAndTheSettings) {
  const std::string large = "4096x4096x4096";
  EXPECT_EQ(answer({large}), "custom fp32-split faster");
  EXPECT_EQ(answer({"-m", "4096", "--n", "4096", "-k", "4096", "--transa", "t", "--epilogue", "gelu_bias"}),
            "custom fp32-split faster");
  EXPECT_EQ(answer({large, "--epilogue", "gelu_aux_bias"}), "custom fp32-split faster");
  EXPECT_EQ(answer({large, "--math-mode", "fp32_emulated_bf16x9"}), "custom fp32-split faster");
  EXPECT_EQ(answer({large, "--math-mode", "tensor_op", "--precision", "no-tf32"}), "custom fp32-split faster");
  EXPECT_EQ(answer({large, "--math-mode", "pedantic", "--mode", "custom"}), "custom fp32 mode_custom");
  EXPECT_EQ(answer({large, "--gpu", "sm_80"}), "vendor fp32 gpu_not_measured");
  EXPECT_EQ(answer({large, "--type", "f16"}), "vendor fp16 vendor_faster");
  EXPECT_EQ(answer({large, "--type", "bf16", "--c-type", "f32"}), "vendor bf16 vendor_faster");
  EXPECT_EQ(answer({large, "--type", "i8"}), "vendor int8 data_type");
  EXPECT_EQ(answer({"8x8x8", "--type", "c64", "--transa", "C", "--mode", "custom"}), "custom fp64 mode_custom");
  EXPECT_THAT(gemmshim({"explain", large, "--type", "c32", "--transa", "C"}).out, HasSubstr(" CN "));
  EXPECT_EQ(answer({large, "--type", "f64", "--epilogue", "relu_bias"}), "vendor fp64 lt_attribute");
  EXPECT_EQ(answer({"4097x4096x4096", "--type", "bf16", "--epilogue", "gelu_aux"}), "vendor bf16 lt_attribute");
  EXPECT_EQ(answer({large, "--lda", "4095"}), "vendor fp32 invalid_call");
  EXPECT_EQ(answer({large, "--seq", "3"}, {{"GEMMSHIM_CALLS", "1..2"}}), "vendor fp32 outside_calls");
  EXPECT_EQ(answer({"--op", "asum", "--type", "f64", "1000"}), "custom fp64 faster");
  EXPECT_EQ(answer({"--op", "asum", "1000", "--incx", "0"}), "vendor fp32 empty_call");
}

TEST(Explain, GivesTheOnePieceKernelOnlyToCallsThatAllowTf32) {
  const std::string large = "8192x8192x8192";
  EXPECT_EQ(answer({large, "--math-mode", "tf32_tensor_op"}), "custom tf32-fp16 faster");
  EXPECT_EQ(answer({large, "--compute-type", "32f_fast_tf32"}), "custom tf32-fp16 faster");
  EXPECT_EQ(answer({"32x32x32", "--math-mode", "tf32_tensor_op"}), "custom fp32 faster");
  EXPECT_EQ(answer({large, "--math-mode", "tf32_tensor_op", "--type", "c32"}), "vendor tf32 tf32_allowed");
  EXPECT_THAT(gemmshim({"explain", large}).out, testing::ContainsRegex("tf32_wgmma +barred: only for real products"));
  EXPECT_THAT(gemmshim({"explain", large, "--math-mode", "tensor_op"}).out, testing::ContainsRegex("tf32_wgmma +fits"));
}

TEST(Explain, GivesResiduesToLargeFp64ProductsUnlessTheyAreBarred) {
  for (const char* type : {"f64", "c64"}) {
    EXPECT_EQ(answer({"8192x8192x8192", "--type", type}), "custom fp64-residues faster");
    EXPECT_EQ(answer({"8192x8192x8192", "--type", type, "--math-mode", "pedantic"}), "vendor fp64 vendor_faster");
    EXPECT_THAT(gemmshim({"explain", "8192x8192x8192", "--type", type, "--precision", "fma-only"}).out,
                testing::ContainsRegex("residue_wgmma +barred: pedantic calls and fma-only"));
  }
}

TEST(Explain, RoutesHalfProductsOnlyWhereTheyAreUnaligned) {
  const auto output_layer = [](const char* shape, std::vector<std::string> more) {
    more.insert(more.begin(), {shape, "--transa", "T"});
    return answer(more);
  };
  EXPECT_EQ(output_layer("50257x4096x768", {"--type", "bf16"}), "custom bf16 faster");
  EXPECT_EQ(output_layer("50257x4096x768", {"--type", "f16", "--beta", "1"}), "custom fp16 faster");
  EXPECT_EQ(output_layer("50257x4096x768", {"--type", "f16", "--epilogue", "gelu_bias"}), "custom fp16 faster");
  EXPECT_EQ(output_layer("50304x4096x768", {"--type", "bf16"}), "vendor bf16 vendor_faster");
}

std::string described(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"explain", "--json"});
  return Json(gemmshim(arguments).out).text("/call");
}

TEST(Explain, TakesEachRoutineOfLevel3WithItsOwnFlagsAndSizes) {
  EXPECT_EQ(described({"300x20", "--op", "trsm"}), "trsm f32 LLNN m=300 n=20");
  EXPECT_EQ(described({"300x20", "--op", "TRMM", "--type", "c32", "--side", "r", "--uplo", "U", "--transa", "C",
                       "--diag", "U", "--in-place"}),
            "trmm c32 RUCU m=300 n=20");
  EXPECT_EQ(described({"-n", "300", "-k", "20", "--op", "syr2k", "--transa", "T"}), "syr2k f32 LT n=300 k=20");
  EXPECT_EQ(described({"300x20", "--op", "hemm", "--type", "c32", "--side", "R"}), "hemm c32 RL m=300 n=20");
  for (const char* op : {"syrk", "herk", "syr2k", "her2k", "syrkx", "herkx", "symm", "hemm", "trmm", "trsm"})
    EXPECT_EQ(answer({"8192x4096", "--op", op, "--type", "c32"}), "custom fp32-split faster") << op;
}

TEST(Explain, TakesTheComplexReductions) {
  for (const std::string op : {"dotu", "dotc", "iamax"}) {
    EXPECT_EQ(described({"1000", "--op", op, "--type", "c32"}), op + " c32 n=1000");
    EXPECT_EQ(answer({"1000", "--op", op, "--type", "c64"}), "custom fp64 faster");
  }
}

TEST(Explain, RoutesLevel3AsTheShimDoes) {
  const auto solve = [](std::vector<std::string> more) {
    more.insert(more.begin(), {"8192x4096", "--op", "trsm"});
    return answer(more);
  };
  EXPECT_EQ(solve({"--math-mode", "tf32_tensor_op"}), "vendor tf32 tf32_allowed");
  EXPECT_EQ(solve({"--math-mode", "pedantic", "--mode", "custom"}), "custom fp32 mode_custom");
  EXPECT_EQ(solve({"--kernel", "level3_fma"}), "custom fp32 forced_kernel");
  EXPECT_EQ(solve({"--type", "c64"}), "custom fp64-residues faster");
  EXPECT_EQ(solve({"--lda", "4096"}), "vendor fp32 invalid_call");
  EXPECT_EQ(solve({"--lda", "4096", "--side", "R"}), "custom fp32-split faster");

  const TempDir folder;
  write_file(folder.file("p.toml"), "format = 1\n[[rule]]\nop = 'trsm'\ntransa = 'T'\nroute = 'vendor'\n");
  EXPECT_EQ(solve({"--policy", folder.file("p.toml"), "--transa", "T"}), "vendor fp32 policy_rule");
  EXPECT_EQ(solve({"--policy", folder.file("p.toml")}), "custom fp32-split faster");
}

TEST(Explain, NamesTheRuleAndIgnoresAPolicyOfAnotherGpu) {
  const std::string policy = source_file("tests/data/format1/policy.toml");
  EXPECT_THAT(gemmshim({"explain", "4096x4096x64", "--policy", policy}).out, HasSubstr("line 7"));
  const Outcome elsewhere = gemmshim({"explain", "4096x4096x64", "--policy", policy, "--gpu", "h200"});
  EXPECT_THAT(elsewhere.err, HasSubstr("ignored"));
  EXPECT_THAT(elsewhere.out, ::testing::Not(HasSubstr("policy_rule")));
}

TEST(Explain, ExitsWith2OnBadInput) {
  const TempDir folder;
  write_file(folder.file("p.toml"), "format = 1\n[[rule]]\nrout = 'vendor'\n");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"explain"}, "MxNxK"},
      {{"explain", "8x8"}, "MxNxK"},
      {{"explain", "8x8x"}, "not a shape"},
      {{"explain", "8x8x4294967296"}, "2^31"},
      {{"explain", "8x8x8", "--op", "trsm"}, "give MxN,"},
      {{"explain", "--op", "syrk", "-n", "8"}, "give NxK,"},
      {{"explain", "8x4294967296", "--op", "symm"}, "2^31"},
      {{"explain", "8x8", "--op", "herk"}, "give --type c32 or c64"},
      {{"explain", "8x8", "--op", "trsm", "--type", "f16"}, "trsm has no f16 form"},
      {{"explain", "8x8", "--op", "herk", "--type", "c32", "--transa", "T"}, "takes --transa N or C"},
      {{"explain", "8x8", "--op", "syrk", "--side", "R"}, "--side does not apply to syrk"},
      {{"explain", "8x8", "--op", "symm", "--transa", "T"}, "--transa does not apply to symm"},
      {{"explain", "8x8", "--op", "trsm", "--batch", "4"}, "--batch does not apply to trsm"},
      {{"explain", "8x8", "--op", "trsm", "--uplo", "F"}, "--uplo"},
      {{"explain", "8x8x8", "--diag", "U"}, "--diag does not apply to gemm"},
      {{"explain", "8x8x8", "--gpu", "h1000"}, "h100, h200"},
      {{"explain", "8x8x8", "--mode", "custon"}, "did you mean 'custom'"},
      {{"explain", "--policy", folder.file("p.toml")}, "p.toml:3: unknown key 'rout'; did you mean 'route'"}};
  for (const auto& [arguments, advice] : cases) {
    const Outcome outcome = gemmshim(arguments);
    EXPECT_EQ(outcome.exit_status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(advice));
  }
}

}  // namespace
}  // namespace gemmshim::test
