// The GEMM kernels' host-side plans.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <set>
#include <tuple>
#include <vector>

#include "kernels/gemm/common/persistent_grid.h"
#include "kernels/gemm/common/tile_order.h"
#include "kernels/gemm/fp64_mma/plan.h"
#include "kernels/gemm/split_direct/plan.h"
#include "kernels/gemm/split_wgmma/plan.h"
#include "kernels/gpus/builtin_profiles.h"
#include "shim/scratch/scratch_request.h"
#include "tests/unit/plans/shapes.h"

namespace gemmshim {
namespace {

RC_GTEST_PROP(Divisor, AgreesWithDivision, ()) {
  const auto divisor = static_cast<int>(up_to_bits(30));
  const auto dividend = static_cast<int>(up_to_bits(31) - 1);
  RC_ASSERT(Divisor(divisor).divide(dividend).quotient == dividend / divisor);
  RC_ASSERT(Divisor(divisor).divide(dividend).remainder == dividend % divisor);
}

RC_GTEST_PROP(TileOrder, VisitsEveryTileOnce, ()) {
  const std::int64_t rows = between(1, 20);
  const std::int64_t columns = between(1, 9);
  const std::int64_t batch = between(1, 3);
  const TileOrder order(rows, columns, between(1, 12));
  std::set<std::tuple<int, int, int>> seen;
  for (int tile = 0; tile < rows * columns * batch; ++tile) {
    const TilePlace place = order.place(tile);
    RC_ASSERT(place.batch < batch && place.row < rows && place.column < columns);
    RC_ASSERT(seen.emplace(place.batch, place.row, place.column).second);
  }
}

RC_GTEST_PROP(EveryKernel, StaysUnderTheCap, ()) {
  const GemmProblem problem = of_any_kind(shape(up_to_bits(33), up_to_bits(33), up_to_bits(33) - 1, up_to_bits(33)));
  const auto cap = static_cast<std::size_t>(up_to_bits(34) - 1);
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    const Fit fit = kernel.fit(problem, any_hopper(), cap);
    RC_ASSERT(fit.scratch_bytes <= cap);
    RC_ASSERT(!fit.accepted() || (fit.estimated_us > 0 && fit.estimated_us < 1e30));
  }
}

// The rules choose by the estimate, and the choice fixes the bits.
RC_GTEST_PROP(EveryKernel, EstimatesTheSameTimeUnderAnyCap, ()) {
  const GemmProblem problem = of_any_kind(any_shape());
  const DeviceInfo device = any_hopper();
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    const Fit ample = kernel.fit(problem, device, 64 * kGiB);
    if (!ample.accepted()) continue;
    RC_ASSERT(kernel.fit(problem, device, static_cast<std::size_t>(up_to_bits(31))).estimated_us == ample.estimated_us);
  }
}

RC_GTEST_PROP(PersistentGrid, GivesEachJobToOneBlockAndNoBlockMoreThanAMillisecond, ()) {
  const auto jobs = static_cast<int>(up_to_bits(12));
  const auto job_us = static_cast<double>(up_to_bits(11));
  const PersistentGrid grid(any_hopper().sm_count, job_us);
  std::set<int> seen;
  for (int block = 0; block < grid.blocks(jobs); ++block) {
    for (int index = 0;; ++index) {
      const JobNumber job = grid.job_of(block, index, jobs);
      RC_ASSERT(job.exists && job.number < jobs && seen.insert(job.number).second);
      RC_ASSERT(index == 0 || (index + 1) * job_us <= 1000);
      RC_ASSERT(job.last != grid.job_of(block, index + 1, jobs).exists);
      if (job.last) break;
    }
  }
  RC_ASSERT(std::ssize(seen) == jobs);
}

RC_GTEST_PROP(Panels, CoverEveryEntryOnce, ()) {
  GemmProblem problem = shape(between(1, 40), between(1, 40), 5, between(1, 4));
  problem.d = {.ld = problem.m, .stride = problem.m * problem.n};
  const std::int64_t most = between(16, 3000);
  const auto size =
      largest_panel(problem, 4, [&](const GemmProblem& panel) { return panel.m * panel.n * panel.batch <= most; });
  std::vector<int> visits(problem.d.stride * problem.batch);
  const LaunchStatus status = enqueue_panels(problem, size, [&](const StridedGemm& panel) {
    RC_ASSERT(panel.k == problem.k && panel.m * panel.n * panel.batch <= most);
    for (int e = 0; e < panel.m * panel.n * panel.batch; ++e) {
      const std::int64_t bytes = panel.d.offset_bytes + e / (panel.m * panel.n) * panel.d.batch_bytes;
      ++visits.at(bytes / 4 + panel.d.index(e % panel.m, e / panel.m % panel.n));
    }
    return LaunchStatus::enqueued;
  });
  RC_ASSERT(status == LaunchStatus::enqueued);
  RC_ASSERT(std::ranges::count(visits, 1) == std::ssize(visits));
}

