#include <gmock/gmock.h>

#include "tests/preload/machine.h"

namespace gemmshim::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const Words kEveryKind{"sgemm", "gemm_ex=68", "lt=68", "legacy_sgemm", "dasum=100"};
constexpr const char* kTheirResults = "0 1024.5\n0 1024.5\n0 1024.5\n0 1024.5\n0 200\n";

TEST(Doors, EachKindReachesOurKernelsInCustomMode) {
  const Logged run = run_steps(kEveryKind, {{"GEMMSHIM_MODE", "custom"}});
  EXPECT_EQ(run.out, kTheirResults);
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.calls({"fn", "route"}),
              ElementsAre("cublasSgemm_v2 custom", "cublasGemmEx custom", "cublasLtMatmul custom", "cublasSgemm custom",
                          "cublasDasum_v2 custom"));
}

TEST(Doors, EachForwardedCallIsLoggedOnceWithCublasKernelAndItsCaller) {
  const Logged run = run_steps(kEveryKind, {{"GEMMSHIM_MODE", "vendor"}});
  EXPECT_EQ(run.out, kTheirResults);
  EXPECT_THAT(run.calls({"route", "reason", "status"}), AllOf(testing::SizeIs(5), Each("vendor mode_vendor 0")));
  EXPECT_THAT(run.calls({"kernel"}), Each(Not("-")));
  EXPECT_THAT(run.calls({"caller"}), Each(HasSubstr("libpreload_steps_library.so+0x")));
  EXPECT_EQ(run.of_type("handle").size(), 1) << "the shim's own handle is not the application's";
}

TEST(Doors, InvalidCallsGetCublasOwnStatusAndMessage) {
  const Words steps{"sgemm_m=-1",        "sgemm_m=9999", "sgemm_null_handle",
                    "legacy_sgemm_m=-1", "legacy_error", "legacy_error"};
  const Logged alone = run_steps(steps, {{"LD_PRELOAD", ""}});
  const Logged run = run_steps(steps, {{"GEMMSHIM_MODE", "custom"}});
  EXPECT_THAT(alone.out + alone.err, HasSubstr("illegal value"));
  EXPECT_EQ(run.out, alone.out);
  EXPECT_EQ(run.err, alone.err);
  EXPECT_THAT(run.calls({"reason", "status"}),
              ElementsAre("invalid_call 7", "invalid_call 7", "invalid_call 1", "invalid_call 7"));
}

TEST(Doors, ARoutedLegacyCallClearsTheErrorAndFollowsTheStream) {
  const Logged run = run_steps(
      {"legacy_sgemm_m=-1", "legacy_stream=2", "legacy_sgemm", "legacy_error", "legacy_shutdown", "legacy_sgemm"},
      {{"GEMMSHIM_MODE", "custom"}});
  EXPECT_THAT(run.out, HasSubstr("0 1024.5\nerror 0\n0 1024.5\n"));
  EXPECT_THAT(run.calls({"route", "stream"}), ElementsAre("vendor 0x0", "custom 0x2", "custom 0x0"));
}

TEST(Doors, WhatTheApplicationChoseIsLeftToCublas) {
  const Logged run = run_steps({"gemm_ex_algorithm=50", "lt_attribute=15", "lt_attribute=5", "sgemm_in_place",
                                "sgemm_m=0", "sgemm_adding_nothing", "dasum=0", "sm_target=16", "sgemm"},
                               {{"GEMMSHIM_MODE", "custom"}});
  EXPECT_THAT(run.calls({"reason"}), ElementsAre("algorithm_named", "sm_count_target", "lt_attribute", "operand_layout",
                                                 "empty_call", "empty_call", "empty_call", "sm_count_target"));
  EXPECT_THAT(run.calls({"route"}), Each("vendor"));
}

}  // namespace
}  // namespace gemmshim::test
