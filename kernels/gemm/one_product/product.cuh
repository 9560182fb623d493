// The product of two packed operands. A cluster stays on its two SMs and takes one job after another: a tile, or a
// slice of its k. Past the main loop each consumer warp works alone, and no cluster waits for another.
#pragma once

#include "kernels/enqueue.h"
#include "kernels/gemm/common/persistent_grid.h"
#include "kernels/gemm/common/register_parts.cuh"
#include "kernels/gemm/one_product/epilogue.cuh"
#include "kernels/gemm/one_product/packed.cuh"
#include "kernels/gemm/one_product/totals.cuh"
#include "kernels/gemm/wide_tile/pipeline.cuh"
#include "kernels/ptx/opaque.cuh"
#include "kernels/ptx/uniform.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::one_product {

inline constexpr int kBlockWarps = kTileWarps / kCluster;

struct ProductShared {
  wide_tile::Ring ring;
  WarpShared of_warps[kBlockWarps];
};
static_assert(sizeof(ProductShared) <= 227 * 1024);

struct Product {
  StridedGemm gemm;
  PackedOperand a;
  PackedOperand b;
  TileOrder order;
  int tiles;
  Divisor slices;
  int block_steps;
  PersistentGrid grid;
  float4* partials;
  std::uint32_t* counters;
  Turn turn;

  // Of operands that are packed in so many steps.
  Product(const StridedGemm& panel, const Division& division, int steps, const ScratchLayout& layout,
          const Launch& launch)
      : gemm(panel),
        a{panel.a, static_cast<std::byte*>(launch.scratch), panel.m, steps},
        b{panel.b, a.packed + layout.packed_b, panel.n, steps},
        order(ceil_div(panel.m, kTile), ceil_div(panel.n, kTile), kBandRows),
        tiles(static_cast<int>(Tiling(panel).tiles)),
        slices(division.slices),
        block_steps(division.block_steps * (steps / steps_of(panel.k))),
        grid(clusters_of(launch.device), kRoughStepUs * ceil_div(steps, division.slices) + kRoughStoreUs),
        partials(reinterpret_cast<float4*>(a.packed + layout.partials)),
        counters(launch.counters),
        turn(launch.turn) {}

  [[nodiscard]] Grid launch_grid() const {
    return {std::int64_t{kCluster} * grid.blocks(tiles * slices.value()), wide_tile::kThreads, sizeof(ProductShared),
            kCluster};
  }

 private:
  static constexpr int kBandRows = 8;  // a wave of tiles is then about square
  static constexpr double kRoughStepUs = 0.7;
  static constexpr double kRoughStoreUs = 4;
};

struct Job {
  int number;  // of the tile
  TilePlace tile;
  int slice;
  int first_step;
  int steps;
};

// Which consumer thread of a tile this is.
struct TileThread {
  int warp;
  int lane;

  __device__ static TileThread mine() {
    const unsigned thread = ptx::opaque(threadIdx.x);
    return {static_cast<int>(blockIdx.x % kCluster * kBlockWarps + thread / kWarp), static_cast<int>(thread % kWarp)};
  }
};

// All tiles have one slice done before any has the next, so that blocks read the same range of k together.
template <class Tier, class Visitor>
__device__ __forceinline__ void for_each_job(const Product& product, const Tier& tier, Visitor visit) {
  const int tiles = tier.tile_count(product);
#pragma unroll 1
  for (int index = 0;; ++index) {
    const JobNumber job = product.grid.job_of(blockIdx.x / kCluster, index, tiles * product.slices.value());
    if (!job.exists) return;
    const int slice = product.slices.value() > 1 ? job.number / tiles : 0;
    const int number = tier.tile_at(job.number - slice * tiles);
    const auto start_of = [&](int later) { return product.slices.divide((slice + later) * product.a.steps).quotient; };
    visit(Job{number, product.order.place(number), slice, start_of(0), start_of(1) - start_of(0)});
  }
}

