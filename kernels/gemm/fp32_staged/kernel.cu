// Real and complex FP32 products of any shape from sm_80 on, by FP32 multiply-adds in short chains with compensated
// sums. A block computes one small tile, and its warps, their lanes, and where tiles are few further blocks divide k.
// Each warp copies its own steps to shared memory, well ahead and with no barrier. So it keeps memory busy on skinny
// products, and small, deep and batched ones take one short launch.
#include <cuda_pipeline_primitives.h>

#include "kernels/enqueue.h"
#include "kernels/gemm/common/chains.cuh"
#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/common/last_arrival.cuh"
#include "kernels/gemm/common/tile_order.h"
#include "kernels/gemm/fp32_staged/stage.cuh"
#include "kernels/ptx/uniform.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::fp32_staged {
namespace {

// In `gemm`, A is the long operand: where the plan says so, A and B are swapped, and so are m and n.
struct Arguments {
  StridedGemm gemm;
  bool swapped;
  bool by_vector;          // the short side is 1
  Conjugation conjugated;  // of those two
  TileOrder order;
  Divisor tiles;
  int slices;
  int slice_depth;
  int floats_of_warp;
  float2* parts;
  std::uint32_t* counters;
  Turn turn;
};

// The sums that each warp of a block has of the tile, in shared memory. i counts along the long side.
template <int kLong, int kShort>
class WarpSums {
 public:
  static constexpr int kCount = kLong * kShort;

  __device__ WarpSums(float* shared, int floats_of_warp)
      : first_(reinterpret_cast<FloatPair*>(shared)), apart_(floats_of_warp / 2) {}

  __device__ FloatPair& at(int warp, int i, int j) const { return first_[warp * apart_ + j * (kLong + 1) + i]; }

  __device__ __forceinline__ FloatPair total(int i, int j) const {
    FloatPair sum = at(0, i, j);
#pragma unroll 4
    for (int warp = 1; warp < blockDim.x / kWarp; ++warp) add_to(sum, at(warp, i, j));
    return sum;
  }

  // Leaves the block's sums in scratch. In the last block to do so, the warps' sums become those of all slices, added
  // in a fixed order; the others get false.
  __device__ __forceinline__ bool gather(const Arguments& arguments, int tile, int slice) const {
    __shared__ int verdict;
    float2* const parts = arguments.parts + std::int64_t{tile} * arguments.slices * kCount;
#pragma unroll 1
    for (int e = threadIdx.x; e < kCount; e += blockDim.x) {
      const FloatPair sum = total(e % kLong, e / kLong);
      parts[slice * kCount + e] = {sum.sum, sum.lost};
    }
    if (!arrives_last(arguments.counters + tile, arguments.slices, threadIdx.x == 0, verdict, [] { __syncthreads(); }))
      return false;
    constexpr int kOfLane = kCount / kWarp;
    const int lane = threadIdx.x % kWarp;
    const int warp = threadIdx.x / kWarp;
    FloatPair sums[kOfLane];
#pragma unroll(32 / kOfLane)
    for (int part = warp; part < arguments.slices; part += blockDim.x / kWarp) {
#pragma unroll
      for (int e = 0; e < kOfLane; ++e) {
        const float2 pair = __ldcg(parts + part * kCount + e * kWarp + lane);
        add_to(sums[e], FloatPair{pair.x, pair.y});
      }
    }
#pragma unroll
    for (int e = 0; e < kOfLane; ++e) at(warp, (e * kWarp + lane) % kLong, (e * kWarp + lane) / kLong) = sums[e];
    __syncthreads();
    return true;
  }

 private:
  FloatPair* first_;
  int apart_;
};

// What one warp does, for a tile of kTiles.
template <class T, int kIndex, bool kAlongKLong, bool kAlongKShort>
class Warp {
  static constexpr int kLong = kTiles[kIndex].long_side;
  static constexpr int kShort = kTiles[kIndex].short_side;
  static constexpr int kColumns = kTiles[kIndex].lane_columns;
  static constexpr int kStages = kTiles[kIndex].stages;
  static constexpr Chains kChains = kTiles[kIndex].chains;
  static constexpr int kDepth = kTiles[kIndex].step_depth();
  static constexpr int kSliceLanes = kWarp / kTiles[kIndex].lane_slices();
  static constexpr int kSide = kParts<T>;  // of the block of sums that makes an entry
  using Long = StagedOperand<T, kLong / kSide, kLaneRows / kSide, kDepth, kAlongKLong, false>;
  using Short = StagedOperand<T, kShort / kSide, kColumns / kSide, kDepth, kAlongKShort, true>;
  static constexpr int kLongBytes = Long::kEntries * sizeof(T);
  static constexpr int kStageBytes = kLongBytes + Short::kEntries * sizeof(T);
  static_assert(kStageBytes <= kTiles[kIndex].stage_floats() * sizeof(float));