TEST(SplitWgmma, TakesOnlyASquareWindowForAProductWithItsOwnTranspose) {
  static const float kEntry = 0;
  GemmProblem gram = shape(4096, 4096, 4096);
  gram.a = {.data = &kEntry, .op = Op::transpose, .ld = 8192};
  gram.b = {.data = &kEntry, .ld = 8192};
  EXPECT_TRUE(packed_split::is_by_own_transpose(gram));
  EXPECT_TRUE(packed_split::is_by_own_transpose(window_of(gram, {0, 0, 2048, 2048})));
  EXPECT_FALSE(packed_split::is_by_own_transpose(window_of(gram, {0, 0, 4096, 2048})));
  EXPECT_FALSE(packed_split::is_by_own_transpose(window_of(gram, {0, 0, 2048, 4096})));
}

// A product that adds to C is never cut into chunks of k.
GemmProblem adding_to_c(GemmProblem problem) {
  problem.beta = {1};
  return problem;
}

RC_GTEST_PROP(SplitWgmma, CutsADeepProductIntoChunksThatEachFitInACapturedCallsScratch, ()) {
  using namespace split_wgmma;
  const GemmProblem problem = in_type(*rc::gen::element(Type::f32, Type::c32),
                                      shape(between(600, 4096), between(600, 4096), between(128, 1 << 21)));
  const Plan plan = search(kHopperModels.split_wgmma, problem, kH200).plan;
  const GemmProblem planned = planned_form(problem, plan.chunks);
  RC_ASSERT(plan.chunks == 1 || fits_under(ScratchBudget(kGiB).first_lane(), planned, plan, kH200));
  RC_ASSERT(chunk_start(problem.k, 0, plan.chunks) == 0 &&
            chunk_start(problem.k, plan.chunks, plan.chunks) == problem.k);
  for (int chunk = 0; chunk < plan.chunks; ++chunk) {
    const std::int64_t depth = parts_of(problem.type) * (chunk_start(problem.k, chunk + 1, plan.chunks) -
                                                         chunk_start(problem.k, chunk, plan.chunks));
    RC_ASSERT(depth <= planned.k && steps_of(depth) / plan.slices >= kLeastJobSteps);
  }
  RC_ASSERT(chunk_count(adding_to_c(problem)) == 1);
}

RC_GTEST_PROP(SplitWgmma, ListsEachTileOfATriangleOnce, ()) {
  using namespace split_wgmma;
  const std::int64_t order = between(1, 5000);
  const int parts = *rc::gen::element(1, 2);
  GemmProblem problem = shape(parts * order, order, up_to_bits(14));
  problem.d = {.structure = Structure::symmetric, .upper = *rc::gen::arbitrary<bool>()};
  std::set<std::pair<int, int>> wanted;
  for (int row = 0; row < ceil_div(problem.m, kTile); ++row) {
    for (int column = 0; column < ceil_div(order, kTile); ++column) {
      if (problem.d.upper ? row / parts <= column : row / parts >= column) wanted.emplace(row, column);
    }
  }
  const TileList list(problem);
  for (int tile = 0; tile < TileList::count(problem); ++tile)
    RC_ASSERT(wanted.erase({list.place(tile).row, list.place(tile).column}) == 1U);
  RC_ASSERT(wanted.empty());
}

RC_GTEST_PROP(SplitWgmma, SlicesEveryTileWhereOneBlockCouldNotAddItsSlicesInOrder, ()) {
  using namespace split_wgmma;
  const GemmProblem problem = adding_to_c(shape(between(600, 5000), between(600, 5000), between(128, 1 << 16)));
  const DeviceInfo device = any_hopper();
  const auto tiles = static_cast<int>(between(1, tile_count(*usual_panel<Plan>(problem, device))));
  for_each_plan(kHopperModels.split_wgmma, problem, device, [&](const Plan& plan) {
    const Schedule schedule = schedule_of(tiles, problem.k, plan, device);
    RC_ASSERT(schedule.whole_tiles + schedule.sliced_tiles == tiles);
    RC_ASSERT(schedule.whole_tiles == 0 || plan.slices == 1 || plan.slices * plan.block_steps >= steps_of(problem.k));
    RC_ASSERT(steps_of(problem.k) / plan.slices >= kLeastJobSteps);
    RC_ASSERT(static_cast<std::size_t>(schedule.sliced_tiles) <= kCounterCount);
  });
}

