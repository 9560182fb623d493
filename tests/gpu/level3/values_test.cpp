// The accuracy promise, and the values that BLAS treats apart.
#include "tests/gpu/level3/fixture.h"
#include "tools/measure/level3_call.h"

namespace gemmshim::test {
namespace {

using Values = Level3Test;
GEMMSHIM_FOR_SMALL_CALLS(Values);
using HeavyValues = Level3Test;
GEMMSHIM_ON_EACH_KERNEL(HeavyValues);

// Each family meets each routine, with flags that change from one family to the next. In FP64, which takes longer to
// judge, the families take turns with the routines.
class HeavyFamilies : public Level3Test {
 protected:
  void expect_promise_kept(DataKind kind) {
    for (const FamilyInfo& family : families()) {
      if (family.kind != kind) continue;
      const int number = static_cast<int>(family.family);
      bool mirrored = number % 2 == 1;
      const int step = takes_residues() ? 5 : has_doubles() ? 2 : 1;
      const std::vector<Level3Case> calls = case_of_each_routine(large(), number);
      for (int index = number % step; index < std::ssize(calls); index += step) {
        expect_right(calls[index], {.family = family.family, .mirrored = mirrored});
        mirrored = !mirrored;
      }
    }
  }
};
GEMMSHIM_ON_EACH_KERNEL(HeavyFamilies);

TEST_P(HeavyFamilies, Ordinary) { expect_promise_kept(DataKind::ordinary); }
TEST_P(HeavyFamilies, Structured) { expect_promise_kept(DataKind::structured); }
TEST_P(HeavyFamilies, Hard) { expect_promise_kept(DataKind::hard); }
TEST_P(HeavyFamilies, ConstantAndExact) {
  expect_promise_kept(DataKind::constant);
  expect_promise_kept(DataKind::exact);
}

TEST_P(Values, OfEveryFamilyKeepThePromiseInSmallCalls) {
  for (const FamilyInfo& family : families()) {
    for (const Level3Case& call : case_of_each_routine({150, 100, 70, 1}, static_cast<int>(family.family)))
      expect_right(call, {.family = family.family, .mirrored = family.kind != DataKind::exact && call.problem.upper});
  }
}

TEST_P(HeavyValues, TinyImaginaryPartsKeepTheirAccuracy) {
  for (const Level3Case& call : case_of_each_routine(large(), 4)) {
    if (is_complex(call.problem.type)) expect_right(call, {.imaginary_scale = 1e-10});
  }
}

// Where the other terms are only just large enough to count, each addition after the diagonal's rounds the result anew.
TEST_P(HeavyValues, OfADiagonalThatOutweighsTheRestKeepThePromise) {
  for (const char* flags : {"LLNU", "RLTU", "LUNU"}) {
    for (const Type type : {GetParam().real, complex_type()}) {
      const Level3Problem product = level3_call("trmm", type, flags, large().order, large().order, 0);
      if (!takes_residues() || is_complex(type))
        expect_right({.problem = product, .coupling = 0, .poisoned = true}, {Family::gradient});
    }
  }
}

TEST_P(Values, AlphaOfZeroOrNoTermsOnlyScaleC) {
  for (const bool device_scalars : {false, true}) {
    for (const Scalar& beta : {Scalar{0}, Scalar{2.5, -0.5}}) {
      for (const Sizes& sizes : {kRecursive, Sizes{70, 37, 0, 1}}) {
        for (Level3Case call : case_of_each_routine(sizes, 5)) {
          call.device_scalars = device_scalars;
          Level3Operands operands(with_scalars(call, {depth_of(call.problem) == 0 ? 1.0 : 0.0}, beta));
          expect_right(operands, DataKind::constant);
        }
      }
    }
  }
}

TEST_P(HeavyValues, AlphaOfZeroReadsNeitherANorB) {
  for (Level3Case call : case_of_each_routine(large(), 6)) {
    for (const bool device_scalars : {false, true}) {
      call.device_scalars = device_scalars;
      Level3Operands operands(with_scalars(call, {0}, {device_scalars ? 0 : 2.5}));
      expect_right(operands, DataKind::constant);
    }
  }
}

// Not even the imaginary parts of a Hermitian diagonal are cleared.
TEST_P(Values, BetaOfOneAndNoProductLeaveCAlone) {
  for (const Sizes& sizes : {kSmall, Sizes{70, 37, 0, 1}}) {
    for (const Level3Case& call : case_of_each_routine(sizes, 7)) {
      if (is_triangular(call.problem.routine)) continue;
      Level3Operands operands(with_scalars(call, {depth_of(call.problem) == 0 ? 1.0 : 0.0}, {1}));
      EXPECT_TRUE(result_of(operands).has_bits_of(HostMatrix::input(operands, Operand::c))) << describe(operands);
    }
  }
}

// The reference leaves out a triangle's zeros, so it has Inf or NaN in no other entry.
TEST_P(HeavyValues, InfAndNanInBReachOnlyTheEntriesThatDependOnThem) {
  std::vector<Level3Case> calls = case_of_each_routine(large(), 8);
  if (!takes_residues()) {
    std::ranges::copy(only(every_case(kRecursive), {Level3::trmm, Level3::trsm}), std::back_inserter(calls));
    std::ranges::copy(case_of_each_routine(large(), 9), std::back_inserter(calls));
  }
  for (const Level3Case& call : calls) {
    Level3Operands operands(call);
    HostMatrix b = HostMatrix::input(operands, Operand::b);
    const auto [rows, columns] = stored_extent(call.problem, Operand::b);
    b.at(rows / 3, columns / 2).set(INFINITY);
    b.at(rows / 2 + 7, columns / 5).set(NAN);
    b.at(rows - 2, columns - 3).set(-INFINITY);
    b.upload();
    expect_right(operands, DataKind::hard);
    EXPECT_GT(operands.judge(Coverage::glance).wait().finite, 0) << describe(operands);
  }
}

class HeavySolves : public Level3Test {
 protected:
  // Puts op(A) B in the place of B, so that the old B is the solution.
  static void multiply_right_sides(const Level3Operands& operands) {
    Level3Problem product = operands.before();
    product.routine = Level3::trmm;
    prepare_level3(Door::vendor, vendor().handle(), product)();
  }