 public:
  // Adds a step in every `stride` entries of the `depth` that follow `start`.
  __device__ __forceinline__ void add_steps(const Arguments& arguments, const TilePlace& place, int start, int depth,
                                            int stride, std::uint32_t stages) {
    const StridedGemm& gemm = arguments.gemm;
    const int long_row = place.row * (kLong / kSide);
    const int short_row = place.column * (kShort / kSide);
    Long a(matrix_of<T>(gemm.a, gemm.pointer_arrays, place.batch), gemm.a.ld, long_row, gemm.m - long_row, start,
           lane_);
    Short b(matrix_of<T>(gemm.b, gemm.pointer_arrays, place.batch), gemm.b.ld, short_row, gemm.n - short_row, start,
            lane_);
    // Each round starts to fill a stage, and multiplies the next one, which has had the longest to arrive.
    int unfetched = depth;
    int stage = 0;
#pragma unroll 1
    for (int round = 1 - kStages; round * stride < depth; ++round, unfetched -= stride) {
      if (unfetched > 0) {
        a.fetch(stages + stage * kStageBytes, unfetched, stride);
        b.fetch(stages + stage * kStageBytes + kLongBytes, unfetched, stride);
      }
      __pipeline_commit();
      stage = stage + 1 == kStages ? 0 : stage + 1;
      if (round < 0) continue;
      __pipeline_wait_prior(kStages - 1);
      __syncwarp();
      if (kIndex == kVectorTile && arguments.by_vector) {
        add_first_column(stages + stage * kStageBytes);
      } else {
        add_stage(stages + stage * kStageBytes);
      }
      __syncwarp();
    }
  }

  // Adds up the lanes that divide k. Each exchange halves the columns that a lane holds.
  __device__ __forceinline__ void put(const WarpSums<kLong, kShort>& sums, int warp) {
    int first_column = 0;
#pragma unroll
    for (int distance = kWarp / 2; distance >= kSliceLanes; distance /= 2) {
      const int half = kColumns * distance / kWarp;
      const bool upper = (lane_ & distance) != 0;
      first_column += upper ? half : 0;
#pragma unroll
      for (int e = 0; e < kLaneRows * kColumns / 2; ++e) {
        if (e < kLaneRows * half) exchange_halves(accum_[e], accum_[e + kLaneRows * half], upper, distance);
      }
    }
#pragma unroll
    for (int e = 0; e < kLaneRows * kColumns * kSliceLanes / kWarp; ++e) {
      const int i = e % kLaneRows;
      const int j = first_column + e / kLaneRows;
      sums.at(warp, Long::row_of(long_group(), i / kSide) * kSide + i % kSide,
              Short::row_of(short_group(), j / kSide) * kSide + j % kSide) = accum_[e];
    }
  }

 private:
  __device__ int long_group() const { return lane_ % Long::kGroups; }
  __device__ int short_group() const { return lane_ / Long::kGroups % Short::kGroups; }

  __device__ __forceinline__ void add_stage(std::uint32_t stage) {
    const int start = lane_ / kSliceLanes * kLaneDepth;
    const auto a = Long::read(stage, long_group(), start);
    const auto b = Short::read(stage + kLongBytes, short_group(), start);
#pragma unroll
    for (int first = 0; first < kLaneDepth; first += length_of(kChains)) {
#pragma unroll
      for (int e = 0; e < kLaneRows * kColumns; ++e) {
        add_chain<kChains>(
            accum_[e], [&](int l) { return part_at<float>(a, e % kLaneRows, first + l); },
            [&](int l) { return part_at<float>(b, e / kLaneRows, first + l); });
      }
    }
  }

  // Term by term: see chains.h.
  __device__ __forceinline__ void add_first_column(std::uint32_t stage) {
    const int start = lane_ / kSliceLanes * kLaneDepth;
    const auto a = Long::read(stage, long_group(), start);
    const auto b = Short::read(stage + kLongBytes, 0, start);
#pragma unroll
    for (int e = 0; e < kLaneDepth * kLaneRows; ++e)
      add_product(accum_[e % kLaneRows], part_at<float>(a, e % kLaneRows, e / kLaneRows),
                  part_at<float>(b, 0, e / kLaneRows));
  }

