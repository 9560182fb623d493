#include "bench/bench_options.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "kernels/registry.h"
#include "reference/families.h"

namespace gemmshim {
namespace {

template <class Rows>
std::vector<std::string> names_in(const Rows& rows, std::vector<std::string> names = {}) {
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

CLI::Validator one_of(const std::vector<std::string>& words) { return CLI::IsMember(words, CLI::ignore_case); }

}  // namespace

BenchOptions parse_bench_options(int argc, char** argv) {
  BenchOptions options;
  std::string json;
  CLI::App app("Times cuBLAS against the preloaded shim, after checking both results.", "gemmshim_bench");
  app.footer(
      "Google Benchmark's --benchmark_* flags work too. Exit status: 1 if a result was wrong, 2 for bad usage or no "
      "GPU.");
  app.add_option("SHAPE", options.shapes,
                 "[TN:]MxNxK[xBATCH], or N for a cube; a complex one may have C for the adjoint");
  const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* help) {
    return app.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--group", options.groups, "Run these groups, with any NAME-*, or 'all'")->type_name("NAME,...");
  add_list("--shapes", options.shape_files, "Run the shapes in a file laid out as bench/shapes.csv")->type_name("CSV");
  app.add_option("--random", options.random_shapes, "Run this many shapes, each size log-uniform in 1 to 16384")
      ->check(CLI::Range(1, 100000));
  app.add_option("--random-large", options.random_large,
                 "Run this many shapes with sizes from 256, among them batches, long sides and padded ones")
      ->check(CLI::Range(1, 100000));
  app.add_option("--layers", options.random_layers, "Run this many products drawn from the layers of real models")
      ->check(CLI::Range(1, 100000));
  app.add_option("--signal-layers", options.random_signal_layers,
                 "Run this many products drawn from speech, recurrent and convolutional models")
      ->check(CLI::Range(1, 100000));
  add_list("--level3", options.level3_shapes,
           "Run calls such as strsm:LLNU:4096x128, or cherk:LN:4096x512 with n and k")
      ->type_name("CALL,...");
  app.add_option("--random-level3", options.random_level3,
                 "Run this many calls of SYRK, TRSM and their kin, each size from 16 to 8192; in D and Z with --f64")
      ->check(CLI::Range(1, 100000));
  app.add_option("--seed", options.seed, "Of the random shapes and the data")->capture_default_str();
  add_list("--family", options.families, "Run each shape on these families or kinds of data, not on normal data")
      ->transform(one_of(names_in(families(), {"all", "ordinary", "structured", "hard", "exact"})));
  app.add_option("--beta", options.beta, "Adds this times C to each product")
      ->check(CLI::Range(-1.0, 1.0))
      ->capture_default_str();
  app.add_option("--imaginary-scale", options.imaginary_scale, "Multiplies the imaginary parts of the data")
      ->check(CLI::Range(0.0, 1.0))
      ->capture_default_str();
  std::vector<CLI::Option*> kinds;
  for (const ProductKind& kind : kProductKinds) {
    CLI::Option* flag = app.add_flag_callback(
        "--" + std::string(kind.name), [&options, &kind] { options.kind = kind; }, std::string(kind.description));
    for (CLI::Option* other : kinds) flag->excludes(other);
    kinds.push_back(flag);
  }
  app.add_option("--math-mode", options.math_mode, "Of both handles")
      ->transform(one_of({"default", "pedantic", "tf32_tensor_op"}));
  app.add_option("--mode", options.mode, "Sets GEMMSHIM_MODE")->transform(one_of({"auto", "custom", "vendor"}));
  std::vector<std::string> kernels;
  for_each_operation([&](auto problem) { kernels = names_in(kernels_for<decltype(problem)>(), kernels); });
  app.add_option("--kernel", options.kernel, "Sets GEMMSHIM_KERNEL")->transform(one_of(kernels));
  app.add_flag("--each-kernel", options.each_kernel,
               "Launch every kernel that accepts a shape with no shim, and show the fastest");
  app.add_flag("--graph", options.graph,
               "Time products as replays of CUDA graphs, so that the host's time does not count")
      ->excludes("--each-kernel");
  app.add_flag("--cpu", options.cpu, "Add OpenBLAS's time on the CPU")
      ->excludes("--c32", "--c64", "--f16", "--bf16", "--f16-f32", "--bf16-f32");
  app.add_flag("--only-routed", options.only_routed, "Leave out the products and level-3 calls that the shim forwards")
      ->excludes("--each-kernel");
  app.add_flag("--quick", options.quick,
               "Check a smaller sample, and make the defaults --rounds 3 --burst-ms 2 --settle-ms 0");
  app.add_option("--rounds", options.schedule.rounds, "Bursts of each contender")
      ->check(CLI::Range(1, 10000))
      ->capture_default_str();
  app.add_option("--burst-ms", options.schedule.burst_ms, "The length of a burst")
      ->check(CLI::Range(0.01, 60000.0))
      ->capture_default_str();
  app.add_option("--settle-ms", options.schedule.settle_ms,
                 "Before it is timed, a contender runs in stretches of this length until they agree; 0 for none")
      ->check(CLI::Range(0.0, 60000.0))
      ->capture_default_str();
  app.add_option("--json", json, "Also write the results to this file")->type_name("FILE");
  app.add_flag("--list", options.list, "List what would run; needs no GPU");

  std::vector<char*> ours;
  for (int i = 0; i < argc; ++i) {
    if (std::string_view(argv[i]).starts_with("--benchmark_")) {
      options.google_flags.emplace_back(argv[i]);
    } else {
      ours.push_back(argv[i]);
    }
  }
  try {
    app.parse(static_cast<int>(ours.size()), ours.data());
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  if (options.quick) {
    if (app.count("--rounds") == 0) options.schedule.rounds = 3;
    if (app.count("--burst-ms") == 0) options.schedule.burst_ms = 2;
    if (app.count("--settle-ms") == 0) options.schedule.settle_ms = 0;
  }
  if (!json.empty()) options.google_flags.push_back("--benchmark_out=" + json);
  return options;
}

}  // namespace gemmshim
