// To its caller, `gemmshim run -- APP` is APP.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "tests/command/driving.h"

namespace gemmshim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Outcome run_script(const std::string& script, const Environment& environment = {}) {
  return gemmshim({"run", "--", "sh", "-c", script}, "", environment);
}

TEST(Launching, ArgumentsArriveAsTyped) {
  const std::vector<std::string> words{"a b", "",      "$HOME", "*",      ";ls",  "--help",
                                       "--",  "[a,b]", "++",    "report", "--top"};
  for (std::vector<std::string> line : {std::vector<std::string>{"run", "--top", "3", "--"}, {"compare", "--top=3"}}) {
    line.insert(line.end(), {"printf", "%s\\n"});
    line.insert(line.end(), words.begin(), words.end());
    EXPECT_EQ(split_lines(gemmshim(line).out), words);
  }
}

TEST(Launching, InputAndOutputAreTheProgramsAndTheReportIsOnStderr) {
  const Outcome outcome = gemmshim({"run", "--", "cat"}, "typed");
  EXPECT_EQ(outcome.out, "typed");
  EXPECT_THAT(outcome.err, HasSubstr("NO cuBLAS CALL WAS CAUGHT"));
  EXPECT_EQ(outcome.exit_status, 0);
}

TEST(Launching, TheProgramGetsNoExtraDescriptorAndTheSameSignalSettings) {
  for (const std::vector<std::string>& probe :
       {std::vector<std::string>{"ls", "/proc/self/fd"}, {"env", "--list-signal-handling", "true"}}) {
    std::vector<std::string> plain{"env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1"};
    std::vector<std::string> wrapped = plain;
    wrapped.insert(wrapped.end(), {built_file("gemmshim"), "run", "--"});
    plain.insert(plain.end(), probe.begin(), probe.end());
    wrapped.insert(wrapped.end(), probe.begin(), probe.end());
    const Outcome expected = run({plain});
    const Outcome outcome = run({wrapped});
    EXPECT_EQ(outcome.out, expected.out);
    EXPECT_THAT(outcome.err, testing::StartsWith(expected.err + "NO cuBLAS"));
  }
}

TEST(Launching, TheExitStatusIsTheProgramsAndSoIsAFatalSignal) {
  EXPECT_EQ(run_script("exit 42").exit_status, 42);
  EXPECT_EQ(gemmshim({"compare", "--", "sh", "-c", "exit 3"}).exit_status, 3);
  const TempDir temporary;
  const Outcome killed = run_script("kill -TERM $$", {{"TMPDIR", temporary.path()}});
  EXPECT_EQ(killed.signal, SIGTERM);
  EXPECT_THAT(killed.err, HasSubstr("NO cuBLAS CALL"));
  EXPECT_TRUE(std::filesystem::is_empty(temporary.path()));
}

TEST(Launching, ASignalToTheCommandReachesTheProgram) {
  for (const char* name : {"TERM", "INT", "HUP", "USR1"}) {
    const Outcome outcome =
        run({{"env", "--default-signal", built_file("gemmshim"), "run", "--", "sh", "-c",
              R"(trap 'exit 7' "$0"; (kill -s "$0" "$PPID") & for i in $(seq 200); do sleep 0.05; done)", name}});
    EXPECT_EQ(outcome.exit_status, 7) << name << outcome;
  }
}

TEST(Launching, TheProgramDoesNotOutliveAKilledCommand) {
  const TempDir temporary;
  const Outcome outcome =
      run({{"sh", "-c", R"("$0" run -- sh -c 'kill -KILL $PPID; sleep 1; echo alive' | cat)", built_file("gemmshim")},
           {{"TMPDIR", temporary.path()}}});
  EXPECT_EQ(outcome.out, "");
  EXPECT_FALSE(std::filesystem::is_empty(temporary.path())) << "the command was not killed";
}

// The trace is more than a pipe holds, so the command is still reporting when the signal comes.
TEST(Launching, AnInterruptedReportLeavesNoLogBehind) {
  const TempDir folder;
  const TempDir temporary;
  write_file(folder.file("calls"), repeated(call(), 2000));
  const char* const script = R"(mkfifo trace
      "$0" run --trace trace -- sh -c 'cp calls "${GEMMSHIM_LOG%/*}/host-1.jsonl"' &
      exec 3<trace; ls "$TMPDIR"/*; kill $!; wait $!)";
  const Outcome outcome =
      run({{"sh", "-c", script, built_file("gemmshim")}, {{"TMPDIR", temporary.path()}}, "", folder.path()});
  EXPECT_EQ(outcome.out, "host-1.jsonl\n");
  EXPECT_EQ(outcome.exit_status, 128 + SIGTERM);
  EXPECT_TRUE(std::filesystem::is_empty(temporary.path()));
}

TEST(Launching, CuptiIsOnUnlessTheUserTurnedItOff) {
  EXPECT_EQ(run_script("echo $GEMMSHIM_CUPTI").out, "1\n");
  EXPECT_EQ(run_script("echo $GEMMSHIM_CUPTI", {{"GEMMSHIM_CUPTI", "0"}}).out, "0\n");
}

TEST(Launching, AnotherPreloadIsKept) {
  EXPECT_EQ(run_script("echo \"$LD_PRELOAD\"", {{"LD_PRELOAD", "libm.so.6"}}).out,
            built_file("libgemmshim.so") + ":libm.so.6\n");
}

TEST(Launching, MistakesAreFoundBeforeTheProgramStarts) {
  const TempDir folder;
  write_file(folder.file("policy.toml"), "format = 1\n[[rule]]\nroute = \"vendr\"\n");
  const std::vector<std::vector<std::string>> mistakes{{"--mode", "custon", "'custom'"},
                                                       {"--policy", folder.file("policy.toml"), "policy.toml:3"},
                                                       {"--log", "stderr", "must be a file"},
                                                       {"--log", folder.path(), "must be a file"},
                                                       {"--log", folder.file("policy.toml/a/b"), "cannot write"},
                                                       {"--html", "/absent/page.html", "cannot write"},
                                                       {"--baseline", folder.file("policy.toml"), "holds no record"},
                                                       {"--baseline", "/absent/log", "No such file"}};
  for (const std::vector<std::string>& mistake : mistakes) {
    const Outcome outcome = gemmshim({"run", mistake[0], mistake[1], "--", "echo", "started"});
    EXPECT_EQ(outcome.exit_status, 2) << mistake[1];
    EXPECT_THAT(outcome.err, HasSubstr(mistake[2]));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_THAT(gemmshim({"run", "--", "/absent/app"}).err, AllOf(HasSubstr("/absent/app"), HasSubstr("No such file")));
  EXPECT_EQ(gemmshim({"run", "--", "/absent/app"}).exit_status, 2);
  EXPECT_EQ(gemmshim({"run", "--"}).exit_status, 2);
}

}  // namespace
}  // namespace gemmshim::test
