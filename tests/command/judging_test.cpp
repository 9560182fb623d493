// What a report concludes: comparisons, the precision audit and advice.
#include <gmock/gmock.h>

#include "tests/command/driving.h"

namespace gemmshim::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const char* const kTf32 = R"("precision":"tf32","math_mode":"tensor_op","lowered_by":"math_mode")";
const char* const kOnePiece = R"("precision":"tf32-fp16","math_mode":"tensor_op","lowered_by":"math_mode",
                                 "route":"custom","kernel":"tf32_wgmma")";

// After a slow first call, cuBLAS takes 10 us each time and we take `custom_us`.
std::string race(const std::vector<int>& custom_us, const std::string& more = "") {
  std::string log = compared(R"("custom_us":9000)" + more);
  for (const int us : custom_us) log += compared(R"("custom_us":)" + std::to_string(us) + more);
  return log;
}

int check(const std::string& log) { return gemmshim({"report", "--check", "-"}, log).exit_status; }

TEST(Comparison, ARatioInsideItsSpreadIsATie) {
  EXPECT_EQ(report_on(race({4, 5, 5, 6})).text("/hot/0/verdict"), "faster");
  EXPECT_EQ(report_on(race({4, 5, 5, 6})).number("/hot/0/ratio"), 2);
  EXPECT_EQ(report_on(race({19, 20, 21})).text("/hot/0/verdict"), "slower");
  EXPECT_EQ(report_on(race({8, 9, 9, 12})).text("/hot/0/verdict"), "tie");
  EXPECT_EQ(report_on(race({5, 5})).text("/hot/0/verdict"), "unsure");
  EXPECT_EQ(report_on(compared()).number("/hot/0/ratio"), 2);
}

TEST(Comparison, TheSavingCoversEveryCallThatAutoWouldRoute) {
  const std::string unsampled = repeated(call(R"("reason":"not_sampled")"), 96);
  EXPECT_EQ(report_on(race({4, 4, 4}) + unsampled).number("/auto_saves_us"), 600);
  EXPECT_EQ(report_on(race({12, 12, 12}) + unsampled).number("/auto_saves_us"), -200);
  EXPECT_EQ(report_on(race({8, 9, 9, 12}) + unsampled).number("/auto_saves_us"), 0);
  EXPECT_EQ(report_on(race({4, 4, 4}, R"(,"auto_route":"vendor")") + unsampled).number("/auto_saves_us"), 0);
  EXPECT_THAT(tables_of(race({4, 4, 4}) + unsampled),
              AllOf(HasSubstr("4 10.0 us 4.00 us 2.50x 2.50-2.50 faster 0.50 0.10"), HasSubstr("save 600 us, 60.0%")));
}

TEST(Comparison, TakesAComplexFp64ProductLikeAnyOther) {
  const Json report = report_on(race({4, 4, 4}, R"(,"fn":"cublasZgemm_v2","a_type":"c64","precision":"fp64")"));
  EXPECT_EQ(report.text("/hot/0/verdict"), "faster");
  EXPECT_EQ(report.number("/hot/0/tflops"), 8e9 / 10 / 1e6);
  EXPECT_THAT(report.column("/audit", "cause"), IsEmpty());
}

TEST(Comparison, EachPartOfThePromiseFailsJustPastItsLimit) {
  const std::vector<std::pair<const char*, const char*>> kept_and_broken{
      {R"("custom_error_max":1008,"vendor_error_max":900)", R"("custom_error_max":1009,"vendor_error_max":900)"},
      {R"("custom_error":2)", R"("custom_error":2.01)"},
      {R"("custom_error":20,"vendor_error":10)", R"("custom_error":20.1,"vendor_error":10)"},
      {R"("custom_error_max":16)", R"("custom_error_max":16.1)"},
      {R"("custom_error_max":60,"vendor_error_max":30)", R"("custom_error_max":61,"vendor_error_max":30)"},
      {R"("constant":true,"custom_error":170)", R"("constant":true,"custom_error_max":1009)"},
      {R"("a_type":"f16","custom_error":3,"auto_route":"vendor")", R"("a_type":"f16","custom_error":3)"},
      {R"("vendor_nonfinite":9,"custom_nonfinite":0)", R"("vendor_nonfinite":9,"custom_nonfinite":1)"},
      {R"("mismatches":0)", R"("mismatches":1)"},
      {R"("vendor_error":"nan")", R"("custom_error":"nan")"},
      {R"("vendor_error_max":"inf")", R"("vendor_error_max":"inf","custom_error_max":"inf")"},
      {R"("m":null,"k":null,"n":2,"custom_error_max":10)", R"("m":null,"k":null,"n":2,"custom_error_max":11)"}};
  for (const auto& [kept, broken] : kept_and_broken) {
    EXPECT_EQ(check(compared(kept)), 0) << kept;
    EXPECT_EQ(check(compared() + compared(broken) + compared()), 1) << broken;
  }
}

