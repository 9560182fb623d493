// The reference result of a level-3 call: OpenBLAS's own routine in FP64. Operands and scalars are in host memory, as
// they were before the call.
#pragma once

#include <vector>

#include "reference/level3_errors.h"

namespace gemmshim {

// Laid out as C, with two doubles for a complex entry.
std::vector<double> openblas_result(const Level3Problem& problem);

// Judges every entry that the routine writes, by sums in pairs of doubles for FP64. `result` is laid out as C.
Errors errors_against_sums(const Level3Problem& problem, const void* result, double quantum = 0);

// The same against OpenBLAS, on finite data in FP32.
Errors errors_against_openblas(const Level3Problem& problem, const void* result, double quantum = 0);

}  // namespace gemmshim
