// What the cost models of the built-in rules expect of a signature, where the log has times for one route only.
#pragma once

#include <optional>
#include <string_view>

#include "tools/gemmshim/analysis/signature.h"

namespace gemmshim::report {

struct Estimate {
  double vendor_us;
  double custom_us;
  bool auto_routes;
};

// Empty but for level 3 on a GPU that has a profile, and where there is a model of cuBLAS: of FP64 products, only for
// those that residues would take. Operands are taken to be dense, but for a product's `lds`.
std::optional<Estimate> estimate(const Signature& signature, std::string_view gpu, bool allow_split, bool allows_tf32,
                                 const LeadingDimensions& lds);

}  // namespace gemmshim::report
