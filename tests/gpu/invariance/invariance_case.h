// Seeded calls whose operands can be permuted. They need no reference, so they are larger than random_case()'s.
#pragma once

#include <cstdint>
#include <string>

#include "tests/gpu/accuracy/random_case.h"
#include "tools/measure/invariance_trial.h"

namespace gemmshim::test {

using namespace invariance;  // NOLINT(google-build-using-namespace)

inline constexpr std::uint64_t kCaseCount = 640;

struct InvarianceCase {
  RandomCase call;
  std::int64_t poisoned_one_in = 0;  // of the lines of A and B, so that the guard rejects only part of the result
};

InvarianceCase invariance_case(std::uint64_t seed);

std::string describe(const InvarianceCase& drawn);

}  // namespace gemmshim::test
