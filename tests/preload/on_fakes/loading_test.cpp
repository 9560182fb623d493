#include <gmock/gmock.h>

#include "tests/preload/machine.h"

namespace gemmshim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kSix = "0 6\n";

Logged load(Words actions, Environment environment = {}) {
  actions.insert(actions.begin(), "preload_loader");
  return run_logged({std::move(actions), std::move(environment)});
}

std::string interposer() { return machine().programs + "/libpreload_interposer.so"; }

void expect_one_call(const Logged& run, const std::string& out = kSix) {
  EXPECT_EQ(run.out, out);
  EXPECT_THAT(run.calls({"fn", "status"}), ElementsAre("cublasSgemm_v2 0"));
}

TEST(Loading, ALocalPluginIsInterceptedWithOneCublasInTheProcess) {
  expect_one_call(load({"local=libpreload_plugin_13.so", "call=linked", "loaded=libcublas.so"}), "0 6\n1 loaded\n");
}

TEST(Loading, ACublasThatAWheelRenamedIsFound) {
  expect_one_call(load({"local=libpreload_plugin_renamed.so", "call=linked", "loaded=libcublas.so"}),
                  "0 6\n0 loaded\n");
}

// Each fake rejects the other's handles.
TEST(Loading, TwoMajorsInOneProcessEachReachTheirOwnLibrary) {
  for (const std::string scope : {"local", "global"}) {
    for (const std::string mode : {"vendor", "custom"}) {
      const Logged run =
          load({scope + "=libpreload_plugin_12.so", "call=linked", "local=libpreload_plugin_13.so", "call=linked",
                "local=libcublas.so.12", "from=handle", "local=libcublas.so.13", "from=handle"},
               {{"GEMMSHIM_MODE", mode}});
      EXPECT_EQ(run.out, "0 6\n0 6\n0 6\n0 6\n");
      EXPECT_THAT(run.calls({"route"}), ElementsAre(mode, mode, mode, mode));
    }
  }
}

TEST(Loading, TheLogNamesTheLibraryThatWasCalled) {
  const Logged run = load({"global=libcublas.so.13", "local=libpreload_plugin_12.so", "call=linked"});
  EXPECT_THAT(run.of_type("start").at(0).at("cublas_path"), HasSubstr("libcublas.so.12"));
}

TEST(Loading, DlsymOnTheLibrarysHandleIsIntercepted) {
  expect_one_call(load({"local=libcublas.so.13", "from=handle"}));
}
TEST(Loading, DlsymInTheGlobalScopeIsIntercepted) { expect_one_call(load({"global=libcublas.so.12", "from=default"})); }
TEST(Loading, RtldNextFromTheProgramIsIntercepted) { expect_one_call(load({"global=libcublas.so.13", "from=next"})); }

TEST(Loading, DlsymInAPluginsOwnScopeIsIntercepted) {
  expect_one_call(load({"local=libpreload_plugin_13.so", "call=by_default_scope"}));
}

TEST(Loading, DlsymOfOtherNamesKeepsTheCallersScope) {
  EXPECT_EQ(load({"local=libpreload_plugin_13.so", "call=find_own_symbol"}).out, "found\n");
}

TEST(Loading, AProcessWithoutCublasFindsNoneAndLeavesNoLog) {
  const Logged run = load({"probe", "loaded=cublas", "loaded=libcuda", "loaded=gemmshim_kernels"});
  EXPECT_EQ(run.out, "absent\nabsent\nabsent\nabsent\n0 loaded\n0 loaded\n0 loaded\n");
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.records, IsEmpty());
}

TEST(Loading, APluginCanBeClosedAndOpenedAgain) {
  const Logged run =
      load({"local=libpreload_plugin_13.so", "call=linked", "close", "local=libpreload_plugin_13.so", "call=linked"},
           {{"GEMMSHIM_MODE", "vendor"}});
  EXPECT_EQ(run.out, "0 6\n0 6\n");
}

TEST(Loading, AnotherInterposerSeesEachCallOnceInEitherOrder) {
  for (const std::string& preload : {"SHIM " + interposer(), interposer() + " SHIM"}) {
    for (const char* opens : {"UNUSED", "INTERPOSER_OPENS"}) {
      SCOPED_TRACE(preload + " " + opens);
      const Environment environment{{"LD_PRELOAD", preload}, {"GEMMSHIM_MODE", "vendor"}, {opens, "libcublas.so.13"}};
      expect_one_call(load({"global=libpreload_plugin_13.so", "call=linked"}, environment), "interposer\n0 6\n");
    }
  }
}

TEST(Loading, AnotherInterposerSeesEveryLoggedOnlyCallWithTheLogOff) {
  for (const char* opens : {"UNUSED", "INTERPOSER_OPENS"}) {
    const Environment environment{
        {"LD_PRELOAD", "SHIM " + interposer()}, {"GEMMSHIM_LOG", ""}, {opens, "libcublas.so.13"}};
    EXPECT_THAT(run_steps({"daxpy", "daxpy", "daxpy"}, environment).out, testing::ContainsRegex("(interposer\n.*){3}"))
        << opens;
  }
}

TEST(Loading, AnInterposerBeforeTheShimReachesALocalCublas) {
  expect_one_call(load({"local=libpreload_plugin_13.so", "call=linked"}, {{"LD_PRELOAD", interposer() + " SHIM"}}),
                  "interposer\n0 6\n");
}

TEST(Loading, ASecondCopyOfTheShimDoesNotLoop) {
  const Environment environment{{"LD_PRELOAD", "SHIM " + machine().programs + "/libgemmshim.so"},
                                {"GEMMSHIM_MODE", "vendor"}};
  expect_one_call(load({"global=libpreload_plugin_13.so", "call=linked"}, environment));
}

}  // namespace
}  // namespace gemmshim::test
