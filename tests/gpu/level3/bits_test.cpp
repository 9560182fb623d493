// What must not change an entry's bits.
#include "reference/level3_shapes.h"
#include "tests/gpu/level3/fixture.h"
#include "tools/measure/kernel_runner.h"

namespace gemmshim::test {
namespace {

// An entry of one of B's lines, or of the line of the result that comes from it.
HostMatrix::Part in_line(HostMatrix& matrix, const Level3Problem& p, std::int64_t line, std::int64_t place, int part) {
  return p.left ? matrix.at(place, line, part) : matrix.at(line, place, part);
}

Extent lines_of_b(const Level3Problem& p) { return {depth_of(p), line_count(p, Operand::b)}; }

void reverse_lines(HostMatrix& matrix, const Level3Problem& p) {
  const std::int64_t lines = line_count(p, Operand::b);
  matrix.for_each({depth_of(p), lines / 2}, [&](std::int64_t place, std::int64_t line, int part) {
    in_line(matrix, p, line, place, part).swap(in_line(matrix, p, lines - 1 - line, place, part));
  });
}

class HeavyBits : public Level3Test {
 protected:
  // A small call and a large one of each routine.
  static std::vector<Level3Case> of_both_sizes(int variant) {
    std::vector<Level3Case> calls = case_of_each_routine(kSmall, variant);
    std::ranges::copy(case_of_each_routine(large(), variant + 1), std::back_inserter(calls));
    return calls;
  }
};
GEMMSHIM_ON_EACH_KERNEL(HeavyBits);

// As in a GEMM, the plan may differ from that for host scalars, as it cannot know that one is zero or real.
TEST_P(HeavyBits, AreRightWithScalarsOnTheDevice) {
  for (const Level3Case& plain : of_both_sizes(10)) {
    for (Level3Case call : {plain, with_real_scalars(plain), with_complex_scalars(plain)}) {
      call.device_scalars = true;
      if (!takes_residues() || call.problem.alpha.imag != 0 || call.problem.routine == Level3::herk) expect_right(call);
    }
  }
}

TEST_P(HeavyBits, OfARightHandSideDoNotDependOnItsPlace) {
  for (const Level3Case& call : of_both_sizes(12)) {
    const Level3Problem& p = call.problem;
    if (is_rank_update(p.routine)) continue;
    Level3Operands operands(call);
    HostMatrix expected = result_of(operands);
    reverse_lines(expected, p);
    HostMatrix b = HostMatrix::input(operands, Operand::b);
    reverse_lines(b, p);
    b.upload();
    EXPECT_TRUE(result_of(operands).has_bits_of(expected)) << describe(operands);
  }
}

TEST_P(HeavyBits, OfARightHandSideDoNotDependOnTheOthers) {
  for (const Level3Case& call : of_both_sizes(14)) {
    const Level3Problem& p = call.problem;
    if (is_rank_update(p.routine)) continue;
    Level3Operands operands(call);
    HostMatrix expected = result_of(operands);
    const auto for_each_poisoned = [&](auto visit) {
      expected.for_each(lines_of_b(p), [&](std::int64_t place, std::int64_t line, int part) {
        if (line % 29 == 3) visit(line, place, part);
      });
    };
    HostMatrix b = HostMatrix::input(operands, Operand::b);
    for_each_poisoned([&](std::int64_t line, std::int64_t place, int part) {
      constexpr std::array kPoisons{NAN, INFINITY, 1e30F};
      if (place % 50 == 1) in_line(b, p, line, place, part).set(kPoisons.at(line % 3));
    });
    b.upload();
    HostMatrix result = result_of(operands);
    for_each_poisoned([&](std::int64_t line, std::int64_t place, int part) {
      in_line(result, p, line, place, part).copy(in_line(expected, p, line, place, part));
    });
    EXPECT_TRUE(result.has_bits_of(expected)) << describe(operands);
  }
}

TEST_P(HeavyBits, OfTheUpperTriangleMirrorThoseOfTheLower) {
  for (const Sizes& sizes : {kSmall, large()}) {
    for (Level3Case call : only(every_case(sizes), {Level3::syrk, Level3::herk})) {
      if (call.problem.upper && !has_doubles()) continue;  // FP64 may get no lower one
      for (const Family family : {Family::normal, Family::wide_exponents}) {
        call.problem.upper = false;
        Level3Operands of_lower(call, {family});
        call.problem.upper = true;
        Level3Operands of_upper(call, {family});
        HostMatrix lower = result_of(of_lower);
        HostMatrix upper = result_of(of_upper);
        std::int64_t unlike = 0;
        lower.for_each({sizes.order, sizes.order}, [&](std::int64_t i, std::int64_t j, int part) {
          const double sign = part == 1 && is_hermitian(call.problem.routine) ? -1 : 1;
          if (i >= j && lower.at(i, j, part) != sign * upper.at(j, i, part)) ++unlike;
        });
        EXPECT_EQ(unlike, 0) << describe(of_upper);
      }
    }
  }
}

// As in a blocked factorisation: the operands lie one below another, so their ranges of addresses interleave.
TEST_P(HeavyBits, AreTheSameInBlocksOfOneMatrix) {
  for (const Level3Case& call : of_both_sizes(16)) {
    Level3Operands operands(with_real_scalars(call));
    Level3Problem p = operands.problem();
    const std::int64_t side = std::max({p.m, p.n, p.k}) + 1;
    const Matrix layout{.type = p.type, .ld = 3 * side};
    Level3Operands::Storage storage{DeviceBuffer(layout.ld * side * bytes_of(p.type))};
    storage.buffer.set_bytes(0xff);
    HostMatrix whole(storage, layout);
    const auto place = [&](HostMatrix block, Operand operand, std::int64_t first_row) {
      block.for_each(stored_extent(p, operand), [&](std::int64_t row, std::int64_t column, int part) {
        whole.at(first_row + row, column, part).copy(block.at(row, column, part));
      });
      return matrix_of(p, operand).stored_at(storage.matrix() + first_row * bytes_of(p.type), layout.ld);
    };
    const bool in_place = p.b.data == p.c.data;
    p.a = place(HostMatrix::input(operands, Operand::a), Operand::a, 0);
    p.c = place(HostMatrix::input(operands, Operand::c), Operand::c, side);
    p.b = !takes_b(p.routine) ? p.a
          : in_place          ? p.c
                              : place(HostMatrix::input(operands, Operand::b), Operand::b, 2 * side);
    whole.upload();
    enqueue(p);
    place(result_of(operands), Operand::c, side);
    EXPECT_TRUE(HostMatrix(storage, layout).has_bits_of(whole)) << describe(operands);
  }
}

// A process has one cap, so the kernel is launched directly.
TEST_P(HeavyBits, AreTheSameInLessScratch) {
  static auto* const runner = new KernelRunner;
  const Kernel<Level3Problem>& kernel = *find_kernel<Level3Problem>(GetParam().kernel);
  int capped_calls = 0;
  for (const Level3Case& plain : case_of_each_routine(large({1400, 1100, 300, 1}), 18)) {
    Level3Operands operands(plain.problem.upper ? with_complex_scalars(plain) : with_real_scalars(plain));
    const HostMatrix expected = result_of(operands);
    const std::size_t wanted = kernel.fit(operands.problem(), runner->gpu().info, kDefaultScratchCap).scratch_bytes;
    for (std::size_t cap = wanted * 3 / 4; cap > 0 && runner->accepts(kernel, operands.problem(), cap); cap /= 3) {
      ++capped_calls;
      operands.restore_output();
      runner->prepare(kernel, operands.problem(), cap)();
      EXPECT_TRUE(HostMatrix::output(operands).has_bits_of(expected)) << describe(operands) << " under " << cap;
      EXPECT_TRUE(runner->counters_were_left_zero()) << describe(operands) << " under " << cap;
    }
  }
  EXPECT_GE(capped_calls, 10);
}

using HeavySharedOperand = Level3Test;
GEMMSHIM_ON_SUBJECTS(HeavySharedOperand, kSplitSubject);

// L'L is a TRMM whose largest product is of a matrix with its own transpose. A window of that is not.
TEST_P(HeavySharedOperand, OfATriangleByItsOwnColumnsHasTheSameBitsInWindows) {
  KernelRunner runner;
  const Kernel<Level3Problem>& kernel = *find_kernel<Level3Problem>(GetParam().kernel);
  for (const auto& [type, megabytes] : {std::pair(Type::f32, 150U), std::pair(Type::c32, 510U)}) {
    Level3Operands operands({.problem = level3_call("trmm", type, is_complex(type) ? "LLCN" : "LLTN", 8192, 4096, 0)});
    Level3Problem shared = operands.problem();
    shared.b.data = shared.a.data;
    enqueue(shared);
    const HostMatrix expected = HostMatrix::output(operands);
    operands.restore_output();
    runner.prepare(kernel, shared, std::size_t{megabytes} << 20)();
    EXPECT_TRUE(HostMatrix::output(operands).has_bits_of(expected)) << describe(operands);
  }
}

}  // namespace
}  // namespace gemmshim::test
