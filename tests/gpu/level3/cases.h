// The calls that these tests make. All have NaN wherever they must not read.
#pragma once

#include <string>
#include <vector>

#include "tools/measure/level3_operands.h"

namespace gemmshim::test {

// A rank update is `order` square and k deep. In the other routines A has that order, and B has `others` lines.
struct Sizes {
  std::int64_t order;
  std::int64_t others;
  std::int64_t k;
  std::int64_t pad = 0;  // above 0, the operands are misaligned too
};

inline constexpr Sizes kSmall{70, 37, 45, 3};
inline constexpr Sizes kRecursive{300, 131, 140, 1};    // TRMM and TRSM are halved
inline constexpr Sizes kSplit{1330, 660, 300, 2};       // every routine has a product for the split kernels
inline constexpr Sizes kResidues{3050, 1660, 1100, 2};  // and every complex one for residues, on an H100 too

// Each routine in a real type and its complex one, with each side, triangle, transpose and diagonal, and TRMM also in
// place.
std::vector<Level3Case> every_case(Type real, const Sizes& sizes);

// One of those for each routine and type, and for TRMM in place. `variant` picks the flags.
std::vector<Level3Case> case_of_each_routine(Type real, const Sizes& sizes, int variant);

// With those of the parts that the routine has.
Level3Case with_scalars(Level3Case call, Scalar alpha, Scalar beta);
inline Level3Case with_complex_scalars(const Level3Case& call) {
  return with_scalars(call, {-0.75, 1.25}, {2.5, -0.5});
}
inline Level3Case with_real_scalars(const Level3Case& call) { return with_scalars(call, {-0.75}, {2.5}); }

std::vector<Level3Case> only(std::vector<Level3Case> calls, std::initializer_list<Level3> routines);

// Such as "ctrsm LLNU 70x37 ld 73 73 alpha 1 0 beta 0 0 normal".
std::string describe(const Level3Operands& operands);

}  // namespace gemmshim::test
