#include <gmock/gmock.h>

#include <filesystem>

#include "shim/policy/policy_file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"

namespace gemmshim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Policy accepted(const std::string& text) {
  const ParsedPolicy parsed = parse_policy(text, "p.toml");
  EXPECT_EQ(parsed.error, "");
  return parsed.policy;
}

std::string error_in(const std::string& text) {
  const ParsedPolicy parsed = parse_policy(text, "p.toml");
  EXPECT_TRUE(parsed.policy.rules.empty());
  return parsed.error;
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string utf16(const std::string& ascii, bool little) {
  std::string wide;
  for (const char letter : ascii) wide += little ? std::string{letter, '\0'} : std::string{'\0', letter};
  return wide;
}

int line_of(const Rule* rule) { return rule == nullptr ? 0 : rule->line; }

TEST(Policy, OfFormat1KeepsItsMeaning) {
  const Policy policy = accepted(test::read_file(test::source_file("tests/data/format1/policy.toml")));
  GemmProblem problem{.m = 8192, .n = 4096, .k = 64, .a{.op = Op::transpose}};
  EXPECT_EQ(line_of(find_rule(policy, problem, false)), 7);
  problem.k = 65;
  ASSERT_EQ(line_of(find_rule(policy, problem, false)), 12);
  EXPECT_EQ(find_rule(policy, problem, false)->kernel, "split_wgmma");
  EXPECT_EQ(line_of(find_rule(policy, problem, true)), 0);
  problem.m = 8193;
  EXPECT_EQ(line_of(find_rule(policy, problem, false)), 0);
  EXPECT_EQ(line_of(find_rule(policy, ReductionProblem{.n = 1'000'000})), 25);
  EXPECT_EQ(line_of(find_rule(policy, ReductionProblem{.operation = Reduction::dot, .n = 5})), 0);
  EXPECT_TRUE(suits_gpu(policy, "NVIDIA H100 80GB HBM3"));
  EXPECT_FALSE(suits_gpu(policy, "NVIDIA H100 PCIe"));
}

TEST(Policy, TheFirstMatchWinsAndProductKeysNeverMatchAReduction) {
  const Policy policy = accepted("[[rule]]\nk={max=9}\nroute='custom'\n[[rule]]\nroute='vendor'\n");
  EXPECT_EQ(line_of(find_rule(policy, GemmProblem{.k = 9}, false)), 1);
  EXPECT_EQ(line_of(find_rule(policy, GemmProblem{.k = 10}, false)), 4);
  EXPECT_EQ(line_of(find_rule(policy, ReductionProblem{.n = 1})), 4);
  EXPECT_TRUE(suits_gpu(policy, "any GPU"));
}

TEST(Policy, GivesHalfPrecisionToOurKernelsOnlyByItsType) {
  const Policy policy =
      accepted("rule = [\n{ route = 'custom' },\n{ type = 'BF16', route = 'custom' },\n{ route = 'vendor' },\n]");
  EXPECT_EQ(line_of(find_rule(policy, GemmProblem{})), 2);
  EXPECT_EQ(line_of(find_rule(policy, in_half(Type::bf16, {}))), 3);
  EXPECT_EQ(line_of(find_rule(policy, in_half(Type::f16, {}))), 4);
}

TEST(Policy, ReadsTheSameHoweverItWasSaved) {
  const std::string clean =
      "format = 1\n\n[[rule]]\nop = \"gemm\"\ntransa = \"T\"\nroute = \"custom\"\nkernel = \"split_wgmma\"\n";
  const std::string crlf =
      "format = 1\r\n[[rule]]\r\nop = 'GEMM'\r\ntransa = 'c'\r\nroute = ' Custom '\r\nkernel = 'SPLIT_WGMMA'";
  for (const std::string& text :
       {crlf, "\xEF\xBB\xBF" + crlf, "\xFF\xFE" + utf16(crlf, true), "\xFE\xFF" + utf16(crlf, false), utf16(crlf, true),
        "# gr\xF6\xDF"
        "er\r\n" +
            crlf + "\r\n\x1A",
        std::string("[[rule]]\rop\u00A0= \u201Cgemm\u201D\rtransa = \u2018T\u2019\rroute = 'custom'\rkernel = "
                    "'split_wgmma'")}) {
    EXPECT_EQ(format_policy(accepted(text)), clean);
  }
}

TEST(Policy, InUtf16SurvivesSurrogatesAndAnOddLastByte) {
  for (const bool little : {true, false}) {
    const std::string high = little ? "\x3D\xD8" : "\xD8\x3D";
    const std::string low = little ? "\x01\xDE" : "\xDE\x01";
    std::string text = utf16("gpu = 'a", little);
    text.append(high).append(low).append(utf16("b", little)).append(low).append(utf16("'\n", little)).append("\x1A");
    EXPECT_EQ(accepted(text).gpu, "a??b?");
  }
}

TEST(Policy, AMistakeGetsItsFileLineKeyAndNearestSpelling) {
  const std::vector<std::array<const char*, 2>> mistakes{
      {"rout = 'vendor'", "unknown key 'rout'; did you mean 'route'?"},
      {"K = 3", "unknown key 'K'; did you mean 'k'?"},
      {"op = 'sgemm'", "op: unknown value 'sgemm'; did you mean 'gemm'?"},
      {"type = 'fp32'", "did you mean 'f32'?"},
      {"kernel = 'split'", "did you mean 'split_"},
      {"k = { mx = 3 }", "did you mean 'max'?"},
      {"k = { min = 4, max = 3 }", "k: min is above max"},
      {"k = {}", "k: a range needs"},
      {"k = -1", "k: expected a whole number"},
      {"k = 1.5", "k: expected a whole number"},
      {"k = '64'", "k: expected a whole number"},
      {"op = 3", "op: expected text"},
      {"allows_tf32 = 2", "allows_tf32: expected true or false"},
      {"op = gemm", "not TOML at 'op = gemm'"},
      {"kernel = 'split_wgmma'", "kernel: it needs route = \"custom\""},
      {"op = 'dot'\nk = 3", "op: 'dot' lacks a size or a flag"},
  };
  for (const auto& [line, advice] : mistakes) {
    EXPECT_THAT(error_in(std::string("format = 1\r\n[[rule]]\r\nroute = 'vendor'\r\n") + line),
                AllOf(StartsWith("p.toml:4: "), HasSubstr(advice)));
  }
  EXPECT_THAT(error_in("[[rule]]\nk = 1"), StartsWith("p.toml:1: route: it is missing"));
  EXPECT_THAT(error_in("[[rule]]\nallows_tf32 = false\nroute = 'custom'\nkernel = 'tf32_wgmma'"),
              StartsWith("p.toml:4: kernel: 'tf32_wgmma' takes only calls that allow TF32"));
  EXPECT_THAT(error_in("[[rules]]"), HasSubstr("did you mean 'rule'?"));
  EXPECT_THAT(error_in("[rule]"), HasSubstr("[[rule]]"));
  EXPECT_THAT(error_in("format = 2\nnew_key = 1"), HasSubstr("format 2 needs a newer gemmshim"));
  EXPECT_THAT(error_in("# nothing\n"), HasSubstr("empty"));
}

TEST(Policy, IsRefusedPastItsLimits) {
  const std::string rule = "[[rule]]\nroute='vendor'\n";
  EXPECT_EQ(accepted(repeated(rule, kMostPolicyRules)).rules.size(), kMostPolicyRules);
  EXPECT_THAT(error_in(repeated(rule, kMostPolicyRules + 1)), HasSubstr("more than 10000 rules"));
  EXPECT_THAT(error_in(std::string(5000, 'a')), HasSubstr("longer than 4096"));
  EXPECT_THAT(error_in("a = " + repeated("[\n", 100'000)), HasSubstr("nested"));
  EXPECT_THAT(error_in(repeated("a.", 1000) + "a = 1"), HasSubstr("more than 64 dots"));
  EXPECT_THAT(load_policy("/dev/zero").error, HasSubstr("larger than 4 MB"));
}

TEST(Policy, ThatCannotBeReadSaysWhy) {
  const test::TempDir folder;
  EXPECT_EQ(load_policy(folder.file("none")).error,
            folder.file("none") + ": cannot read it: No such file or directory");
  EXPECT_THAT(load_policy(folder.path()).error, HasSubstr("Is a directory"));
}

TEST(FuzzCorpus, BreaksNoTarget) {
  int inputs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test::source_file("tests/fuzz/corpus"))) {
    const std::string input = test::read_file(entry.path());
    for (const fuzz::Target& target : fuzz::targets())
      EXPECT_TRUE(target.holds(input)) << target.name << " on " << entry.path();
    ++inputs;
  }
  EXPECT_GT(inputs, 0);
}

}  // namespace
}  // namespace gemmshim
