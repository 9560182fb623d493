// The command line of gemmshim_bench.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reference/product_kinds.h"
#include "tools/measure/alternate.h"

namespace gemmshim {

struct BenchOptions {
  std::vector<std::string> shapes;
  std::vector<std::string> shape_files;
  std::vector<std::string> level3_shapes;
  std::vector<std::string> groups;
  std::vector<std::string> families;
  std::int64_t random_shapes = 0;
  std::int64_t random_large = 0;
  std::int64_t random_layers = 0;
  std::int64_t random_signal_layers = 0;
  std::int64_t random_level3 = 0;
  std::uint64_t seed = 1;
  double beta = 0;
  double imaginary_scale = 1;
  ProductKind kind = kProductKinds[0];  // of the shapes that name none
  bool only_routed = false;
  bool quick = false;
  bool each_kernel = false;
  bool graph = false;
  bool cpu = false;
  bool list = false;
  std::string math_mode = "default";
  std::string mode;
  std::string kernel;
  Schedule schedule;
  std::vector<std::string> google_flags;  // --benchmark_*
};

// Ends the process after --help, or with status 2 after bad usage.
BenchOptions parse_bench_options(int argc, char** argv);

}  // namespace gemmshim
