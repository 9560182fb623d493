#include "tools/gemmshim/profile/launching.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "shim/policy/vendor_precision.h"
#include "tools/gemmshim/frame/process.h"
#include "tools/gemmshim/launch/run_logs.h"
#include "tools/gemmshim/profile/diagnosis.h"
#include "tools/gemmshim/replay/arena.h"

// They are in every cudart, but their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace gemmshim::profile {
namespace {

MathMode mode_in_effect(const VendorPrecision& precision) {
  if (precision.pedantic) return MathMode::pedantic;
  return precision.cause != PrecisionCause::none ? MathMode::tf32_tensor_op : MathMode::standard;
}

replay::Replayable replayable(const ReductionCall& call, std::int64_t /*align*/) {
  if (call.problem.n < 1 || call.problem.incx < 1) throw BadInput("the length and the increment must be positive");
  return {replay::ReductionCase{call.problem}};
}

replay::Replayable replayable(const GemmCall& call, std::int64_t align) {
  GemmCase gemm{call.problem, call.problem.bias.data != nullptr};
  gemm.aux = call.problem.aux.data != nullptr;
  gemm.problem.bias = gemm.problem.aux = {};
  const int of_inputs = replay::misalignment(align, call.problem.a.type);
  const int of_result = replay::misalignment(align, call.problem.d.type);
  gemm.misalignment = {of_inputs, of_inputs, of_result, of_result};
  return {gemm, mode_in_effect(vendor_precision(call, {}))};
}

replay::Replayable replayable(const Level3Call& call, std::int64_t align) {
  Level3Case level3{call.problem, call.in_place};
  level3.misalignment.fill(replay::misalignment(align, call.problem.type));
  return {level3, mode_in_effect(vendor_precision(call, {}))};
}

std::vector<std::string> this_command() {
  std::vector<std::string> words;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  words.at(0) = std::filesystem::read_symlink("/proc/self/exe");
  words.insert(words.begin() + 2, "--launch-only");
  return words;
}

}  // namespace

replay::Replayable replayable(const explain::DescribedCall& described) {
  return std::visit(
      [&](const auto& call) {
        if (call.obstacle) throw BadInput(fmt::format("no kernel can take this call: {}", name(*call.obstacle)));
        return replayable(call, described.align);
      },
      described.call());
}

void launch_both(const replay::Replayable& call, const std::string& kernel) {
  replay::Arena arena;
  replay::Heat heat = arena.prepare(call);
  const std::string& wanted = kernel.empty() ? heat.favourite : heat.runs_when_named[kernel];
  const auto ours = std::find_if(heat.contenders.begin(), heat.contenders.end(),
                                 [&](const Contender& each) { return each.name == wanted; });
  if (ours == heat.contenders.end())
    throw BadInput(kernel.empty() ? "no kernel accepts this call" : kernel + " does not accept this call");

  const std::vector<Contender> both{heat.contenders[0], *ours};
  const std::vector<Standing> standings = heat.check_and_time(both, {.rounds = 1, .burst_ms = 1, .settle_ms = 0});
  if (!standings[1].fault.empty()) warn(fmt::format("{} is inaccurate here: {}", wanted, standings[1].fault));
  release_freed_memory();  // ncu saves and restores all memory between its passes
  check(cudaProfilerStart(), "starting the profiler");
  for (const Contender& contender : both) contender.enqueue();
  synchronize();
  check(cudaProfilerStop(), "stopping the profiler");
}

std::string profile_this_command(const std::string& ncu) {
  const report::ScratchFolder folder;
  const std::string output_path = folder.path() + "/ncu.csv";
  // The clocks are left alone, and so are the caches: a product reads what its packing has just written.
  std::vector<std::string> words{"",
                                 "--clock-control=none",
                                 "--cache-control=none",
                                 "--profile-from-start=off",
                                 "--csv",
                                 "--page=raw",
                                 "--print-units=base",
                                 "--print-kernel-base=demangled",
                                 "--section=SpeedOfLight",
                                 "--section=Occupancy",
                                 "--section=LaunchStats",
                                 "--section=WarpStateStats",
                                 fmt::format("--metrics={}", fmt::join(extra_metrics(), ",")),
                                 "--log-file=" + output_path};
  for (const std::string& word : this_command()) words.push_back(word);
  setenv("LC_ALL", "C", 1);

  for (const std::string& candidate :
       ncu.empty() ? std::vector<std::string>{"ncu", "/usr/local/cuda/bin/ncu"} : std::vector{ncu}) {
    words[0] = candidate;
    bool stopped = false;
    try {
      stopped = run_child(words).signal != 0;
    } catch (const BadInput&) {
      continue;
    }
    if (stopped) throw BadInput(candidate + " was stopped by a signal");
    if (!std::filesystem::exists(output_path)) throw BadInput(candidate + " wrote no output");
    return read_ncu_output(output_path);
  }
  throw BadInput(fmt::format(
      "cannot run {}. Install Nsight Compute (the package cuda-nsight-compute), or give its path with --ncu",
      ncu.empty() ? "ncu" : ncu));
}

}  // namespace gemmshim::profile
