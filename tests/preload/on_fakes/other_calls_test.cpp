// The functions whose calls take no seq. every_entry.cpp makes each argument its own position.
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "shim/cublas/symbols.h"
#include "tests/preload/machine.h"
#include "tests/support/files.h"

namespace gemmshim::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

#define NAME(symbol, ...) #symbol,
const Words kOthers{GEMMSHIM_OTHER_FUNCTIONS(NAME)};

// The names of the parameters of each function that NVIDIA's headers declare.
std::map<std::string, Words> declared_functions() {
  std::map<std::string, Words> functions;
  for (const char* header : {"/cublas_api.h", "/cublas.h", "/cublasLt.h", "/cublasXt.h"}) {
    const std::string text = read_file(GEMMSHIM_CUBLAS_HEADERS + std::string(header));
    const std::regex comment("/\\*[^*]*\\*/");
    for (std::size_t at = 0; (at = text.find("CUBLASWINAPI", at + 1)) != std::string::npos;) {
      const std::size_t begin = text.find_first_not_of(" \r\n", at + 12);
      if (text.compare(begin, 6, "cublas") != 0) continue;
      const std::size_t open = text.find('(', begin);
      std::istringstream list(std::regex_replace(text.substr(open + 1, text.find(')', open) - open - 1), comment, ""));
      Words& parameters = functions[text.substr(begin, open - begin)];
      for (std::string parameter; std::getline(list, parameter, ',');) {
        parameter.erase(parameter.find_last_not_of(" \r\n") + 1);
        parameters.push_back(parameter.substr(parameter.find_last_of(" *") + 1));
      }
    }
  }
  return functions;
}

Logged call_every_other(const std::string& major, Environment environment = {}) {
  environment.emplace("GEMMSHIM_MODE", "vendor");
  return run_logged({{"preload_every_entry", major, "others"}, environment});
}

TEST(OtherFunctions, AreWithTheEntryPointsAllThatTheHeadersDeclareToCompute) {
  const std::regex manages(
      "cublas(Xt|Lt)?(Get|Set|Init|Alloc|Free|Shutdown|Logger|Xerbla|Migrate|Max|Device|Disable|Heuristics|"
      ".*(Create|Destroy|Init|Attribute|Algo)).*");
  std::set<std::string> missing;
  for (const auto& [name, parameters] : declared_functions()) {
    if (!std::regex_match(name, manages)) missing.insert(name);
  }
  for (const char* name : {GEMMSHIM_ENTRY_POINTS(NAME)}) missing.erase(name);
  for (const std::string& name : kOthers) EXPECT_EQ(missing.erase(name), 1) << name;
  EXPECT_THAT(missing, IsEmpty());
}

TEST(OtherFunctions, PassTheirArgumentsOnUnchanged) {
  const std::string preload = "SHIM " + machine().programs + "/libpreload_spy.so";
  for (const Logged& run : {call_every_other("12", {{"LD_PRELOAD", preload}}),
                            call_every_other("13", {{"LD_PRELOAD", preload}, {"GEMMSHIM_LOG", ""}})}) {
    Words lines = split_lines(run.out);
    std::erase_if(lines, [](const std::string& line) { return line.starts_with("returned "); });
    ASSERT_EQ(lines.size(), 2 * kOthers.size());
    for (std::size_t i = 0; i < lines.size(); i += 2) EXPECT_EQ(lines[i], lines[i + 1]);
  }
}

TEST(OtherFunctions, ReturnWhatCublasReturns) {
  const auto results = [](const Environment& environment) {
    Words lines = split_lines(call_every_other("13", environment).out);
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("returned "); });
    return lines;
  };
  const Words alone = results({{"LD_PRELOAD", ""}});
  EXPECT_THAT(alone, Contains("returned 07000000").Times(testing::Ge(4)));  // as each legacy iamin does
  EXPECT_EQ(results({}), alone);
  EXPECT_EQ(results({{"GEMMSHIM_LOG", ""}}), alone);
}