// Through scratch. True in the warp that arrives last, which then holds the total of all slices.
__device__ __forceinline__ bool join_slices(float (&accum)[kAccum], const Product& product, const Job& job,
                                            const TileThread& thread) {
  constexpr int kShare = kAccum / 4;  // at a time, as registers allow
  constexpr int kPartQuads = kWarp * kAccum / 4;
  using Parts = RegisterParts<kWarp, kShare>;
  auto& shares = reinterpret_cast<float(&)[kAccum / kShare][kShare]>(accum);
  const int slices = product.slices.value();
  const int slot = job.number * kTileWarps + thread.warp;
  float4* first = product.partials + std::int64_t{slot} * slices * kPartQuads + thread.lane;
  const auto part = [&](int slice, int share) { return first + slice * kPartQuads + share * Parts::kQuads; };
#pragma unroll
  for (int share = 0; share < kAccum / kShare; ++share) Parts{shares[share]}.store(part(job.slice, share));
  __syncwarp();
  if (!__any_sync(kAllLanes, thread.lane == 0 && counts_last(product.counters + slot, slices))) return false;
  __syncwarp();
#pragma unroll
  for (float& sum : accum) sum = 0;
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice) {
#pragma unroll
    for (int share = 0; share < kAccum / kShare; ++share)
      Parts{shares[share]}.add<1>(slice, slices, [&](int, int offset) { return __ldcg(part(slice, share) + offset); });
  }
  return true;
}

// A Tier that stores every sum of every tile as it is. Others say which tiles there are, and what becomes of the sums.
struct EveryTile {
  // For results that are to be held. It is made, and then tabulates, while the tensor cores work.
  struct NoSurvey {
    // False if the sums must go patch by patch. So is restore(), which leaves them alone then.
    __device__ static bool tabulate(RowTable& /*scales*/, int /*lane*/) { return true; }
    __device__ static bool restore(float (&/*accum*/)[kAccum], const RowTable& /*scales*/, int /*lane*/) {
      return true;
    }
  };

  __device__ static int tile_count(const Product& product) { return product.tiles; }
  __device__ static int tile_at(int index) { return index; }
  __device__ static bool skips(const Job& /*job*/, const TileThread& /*thread*/) { return false; }
  __device__ static NoSurvey survey(const Product& /*product*/, const Job& /*job*/, const TileThread& /*thread*/) {
    return {};
  }

  // For WarpEpilogue::store().
  __device__ static auto chooser(const Product& /*product*/, const Job& /*job*/) {
    return [](PatchSums& /*sums*/, int /*patch*/, std::uint32_t existing) { return existing; };
  }
};

// The rest of a job's steps, from within its first block on.
template <ptx::WideOperand kOperand>
__device__ __forceinline__ void finish_blocks(float (&accum)[kAccum], int step, int steps, int block_steps,
                                              wide_tile::Consumer& consumer) {
  UpperTotals totals;
#pragma unroll 1
  for (int first = 0;; first = step) {
#pragma unroll 1
    for (; step < min(first + block_steps, steps); ++step)
      consumer.template start_step<kOperand>(accum, step == first, true);
    consumer.finish(accum);
    if (step == steps) break;
    totals.take_from(accum);
    ptx::pin(accum);
  }
  if (steps > block_steps) totals.add_to(accum);
}

