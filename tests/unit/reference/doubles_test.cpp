// The families strain FP64's own limits, and plain FP64 arithmetic keeps the promise on all of them.
#include <cblas.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "reference/host_data.h"
#include "reference/host_gemm.h"
#include "reference/level3_promise.h"
#include "tests/unit/reference/host_call.h"

namespace gemmshim {
namespace {

struct Product {
  explicit Product(const Data& data)
      : quantum(info(data.family).quantum),
        a(generate<double>(problem, Operand::a, data)),
        b(generate<double>(problem, Operand::b, data)) {
    problem.a.data = a.data();
    problem.b.data = b.data();
  }

  // Of OpenBLAS's result, after `change` has been applied to each entry of A.
  [[nodiscard]] Errors errors(double (*change)(double) = [](double x) { return x; }) const {
    std::vector<double> left(a.size());
    std::ranges::transform(a, left.begin(), change);
    std::vector<double> d(kSide * kSide);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kDepth, 1, left.data(), kSide, b.data(),
                kDepth, 0, d.data(), kSide);
    return HostReference(problem, quantum).errors_of(d.data());
  }

  static constexpr std::int64_t kSide = 40;
  static constexpr std::int64_t kDepth = 96;
  GemmProblem problem = with_dense_layout(in_type(Type::f64, {.m = kSide, .n = kSide, .k = kDepth}));
  double quantum;
  std::vector<double> a, b;
};

TEST(Doubles, OpenblasKeepsThePromiseOnEveryFamily) {
  for (const FamilyInfo& family : families()) {
    for (const bool mirrored : {false, true}) {
      const Errors errors = Product({.family = family.family, .mirrored = mirrored}).errors();
      EXPECT_EQ(describe(check_promise(family.kind, Product::kDepth, errors, errors)), "") << family.name;
      EXPECT_GT(errors.finite, Product::kSide * Product::kSide / 2) << family.name;
    }
  }
}

TEST(Doubles, FamiliesReachBothEndsOfTheRange) {
  const auto largest = [](const std::vector<double>& values) { return std::ranges::max(values); };
  EXPECT_EQ(largest(Product({Family::near_overflow}).b), DBL_MAX);
  EXPECT_EQ(std::fpclassify(largest(Product({Family::subnormal}).a)), FP_SUBNORMAL);
  EXPECT_LT(std::pow(largest(Product({Family::near_underflow}).a), 2), 8 * DBL_MIN);
  EXPECT_LE(std::ranges::min(Product({Family::masked_giant}).a), -1e300);
  EXPECT_GT(largest(Product({Family::scaled}).a), 1e100);
}

TEST(Doubles, ExactFamiliesNeedMoreBitsThanFloatsHave) {
  for (const FamilyInfo& family : families()) {
    if (family.kind != DataKind::exact) continue;
    const auto as_float = [](double x) -> double { return static_cast<float>(x); };
    EXPECT_GT(Product({family.family}).errors(as_float).inexact, 0) << family.name;
  }
}

TEST(Doubles, ASelectionShowsTheLossOfTheLastBit) {
  const auto clear_last_bit = [](double x) { return std::bit_cast<double>(std::bit_cast<std::int64_t>(x) & ~1); };
  EXPECT_GT(Product({Family::identity}).errors(clear_last_bit).inexact, Product::kSide * Product::kSide / 3);
}

TEST(Doubles, OpenblasKeepsThePromiseInEveryRoutineOfLevel3) {
  int checked = 0;
  for (const Type type : {Type::f64, Type::c64}) {
    for (const Level3Problem& shape : every_level3_call(type, 9, 12, 11)) {
      for (const FamilyInfo& family : families()) {
        // OpenBLAS multiplies by a triangle's zeros.
        if (is_triangular(shape.routine) &&
            (family.family == Family::non_finite || family.family == Family::single_nan))
          continue;
        const Data data{.family = family.family, .mirrored = ++checked % 2 == 0};
        const Errors errors = HostCallOf<double>(shape, data).errors_by_sums(quantum_of(shape, data));
        EXPECT_EQ(describe(check_promise(kind_of(shape, family.family), shape, errors, errors)), "")
            << shape_name(shape) << ' ' << family_label(data);
      }
    }
  }
  EXPECT_GT(checked, 4000);
}

TEST(Doubles, TheSumsOfLevel3SeeAFewUnits) {
  for (const Level3Problem& shape : every_level3_call(Type::c64, 9, 12, 11)) {
    HostCallOf<double> call(shape);
    const double before = call.errors_by_sums().rms();
    for (double& x : call.result) x *= 1 + 0x1p-48;
    EXPECT_LT(before, 1) << shape_name(shape);
    EXPECT_GT(call.errors_by_sums().rms(), 4) << shape_name(shape);
  }
}

}  // namespace
}  // namespace gemmshim