TEST(OtherFunctions, AreEachLoggedOnceAndTimedOnEitherMajor) {
  for (const char* major : {"12", "13"}) {
    const Logged run = call_every_other(major);
    Words expected;
    for (const std::string& name : kOthers) {
      // Xt has streams of its own, and a rotation is made on the host. The fake's TRSM calls two more functions. It
      // rejects these letters and types in the level 3 that it computes.
      const auto has = [&](const char* pattern) { return std::regex_search(name, std::regex(pattern)); };
      expected.push_back(name + (has("^cublasXt|otm?g")                              ? " 0 -"
                                 : has("^cublas[SDCZ]((sy|he)(rk|r2k|mm)|tr[ms]m)$") ? " 7 -"
                                 : has("rk(3m)?Ex")                                  ? " 15 -"
                                 : has("[SDCZ]trsm_v2")                              ? " 0 30"
                                                                                     : " 0 10"));
    }
    Words logged;
    for (const Fields& call : run.of_type("other_call")) {
      const std::string time =
          call.contains("gpu_us") ? std::to_string(std::lround(std::stod(call.at("gpu_us")))) : "-";
      logged.push_back(call.at("fn") + " " + call.at("status") + " " + time);
      EXPECT_EQ(call.at("other_seq"), std::to_string(logged.size()));
      EXPECT_THAT(call.at("caller"), HasSubstr("/preload_every_entry+0x"));
    }
    EXPECT_EQ(logged, expected);
    EXPECT_EQ(run.of_type("end").at(0).at("other_calls"), std::to_string(kOthers.size()));
  }
}

// The log's fields for the argument that NVIDIA's header calls `parameter`.
Fields fields_of(const std::string& parameter, int position, bool legacy) {
  const auto flag = [&](const char* letters) {
    return std::string(1, legacy ? "CTNULR"[position] : letters[position % 2]);
  };
  if (parameter == "m" || parameter == "n" || parameter == "k") return {{parameter, std::to_string(position)}};
  if (parameter == "nrhs") return {{"k", std::to_string(position)}};
  if (parameter.starts_with("batch")) return {{"batch", std::to_string(position)}};
  if (parameter == "side" || parameter == "mode") return {{"side", flag("LR")}};
  if (parameter == "uplo") return {{"uplo", flag("LU")}};
  if (parameter == "trans" || parameter == "transa") return {{"transa", flag("TN")}};
  if (parameter == "transb") return {{"transb", flag("TN")}};
  if (parameter == "diag") return {{"diag", flag("NU")}};
  return {};
}

TEST(OtherFunctions, AreLoggedWithTheSizesAndFlagsThatTheHeadersName) {
  const std::map<std::string, Words> declared = declared_functions();
  const std::set<std::string> shown{"m", "n", "k", "batch", "side", "uplo", "transa", "transb", "diag"};
  Words unknown;
  for (Fields call : call_every_other("13").of_type("other_call")) {
    const std::string name = call.at("fn");
    if (!call.contains("op")) {
      unknown.push_back(name);
      continue;
    }
    Fields expected;
    const Words& parameters = declared.at(name);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      expected.merge(fields_of(parameters[i], static_cast<int>(i) + 1, parameters[0] != "handle"));
    }
    std::erase_if(call, [&](const auto& field) { return !shown.contains(field.first); });
    EXPECT_EQ(call, expected) << name;
  }
  EXPECT_THAT(unknown, ElementsAre("cublasUint8gemmBias", "cublasLtMatrixTransform"));
}

TEST(OtherFunctions, AreLoggedWithTheirRoutineTypeAndWork) {
  struct Expected {
    const char* fn;
    const char* routine;
    double flops;
    double bytes;
  };
  const std::vector<Expected> table{
      {"cublasZdscal_v2_64", "scal c64", 0, 2 * 2 * 16},                                // n = 2
      {"cublasIaminEx", "iamin f16", 0, 2 * 2},                                         // n = 2
      {"cublasIzamin", "iamin c64", 0, 16},                                             // n = 1
      {"cublasSgbmv_v2", "gbmv f32", 2 * 3 * 4, (12 + 3 + 4) * 4},                      // a band that fills 3 by 4
      {"cublasDtrsv_v2", "trsv f64", 5 * 5, (15 + 2 * 5) * 8},                          // n = 5
      {"cublasTSTgemvBatched", "gemv bf16", 2 * 3 * 4 * 13, (12 + 3 + 4) * 2 * 13},     // 13 of 3 by 4
      {"cublasDsyrk_v2", "syrk f64", 5 * 4 * (4 + 1), (20 + 10) * 8},                   // n = 4, k = 5
      {"cublasXtCher2k", "her2k c32", 4 * 2 * 5 * 4 * (4 + 1), (40 + 10) * 8},          // the same
      {"cublasDtrsm_v2", "trsm f64", 6 * 6 * 7, (21 + 2 * 42) * 8},                     // on the left of 6 by 7
      {"cublasZtrsmBatched", "trsm c64", 4 * 6 * 6 * 7 * 13, (21 + 2 * 42) * 16 * 13},  // 13 of those
      {"cublasSgetrfBatched", "getrf f32", 2.0 * 8 / 3 * 7, 2 * 4 * 4 * 7},             // 7 of n = 2
      {"cublasDgetrsBatched", "getrs f64", 2 * 9 * 4 * 11, (9 + 2 * 12) * 8 * 11},      // 11 of n = 3, 4 columns
  };
  std::map<std::string, Fields> calls;
  for (const Fields& call : call_every_other("13").of_type("other_call")) calls[call.at("fn")] = call;
  for (const auto& [fn, routine, flops, bytes] : table) {
    Fields& call = calls[fn];
    call.emplace("flops", "0");
    EXPECT_EQ(call["op"] + " " + call["a_type"], routine);
    EXPECT_NEAR(std::stod(call["flops"]), flops, 1e-6) << fn;
    EXPECT_EQ(std::stod(call.at("bytes")), bytes) << fn;
  }
}