  static void set_diagonal(const Level3Operands& operands, double value, std::int64_t step) {
    HostMatrix a = HostMatrix::input(operands, Operand::a);
    for (std::int64_t i = step / 2; i < depth_of(operands.before()); i += step) {
      for (int part = 0; part < parts_of(operands.before().type); ++part) a.at(i, i, part).set(part == 0 ? value : 0);
    }
    a.upload();
  }

  static std::vector<Level3Case> solves(const Sizes& sizes, int variants) {
    std::vector<Level3Case> calls;
    for (int variant = 0; variant < variants; ++variant)
      std::ranges::copy(only(case_of_each_routine(sizes, variant), {Level3::trsm}), std::back_inserter(calls));
    return calls;
  }
};
GEMMSHIM_ON_EACH_KERNEL(HeavySolves);

// A random B has a solution that grows with the inverse. A moderate solution is the harder case: there B cancels, and a
// solver that inverts blocks of A loses the digits of their condition number.
TEST_P(HeavySolves, AreAsStableAsCublasOnIllConditionedTriangles) {
  for (const Sizes& sizes : {Sizes{100, 90, 0}, large()}) {
    for (Level3Case call : solves(sizes, takes_residues() ? 2 : 4)) {
      for (const double coupling : {kWellConditioned, 2.0, 3.0}) {
        call.coupling = coupling;
        SCOPED_TRACE("coupling " + std::to_string(coupling));
        Level3Operands operands(call);
        if (coupling == kWellConditioned) set_diagonal(operands, has_doubles() ? 1e-12 : 1e-5, sizes.order / 3 + 1);
        expect_right(operands, DataKind::hard);
        SCOPED_TRACE("with a moderate solution");
        multiply_right_sides(operands);
        expect_right(operands, DataKind::hard);
      }
    }
  }
}

TEST_P(HeavySolves, AreRightWithFewRightHandSides) {
  for (const int others : {1, 2, 7, 16, 33, 128}) {
    for (const Level3Case& call : solves({1100, others, 0, others % 2}, 6)) expect_right(call);
    for (const Level3Case& call : solves({4100, others, 0}, 1)) expect_right(with_complex_scalars(call));
  }
  for (const Level3Case& call : solves(large({8192, 128, 0}, {8192, 512, 0}), 2)) expect_right(call);
}

TEST_P(HeavySolves, FindASolutionInIntegersExactly) {
  for (const Sizes& sizes : {kSmall, large()}) {
    for (Level3Case call : solves(sizes, takes_residues() ? 2 : 4)) {
      call.coupling = 0;
      Level3Operands operands(call, {.family = Family::integers, .mirrored = true});  // A has -1, 0 and 1
      set_diagonal(operands, has_doubles() ? 3 : 2, 1);
      HostMatrix solution = HostMatrix::input(operands, Operand::b);
      multiply_right_sides(operands);
      HostMatrix result = result_of(operands);
      result.for_each(stored_extent(call.problem, Operand::c), [&](std::int64_t row, std::int64_t column, int part) {
        if (result.at(row, column, part) == 0) result.at(row, column, part).set(0);  // whatever its sign
      });
      EXPECT_TRUE(result.has_bits_of(solution)) << describe(operands);
    }
  }
}

}  // namespace
}  // namespace gemmshim::test
