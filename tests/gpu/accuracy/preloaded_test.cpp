// The data families through the preloaded library, in whatever mode the environment sets.
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/gpu/accuracy/family_check.h"

namespace gemmshim::test {
namespace {

class Preloaded : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(shim_is_preloaded()); }

  void check_families(const GemmCase& gemm) {
    GemmOperands operands(gemm);
    const Contender shim{"the shim", shim_.prepare(operands.problem())};
    for (const FamilyInfo& family : families()) expect_promise_kept(operands, {shim}, family.family);
  }

  Cublas shim_{Door::preloaded};
};

using HeavyPreloaded = Preloaded;

TEST_F(Preloaded, KeepsThePromiseOnSmallProducts) {
  check_families(dense_case("TN", 100, 100, 100));
  check_families(dense_case("NN", 4, 4, 4, 1000));
}

TEST_F(HeavyPreloaded, KeepsThePromiseOnLargerProducts) {
  check_families(dense_case("TN", 4096, 3072, 2048));
  check_families(dense_case("NN", 768, 640, 1024));
  check_families(dense_case("TN", 4096, 16, 4096));
  check_families(dense_case("NT", 64, 64, 100000));
  GemmCase batched = dense_case("TN", 128, 128, 64, 96);
  batched.problem.pointer_arrays = batched.device_scalars = true;
  check_families(batched);
  check_families({in_type(Type::c32, dense_case("CN", 1024, 1024, 512).problem)});
}

// Otherwise the tests above, and every benchmark, could be comparing cuBLAS with itself.
TEST_F(HeavyPreloaded, GivesOtherBitsThanCublasWhereItRoutes) {
  const bool routes = std::getenv("GEMMSHIM_MODE") != nullptr || current_gpu().info.profile != nullptr;
  GemmOperands operands(dense_case("TN", 2048, 2048, 2048));
  const std::vector<float> from_vendor = operands.output_of<float>(vendor().prepare(operands.problem()));
  EXPECT_EQ(operands.output_of<float>(shim_.prepare(operands.problem())) != from_vendor, routes);
}

}  // namespace
}  // namespace gemmshim::test