// Under the first steps the warp writes the results of the job before, and prepares the epilogue of this one.
template <ptx::WideOperand kOperand, class Output, class Tier>
__device__ __forceinline__ void do_job(const Product& product, const Tier& tier, const Job& job,
                                       wide_tile::Consumer& consumer, WarpShared& shared, HeldResults<Output>& held) {
  const auto lane = [] { return TileThread::mine().lane; };
  const auto epilogue = [&] { return WarpEpilogue<Output>(product.gemm, job.tile, TileThread::mine().warp, lane()); };
  constexpr int kSurveySteps = 3;
  float accum[kAccum];
  const int all_steps = ptx::uniform(job.steps);
  const int steps = min(all_steps, product.block_steps);  // of the first block
  int step = 0;
  const auto multiply = [&](int count, auto meanwhile) {
#pragma unroll 1
    for (const int end = min(step + count, steps); step < end; ++step) {
      consumer.template start_step<kOperand>(accum, step == 0, step > 0);
      meanwhile();
    }
  };
  __builtin_assume(steps > 0);
  // Warps take turns, as a burst of stores would hold them all up.
  const int pace = min(max((steps - kSurveySteps) / held.kCount, 1), kBlockWarps);
  int due = ptx::uniform(threadIdx.x / kWarp) * pace / kBlockWarps;
  int patch = held.kFirst;
  multiply(held.kCount * pace, [&] {
#pragma unroll 1
    for (; patch < kPatches && (step == due || step == steps - 1); ++patch, due += pace)
      held.write(patch, product.gemm.d.ld, shared, lane());
  });
  auto survey = tier.survey(product, job, TileThread::mine());
  const Quad bias[]{epilogue().bias_of(0), epilogue().bias_of(kPatches - 1)};
  if (job.slice == product.slices.value() - 1) epilogue().prefetch_c();
  multiply(kSurveySteps - 1, [] {});
  __syncwarp();
  shared.rows.bias.set(0, lane(), bias[0]);
  shared.rows.bias.set(kPatches - 1, lane(), bias[1]);
  const bool may_hold = __all_sync(kAllLanes, survey.tabulate(shared.rows.scales, lane()) && epilogue().may_hold());
  __syncwarp();
  finish_blocks<kOperand>(accum, step, all_steps, product.block_steps, consumer);

  const bool has_sums = !__any_sync(kAllLanes, epilogue().is_empty() || tier.skips(job, TileThread::mine())) &&
                        (product.slices.value() == 1 || join_slices(accum, product, job, TileThread::mine()));
  if (has_sums && may_hold && survey.restore(accum, shared.rows.scales, lane()))
    return epilogue().finish_and_hold(accum, shared, held);
  if (has_sums) epilogue().store(accum, shared, tier.chooser(product, job));
  held.clear(lane());
}

template <class Tier>
struct ProductArguments {
  Product product;
  Tier tier;
};

// Output is the type of C, D and the bias.
template <ptx::WideOperand kOperand, class Output, class Tier>
__global__ __launch_bounds__(wide_tile::kThreads,
                             1) void multiply_tiles(const __grid_constant__ ProductArguments<Tier> arguments) {
  extern __shared__ ProductShared product_shared[];
  ProductShared& shared = product_shared[0];
  const Product& product = arguments.product;
  const Tier& tier = arguments.tier;
  if (missed(product.turn) || tier.tile_count(product) == 0) return;
  const auto produce = [&](auto& producer) {
    for_each_job(product, tier, [&](const Job& job) {
      const int column = job.tile.column * kTile + blockIdx.x % kCluster * wide_tile::kNarrowLines;
      producer.load(product.b.row_of(job.tile.batch, column, job.first_step), kTile * kRowBytes,
                    product.a.row_of(job.tile.batch, job.tile.row * kTile, job.first_step), job.steps);
    });
  };
  const auto consume = [&](auto& consumer) {
    WarpShared& own = shared.of_warps[ptx::uniform(threadIdx.x / kWarp)];
    HeldResults<Output> held;
    for_each_job(product, tier, [&](const Job& job) { do_job<kOperand>(product, tier, job, consumer, own, held); });
#pragma unroll 1
    for (int patch = held.kFirst; patch < kPatches; ++patch)
      held.write(patch, product.gemm.d.ld, own, TileThread::mine().lane);
  };
  wide_tile::run_roles(shared.ring, produce, consume);
}

// `enqueue_panel` takes a StridedGemm and its ScratchLayout.
template <class Plan, class EnqueuePanel>
LaunchStatus enqueue_in_panels(const GemmProblem& problem, const Plan& plan, const Launch& launch,
                               EnqueuePanel enqueue_panel) {
  return enqueue_panels(problem, panel_under(launch.scratch_cap, problem, plan),
                        [&](const StridedGemm& panel) { return enqueue_panel(panel, ScratchLayout(panel, plan)); });
}

}  // namespace gemmshim::one_product
