// Reports on `other_call` records that have a route: level 3, and the complex reductions.
#include <gmock/gmock.h>

#include "tests/command/driving.h"

namespace gemmshim::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const char* const kOurs = R"("route":"custom","kernel":"level3_split","reason":"faster","precision":"fp32-split")";

std::string on_both(const std::string& fields) {
  return other_call(R"("route":"both","auto_route":"custom","kernel":"level3_split","custom_us":4,"vendor_us":10,
                       "custom_error":0.1,"vendor_error":0.5,"custom_error_max":1,"vendor_error_max":3,)" +
                    fields);
}

int check(const std::string& log) { return gemmshim({"report", "--check", "-"}, log).exit_status; }

TEST(RoutedOthers, ShowTheirRouteKernelAndReasonAndAreNotOnlyLogged) {
  const std::string log = other_call(kOurs) + other_call(R"("fn":"cublasDtrsm_v2","a_type":"f64","gpu_us":5)");
  const Json report = report_on(log);
  EXPECT_EQ(report.number("/custom_calls"), 1);
  EXPECT_EQ(report.number("/other_calls"), 1);
  EXPECT_THAT(report.column("/hot", "only_logged"), ElementsAre("false", "true"));
  EXPECT_THAT(report.column("/hot", "route"), ElementsAre("custom", "vendor"));
  EXPECT_THAT(report.column("/hot", "kernel"), ElementsAre("level3_split"));
  EXPECT_THAT(report.column("/hot", "reason"), ElementsAre("faster"));
  EXPECT_THAT(tables_of(log), AllOf(HasSubstr("Strsm LUTN 1000x500"), HasSubstr("custom fp32-split"),
                                    HasSubstr("1 call went to routines that the shim only logs and cannot speed up, "
                                              "such as Dtrsm.")));
}

TEST(RoutedOthers, ThatWereForwardedSayWhy) {
  const Json report = report_on(other_call(R"("route":"vendor","reason":"mode_vendor")"));
  EXPECT_THAT(report.column("/advice", "topic"), ElementsAre("forwarded"));
  EXPECT_THAT(report.text("/advice/0/text"), HasSubstr("mode_vendor"));
}

TEST(RoutedOthers, MayGetTheirRouteLate) {
  const Json report = report_on(other_call(R"("pending":true,"gpu_us":null)") +
                                record("other_time", std::string(R"("other_seq":1,"gpu_us":70,)") + kOurs));
  EXPECT_EQ(report.text("/hot/0/only_logged"), "false");
  EXPECT_EQ(report.number("/custom_calls"), 1);
  EXPECT_EQ(report.number("/other_calls"), 0);
}

TEST(RoutedOthers, MatchABaselineThatOnlyLoggedThem) {
  const TempDir folder;
  write_file(folder.file("before"), repeated(other_call(R"("gpu_us":30)"), 3));
  const Json report(
      gemmshim({"report", "--json", "--baseline", folder.file("before"), "-"}, repeated(other_call(kOurs), 3)).out);
  EXPECT_THAT(report.column("/hot", "speedup"), ElementsAre("3"));
  EXPECT_EQ(report.number("/saved_us"), 60);
}

TEST(RoutedOthers, HaveTheirSavingEstimatedByTheModels) {
  const auto report = [](const std::string& fields) {
    return report_on(record("start", R"("gpu":"NVIDIA H200")") +
                     repeated(other_call(R"("m":8192,"n":8192,)" + fields), 3));
  };
  const std::string withheld = R"("route":"vendor","reason":"mode_vendor","gpu_us":15000)";
  for (const std::string routine : {R"("op":"trsm",)", R"("op":"trsm","a_type":"c64","n":1024,)",
                                    R"("op":"herk","a_type":"c32","m":null,"k":4096,)"}) {
    const Json would = report(routine + withheld);
    EXPECT_EQ(would.text("/saving_evidence"), "model") << routine;
    EXPECT_THAT(would.number("/would_save_us"), AllOf(testing::Gt(0), testing::Lt(3 * 15000))) << routine;
  }
  EXPECT_GT(report(kOurs).number("/saved_us"), 0);
  for (const char* unfit : {R"("m":null,)", R"("n":-1,)", R"("m":2000000000,)", R"("a_type":"f16",)"})
    EXPECT_FALSE(report(unfit + withheld).has("/would_save_us")) << unfit;
  EXPECT_FALSE(report(R"("gpu_us":15000)").has("/saving_evidence"));
}

