// The whole of a program's GPU time: calls that are only logged, graph replays, other kernels, and their summary.
#include <gmock/gmock.h>
#include <link.h>

#include <sstream>

#include "tests/command/driving.h"

// These stand for frameworks' wrappers, in this program's own symbol table.
namespace at::cuda::blas {
int gemm(int size) { return size + 1; }
}  // namespace at::cuda::blas
namespace jax::cuda::solver {
int getrf(int size) { return size + 3; }
}  // namespace jax::cuda::solver
extern "C" int magma_sgemm(int size) { return size + 4; }
extern "C" int magmablas_strsm_batched(int size) { return size + 5; }

namespace gemmshim::test {

int layer_forward(int size) { return size + 2; }

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const char* const kCaptured = R"("captured":true,"gpu_us":null)";

std::string sum(const std::string& type, const std::string& of, int count, int us) {
  return record(type, of + R"(,"count":)" + std::to_string(count) + R"(,"gpu_us":)" + std::to_string(us));
}

TEST(OtherCalls, TakeTheirPlaceAmongTheHotCallsWithTheirFlagsAndRates) {
  const std::string log = repeated(call() + other_call(R"("gpu_us":25)"), 2) + other_call(R"("side":"R")");
  const Json report = report_on(log);
  EXPECT_EQ(report.number("/calls"), 5);
  EXPECT_EQ(report.number("/other_calls"), 3);
  EXPECT_THAT(report.column("/hot", "only_logged"), ElementsAre("true", "false", "true"));
  EXPECT_THAT(report.column("/hot", "side"), ElementsAre("L", "R"));
  EXPECT_EQ(report.number("/hot/0/tflops"), 20);
  EXPECT_EQ(report.number("/hot/0/gb_per_s"), 240);
  EXPECT_THAT(tables_of(log),
              HasSubstr("1 Strsm LUTN 1000x500 2 50.0 us 62.5% 25.0 us 25.0 us 25.0 us 20.0 TFLOP/s vendor"));
}

TEST(OtherCalls, ShowNoSizeOrRateThatTheLogLacks) {
  const std::string bare = R"("pid":1,"gpu_us":10,"fn":)";
  const std::string log = repeated(record("other_call", bare + R"("cublasSaxpy_v2","n":5000,"bytes":6e4)") +
                                       record("other_call", bare + R"("cublasSrotg_v2")"),
                                   2);
  EXPECT_THAT(tables_of(log), AllOf(HasSubstr("1 Saxpy n=5000 2 20.0 us 50.0% 10.0 us 10.0 us 10.0 us 6.00 GB/s"),
                                    HasSubstr("2 Srotg 2 20.0 us 50.0% 10.0 us 10.0 us 10.0 us - vendor")));
}

TEST(OtherCalls, AreNumberedApartFromRoutedOnes) {
  const std::string pending = R"("pending":true,"gpu_us":null)";
  const Json report = report_on(call(pending) + other_call(pending) +
                                record("other_time", R"("other_seq":1,"gpu_us":70,"timed_by":"cupti")"));
  EXPECT_EQ(report.text("/hot/0/fn"), "cublasStrsm_v2");
  EXPECT_EQ(report.number("/hot/0/gpu_us"), 70);
  EXPECT_EQ(report.text("/hot/0/timed_by"), "cupti");
  EXPECT_EQ(report.number("/unfinished_calls"), 1);
}

TEST(OtherCalls, HoldTheTimeOfTheCallsThatCublasMakesWithinThem) {
  const Json report = report_on(call(R"("inside":1,"gpu_us":null)") + other_call());
  EXPECT_EQ(report.number("/gpu_us"), 10);
  EXPECT_EQ(report.number("/nested_calls"), 1);
  EXPECT_EQ(report.number("/untimed_calls"), 0);
}

TEST(OtherCalls, AreNotPassedAsFp32WhereTf32WasAllowed) {
  EXPECT_THAT(tables_of(other_call(R"("math_mode":"tf32_tensor_op")")), HasSubstr("Their precision is not known"));
  EXPECT_THAT(tables_of(other_call(R"("math_mode":"default")")), Not(HasSubstr("Their precision is not known")));
}

TEST(OtherCalls, AreNoSlowdownAgainstABaselineThatCouldNotLogThem) {
  const TempDir folder;
  const auto against = [&](const char* end) {
    write_file(folder.file("before"), call() + record("end", end));
    return tables_of(call() + other_call(), {"--baseline", folder.file("before")});
  };
  EXPECT_THAT(against(""), HasSubstr("the totals cannot be compared"));
  EXPECT_THAT(against(R"("other_calls":0)"), Not(HasSubstr("the totals cannot be compared")));
}

TEST(OtherCalls, OfEverySizeShareARowAndNeverCostTheReport) {
  std::string log;
  for (int n = 1; n <= 200'001; ++n) {
    log += R"({"type":"other_call","pid":1,"fn":"cublasSaxpy_v2","gpu_us":1,"n":)" + std::to_string(n) + "}\n";
  }
  EXPECT_THAT(tables_of(log + call(R"("gpu_us":5000)")), AllOf(HasSubstr("1 Saxpy 150001 "), HasSubstr("2 Sgemm NN")));
}

TEST(Replays, AddUpUnderTheCallThatWasCapturedWhicheverIsLoggedFirst) {
  const std::string log = sum("replays", R"("seq":1)", 400, 2000) + call(kCaptured) + other_call(kCaptured) +
                          call(R"("pid":2,"m":8,)" + std::string(kCaptured)) + sum("replays", R"("seq":1)", 600, 3000) +
                          sum("replays", R"("other_seq":1)", 10, 70);
  const Json report = report_on(log);
  EXPECT_THAT(report.column("/hot", "replays"), ElementsAre("1000", "10", "0"));
  EXPECT_THAT(report.column("/hot", "gpu_us"), ElementsAre("5000", "70", "0"));
  EXPECT_THAT(report.column("/hot", "median_us"), ElementsAre("5", "7"));
  EXPECT_THAT(report.column("/ranks", "gpu_us"), ElementsAre("5070", "0"));
  EXPECT_EQ(report.number("/first_calls_us"), 0);
  EXPECT_THAT(tables_of(log), AllOf(HasSubstr("1 Sgemm NN 1000x1000x1000 1 1000 5.00 ms 98.6%"),
                                    HasSubstr("1 call captured with no replay seen")));
}

TEST(Replays, OfACallThatTheLogLostStillCount) {
  EXPECT_THAT(tables_of(call() + sum("replays", R"("seq":9)", 3, 90)),
              HasSubstr("1 (not in the log) 0 3 90.0 us 90.0%"));
}

std::string timed_by_cupti() {
  return record("start") + record("timer", R"("timed_by":"cupti")") +
         repeated(call(R"("timed_by":"cupti","gpu_us":300)"), 2) + sum("kernels", R"("name":"softmax")", 1, 100) +
         sum("kernels", R"("name":"void at::gelu<float>")", 2, 90) +
         sum("kernels", R"("name":"void at::gelu<float>")", 3, 210) + record("end", R"("t_us":4000)");
}

TEST(Summary, DividesTheWallTimeAmongCublasAndTheOtherKernels) {
  EXPECT_THAT(tables_of(timed_by_cupti()),
              HasSubstr("Wall time 4.00 ms from the first cuBLAS call on All kernels 1.00 ms, 25.0% of that wall time "
                        "In cuBLAS 600 us, 60.0% of all kernels"));
  EXPECT_THAT(tables_of(timed_by_cupti()),
              AllOf(HasSubstr("Timed by CUPTI"), HasSubstr("300 us 30.0% 5 gelu<float> 100 us 10.0% 1 softmax")));
  const Json report = report_on(timed_by_cupti());
  EXPECT_EQ(report.number("/wall_us"), 4000);
  EXPECT_EQ(report.number("/all_kernels_us"), 1000);
  EXPECT_EQ(report.number("/first_calls_us"), 0);  // CUPTI's times hold no loading to take off
  EXPECT_THAT(report.column("/outside", "name"), ElementsAre("void at::gelu<float>", "softmax"));
}

TEST(Summary, ClaimsNoShareOfAllKernelsWhereCuptiSawOnlyAPart) {
  for (const std::string& fallback : {record("timer", R"("timed_by":"events","why":"in_use")"), call(R"("pid":2)")}) {
    EXPECT_THAT(
        tables_of(timed_by_cupti() + fallback),
        AllOf(HasSubstr("All kernels at least 1.00 ms"), HasSubstr("CUPTI in part"), Not(HasSubstr("of all kernels"))));
    EXPECT_FALSE(report_on(timed_by_cupti() + fallback).has("/all_kernels_us"));
  }
}

TEST(Summary, SaysWhatEventsCannotTellAndWhyTheyWereUsed) {
  const std::string log = call(R"("gpu_us":900)") + call() + record("end", R"("t_us":2000)");
  EXPECT_THAT(tables_of(log),
              AllOf(HasSubstr("All kernels not known"), HasSubstr("Timed by events"),
                    HasSubstr("In cuBLAS 20.0 us, 1.0% of that wall time, without about 890 us of loading")));
  EXPECT_THAT(tables_of(record("timer", R"("timed_by":"events","why":"not_found")") + log),
              HasSubstr("CUPTI was not found"));
  EXPECT_THAT(tables_of(record("timer", R"("timed_by":"events","why":"in_use")") + log),
              HasSubstr("own profiler had CUPTI"));
}

TEST(Summary, TheWallTimeCountsOverlapsOnceAndGapsNever) {
  const auto process = [](const char* begin) {
    return record("start", std::string(R"("unix_us":)") + begin) + call() + record("end", R"("t_us":100)");
  };
  EXPECT_EQ(report_on(process("1700000000000030") + process("1700000000000000") + process("1800000000000000"))
                .number("/wall_us"),
            230);
}

TEST(Summary, TheSavingIsMeasuredByAComparisonOrABaseline) {
  EXPECT_THAT(tables_of(repeated(compared(), 4)), HasSubstr("The shim would save 20.0 us in mode auto, as compared"));
  const TempDir folder;
  write_file(folder.file("before"), repeated(call(R"("gpu_us":40)") + call(R"("m":7,"gpu_us":40)"), 2));
  EXPECT_THAT(
      tables_of(repeated(call(R"("route":"custom")") + call(R"("m":7)"), 3), {"--baseline", folder.file("before")}),
      HasSubstr("The shim saved 90.0 us against the baseline"));
  EXPECT_THAT(
      tables_of(repeated(call(R"("route":"custom","timed_by":"cupti")"), 3), {"--baseline", folder.file("before")}),
      AllOf(HasSubstr("timed by different means"), Not(HasSubstr("us against the baseline"))));
}

// The manual has cuBLAS at about 50 TFLOP/s on such a product, and our kernel at three to five times that.
std::string large_products(const std::string& fields, const std::string& gpu = "NVIDIA H200") {
  return record("start", R"("gpu":")" + gpu + '"') + repeated(call(R"("m":4096,"n":4096,"k":4096,)" + fields), 10);
}

TEST(Summary, WithOneRouteTimedTheSavingIsAnEstimateAndSaysSo) {
  const std::string ours = large_products(R"("route":"custom","gpu_us":700)");
  EXPECT_NEAR(report_on(ours).number("/saved_us"), 10 * (2750 - 700), 3000);
  EXPECT_THAT(tables_of(ours), testing::ContainsRegex("The shim saved about [0-9.]+ ms, by its cost models"));
  const Json theirs = report_on(large_products(R"("reason":"mode_vendor","gpu_us":2750)"));
  EXPECT_NEAR(theirs.number("/would_save_us"), 10 * (2750 - 700), 3000);
  EXPECT_EQ(theirs.text("/saving_evidence"), "model");
}

TEST(Summary, EstimatesTheSavingOnTf32AndUnalignedHalfProductsAgainstCublassOwnSpeedInThem) {
  const std::string withheld = R"("reason":"mode_vendor","gpu_us":2750,"m":4097,)";
  for (const char* kind : {R"("lowered_by":"math_mode")", R"("a_type":"bf16")"}) {
    const double saved_us = report_on(large_products(withheld + kind)).number("/would_save_us");
    EXPECT_THAT(saved_us, AllOf(testing::Gt(10 * 100), testing::Lt(10 * 1200))) << kind;
  }
}

TEST(Summary, EstimatesAHalfProductByItsOwnLeadingDimensionsAndEpilogue) {
  const auto has_saving = [](const std::string& fields) {
    const Json report = report_on(large_products(R"("reason":"mode_vendor","gpu_us":2750,"a_type":"bf16",)" + fields));
    return report.has("/would_save_us") && report.number("/would_save_us") > 0;
  };
  EXPECT_TRUE(has_saving(R"("lda":4097,"ldb":4097)"));
  EXPECT_FALSE(has_saving(R"("m":4097,"lda":4104,"ldc":4104)"));
  EXPECT_TRUE(has_saving(R"("m":4097,"epilogue":"gelu_bias")"));
  EXPECT_FALSE(has_saving(R"("m":4097,"epilogue":"gelu_aux_bias")"));
}

TEST(Summary, EstimatesTheSavingOnFp64ProductsThatResiduesWouldTake) {
  const std::string withheld = R"("reason":"mode_vendor","gpu_us":10000,"a_type":"c64")";
  EXPECT_THAT(report_on(large_products(withheld)).number("/would_save_us"),
              AllOf(testing::Gt(10 * 2000), testing::Lt(10 * 8000)));
  EXPECT_FALSE(report_on(large_products(withheld + R"(,"n":4)")).has("/saving_evidence"));
}

TEST(Summary, AnEstimateYieldsToAMeasuredTimeThatLowersIt) {
  EXPECT_LT(report_on(large_products(R"("route":"custom","gpu_us":9000)")).number("/saved_us"), 0);
  EXPECT_EQ(report_on(large_products(R"("reason":"mode_vendor","gpu_us":300)")).number("/would_save_us"), 0);
}

TEST(Summary, DoesNotCallARestoredCallUnchanged) {
  EXPECT_THAT(tables_of(call(R"("restored":true)")), HasSubstr("The shim took no call from cuBLAS"));
}

TEST(Summary, AWaitOnTheHostHidesNoLoss) {
  EXPECT_LT(report_on(large_products(R"("route":"custom","gpu_us":9000,"host_us":9000)")).number("/saved_us"), 0);
}

TEST(Summary, NoSavingIsPromisedFromAKernelThatThePrecisionForbids) {
  const std::string log = record("start", R"("gpu":"NVIDIA H200","options":{"precision":"fma-only"})") +
                          repeated(call(R"("m":4096,"n":4096,"k":4096,"reason":"mode_vendor","gpu_us":2750)"), 10);
  EXPECT_LT(report_on(log).number("/would_save_us"), 10 * 1000);
}

TEST(Summary, NoSavingIsEstimatedWhereTheModelsDoNotApply) {
  const std::string withheld = R"("reason":"mode_vendor","gpu_us":2750)";
  for (const std::string& log :
       {large_products(withheld, "NVIDIA L4"), large_products(withheld + R"(,"a_type":"bf16")"),
        large_products(withheld + R"(,"lowered_by":"math_mode","a_type":"c32")"),
        large_products(withheld + R"(,"lowered_by":"compute_type","compute_type":"32f_fast_16f")"),
        large_products(withheld + R"(,"m":9000000000000)")}) {
    EXPECT_FALSE(report_on(log).has("/saving_evidence")) << log;
  }
}

Json grouped_by(const char* key, const std::string& log) {
  return Json(gemmshim({"report", "--json", "--group-by", key, "-"}, log).out);
}

TEST(Groups, ManyShapesFoldIntoTheirRoutines) {
  std::string log;
  for (int m = 1; m <= 30; ++m) log += other_call(R"("gpu_us":20,"m":)" + std::to_string(m));
  log += repeated(call(R"("gpu_us":200)"), 2);
  const Json report = grouped_by("routine", log);
  EXPECT_THAT(report.column("/grouped", "routine"), ElementsAre("Strsm", "Sgemm"));
  EXPECT_THAT(report.column("/grouped", "signatures"), ElementsAre("30", "1"));
  EXPECT_THAT(tables_of(log, {"--group-by", "routine"}), HasSubstr("1 Strsm 30 600 us 60.0% 30 25.0 TFLOP/s vendor"));
  EXPECT_THAT(tables_of(log), HasSubstr("by routine, Strsm 60.0%, Sgemm 40.0%"));
  EXPECT_THAT(split_lines(gemmshim({"report", "--csv", "--group-by", "routine", "-"}, log).out),
              ElementsAre(testing::StartsWith("routine,signatures,calls,gpu_us,"),
                          testing::StartsWith("Strsm,30,30,600,"), testing::StartsWith("Sgemm,1,2,400,")));
}

TEST(Groups, ASiteGetsItsOwnPartOfEachSignatureWithoutTheLoading) {
  const std::string elsewhere = R"("caller":"/absent/app+0x20",)";
  const Json report =
      grouped_by("site", call(R"("gpu_us":1010)") + call(elsewhere + R"("seq":2)") + other_call() +
                             call(elsewhere + R"("seq":3,)" + kCaptured) + sum("replays", R"("seq":3)", 5, 50));
  EXPECT_THAT(report.column("/grouped", "site"), ElementsAre("/absent/app+0x20", "/absent/app+0x10"));
  EXPECT_NEAR(report.number("/grouped/0/steady_us"), 70, 1e-9);
  EXPECT_NEAR(report.number("/grouped/1/steady_us"), 10, 1e-9);
}

// A return address within the function, as the log writes it.
std::string frame_in(int (*function)(int)) {
  std::ostringstream text;
  text << '"' << built_file("report_test") << "+0x" << std::hex
       << reinterpret_cast<std::uintptr_t>(function) - _r_debug.r_map->l_addr + 1 << '"';
  return text.str();
}

TEST(Frames, ARowIsFromTheFirstFrameAboveTheFrameworksWrapper) {
  const std::string above = frame_in(at::cuda::blas::gemm) + "," + frame_in(layer_forward) + R"(,"/absent/app+0x1"])";
  const std::string log = call(R"("caller":"/absent/libtorch_cuda.so+0x9","frames":[)" + above);
  EXPECT_THAT(tables_of(log), HasSubstr("gemmshim::test::layer_forward (report_test)"));
  EXPECT_EQ(report_on(log).text("/hot/0/site_function"), "gemmshim::test::layer_forward(int)");
  EXPECT_EQ(report_on(log).text("/hot/0/caller"), "/absent/libtorch_cuda.so+0x9");
  EXPECT_EQ(report_on(call(R"("frames":[)" + above)).text("/hot/0/site"), "/absent/app+0x10");
  EXPECT_EQ(report_on(call(R"("caller":"libcusolver.so+0x1","frames":["libcusolver.so+0x2"])")).text("/hot/0/site"),
            "libcusolver.so+0x2");
}

TEST(Frames, WrappersAreKnownByNameWhateverLibraryHoldsThem) {
  for (const auto wrapper : {magma_sgemm, magmablas_strsm_batched, jax::cuda::solver::getrf}) {
    const std::string frames = frame_in(wrapper) + "," + frame_in(layer_forward) + R"(,"/absent/app+0x1"])";
    EXPECT_EQ(report_on(call(R"("caller":"libcublas.so+0x9","frames":[)" + frames)).text("/hot/0/site_function"),
              "gemmshim::test::layer_forward(int)");
  }
}

}  // namespace
}  // namespace gemmshim::test
