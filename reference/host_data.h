// Operands from the data families, in host memory.
#pragma once

#include <cstdint>
#include <vector>

#include "reference/families.h"
#include "reference/layout.h"

namespace gemmshim {

// The operand with the problem's leading dimension and stride, and NaN in the gaps. T is its element type, and
// std::uint16_t for the bits of FP16 or BF16.
template <class T>
std::vector<T> generate(const GemmProblem& problem, Operand operand, const Data& data);

}  // namespace gemmshim
