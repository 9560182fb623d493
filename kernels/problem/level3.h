// The routines of level 3 other than GEMM, as a kernel is given them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/problem/demand.h"
#include "kernels/problem/matrix.h"

namespace gemmshim {

enum class Level3 : std::uint8_t { syrk, herk, syr2k, her2k, syrkx, herkx, symm, hemm, trmm, trsm };

// Already checked to be a valid call. With X = op(A), Y = op(B), and ' for the transpose, or in HER* the adjoint:
//
//   SYRK, HERK    a triangle of C = alpha X X' + beta C                  X is n by k
//   SYRKX, HERKX  a triangle of C = alpha X Y' + beta C
//   SYR2K         a triangle of C = alpha X Y' + alpha Y X' + beta C     HER2K conjugates the second alpha
//   SYMM, HEMM    C = alpha A B + beta C, or alpha B A + beta C          a triangle of A is stored
//   TRMM          C = alpha X B, or alpha B X                            C may be B
//   TRSM          C = alpha inv(X) B, or alpha B inv(X)                  C is B
struct Level3Problem {
  static constexpr std::array<std::string_view, 10> kNames{"syrk",  "herk", "syr2k", "her2k", "syrkx",
                                                           "herkx", "symm", "hemm",  "trmm",  "trsm"};
  static constexpr TypeSet kTypes = kSingleTypes | kDoubleTypes;

  Level3 routine = Level3::syrk;
  Type type = Type::f32;
  bool left = true;            // A is the left factor; always so in a rank update
  bool upper = false;          // the triangle of C in a rank update, and else the stored one of A
  bool unit_diagonal = false;  // of a triangular A
  std::int64_t m = 0;          // C is m by n
  std::int64_t n = 0;
  std::int64_t k = 0;  // only in a rank update, where m is n
  Scalar alpha{1};     // on the device it is a real number where has_real_alpha()
  Scalar beta{0};      // likewise; always 0 in TRMM and TRSM
  Matrix a;
  Matrix b;  // has A's op in a rank update, and is A in SYRK and HERK
  Matrix c;
};

constexpr std::optional<Level3> level3_named(std::string_view name) {
  for (std::size_t index = 0; index < Level3Problem::kNames.size(); ++index) {
    if (Level3Problem::kNames[index] == name) return static_cast<Level3>(index);
  }
  return std::nullopt;
}

constexpr bool is_rank_update(Level3 routine) { return routine <= Level3::herkx; }
constexpr bool is_rank_2k(Level3 routine) { return routine == Level3::syr2k || routine == Level3::her2k; }
constexpr bool is_triangular(Level3 routine) { return routine == Level3::trmm || routine == Level3::trsm; }

// SYRK and HERK take no B, and TRSM no C.
constexpr bool takes_b(Level3 routine) { return routine != Level3::syrk && routine != Level3::herk; }
constexpr bool takes_c(Level3 routine) { return routine != Level3::trsm; }
constexpr bool takes_op(Level3 routine) { return is_rank_update(routine) || is_triangular(routine); }

constexpr bool has_real_alpha(Level3 routine) { return routine == Level3::herk; }
constexpr bool has_real_beta(Level3 routine) {
  return routine == Level3::herk || routine == Level3::her2k || routine == Level3::herkx;
}
constexpr bool is_hermitian(Level3 routine) { return has_real_beta(routine) || routine == Level3::hemm; }

// How many terms a sum has at most: k, or the order of A.
constexpr std::int64_t depth_of(const Level3Problem& p) { return is_rank_update(p.routine) ? p.k : p.left ? p.m : p.n; }

constexpr const void* result_of(const Level3Problem& problem) { return problem.c.data; }

constexpr Demand demand_of(const Level3Problem& problem) { return {problem.type}; }

constexpr Outline outline_of(const Level3Problem& p) {
  Outline outline{
      .op = Level3Problem::kNames[static_cast<std::size_t>(p.routine)], .type = p.type, .allows_tf32 = false, .n = p.n};
  if (takes_op(p.routine)) outline.transa = p.a.transposed();
  (is_rank_update(p.routine) ? outline.k : outline.m) = is_rank_update(p.routine) ? p.k : p.m;
  return outline;
}

}  // namespace gemmshim
