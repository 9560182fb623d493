#include "reference/families.h"

#include <algorithm>
#include <array>

namespace gemmshim {
namespace {

constexpr std::array kFamilies{
    FamilyInfo{Family::normal, "normal", DataKind::ordinary},
    FamilyInfo{Family::scaled, "scaled", DataKind::ordinary},
    FamilyInfo{Family::uniform, "uniform", DataKind::ordinary},
    FamilyInfo{Family::rounded, "rounded", DataKind::ordinary},
    FamilyInfo{Family::relu, "relu", DataKind::ordinary},
    FamilyInfo{Family::softmax, "softmax", DataKind::ordinary},
    FamilyInfo{Family::outliers, "outliers", DataKind::ordinary},
    FamilyInfo{Family::gradient, "gradient", DataKind::ordinary},
    FamilyInfo{Family::triangular, "triangular", DataKind::ordinary},
    FamilyInfo{Family::cancelling, "cancelling", DataKind::hard},
    FamilyInfo{Family::near_underflow, "near_underflow", DataKind::hard},
    FamilyInfo{Family::near_overflow, "near_overflow", DataKind::hard},
    FamilyInfo{Family::wide_exponents, "wide_exponents", DataKind::hard},
    FamilyInfo{Family::graded, "graded", DataKind::hard},
    FamilyInfo{Family::masked_giant, "masked_giant", DataKind::hard},
    FamilyInfo{Family::disjoint, "disjoint", DataKind::hard},
    FamilyInfo{Family::subnormal, "subnormal", DataKind::hard},
    FamilyInfo{Family::non_finite, "non_finite", DataKind::hard},
    FamilyInfo{Family::constant, "constant", DataKind::constant},
    FamilyInfo{Family::identity, "identity", DataKind::exact},
    FamilyInfo{Family::permutation, "permutation", DataKind::exact},
    FamilyInfo{Family::one_hot, "one_hot", DataKind::exact},
    FamilyInfo{Family::integers, "integers", DataKind::exact},
    FamilyInfo{Family::integer_channel, "integer_channel", DataKind::exact},
};

}  // namespace

std::span<const FamilyInfo> families() { return kFamilies; }

const FamilyInfo& info(Family family) {
  return *std::find_if(kFamilies.begin(), kFamilies.end(), [&](const FamilyInfo& row) { return row.family == family; });
}

const FamilyInfo* find_family(std::string_view name) {
  const auto* row =
      std::find_if(kFamilies.begin(), kFamilies.end(), [&](const FamilyInfo& each) { return each.name == name; });
  return row == kFamilies.end() ? nullptr : row;
}

std::string family_label(const Data& data) {
  return std::string(info(data.family).name) + (data.mirrored ? " mirrored" : "");
}

}  // namespace gemmshim
