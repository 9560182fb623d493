// Seeded calls with every layout, scalar and epilogue, against OpenBLAS, with traps around the matrices.
#include "tests/gpu/accuracy/dice.h"
#include "tests/gpu/accuracy/trial.h"
#include "tests/gpu/reduced/cases.h"

namespace gemmshim::test {
namespace {

// Halves can start anywhere in a vector of 8.
RandomCase reduced_case(const Reduced& reduced, std::uint64_t seed) {
  RandomCase drawn = random_case(seed);
  drawn.gemm = reduced.applied_to(drawn.gemm);
  Dice dice(~seed);
  for (int& elements : drawn.gemm.misalignment) elements += elements > 0 && dice.one_in(2) ? 4 : 0;
  return drawn;
}

void sweep(const Reduced& reduced, std::uint64_t seed, int count) {
  for (; count > 0; ++seed) {
    const RandomCase drawn = reduced_case(reduced, seed);
    if (!kernel_runner().accepts(reduced.kernel(), drawn.gemm.problem, drawn.scratch_cap)) continue;
    --count;
    Trial trial(drawn);
    std::vector plans{reduced.contender(trial.problem(), drawn.scratch_cap)};
    if (const int slices = 2 + count % 3; one_product::steps_of(trial.problem().k) >= slices)
      plans.push_back(reduced.in_slices(trial.problem(), slices));
    trial.run(kernel_runner(), plans);
  }
}

using ReducedSweep = OfEveryKind;
using HeavyReducedSweep = OfEveryKind;

TEST_P(ReducedSweep, IsRightAndTouchesNothingElse) { sweep(GetParam(), 0, 6); }
TEST_P(HeavyReducedSweep, IsRightAndTouchesNothingElse) {
  sweep(GetParam(), 20'000, GetParam().kind == "tf32" ? 25 : 50);
}

GEMMSHIM_FOR_EVERY_KIND(ReducedSweep);
GEMMSHIM_FOR_EVERY_KIND(HeavyReducedSweep);

}  // namespace
}  // namespace gemmshim::test
