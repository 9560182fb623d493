// Makes a call again, on random data, through cuBLAS and through each kernel that may take it. Kernels are launched
// by the shim's own code, so their times include its scratch handling.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "shim/config/options.h"
#include "shim/device/run_kernel.h"
#include "tools/gemmshim/replay/workload.h"
#include "tools/measure/cublas.h"
#include "tools/measure/race.h"

namespace gemmshim::replay {

// One call with its operands, which live as long as this does.
struct Heat {
  std::vector<Contender> contenders;  // cuBLAS first
  std::string favourite;              // the kernel that the built-in rules rank first; empty if none accepts the call
  bool favourite_wins = false;        // and mode auto gives it the call
  std::map<std::string, std::string> runs_when_named;  // each kernel itself, or its substitute; no entry if neither
  std::function<std::vector<Standing>(const std::vector<Contender>&, const Schedule&)> check_and_time;
};

class Arena {
 public:
  // Takes the scratch cap and the precision from the GEMMSHIM_* variables. Throws BadInput if there is no GPU, cuBLAS
  // or kernel library.
  Arena();

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }
  [[nodiscard]] std::string cublas_version() { return cublas(MathMode::standard).version(); }

  // Valid until the next one is prepared, as they share cuBLAS's handle.
  [[nodiscard]] Heat prepare(const Replayable& call);

 private:
  Cublas& cublas(MathMode math_mode);
  Heat prepare(const GemmCase& gemm, const Replayable& call);
  Heat prepare(const Level3Case& level3, const Replayable& call);
  Heat prepare(const ReductionCase& reduction, const Replayable& call);

  Options options_;
  Gpu gpu_;
  RunTarget target_;
  std::map<MathMode, Cublas> handles_;
};

}  // namespace gemmshim::replay