TEST(RoutedOthers, AreAuditedForTheirPrecision) {
  const std::string log = other_call(R"("route":"vendor","reason":"tf32_allowed","precision":"tf32",
                                        "math_mode":"tf32_tensor_op","lowered_by":"math_mode")");
  const Json report = report_on(log);
  EXPECT_THAT(report.column("/audit", "cause"), ElementsAre("math_mode"));
  EXPECT_THAT(report.column("/audit", "side"), ElementsAre("L"));
  EXPECT_THAT(report.column("/advice", "topic"), ElementsAre("tf32"));
  EXPECT_THAT(tables_of(log), Not(HasSubstr("Their precision is not known")));
}

TEST(RoutedOthers, AreComparedAndAFaultNamesItsOtherSeq) {
  const std::string log = repeated(on_both(R"("other_seq":1)"), 4);
  EXPECT_EQ(report_on(log).text("/hot/0/verdict"), "faster");
  EXPECT_EQ(report_on(log).number("/auto_saves_us"), 4 * 6);
  EXPECT_THAT(tables_of(log), HasSubstr("The error of a TRSM is its residual"));
  EXPECT_EQ(check(log), 0);
  EXPECT_THAT(report_on(log + on_both(R"("other_seq":5,"custom_error":3)")).text("/hot/0/fault"),
              HasSubstr("(other_seq 5)"));
}

TEST(RoutedOthers, AreBoundByTheLengthOfTheirOwnSums) {
  const std::vector<std::pair<std::string, int>> bounds{{R"("op":"syrk","k":70)", 78},
                                                        {R"("op":"her2k","k":70)", 148},
                                                        {R"("op":"symm","side":"L")", 1008},
                                                        {R"("op":"trmm","side":"R")", 508},
                                                        {R"("op":"dotc","m":null)", 508}};
  for (const auto& [routine, bound] : bounds) {
    const std::string fields = routine + R"(,"vendor_error_max":900,"custom_error_max":)";
    EXPECT_EQ(check(on_both(fields + std::to_string(bound))), 0) << routine;
    EXPECT_EQ(check(on_both(fields + std::to_string(bound + 1))), 1) << routine;
  }
}

TEST(RoutedOthers, ASolveIsHeldOnlyToCublassResidual) {
  EXPECT_EQ(check(on_both(R"("vendor_error_max":5000,"custom_error_max":10000)")), 0);
  EXPECT_EQ(check(on_both(R"("vendor_error_max":5000,"custom_error_max":10001)")), 1);
}

TEST(RoutedOthers, KeepTheirBoundInARowThatHasLostItsSizes) {
  std::string log;
  for (int n = 1; n <= 50'000; ++n)
    log += R"({"type":"other_call","pid":1,"fn":"cublasSaxpy_v2","n":)" + std::to_string(n) + "}\n";
  EXPECT_EQ(check(log + on_both(R"("op":"syrk","k":70,"custom_error_max":12)")), 0);
}

TEST(RoutedOthers, AComplexReductionIsAdvisedOfItsWaitForTheHost) {
  const auto topics = [](const std::string& more) {
    const std::string dotc = R"("fn":"cublasCdotc_v2","op":"dotc","a_type":"c32","n":9,"pointer_mode":"host")";
    return report_on(repeated(record("other_call", dotc + more), 100)).column("/advice", "topic");
  };
  EXPECT_THAT(topics(R"(,"route":"custom","x_type":"c32")"), ElementsAre("host_result"));
  EXPECT_THAT(topics(""), IsEmpty());
}

}  // namespace
}  // namespace gemmshim::test