// A 5 by 7 matrix has 4 + 5 + 5 + 5 entries on diagonals -1 to 2, and a 6 by 6 one 4 + 5 + 6 + 5 + 4 on -2 to 2.
TEST(OtherCalls, OnABandCountOnlyItsEntries) {
  EXPECT_THAT(run_steps({"banded"}).other_calls({"op", "flops"}), ElementsAre("gbmv 38", "sbmv 48"));
}

TEST(OtherCalls, ShiftNeitherSeqNorWhatARangeSelects) {
  const Logged run = run_steps({"daxpy=4", "sgemm", "daxpy=4", "daxpy=4", "sgemm", "sgemm"},
                               {{"GEMMSHIM_MODE", "custom"}, {"GEMMSHIM_CALLS", "2"}});
  EXPECT_THAT(run.calls({"seq", "route"}), ElementsAre("1 vendor", "2 custom", "3 vendor"));
  EXPECT_THAT(run.other_calls({"other_seq", "seq", "route"}), ElementsAre("1 - -", "2 - -", "3 - -"));
  EXPECT_EQ(run.of_type("end").at(0).at("calls"), "3");
}

TEST(OtherCalls, LeaveAProductThatCublasMakesWithinThemItsNumberAndRouteButNotItsTime) {
  const Logged run = run_steps({"daxpy=4", "strsm", "sgemm"}, {{"GEMMSHIM_MODE", "custom"}});
  EXPECT_THAT(run.calls({"seq", "fn", "route", "inside"}),
              ElementsAre("1 cublasLtMatmul custom 2", "2 cublasSgemm_v2 custom -"));
  EXPECT_EQ(run.calls({"gpu_us"}).at(0), "-");
  EXPECT_THAT(run.other_calls({"fn"}), ElementsAre("cublasDaxpy_v2", "cublasStrsm_v2"));
}

TEST(OtherCalls, OfLevel3HoldNumberedProductsOnlyWhereCublasRunsThemForTheApplication) {
  const auto inner_calls = [](const Environment& environment) {
    return run_steps({"solve", "solve"}, environment).calls({"seq", "inside"});
  };
  EXPECT_THAT(inner_calls({{"GEMMSHIM_MODE", "custom"}}), IsEmpty());
  EXPECT_THAT(inner_calls({{"GEMMSHIM_MODE", "custom"}, {"GEMMSHIM_CALLS", "1.."}}), ElementsAre("1 1", "2 2"));
  EXPECT_THAT(inner_calls({{"GEMMSHIM_MODE", "compare"}, {"GEMMSHIM_SAMPLE", "1,0"}}), ElementsAre("1 2"));
}

TEST(OtherCalls, HaveNoTimeWhereItWouldHoldBothRoutesOfAComparison) {
  const Logged run = run_steps({"strsm", "strsm"}, {{"GEMMSHIM_MODE", "compare"}, {"GEMMSHIM_SAMPLE", "1,0"}});
  EXPECT_THAT(run.calls({"route", "gpu_us"}), ElementsAre(ContainsRegex("both [0-9]"), "vendor -"));
  EXPECT_THAT(run.other_calls({"gpu_us"}), ElementsAre("-", ContainsRegex("[0-9]")));
}

