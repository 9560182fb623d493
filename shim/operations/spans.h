// The ranges of memory that a product's operands cover.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "kernels/problem/gemm.h"

namespace gemmshim {

// Sizes and strides are the application's, so their products may overflow 64 bits.
using Wide = __int128;

// From a batch's first byte to past its last, with the gaps between.
struct Span {
  Wide begin = 0;
  Wide end = 0;

  [[nodiscard]] bool overlaps(const Span& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

inline Span span_of(const Matrix& matrix, std::int64_t rows, std::int64_t columns, std::int64_t batch, int entry_bits) {
  if (matrix.data == nullptr || rows == 0 || columns == 0) return {};
  constexpr Wide kMostEntries = Wide{1} << 64;
  const Wide entries = Wide{batch - 1} * matrix.stride + Wide{columns - 1} * matrix.ld + rows;
  const Wide begin = reinterpret_cast<std::uintptr_t>(matrix.data);
  return {begin, begin + (std::min(entries, kMostEntries) * entry_bits + 7) / 8};
}

inline Span span_of_result(const GemmProblem& p) { return span_of(p.d, p.m, p.n, p.batch, 8 * bytes_of(p.d.type)); }

// For a product with no arrays of pointers.
inline bool overlaps_an_input(const Span& span, const GemmProblem& p) {
  const auto bits = [](Type type) { return static_cast<int>(8 * bytes_of(type)); };
  const std::initializer_list<Span> inputs{
      span_of(p.a, p.a.transposed() ? p.k : p.m, p.a.transposed() ? p.m : p.k, p.batch, bits(p.a.type)),
      span_of(p.b, p.b.transposed() ? p.n : p.k, p.b.transposed() ? p.k : p.n, p.batch, bits(p.b.type)),
      may_read_c(p) ? span_of(p.c, p.m, p.n, p.batch, bits(p.c.type)) : Span{},
      span_of(p.bias, p.m, 1, p.batch, bits(p.d.type)),
      span_of({p.alpha.device}, 1, 1, 1, bits(p.type)),
      span_of({p.beta.device}, 1, 1, 1, bits(p.type))};
  return std::ranges::any_of(inputs, [&](const Span& input) { return span.overlaps(input); });
}

}  // namespace gemmshim
