// A call that the command line describes, as the shim would see it arrive.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "shim/operations/operations.h"
#include "tools/gemmshim/frame/command.h"

namespace gemmshim::explain {

struct DescribedCall {
  static constexpr std::int64_t kNotGiven = -1;

  std::string shape;
  std::string op = "gemm";
  std::string type = "f32";
  std::string c_type;  // empty unless given
  std::string transa = "N";
  std::string transb = "N";
  std::string side;  // these three are empty unless given
  std::string uplo;
  std::string diag;
  std::string math_mode = "default";
  std::string compute_type;
  std::string epilogue = "none";
  std::int64_t m = kNotGiven;
  std::int64_t n = kNotGiven;
  std::int64_t k = kNotGiven;
  std::int64_t batch = 1;
  std::int64_t lda = kNotGiven;
  std::int64_t ldb = kNotGiven;
  std::int64_t ldc = kNotGiven;
  std::int64_t incx = 1;
  std::int64_t align = 256;
  std::int64_t seq = 1;
  double beta = 0;
  bool in_place = false;

  void declare(Arguments& arguments);

  [[nodiscard]] bool given() const { return !shape.empty() || m != kNotGiven || n != kNotGiven || k != kNotGiven; }

  // Throws BadInput if a size is missing, or an option does not suit the routine.
  [[nodiscard]] std::variant<GemmCall, Level3Call, ReductionCall> call() const;

 private:
  void refuse_foreign_options(std::optional<Level3> routine) const;
  [[nodiscard]] GemmCall product() const;
  [[nodiscard]] Level3Call level3(Level3 routine) const;
  [[nodiscard]] ReductionCall reduction() const;
};

}  // namespace gemmshim::explain