TEST(OtherCalls, AndTheCallsWithinThemHaveFramesButNoneOfTheShims) {
  const Logged run = run_steps({"strsm"}, {{"GEMMSHIM_FRAMES", "1"}});
  for (const std::string& frames : {run.calls({"frames"}).at(0), run.other_calls({"frames"}).at(0)}) {
    EXPECT_THAT(frames, HasSubstr("/libpreload_steps_library.so+0x"));
    EXPECT_THAT(frames, testing::Not(HasSubstr("/libgemmshim.so")));
  }
}

TEST(OtherCalls, AreLoggedWithTheirStreamAndStatus) {
  const Logged run = run_steps({"stream=2", "daxpy=4", "daxpy=-1", "legacy_stream=2", "legacy_daxpy=4"});
  EXPECT_EQ(run.out, "0\n7\n");
  EXPECT_THAT(run.other_calls({"stream", "n", "status"}), ElementsAre("0x2 4 0", "0x2 -1 7", "0x2 4 0"));
  EXPECT_FALSE(run.of_type("other_call").at(1).contains("bytes"));
  EXPECT_FALSE(run.of_type("other_call").at(1).contains("gpu_us"));
}

TEST(OtherCalls, OfTheLegacyApiSetAndOverwriteItsStatus) {
  const Words steps{"legacy_daxpy=-1", "legacy_error",   "legacy_error",
                    "legacy_daxpy=-1", "legacy_daxpy=1", "legacy_error"};
  for (const Environment& environment : {Environment{}, {{"GEMMSHIM_LOG", ""}}, {{"LD_PRELOAD", ""}}}) {
    EXPECT_EQ(run_steps(steps, environment).out, "error 7\nerror 0\nerror 0\n");
  }
}

TEST(OtherCalls, AreCountedFromOneInAChild) {
  EXPECT_THAT(run_steps({"daxpy=4", "daxpy=4", "fork_daxpy"}).other_calls({"other_seq"}),
              testing::UnorderedElementsAre("1", "2", "1"));
}

TEST(OtherCalls, AreInTheTextLogAndTheSummary) {
  const std::string text =
      run_steps({"strsm", "daxpy=4000"},
                {{"GEMMSHIM_LOG", "stderr"}, {"GEMMSHIM_SUMMARY", "1"}, {"GEMMSHIM_MODE", "vendor"}})
          .err;
  EXPECT_THAT(text, ContainsRegex("\\+1 cublasStrsm_v2 LUTN m=1000 n=300 math=default precision=fp32 route=vendor "
                                  "reason=mode_vendor host=[0-9.]+us gpu=30.0us caller="));
  EXPECT_THAT(text, HasSubstr("end calls=1 custom=0 vendor=1 both=0 other_calls=2 dropped=0"));
  EXPECT_THAT(text, ContainsRegex("75.0% +1 .* 10.0 TFLOP/s +cublasStrsm_v2 LUTN m=1000 n=300\n"));
  EXPECT_THAT(text, ContainsRegex("25.0% +1 .* 9.6 GB/s +cublasDaxpy_v2 n=4000\n"));
}

TEST(OtherCalls, OfEverySizeLeaveRoomInTheSummaryForALaterProduct) {
  Words steps;
  for (int n = 1; n <= 4100; ++n) steps.push_back("daxpy=" + std::to_string(n));
  steps.insert(steps.end(), 3, "sgemm");
  EXPECT_THAT(run_steps(steps, {{"GEMMSHIM_SUMMARY", "1"}, {"GEMMSHIM_LOG", ""}}).err, HasSubstr("cublasSgemm_v2"));
}

TEST(OtherCalls, ThroughDlsymAreIntercepted) {
  for (const char* library : {"local=libcublas.so.12", "local=libcublas.so.13"}) {
    const Logged run = run_logged({{"preload_loader", library, "scale=dlsym"}});
    EXPECT_EQ(run.out, "0\n");
    EXPECT_THAT(run.other_calls({"fn", "status"}), ElementsAre("cublasSscal_v2 0"));
  }
}

// The renamed fake has none of these functions.
TEST(OtherCalls, ToAFunctionThatCublasLacksAreAbsentToDlsymAndOtherwiseFailWithAWarning) {
  const Logged run = run_logged({{"preload_loader", "local=libcublas-5f2e1a.so.12", "scale=dlsym", "scale=bound"}});
  EXPECT_EQ(run.out, "absent\n1\n");
  EXPECT_THAT(split_lines(run.err), ElementsAre(HasSubstr("cublasSscal_v2 was called, but no loaded libcublas.so.12")));
}

}  // namespace
}  // namespace gemmshim::test
