// gemmshim_bench: restarts itself under the shim, and hands each job to Google Benchmark, which writes the JSON.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <system_error>

#include "bench/table.h"
#include "shim/policy/settings.h"
#include "tools/measure/kernel_runner.h"

namespace gemmshim {
namespace {

void say(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

std::vector<Job> chosen_jobs(const BenchOptions& options) {
  std::vector<Job> jobs;
  for (const auto add_jobs : Suite::all()) add_jobs(options, jobs);

  const auto in_group = [](const Job& job, const std::string& group) {
    return group == "all" || job.group == group || job.group.starts_with(group + "-");
  };
  for (const std::string& group : options.groups) {
    if (std::any_of(jobs.begin(), jobs.end(), [&](const Job& job) { return in_group(job, group); })) continue;
    std::set<std::string> known;
    for (const Job& job : jobs) known.insert(job.group);
    std::string message = "there is no group '" + group + "'; there are:";
    for (const std::string& name : known) message.append(" ").append(name);
    throw std::invalid_argument(message);
  }
  const bool some_named = std::ranges::any_of(jobs, &Job::always);
  const auto chosen = [&](const Job& job) {
    if (job.always || options.groups.empty()) return job.always || (job.by_default && !some_named);
    return std::any_of(options.groups.begin(), options.groups.end(),
                       [&](const std::string& group) { return in_group(job, group); });
  };
  std::erase_if(jobs, std::not_fn(chosen));
  for (const Job& job : jobs) {
    if (options.graph && !job.supports_graph)
      throw std::invalid_argument("--graph times only GEMMs and their kin, not the group " + job.group);
  }
  return jobs;
}

void restart_under_shim(char** argv) {
  const char* variable = std::getenv("LD_PRELOAD");
  const std::string preload = variable != nullptr ? variable : "";
  if (preload.find("libgemmshim.so") == std::string::npos) {
    setenv("LD_PRELOAD", (path_of_library("libgemmshim.so") + " " + preload).c_str(), 1);
    execv("/proc/self/exe", argv);
    throw std::system_error(errno, std::generic_category(), "cannot restart under the shim");
  }
  if (!shim_is_preloaded()) throw std::runtime_error("the shim in LD_PRELOAD does not intercept cuBLAS");
}

void report(const Result& result, benchmark::State& state) {
  const Row& row = result.row;
  state.SetLabel(row.kernel.c_str());
  for (const auto& [name, value] : row.sizes) state.counters[name] = value;
  for (const auto& [name, value] : row.other_us) state.counters[name + "_us"] = value;
  state.counters["vendor_us"] = row.vendor.microseconds().median;
  state.counters["custom_us"] = row.ours.microseconds().median;
  state.counters["speedup"] = result.ratio().median;
  state.counters["speedup_low"] = result.ratio().low;
  state.counters["speedup_high"] = result.ratio().high;
  state.counters["vendor_error"] = row.vendor_error;
  state.counters["custom_error"] = row.our_error;
  state.counters["vendor_bias"] = row.vendor_bias;
  state.counters["custom_bias"] = row.our_bias;
  state.counters["flops"] = row.flops;
  if (row.floor_us > 0) state.counters["floor_us"] = row.floor_us;
  state.SetIterationTime(row.ours.microseconds().median / 1e6);
}

Row measure(const Job& job, Bench& bench) try { return job.measure(bench); } catch (const std::bad_alloc&) {
  return {.fault = "there is too little memory"};
} catch (const std::runtime_error& error) {
  return {.fault = error.what()};
}

// The jobs print their own lines, with more in them than Google Benchmark's console has columns for.
class Silence : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void describe_setting(const Bench& bench) {
  const std::pair<const char*, std::string> facts[]{
      {"gpu", bench.gpu.name},
      {"driver", bench.gpu.driver_name()},
      {"cublas", bench.vendor.version()},
      {"gemmshim", GEMMSHIM_VERSION},
      {"mode", bench.options.each_kernel ? "each kernel" : std::string(name_of(settings().options.mode))},
      {"math_mode", bench.options.math_mode},
      {"launch", bench.options.graph ? "graph" : "eager"},
      {"settle_ms", fmt::to_string(bench.options.schedule.settle_ms)},
      {"beta", fmt::to_string(bench.options.beta)},
  };
  for (const auto& [name, value] : facts) {
    benchmark::AddCustomContext(name, value);
    say(std::string(name) + ": " + value + "\n");
  }
  say("Errors are rms, in units of roundoff.\n\n" + table_heading());
}

int run_jobs(const std::vector<Job>& jobs, const BenchOptions& options) {
  const cublasMath_t math_mode = options.math_mode == "default"    ? CUBLAS_DEFAULT_MATH
                                 : options.math_mode == "pedantic" ? CUBLAS_PEDANTIC_MATH
                                                                   : CUBLAS_TF32_TENSOR_OP_MATH;
  Bench bench{options, current_gpu(), {}, Cublas(Door::vendor, math_mode), Cublas(Door::preloaded, math_mode)};
  if (options.graph) {
    const CaptureStream& stream = bench.capture_stream.emplace();
    for (Cublas* cublas : {&bench.vendor, &bench.shim}) cublas->set_capture_stream(stream.get());
  }
  describe_setting(bench);

  std::vector<Result> results;
  for (const Job& job : jobs) {
    const auto run = [&](benchmark::State& state) {
      while (state.KeepRunning()) {
        const Result& result = results.emplace_back(Result{job.group, job.name, measure(job, bench)});
        if (result.row.left_out) {
          state.SetLabel("left out");
          state.SetIterationTime(0);
          continue;
        }
        say(table_line(result, options.math_mode));
        if (result.timed()) report(result, state);
        if (!result.row.fault.empty()) state.SkipWithError(result.row.fault.c_str());
      }
    };
    benchmark::RegisterBenchmark((job.group + "/" + job.name).c_str(), run)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
  Silence silence;
  benchmark::RunSpecifiedBenchmarks(&silence);
  say(table_summary(results));
  return std::all_of(results.begin(), results.end(), [](const Result& result) { return result.row.fault.empty(); }) ? 0
                                                                                                                    : 1;
}

int run(int argc, char** argv) {
  BenchOptions options = parse_bench_options(argc, argv);
  std::vector<char*> flags{argv[0]};
  for (std::string& flag : options.google_flags) flags.push_back(flag.data());
  int flag_count = static_cast<int>(flags.size());
  benchmark::Initialize(&flag_count, flags.data());
  if (benchmark::ReportUnrecognizedArguments(flag_count, flags.data())) return 2;

  const std::vector<Job> jobs = chosen_jobs(options);
  if (options.list) {
    for (const Job& job : jobs) say(job.group + "/" + job.name + "\n");
    return 0;
  }
  if (!options.mode.empty()) setenv("GEMMSHIM_MODE", options.mode.c_str(), 1);
  if (!options.kernel.empty()) setenv("GEMMSHIM_KERNEL", options.kernel.c_str(), 1);
  if (!options.each_kernel) restart_under_shim(argv);
  return run_jobs(jobs, options);
}

}  // namespace
}  // namespace gemmshim

int main(int argc, char** argv) {
  try {
    return gemmshim::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gemmshim_bench: %s\n", error.what());
    return 2;
  }
}
