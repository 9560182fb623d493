// Runs a test program under the shim, on the fakes or on a GPU, and reads its log.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace gemmshim::test {

// Each test binary links one definition: fake_machine.cpp or gpu_machine.cpp.
struct Machine {
  bool has_gpu;
  std::string programs;  // the folder of the test programs
  std::string shim;
  Environment environment;
};
Machine machine();

// A record's fields: strings as they are, anything else as JSON.
using Fields = std::map<std::string, std::string>;
using Words = std::vector<std::string>;

struct Logged : Outcome {
  std::vector<Fields> records;

  [[nodiscard]] std::vector<Fields> of_type(const std::string& type) const;

  // For each call in order of pid and seq, those fields joined by spaces, with "-" for one that is absent.
  [[nodiscard]] Words calls(const Words& fields) const { return joined("", fields); }
  [[nodiscard]] Words other_calls(const Words& fields) const { return joined("other_", fields); }
  [[nodiscard]] Words joined(const std::string& prefix, const Words& fields) const;
};

// The first argument names a test program, unless it has a slash. In LD_PRELOAD, SHIM stands for the shim, and is the
// default. The log is on unless GEMMSHIM_LOG is given. A status other than `exit_status` fails the test.
Logged run_logged(Command command, int exit_status = 0);

// Runs preload_steps: see programs/steps.cpp.
Logged run_steps(Words steps, Environment environment = {}, int exit_status = 0);

// Runs preload_half_products: see programs/half_products.cpp.
Logged run_half_products(Words products, Environment environment);

}  // namespace gemmshim::test