RC_GTEST_PROP(SplitWgmma, HasACounterForEachSlicedTileUnderAnyCap, ()) {
  using namespace split_wgmma;
  const GemmProblem problem = adding_to_c(shape(between(600, 20000), between(600, 20000), between(128, 1 << 17)));
  const auto cap = static_cast<std::size_t>(between(1, 64)) * kGiB;
  for_each_plan(kHopperModels.split_wgmma, problem, kH200, [&](const Plan& plan) {
    const auto tiles = static_cast<int>(tile_count(*panel_under(cap, problem, plan, kH200)));
    RC_ASSERT(static_cast<std::size_t>(schedule_of(tiles, problem.k, plan, kH200).sliced_tiles) <= kCounterCount);
    RC_ASSERT(plan.second_tier_slices == 1 || tiles <= split_direct::kMostTilesWithParts);
  });
}

TEST(SplitWgmma, SpreadsTheSecondTierOfEachPanelOverTheGpu) {
  using namespace split_wgmma;
  const GemmProblem problem = adding_to_c(shape(4096, 4096, 131072));
  const Plan plan = search(kHopperModels.split_wgmma, problem, kH200).plan;
  EXPECT_GE(tile_count(*usual_panel<Plan>(problem, kH200)) * plan.second_tier_slices, kH200.sm_count * 3 / 4);
}

RC_GTEST_PROP(SplitWgmma, PacksWithBlocksThatTheKernelHasRoomFor, ()) {
  using namespace split_wgmma;
  const Packing chosen = packing(up_to_bits(20));
  RC_ASSERT(chosen.warps <= kMostPackWarps && chosen.cluster <= kMostClusterBlocks);
  RC_ASSERT(chosen.warps > 0 && chosen.warps % chosen.row_groups == 0);
  RC_ASSERT(chosen.cluster == 1 || chosen.row_groups == 1);
}

RC_GTEST_PROP(SplitMma, PacksWithOneBlockThatHoldsAllOfALineIfItCan, ()) {
  using namespace split_mma;
  const std::int64_t k = between(128, 1 << 14);
  const Packing chosen = packing(k);
  RC_ASSERT(chosen.cluster == 1 && chosen.warps <= kMostPackWarps && chosen.warps % chosen.row_groups == 0);
  constexpr int kWarpDepth = kPackStepsPerWarp * kStepDepth;
  RC_ASSERT(chosen.warps / chosen.row_groups * kWarpDepth >= k || k > kMostPackWarps * kWarpDepth);
}

RC_GTEST_PROP(SplitMma, HasRoomInScratchAndACounterForEverySlicedTile, ()) {
  using namespace split_mma;
  const GemmProblem problem = adding_to_c(shape(between(600, 3000), between(600, 3000), between(128, 1 << 15)));
  const DeviceInfo device{80, static_cast<int>(between(1, 200))};
  const auto tiles = static_cast<int>(tile_count(problem));
  for_each_plan(kHopperModels.split_mma, problem, device, [&](const Plan& plan) {
    const Schedule schedule = schedule_of(tiles, problem.k, plan, device);
    const ScratchLayout layout = scratch_layout(problem, plan, schedule);
    RC_ASSERT(layout.complex_sums - layout.partials >=
              sizeof(float) * kTile * kTile * schedule.sliced_tiles * plan.slices);
    RC_ASSERT(static_cast<std::size_t>(schedule.sliced_tiles) <= kCounterCount);
  });
}

RC_GTEST_PROP(SplitWgmma, KeepsItsRunningSumsShortAndFew, ()) {
  const GemmProblem problem = shape(between(600, 2047), between(600, 2047), up_to_bits(20));
  const auto steps = static_cast<double>(ceil_div(problem.k, split_wgmma::kStepDepth));
  const double length = split_wgmma::block_steps(problem);
  const double blocks = std::ceil(steps / length);
  RC_ASSERT(length / blocks <= 16);
  RC_ASSERT(blocks <= std::ceil(std::sqrt(steps / 16)));
}

