// How well a product's leading dimensions suit cuBLAS's fastest kernels.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/problem/gemm.h"

namespace gemmshim {

// cuBLAS's fastest kernels need every column of A, B and D to start on a multiple of this. It counts D's
// entries as if they had A's size: an FP32 result of halves is slow with 4100 rows.
inline constexpr std::int64_t kVendorAlignmentBytes = 16;

// The largest power of two that divides the three leading dimensions, in entries of at most those bytes.
constexpr int ld_alignment(std::int64_t lda, std::int64_t ldb, std::int64_t ldd, Type type) {
  return 1 << std::countr_zero(static_cast<std::uint64_t>(lda | ldb | ldd | kVendorAlignmentBytes / bytes_of(type)));
}

constexpr bool are_aligned(std::int64_t lda, std::int64_t ldb, std::int64_t ldd, Type type) {
  return ld_alignment(lda, ldb, ldd, type) * bytes_of(type) == kVendorAlignmentBytes;
}

constexpr int ld_alignment(const GemmProblem& p) { return ld_alignment(p.a.ld, p.b.ld, p.d.ld, p.a.type); }
constexpr bool has_aligned_lds(const GemmProblem& p) { return are_aligned(p.a.ld, p.b.ld, p.d.ld, p.a.type); }

}  // namespace gemmshim