TEST(Comparison, NothingComparedIsNoPass) {
  const std::string log = record("start", R"("options":{"mode":"compare"})") + call();
  EXPECT_EQ(check(log), 1);
  EXPECT_THAT(tables_of(log), HasSubstr("NO CALL WAS COMPARED"));
}

TEST(Comparison, ACallWhoseResultWasLostIsNoPass) {
  const std::string log = compared() + call(R"("route":"both","gpu_us":null)");
  EXPECT_EQ(check(log), 1);
  EXPECT_THAT(tables_of(log),
              AllOf(HasSubstr("1 call ran on both routes but went unchecked"), HasSubstr("Compared 1 of 2"),
                    testing::Not(HasSubstr("kept the accuracy promise"))));
}

TEST(Comparison, AFaultShowsHoweverColdItsCallAndLateItsResult) {
  const std::string log =
      compared() + compared(R"("seq":7,"m":3,"gpu_us":1,"pending":true)") + record("time", R"("seq":7,"mismatches":4)");
  EXPECT_THAT(squeezed(gemmshim({"report", "--top", "1", "-"}, log).out),
              AllOf(HasSubstr("FAILED: Sgemm NN 3x1000x1000 on split_wgmma"), HasSubstr("4 of the entries (seq 7)")));
}

TEST(Audit, AMathModeIsTracedToWhereItWasSetOnThatHandle) {
  const auto setting = [](const std::string& fields) {
    return record("math_mode", R"("math_mode":"tensor_op",)" + fields);
  };
  const Json report =
      report_on(setting(R"("handle":"0xa0","caller":"/absent/libnn.so+0x77")") +
                setting(R"("handle":"0xb0","caller":"/absent/other+0x1")") +
                setting(R"("handle":"0xa0","caller":"/absent/other+0x2","pid":2)") + repeated(call(kTf32), 3));
  EXPECT_EQ(report.number("/audit/0/calls"), 3);
  EXPECT_EQ(report.text("/audit/0/cause"), "math_mode");
  EXPECT_EQ(report.text("/audit/0/setting"), "tensor_op");
  EXPECT_EQ(report.text("/audit/0/set_at"), "/absent/libnn.so+0x77");
}

TEST(Audit, ComputeTypesAndTheEnvironmentAreNamed) {
  const Json report =
      report_on(record("start", R"("environment":{"NVIDIA_TF32_OVERRIDE":"1"})") +
                call(R"("precision":"bf16","compute_type":"32f_fast_16bf","lowered_by":"compute_type","gpu_us":20)") +
                call(R"("precision":"tf32","lowered_by":"environment")"));
  EXPECT_THAT(report.column("/audit", "setting"), ElementsAre("32f_fast_16bf", "NVIDIA_TF32_OVERRIDE=1"));
  EXPECT_THAT(report.column("/audit", "set_at"), ElementsAre("/absent/app+0x10"));
}

TEST(Audit, OnlyFp32CallsThatReallyRanLowerAreListed) {
  const std::string log = call(R"("a_type":"f16","precision":"fp16")") + call(R"("precision":"fp32-split")") +
                          call(R"("math_mode":"tensor_op","lowered_by":"math_mode")");
  EXPECT_THAT(report_on(log).column("/audit", "cause"), IsEmpty());
  EXPECT_THAT(tables_of(log), HasSubstr("no FP32 call in lower precision"));
}

TEST(Audit, AComparisonShowsTheCostAndAnOverflow) {
  EXPECT_THAT(tables_of(compared(kTf32 + std::string(R"(,"vendor_error":412,"vendor_nonfinite":1024)"))),
              AllOf(HasSubstr("tf32 412 0.10 math_mode tensor_op"), HasSubstr("GEMMSHIM_PRECISION=no-tf32"),
                    HasSubstr("Inf or NaN from finite inputs: cuBLAS made 1024")));
}

TEST(Audit, TellsOurTf32FromCublassAndFromFp32) {
  const std::string log = call(kTf32) + repeated(call(kOnePiece), 2) +
                          call(kOnePiece + std::string(R"(,"precision":"fp32-split","kernel":"split_direct")"));
  EXPECT_THAT(report_on(log).column("/audit", "precision"), ElementsAre("tf32", "tf32-fp16"));
  EXPECT_THAT(tables_of(log),
              AllOf(HasSubstr("3 FP32 calls ran in lower precision"), HasSubstr("2 calls ran in tf32-fp16")));
}