RC_GTEST_PROP(SplitDirect, DividesAllOfKAmongWholeClustersThatHaveCounters, ()) {
  using namespace split_direct;
  const GemmProblem problem = shape(up_to_bits(14), up_to_bits(14), up_to_bits(20), up_to_bits(4));
  for_each_plan(kHopperModels.split_direct, problem, any_hopper(), [&](const Plan& plan) {
    RC_ASSERT(std::int64_t{plan.slices} * slice_steps(problem.k, plan) * kTiles.at(plan.tile).step_depth >= problem.k);
    RC_ASSERT(plan.slices % plan.cluster == 0 && parts_of(plan) <= kMostParts);
    RC_ASSERT(parts_of(plan) == 0 || tile_count(problem, plan.tile, plan.swapped) <= kMostTilesWithParts);
  });
}

RC_GTEST_PROP(SplitDirectMma, DividesAllOfKAmongGroupsThatHaveCounters, ()) {
  using namespace split_direct_mma;
  const GemmProblem problem = shape(up_to_bits(14), up_to_bits(14), up_to_bits(20), up_to_bits(4));
  for_each_plan(kHopperModels.split_direct_mma, problem, any_hopper(), [&](const Plan& plan) {
    RC_ASSERT(std::int64_t{plan.slices()} * slice_steps(problem.k, plan) * kStepDepth >= problem.k);
    RC_ASSERT(plan.groups <= kMostParts && plan.group_slices <= (plan.groups > 1 ? kMostInGroup : kMostParts));
    RC_ASSERT(tile_count(problem, plan) * kWarps * plan.counters() <= std::int64_t{kCounterCount});
  });
}

RC_GTEST_PROP(Registry, HandsOnThePlanThatASearchGives, ()) {
  const GemmProblem problem = shape(up_to_bits(12), up_to_bits(12), up_to_bits(14));
  const Fit fit = find_kernel<GemmProblem>("fp64_mma")->fit(problem, kH200, kGiB);
  const auto best = search(kHopperModels.fp64_mma, problem, kH200);
  RC_ASSERT(fit.estimated_us == best.us);
  RC_ASSERT(estimated_us(kHopperModels.fp64_mma, problem, kH200, fit.plan.as<fp64_mma::Plan>()) == best.us);
}

TEST(SplitWgmma, DoesNotSplitAnEmptyBatch) { EXPECT_FALSE(split_wgmma::splits(shape(600, 600, 128, 0))); }

TEST(SplitWgmma, DeclinesSumsTooShortForIt) {
  EXPECT_EQ(split_wgmma::fit(kHopperModels.split_wgmma, shape(4096, 4096, 64), kH200, kGiB).decline,
            Decline::too_small);
}

TEST(SplitWgmma, DeclinesWhereNotEvenOneTileFitsUnderTheCap) {
  EXPECT_EQ(split_wgmma::fit(kHopperModels.split_wgmma, shape(1024, 1024, 65536), kH200, 16 << 20).decline,
            Decline::scratch_cap);
}

TEST(SplitWgmma, KeepsTheGpuBusyOnADeepProductInTheScratchOfACapturedCall) {
  const std::size_t lane = ScratchBudget(kGiB).first_lane();
  for (const GemmProblem& problem : {shape(1024, 4096, 56832), shape(2048, 2048, 100000), shape(4096, 4096, 40000)}) {
    const auto plan = search(kHopperModels.split_wgmma, adding_to_c(problem), kH200).plan;
    const GemmProblem panel = split_wgmma::panel_under(lane, problem, plan, kH200).value();
    EXPECT_GE(split_wgmma::tile_count(panel) * plan.slices, kH200.sm_count * 2 / 3) << problem.k;
  }
}

TEST(EveryModel, CountsTheTimeToReadC) {
  for (GemmProblem problem : {shape(6000, 6000, 16), shape(6000, 6000, 200)}) {
    for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
      problem.beta = {};
      const Fit without = kernel.fit(problem, kH200, kGiB);
      if (!without.accepted() || kernel.name == "fma_tiled") continue;
      for (const Scalar beta : {Scalar{1}, Scalar{.device = &problem}}) {
        problem.beta = beta;
        EXPECT_GT(kernel.fit(problem, kH200, kGiB).estimated_us, without.estimated_us) << kernel.name;
      }
    }
  }
}

// On an H200 each took us about twice as long.
}  // namespace
}  // namespace gemmshim