  // By a shuffle, or the compiler would read the thread's number again in every round.
  unsigned lane_ = __shfl_sync(kAllLanes, threadIdx.x, threadIdx.x) % kWarp;
  FloatPair accum_[kLaneRows * kColumns];
};

// Neighbouring threads take neighbouring entries of D.
template <class T, int kLong, int kShort>
__device__ __forceinline__ void store_tile(const Arguments& arguments, const TilePlace& place,
                                           const WarpSums<kLong, kShort>& sums) {
  constexpr TileSides kSides{kLong / kParts<T>, kShort / kParts<T>};
  constexpr int kLongLog2 = std::countr_zero(unsigned{kLong / kParts<T>});
  constexpr int kShortLog2 = std::countr_zero(unsigned{kShort / kParts<T>});
  constexpr int kTogether = 4 / kParts<T>;
  const bool swapped = arguments.swapped;
  const Epilogue<T> epilogue = epilogue_of<T>(arguments.gemm, place, kSides, swapped);
  const int rows_log2 = swapped ? kShortLog2 : kLongLog2;
  const int i = threadIdx.x & ((1 << rows_log2) - 1);
  const int columns_apart = blockDim.x >> rows_log2;
#pragma unroll 1
  for (int first = threadIdx.x >> rows_log2; first < epilogue.columns(); first += kTogether * columns_apart) {
    Vector<T, 1> entries[kTogether] = {};
#pragma unroll
    for (int e = 0; e < kTogether; ++e) {
      const int j = first + e * columns_apart;
      if (j >= epilogue.columns()) break;
      entries[e] = {rounded_entry<T>([&](int row, int column) { return sums.total(row, column); }, swapped ? j : i,
                                     swapped ? i : j, arguments.conjugated)};
    }
    epilogue.template store<false>(entries, {i, first, columns_apart});
  }
}

// These bound a thread's registers, so that an SM holds 16 warps, or 12 of those with 32 sums a lane.
template <int kIndex>
constexpr int kBoundingWarps = kTiles[kIndex].lane_columns == 4 ? 16 : 12;

template <class T, int kIndex, bool kAlongKLong, bool kAlongKShort>
__global__ __launch_bounds__(kBoundingWarps<kIndex>* kWarp,
                             1) void fp32_staged(const __grid_constant__ Arguments arguments) {
  constexpr Tile kTile = kTiles[kIndex];
  extern __shared__ uint4 shared[];
  if (missed(arguments.turn)) return;
  const StridedGemm& gemm = arguments.gemm;
  // Tiles that share operands run over the same part of k at the same time, and find them in L2.
  const auto [slice, tile] = arguments.tiles.divide(blockIdx.x);
  const int warp = __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0);
  auto* const floats = reinterpret_cast<float*>(shared);

  Warp<T, kIndex, kAlongKLong, kAlongKShort> mine;
  const int start = slice * arguments.slice_depth;
  const int skipped = warp * kTile.step_depth();
  if (const int depth = min(depth_to_sum<T>(gemm) - start, arguments.slice_depth) - skipped; depth > 0) {
    mine.add_steps(arguments, arguments.order.place(tile), start + skipped, depth,
                   blockDim.x / kWarp * kTile.step_depth(),
                   ptx::uniform(__cvta_generic_to_shared(floats + warp * arguments.floats_of_warp)));
  }
  const WarpSums<kTile.long_side, kTile.short_side> sums(floats, arguments.floats_of_warp);
  mine.put(sums, warp);
  __syncthreads();
  if (arguments.slices == 1 || sums.gather(arguments, tile, slice))
    store_tile<T>(arguments, arguments.order.place(tile), sums);
}

template <class T>
bool enqueue_typed(const Launch& launch, const Plan& plan, const Arguments& arguments) {
  const Grid grid{std::int64_t{arguments.tiles.value()} * plan.slices, plan.warps * kWarp,
                  plan.warps * arguments.floats_of_warp * sizeof(float)};
  return with_index<kTiles.size()>(plan.tile, [&](auto index) {
    static constexpr int kIndex = decltype(index)::value;
    static_assert(kMostWarps * kTiles[kIndex].stages * kTiles[kIndex].stage_floats() * sizeof(float) <= 96 * 1024);
    if constexpr (kParts<T> == 2 && !kTiles[kIndex].takes_complex) {
      return false;
    } else {
      return with_layouts(arguments.gemm.a, arguments.gemm.b, [&](auto a, auto b) {
        return enqueue<fp32_staged<T, kIndex, decltype(a)::value, decltype(b)::value>>(launch, grid, arguments);
      });
    }
  });
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  constexpr int kBandRows = 16;
  const Tile& tile = kTiles[plan.tile];
  const int parts = parts_of(problem.type);
  const bool swaps = swaps_operands(problem, plan);
  const auto [of_a, of_b] = conjugation_of(problem);
  return enqueue_panels(problem, panel_under(launch.scratch_cap, problem, plan), [&](const StridedGemm& panel) {
    const StridedGemm gemm = swaps ? with_swapped_operands(panel) : panel;
    const std::int64_t rows = ceil_div(gemm.m, tile.long_side / parts);
    const std::int64_t columns = ceil_div(gemm.n, tile.short_side / parts);
    const Arguments arguments{
        .gemm = gemm,
        .swapped = swaps,
        .by_vector = plan.by_vector != 0,
        .conjugated = swaps ? Conjugation{of_b, of_a} : Conjugation{of_a, of_b},
        .order = {rows, columns, kBandRows},
        .tiles = Divisor(rows * columns * gemm.batch),
        .slices = plan.slices,
        .slice_depth = static_cast<int>(step_count(problem.k, plan) * plan.warps * tile.step_depth()),
        .floats_of_warp = floats_of_warp(problem.k, plan),
        .parts = static_cast<float2*>(launch.scratch),
        .counters = launch.counters,
        .turn = launch.turn};
    return status_of_only_launch(
        with_type<kTypes>(problem.type, [&]<class T>(T) { return enqueue_typed<T>(launch, plan, arguments); }));
  });
}

}  // namespace gemmshim::fp32_staged

GEMMSHIM_GEMM_LAUNCHER(fp32_staged)
