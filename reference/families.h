// The families of input data on which accuracy is promised. family_entries.h says what is in each.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gemmshim {

// Which accuracy rules a family is held to: see promise.h.
enum class DataKind : std::uint8_t { ordinary, hard, constant, exact };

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
  cancelling,
  near_underflow,
  near_overflow,
  wide_exponents,
  graded,
  masked_giant,
  disjoint,
  subnormal,
  non_finite,
  constant,
  identity,
  permutation,
  one_hot,
  integers,
  integer_channel,
};

struct FamilyInfo {
  Family family;
  std::string_view name;
  DataKind kind;
};

std::span<const FamilyInfo> families();
const FamilyInfo& info(Family family);
const FamilyInfo* find_family(std::string_view name);  // null if there is none of that name

// One draw from a family.
struct Data {
  Family family = Family::normal;
  std::uint64_t seed = 1;
  bool mirrored = false;  // A gets what the family puts in B, and the reverse
};

std::string family_label(const Data& data);

}  // namespace gemmshim
