// split_wgmma has several ways from a tile's sums to D, and each must be right. Within one schedule the way depends on
// the alignment and even on timing, so there they must give the same bits too.
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <span>

#include "bench/models/planners.h"
#include "kernels/gemm/split_wgmma_plan.h"
#include "tests/gpu/accuracy/trial.h"

namespace gemmshim::test {
namespace {

using split_wgmma::Schedule;

constexpr int kTiles = 25;
const GemmCase kProduct = dense_case("TN", 612, 601, 352);  // with part tiles at both edges

// For the screen to pass, to fail here and there, and not to be asked.
constexpr std::array kDoubtfulFamilies{Family::normal, Family::softmax, Family::wide_exponents, Family::triangular};

std::function<void()> scheduled(const PlanRunner& runner, const GemmProblem& problem, const Schedule& schedule) {
  auto plan = search(split_wgmma::kModel, problem, runner.device(), kDefaultScratchCap).plan;
  plan.schedule = schedule;
  return runner.prepare({.run = launcher_of(plan)}, problem);
}

std::vector<std::uint32_t> bits_of_result(GemmOperands& operands, const std::function<void()>& enqueue) {
  operands.restore_output();
  enqueue();
  const auto all = operands.output().buffer.download<std::uint32_t>();
  const auto first = all.begin() + operands.output().first_byte / std::int64_t{sizeof(float)};
  return {first, first + operands.plain().m * operands.plain().n};
}

struct Options {
  const char* name;
  double alpha = 1;
  double beta = 0;
  bool bias = false;
  Activation activation = Activation::none;

  [[nodiscard]] GemmCase on(GemmCase gemm) const {
    gemm.problem.alpha.value = alpha;
    gemm.problem.beta.value = beta;
    gemm.problem.activation = activation;
    gemm.problem.bias = {.ld = gemm.problem.m};
    gemm.bias = bias;
    return gemm;
  }
};

class Finishing : public testing::TestWithParam<Options> {};

void try_every_schedule(GemmCase gemm, Family family) {
  PlanRunner runner;
  gemm.problem.d.ld = gemm.problem.c.ld = gemm.problem.m + 4;
  gemm.margin = 4096;
  Trial trial({gemm, {.family = family}});
  trial.run(runner, {{"whole", scheduled(runner, trial.problem(), {.blocks = 6, .whole_tiles = kTiles})},
                     {"sliced", scheduled(runner, trial.problem(), {10, kTiles - 5, 5, 4})},
                     {"paired", scheduled(runner, trial.problem(), {2 * kTiles, 0, kTiles, 2, true})}});
}

TEST_P(Finishing, IsRightInEveryScheduleAndStaysInsideD) {
  for (const Family family : kDoubtfulFamilies) try_every_schedule(GetParam().on(kProduct), family);
}

TEST_P(Finishing, IsRightWithoutTheCopyEngine) {
  GemmCase gemm = GetParam().on(kProduct);
  gemm.misalignment = {0, 0, 1, 1};
  try_every_schedule(gemm, Family::softmax);
}

TEST_P(Finishing, IsRightAfterSeveralBlocksOfSteps) {
  const GemmCase gemm = GetParam().on(dense_case("NT", 612, 601, 600));
  ASSERT_LT(split_wgmma::block_steps(gemm.problem) * split_wgmma::kStepDepth, gemm.problem.k);
  try_every_schedule(gemm, Family::softmax);
}

TEST_P(Finishing, IsRightInABatchWithGaps) {
  PlanRunner runner;
  for (const int gap : {0, 8, 3 * 260}) {  // the second is no whole number of columns
    GemmCase gemm = GetParam().on(dense_case("NT", 260, 130, 128, 11));
    gemm.problem.d.stride = gemm.problem.c.stride += gap;
    Trial trial({gemm});
    trial.run(runner, {{"whole", scheduled(runner, trial.problem(), {.blocks = 9, .whole_tiles = 66})}});
  }
}

TEST_P(Finishing, GivesTheSameBitsWhereverDLies) {
  const PlanRunner runner;
  for (const Family family : kDoubtfulFamilies) {
    const auto bits_at = [&](int misalignment) {
      GemmCase gemm = GetParam().on(kProduct);
      gemm.misalignment = {0, 0, misalignment, misalignment};
      GemmOperands operands(gemm, {.family = family});
      return bits_of_result(operands, scheduled(runner, operands.problem(), {.blocks = 6, .whole_tiles = kTiles}));
    };
    EXPECT_TRUE(bits_at(0) == bits_at(1)) << info(family).name;
  }
}

INSTANTIATE_TEST_SUITE_P(Light, Finishing,
                         testing::Values(Options{"plain"}, Options{"scaled", -0.75}, Options{"update", -1, 1.5},
                                         Options{"no_sums", 0, 1.5}, Options{"bias", 1, 0, true},
                                         Options{"relu", 2.5, 1, true, Activation::relu},
                                         Options{"gelu", 1, 0, true, Activation::gelu}),
                         [](const auto& test) { return std::string(test.param.name); });

TEST(CopyEngine, UpdatesAResultInPinnedHostMemory) {
  const PlanRunner runner;
  const Schedule whole{.blocks = 6, .whole_tiles = kTiles};
  GemmOperands operands(Options{"update", -1, 1.5}.on(kProduct));
  GemmProblem on_host = operands.problem();
  const std::int64_t entries = on_host.m * on_host.n;
  void* memory = nullptr;
  check(cudaMallocHost(&memory, entries * sizeof(float)), "pinning memory");
  const std::unique_ptr<void, decltype(&cudaFreeHost)> owner(memory, cudaFreeHost);
  check(cudaMemcpy(memory, on_host.c.data, entries * sizeof(float), cudaMemcpyDeviceToHost), "copying C");
  on_host.c.data = on_host.d.data = memory;
  scheduled(runner, on_host, whole)();
  synchronize();
  EXPECT_TRUE(std::ranges::equal(std::span(static_cast<const std::uint32_t*>(memory), entries),
                                 bits_of_result(operands, scheduled(runner, operands.problem(), whole))));
}

// With few blocks most find all slices handed in when they come back. With more blocks than SMs most cannot, and leave
// their shares to the last. C is added, so that a share stored twice shows.
TEST(Slices, GiveTheSameBitsWhoeverAddsThem) {
  PlanRunner runner;
  for (const Family family : kDoubtfulFamilies) {
    GemmOperands operands(Options{"update", 1, 1}.on(kProduct), {.family = family});
    for (const int slices : split_wgmma::kSliceCounts) {
      if (slices == 1) continue;
      const int pieces = kTiles * slices;
      const auto on_blocks = [&](int blocks) {
        return scheduled(runner, operands.problem(), {blocks, 0, kTiles, slices});
      };
      EXPECT_TRUE(judge_family(operands, {{"sliced", on_blocks(pieces)}}, {.family = family}).front().kept);
      const std::vector<std::uint32_t> expected = bits_of_result(operands, on_blocks(pieces));
      for (int each = 2; each <= split_wgmma::kMostSlicesOfBlock; ++each) {
        EXPECT_TRUE(bits_of_result(operands, on_blocks(ceil_div(pieces, each))) == expected)
            << info(family).name << ", " << slices << " slices, " << each << " to a block";
        EXPECT_TRUE(runner.counters_were_left_zero());
      }
    }
  }
}

}  // namespace
}  // namespace gemmshim::test
