// How a file adds benchmarks to gemmshim_bench:
//
//   void add_jobs(const BenchOptions& options, std::vector<Job>& jobs) { ... }
//   const Suite suite(add_jobs);
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/bench_options.h"
#include "tools/measure/alternate.h"
#include "tools/measure/cublas.h"
#include "tools/measure/graph.h"

namespace gemmshim {

// What all jobs share. It is made before any timing starts.
struct Bench {
  const BenchOptions& options;
  Gpu gpu;
  std::optional<CaptureStream> capture_stream;  // with --graph; it is then both handles' stream
  Cublas vendor;
  Cublas shim;  // through the preloaded library

  // The least time that so much work can take, on the GPUs whose limits were measured; else 0.
  [[nodiscard]] double floor_us(double flops, double bytes, Type type, bool allows_tf32 = false) const;
};

// One line of the table.
struct Row {
  std::string kernel;  // ours, or "cublas (reason)"
  Timing vendor;
  Timing ours;  // no rounds if the result was wrong
  double vendor_error = 0;
  double our_error = 0;
  double vendor_bias = 0;  // the mean signed error of a GEMM
  double our_bias = 0;
  double flops = 0;
  double floor_us = 0;
  std::string fault;                       // how the result breaks the accuracy promise; the program then exits with 1
  std::map<std::string, double> sizes;     // for the JSON: m, n, k and so on
  std::map<std::string, double> other_us;  // further baselines or kernels, by name
  bool left_out = false;                   // by --only-routed
};

struct Job {
  std::string group;
  std::string name;
  bool by_default = false;  // it runs when no group or shape is given
  std::function<Row(Bench&)> measure;
  bool always = false;  // the user named it, so it runs whatever --group says
  bool supports_graph = false;
};

class Suite {
 public:
  // Runs before CUDA has started. Throws std::invalid_argument for bad options.
  using AddJobs = void (*)(const BenchOptions&, std::vector<Job>&);

  explicit Suite(AddJobs add_jobs) noexcept { all().push_back(add_jobs); }

  static std::vector<AddJobs>& all() {
    static std::vector<AddJobs> suites;
    return suites;
  }
};

}  // namespace gemmshim
