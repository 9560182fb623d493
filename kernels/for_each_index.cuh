// An unrolled loop whose index is a constant expression.
#pragma once

#include <utility>

namespace gemmshim {

// Calls `visit` with each index as a std::integral_constant.
template <int kCount, class Visitor>
__device__ __forceinline__ void for_each_index(Visitor visit) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) { (visit(std::integral_constant<int, kIndex>{}), ...); }
  (std::make_integer_sequence<int, kCount>{});
}

}  // namespace gemmshim
