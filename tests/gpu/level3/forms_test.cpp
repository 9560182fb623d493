// Every routine with all its flags. Each check also shows that the unused triangle, a unit diagonal, the imaginary
// parts of a Hermitian diagonal and the padding are neither read nor written, and that a Hermitian diagonal comes out
// real.
#include "reference/host_level3.h"
#include "tests/gpu/level3/fixture.h"

namespace gemmshim::test {
namespace {

using Forms = Level3Test;
GEMMSHIM_FOR_SMALL_CALLS(Forms);
using HeavyForms = Level3Test;
GEMMSHIM_ON_EACH_KERNEL(HeavyForms);
using Races = Level3Test;
GEMMSHIM_FOR_SMALL_CALLS(Races);

TEST_P(Forms, AreRightAtTinySizes) {
  for (const Level3Case& call : every_case({1, 1, 1})) expect_right(call);
  for (const Level3Case& call : every_case({5, 3, 2, 1})) expect_right(with_complex_scalars(call));
}

TEST_P(Forms, AreRightAtSmallSizes) {
  for (const Level3Case& call : every_case({64, 128, 32})) expect_right(call);
  for (const Level3Case& call : every_case({97, 70, 131, 3})) expect_right(with_complex_scalars(call));
}

TEST_P(Forms, AreRightWhereTrianglesAreHalved) {
  for (const Level3Case& call : every_case(kRecursive)) expect_right(with_real_scalars(call));
}

TEST_P(Forms, AreJudgedAsTheHostJudgesThem) {
  for (const Level3Case& call : every_case(kSmall)) {
    Level3Operands operands(with_complex_scalars(call));
    HostMatrix result = result_of(operands);
    std::array inputs{HostMatrix::input(operands, Operand::a), HostMatrix::input(operands, Operand::b),
                      HostMatrix::input(operands, Operand::c)};
    Level3Problem on_host = operands.before();
    on_host.a.data = inputs[0].at(0, 0).address();
    on_host.b.data = inputs[1].at(0, 0).address();
    on_host.c.data = inputs[2].at(0, 0).address();
    const Errors expected =
        (has_doubles() ? errors_against_sums : errors_against_openblas)(on_host, result.at(0, 0).address(), 0);
    const Errors errors = operands.judge(Coverage::every_entry).wait();
    EXPECT_EQ(errors.finite, expected.finite) << describe(operands);
    EXPECT_NEAR(errors.rms(), expected.rms(), 1e-4) << describe(operands);
    EXPECT_LT(expected.largest, 16) << describe(operands);
  }
}

TEST_P(HeavyForms, AreRightAtRoundSizes) {
  for (const Level3Case& call : every_case(large({1280, 768, 512}, {2048, 1536, 1024}))) expect_right(call);
}

TEST_P(HeavyForms, AreRightAtOddSizes) {
  for (const Level3Case& call : every_case(large({1163, 651, 259, 4}, {2163, 1651, 1059, 4})))
    expect_right(with_complex_scalars(call));
}

TEST_P(HeavyForms, AreRightInSeveralWavesOfTiles) {
  std::vector<Level3Case> calls = case_of_each_routine(large({2307, 2179, 200, 1}, {4307, 4179, 4100, 1}), 1);
  if (takes_residues()) calls = only(calls, {Level3::syrk, Level3::trsm});
  for (const Level3Case& call : calls) expect_right(with_real_scalars(call));
}

TEST_P(HeavyForms, AreRightWhereKIsDivided) {
  for (const Sizes& sizes : {large({700, 0, 9001, 1}, {1500, 0, 9001, 1}), Sizes{40, 0, 50'000}}) {
    for (const Level3Case& call : case_of_each_routine(sizes, 2)) {
      if (is_rank_update(call.problem.routine)) expect_right(with_real_scalars(call));
    }
  }
}

// The operands of these are too large to be packed at once.
TEST_P(HeavyForms, AreRightWhereKIsCutIntoChunks) {
  Level3Case call{.problem = level3_call("herk", complex_type(), "UC", 0, large({768}, {1536}).order, 24'001),
                  .poisoned = true};
  expect_right(call);
  expect_right(with_real_scalars(call));
}

// What compute-sanitizer's racecheck is run on, as the other tests are too slow under it.
TEST_P(Races, SmallCallsOfEachRoutine) {
  for (const Level3Case& call : case_of_each_routine(kSmall)) expect_right(with_complex_scalars(call));
}

TEST_P(Races, SweepsOfNarrowAndWideStrips) {
  for (const int others : {5, 1500, 5000}) {
    for (const Level3Case& call :
         only(case_of_each_routine({others < 100 ? 270 : 70, others, 0}, 3), {Level3::trmm, Level3::trsm}))
      expect_right(call);
  }
}

TEST_P(Races, TilesOfATriangle) {
  const Level3Case call{.problem = level3_call("herk", complex_type(), "UC", 0, 900, 128), .poisoned = true};
  expect_right(with_real_scalars(call));
  expect_right(call, {Family::graded});
}

}  // namespace
}  // namespace gemmshim::test