TEST(Audit, NamesResiduesButDoesNotCallThemLower) {
  const std::string log = call(R"("a_type":"f64","route":"custom","precision":"fp64-residues")");
  EXPECT_THAT(report_on(log).column("/audit", "cause"), IsEmpty());
  EXPECT_THAT(tables_of(log), AllOf(HasSubstr("no FP32 call in lower"), HasSubstr("1 call ran in fp64-residues")));
}

std::string with_errors(const std::string& fields, int ours, int theirs) {
  const auto of = [](const std::string& path, int rms) {
    return ",\"" + path + "_error\":" + std::to_string(rms) + ",\"" + path + "_error_max\":" + std::to_string(5 * rms);
  };
  return compared(fields + of("custom", ours) + of("vendor", theirs));
}

TEST(Comparison, AllowsTf32sErrorOnlyToTheKernelThatRoundsToIt) {
  const std::string one_piece = kTf32 + std::string(R"(,"kernel":"tf32_wgmma")");
  EXPECT_EQ(check(with_errors(one_piece, 300, 300)), 0);
  EXPECT_EQ(check(with_errors(one_piece, 700, 300)), 1);
  EXPECT_THAT(tables_of(with_errors(one_piece, 9000, 300)), HasSubstr("past TF32's bound"));
  EXPECT_THAT(tables_of(with_errors(kTf32, 300, 300)), HasSubstr("past FP32's bound"));
}

TEST(Comparison, HoldsAHalfResultToCublassErrorAndItsFormatsBound) {
  const std::string bf16 = R"("a_type":"bf16","precision":"bf16","kernel":"half_wgmma")";
  EXPECT_EQ(check(with_errors(bf16, 1500, 1500)), 0);
  EXPECT_EQ(check(with_errors(bf16, 3100, 1500)), 1);
  EXPECT_THAT(tables_of(with_errors(bf16, 20000, 1500)), HasSubstr("past BF16's bound"));
  EXPECT_THAT(tables_of(with_errors(bf16 + R"(,"c_type":"f32")", 1500, 1500)), HasSubstr("past FP32's bound"));
}

TEST(Audit, RestoredCallsAreToldApart) {
  EXPECT_THAT(tables_of(call(R"("math_mode":"tensor_op","lowered_by":"math_mode","restored":true)")),
              AllOf(HasSubstr("fp32, restored"), HasSubstr("kept 1 call in FP32")));
}

TEST(Audit, WithdrawnEmulationIsTracedToWhatAskedForIt) {
  const Json report = report_on(call(R"("math_mode":"fp32_emulated_bf16x9","restored":true,"gpu_us":20)") +
                                call(R"("compute_type":"32f_emulated_16bfx9","restored":true)"));
  EXPECT_THAT(report.column("/audit", "cause"), ElementsAre("math_mode", "compute_type"));
}

std::vector<std::string> topics(const std::string& log) { return report_on(log).column("/advice", "topic"); }

TEST(Advice, HandlesMadeOverAndOverButNotManyThatAreKept) {
  const std::string create = record("handle", R"("event":"create","host_us":200,"caller":"/absent/app+0x5")");
  const std::string destroy = record("handle", R"("event":"destroy","host_us":50)");
  EXPECT_THAT(tables_of(repeated(create + call() + destroy, 20)),
              HasSubstr("created again 19 times in app+0x5, which took 5.00 ms"));
  EXPECT_THAT(topics(repeated(create, 64) + call() + repeated(destroy, 64)), IsEmpty());
}

TEST(Advice, OnlyUnbrokenLoopsOfSmallProductsCouldBeABatch) {
  const std::string small = R"("m":16,"n":16,"k":16)";
  EXPECT_THAT(tables_of(repeated(call(small), 40)), HasSubstr("40 small calls of Sgemm NN 16x16x16"));
  EXPECT_THAT(topics(repeated(call(small) + call(R"("tid":2)"), 40)), ElementsAre("batch"));
  EXPECT_THAT(topics(repeated(call(), 40)), IsEmpty());
  EXPECT_THAT(topics(repeated(call(small) + call(), 40)), IsEmpty());
  EXPECT_THAT(topics(repeated(call(small) + call(small + R"(,"stream":"0x9")"), 40)), IsEmpty());
  EXPECT_THAT(topics(repeated(call(small + R"(,"batch":8)"), 40)), IsEmpty());
}

