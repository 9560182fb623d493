// Products with 16-bit matrices, and those that allow TF32: their formats, their data and their promise.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "reference/host_data.h"
#include "reference/host_gemm.h"
#include "reference/promise.h"

namespace gemmshim {
namespace {

TEST(HalfFormat, HasTheValuesOfTheStandards) {
  const HalfFormat f16(Type::f16);
  EXPECT_EQ(f16.value_of(0xc248), -3.140625);
  EXPECT_EQ(f16.smallest(), 0x1p-24);
  EXPECT_EQ(f16.largest(), 65504);
  EXPECT_EQ(f16.bits_of(65520), 0x7c00);
  EXPECT_EQ(f16.bits_of(-1e300), 0xfc00);
  EXPECT_TRUE(std::isnan(f16.value_of(f16.bits_of(NAN))));
  for (std::uint32_t bits = 0; bits <= 0x7f80; ++bits)
    ASSERT_EQ(HalfFormat(Type::bf16).value_of(static_cast<int>(bits)), std::bit_cast<float>(bits << 16));
}

TEST(HalfFormat, RoundsToNearestWithTiesToEven) {
  for (const HalfFormat format : {HalfFormat(Type::f16), HalfFormat(Type::bf16)}) {
    for (int bits = 0; format.value_of(bits) < format.largest(); ++bits) {
      const double tie = (format.value_of(bits) + format.value_of(bits + 1)) / 2;
      ASSERT_EQ(format.bits_of(std::nextafter(tie, 0)), bits);
      ASSERT_EQ(format.bits_of(tie), bits + bits % 2);
      ASSERT_EQ(format.bits_of(-std::nextafter(tie, INFINITY)), 0x8000 + bits + 1);
    }
  }
}

using Rounding = double (*)(double);

template <int kBits>
double rounded(double x) {
  int exponent = 0;
  const double significand = std::frexp(x, &exponent);
  return std::ldexp(std::rint(std::ldexp(significand, kBits)), exponent - kBits);
}

// The errors of sums in FP32, of operands that are rounded first.
template <class T>
Errors errors_of(std::string_view kind, Family family, Rounding round) {
  GemmProblem p = with_dense_layout(find_product_kind(kind)->applied_to({.m = 48, .n = 48, .k = 64}));
  const auto a = generate<T>(p, Operand::a, {family});
  const auto b = generate<T>(p, Operand::b, {family});
  p.a.data = a.data();
  p.b.data = b.data();
  std::vector<T> d(p.m * p.n);
  for (std::int64_t i = 0; i < std::ssize(d); ++i) {
    float sum = 0;
    for (std::int64_t l = 0; l < p.k; ++l) {
      sum = static_cast<float>(sum + round(factor_of(p, Operand::a, i % p.m, l, 0)) *
                                         round(factor_of(p, Operand::b, i / p.m, l, 0)));
    }
    store(p.d.type, d.data(), i, sum);
  }
  return HostReference(p, info(family).quantum).errors_of(d.data());
}

std::set<int> rules_broken(Family family, const Errors& ours, const Errors& vendor) {
  std::set<int> rules;
  for (const Breach& breach : check_promise(info(family).kind, 64, ours, vendor)) rules.insert(breach.rule);
  return rules;
}

TEST(HalfProducts, RoundedOnceKeepTheAbsoluteBoundsOnEveryFamily) {
  for (const char* kind : {"f16", "bf16"}) {
    for (const FamilyInfo& family : families()) {
      const Errors errors = errors_of<std::uint16_t>(kind, family.family, rounded<24>);
      EXPECT_EQ(describe(check_promise(DataKind::constant, 64, errors, {})), "") << kind << ' ' << family.name;
      EXPECT_GT(errors.finite, 48 * 48 / 2) << kind << ' ' << family.name;
    }
  }
}

TEST(HalfProducts, AreHeldToTheVendorsError) {
  const Errors vendor = errors_of<std::uint16_t>("f16", Family::normal, rounded<24>);
  EXPECT_EQ(rules_broken(Family::normal, vendor, vendor), std::set<int>{});
  EXPECT_TRUE(
      rules_broken(Family::normal, errors_of<std::uint16_t>("f16", Family::normal, rounded<10>), vendor).contains(3));
}

TEST(HalfProducts, MayBeInfiniteOnlyWhereTheResultOverflows) {
  const GemmProblem problem = in_half(Type::f16, {.k = 2});
  const auto misplaced = [&](double got, double expected) {
    Errors errors;
    errors.add(problem, {}, got, {expected, 0, 1e6});
    return errors.misplaced;
  };
  EXPECT_EQ(misplaced(INFINITY, 7e4), 0);
  EXPECT_EQ(misplaced(-INFINITY, 7e4), 1);
  EXPECT_EQ(misplaced(INFINITY, 6e4), 1);
}

TEST(Tf32Products, MayLoseWhatTheVendorLosesAndNoBitMore) {
  for (const Family family : {Family::normal, Family::banded, Family::wide_exponents, Family::identity}) {
    const Errors vendor = errors_of<float>("tf32", family, rounded<11>);
    EXPECT_EQ(rules_broken(family, vendor, vendor), std::set<int>{});
    EXPECT_TRUE(rules_broken(family, errors_of<float>("tf32", family, rounded<9>), vendor).contains(3));
    EXPECT_TRUE(rules_broken(family, errors_of<float>("f32", family, rounded<11>), vendor).contains(1));
  }
  EXPECT_EQ(rules_broken(Family::normal, errors_of<float>("tf32", Family::normal, rounded<10>),
                         errors_of<float>("tf32", Family::normal, rounded<11>)),
            std::set{3});
}

TEST(Tf32Products, MustNotOverflowWhereTheVendorDoes) {
  const Errors vendor = errors_of<float>("tf32", Family::near_overflow,
                                         [](double x) -> double { return static_cast<float>(rounded<11>(x)); });
  EXPECT_EQ(rules_broken(Family::near_overflow, vendor, vendor), std::set{2});
  EXPECT_EQ(rules_broken(Family::near_overflow, errors_of<float>("tf32", Family::near_overflow, rounded<11>), vendor),
            std::set<int>{});
}

TEST(Tf32Products, MustBeExactWhereTheVendorIs) {
  const Errors vendor = errors_of<float>("tf32", Family::fixed_point, rounded<11>);
  EXPECT_EQ(vendor.inexact, 0);
  EXPECT_TRUE(rules_broken(Family::fixed_point, errors_of<float>("tf32", Family::fixed_point, rounded<10>), vendor)
                  .contains(4));
}

}  // namespace
}  // namespace gemmshim
