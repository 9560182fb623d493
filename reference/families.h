// The families of input data on which accuracy is promised. family_entries.h says what is in each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gemmshim {

// Which accuracy rules a family is held to: see promise.h.
enum class DataKind : std::uint8_t { ordinary, structured, hard, constant, exact };

std::string_view name_of(DataKind kind);

enum class Family : std::uint8_t {
  normal,
  scaled,
  uniform,
  rounded,
  relu,
  softmax,
  outliers,
  gradient,
  triangular,
  banded,
  diagonal,
  sparse,
  block_diagonal,
  two_triangles,
  one_hot_sums,
  adjacency,
  counts,
  cosine,
  gaussian_kernel,
  peaked_softmax,
  cancelling,
  near_underflow,
  near_overflow,
  wide_exponents,
  graded,
  masked_giant,
  disjoint,
  subnormal,
  non_finite,
  single_nan,
  vandermonde,
  constant,
  identity,
  permutation,
  one_hot,
  integers,
  integer_channel,
  fixed_point,
  wide_fixed_point,
};

struct FamilyInfo {
  Family family;
  std::string_view name;
  DataKind kind;
  double quantum = 1;  // of exact data: a sum must be exact if its terms' magnitudes add up to under 1 / u of these
};

std::span<const FamilyInfo> families();
const FamilyInfo& info(Family family);
const FamilyInfo* find_family(std::string_view name);  // null if there is none of that name

// Whether `word` is the family's name, its kind's name, or "all".
bool is_selected_by(const FamilyInfo& family, std::string_view word);

// One draw from a family.
struct Data {
  Family family = Family::normal;
  std::uint64_t seed = 1;
  bool mirrored = false;       // A gets what the family puts in B, and the reverse
  double imaginary_scale = 1;  // of complex operands, whose imaginary parts are another draw from the family
  std::optional<Family> imaginary_family;  // if set, of the first operand's; the second is then real
};

std::string family_label(const Data& data);

}  // namespace gemmshim