TEST(Advice, OnlyReductionsToTheHostStallTheStream) {
  const std::string dot = R"("fn":"cublasDdot_v2","m":null,"k":null,"pointer_mode":)";
  EXPECT_THAT(topics(repeated(call(dot + "\"host\""), 100)), ElementsAre("host_result"));
  EXPECT_THAT(topics(repeated(call(dot + "\"device\""), 100)), IsEmpty());
  EXPECT_THAT(topics(repeated(call(R"("pointer_mode":"host")"), 100)), IsEmpty());
}

TEST(Advice, TheCommonestForwardingReasonsAreExplained) {
  const std::string log = call(R"("reason":"shape")") + repeated(call(R"("reason":"gpu_not_measured")"), 2) +
                          call(R"("reason":"of_a_later_release")") + call(R"("route":"custom","reason":"faster")");
  EXPECT_THAT(report_on(log).column("/advice", "text"),
              ElementsAre(AllOf(HasSubstr("2 calls"), HasSubstr("gemmshim calibrate")), HasSubstr("shape")));
}

TEST(Advice, IsRankedByTheTimeThatItConcerns) {
  const Json report =
      report_on(repeated(call(R"("m":16,"n":16,"k":16,"gpu_us":1)"), 40) + repeated(call(R"("reason":"shape")"), 2) +
                call(kTf32 + std::string(R"(,"reason":"tf32_allowed","gpu_us":500)")) + other_call(R"("gpu_us":70)"));
  EXPECT_THAT(report.column("/advice", "topic"), ElementsAre("tf32", "only_logged", "batch", "forwarded"));
  EXPECT_THAT(report.column("/advice", "us"), ElementsAre("500", "70", "40", "20"));
}

TEST(Advice, SpeaksOfTf32OnlyWhereItKeptCallsFromTheShim) {
  const auto tf32 = [](const char* fields) { return kTf32 + std::string(",") + fields; };
  EXPECT_THAT(tables_of(call(tf32(R"("reason":"tf32_allowed")"))), HasSubstr("Mode auto leaves 1 FP32 call to cuBLAS"));
  EXPECT_THAT(topics(compared(tf32(R"("auto_route":"vendor")"))), ElementsAre("tf32"));
  EXPECT_THAT(topics(call(tf32(R"("restored":true)"))), IsEmpty());
  EXPECT_THAT(topics(call(tf32(R"("reason":"mode_vendor")"))), ElementsAre("forwarded"));
  EXPECT_THAT(topics(call(kOnePiece)), IsEmpty());
  EXPECT_THAT(topics(compared(kTf32)), IsEmpty());
}

TEST(Advice, AsksForNoPaddingOfWhatTheShimTakes) {
  const std::string unaligned = R"("a_type":"bf16","m":50257)";
  EXPECT_THAT(topics(call(unaligned + R"(,"route":"custom")")), IsEmpty());
  EXPECT_THAT(topics(compared(unaligned)), IsEmpty());
  EXPECT_THAT(topics(compared(unaligned + R"(,"auto_route":"vendor")")), ElementsAre("unaligned"));
}

TEST(Advice, NamesWhatMisalignsALargeProductOnTensorCores) {
  const std::string bf16 = R"("a_type":"bf16",)";
  EXPECT_THAT(tables_of(call(bf16 + R"("m":50257)")), HasSubstr("Pad m from 50257 to 50264, a multiple of 8."));
  EXPECT_THAT(tables_of(call(bf16 + R"("ldb":1001)")), HasSubstr("Pad ldb from 1001 to 1008"));
  EXPECT_THAT(tables_of(call(bf16 + R"("align_a":2)")), HasSubstr("Operand a is aligned to only 2 bytes"));
  EXPECT_THAT(tables_of(call(kTf32 + std::string(R"(,"k":1001)"))), HasSubstr("Pad k from 1001 to 1004"));
  for (const std::string& harmless : {bf16 + R"("n":1001)", bf16 + R"("m":15,"n":15,"k":15)",
                                      bf16 + R"("m":50257,"n":1)", std::string(R"("m":50257)")}) {
    EXPECT_THAT(topics(call(harmless)), IsEmpty()) << harmless;
  }
}

TEST(Advice, NamesTheKernelsThatRanForWantOfMemory) {
  const std::string log = call() + call(R"("reason":"no_memory")") +
                          repeated(call(R"("route":"custom","reason":"no_memory","kernel":"fma_tiled")"), 2);
  EXPECT_THAT(tables_of(log), testing::HasSubstr("3 calls found no memory for scratch and ran elsewhere, with other "
                                                 "bits: 2 in fma_tiled, 1 in cuBLAS."));
}

}  // namespace
}  // namespace gemmshim::test
