// A block's sums of one tile of an FP64 or complex FP64 product, on the FP64 tensor cores of any GPU from Ampere on.
//
// Every sum takes its terms in the order of k, so its bits depend on nothing but its two lines. One long chain of
// multiply-adds would not do: cuBLAS may divide k at any size, and then errs less. A complex entry has four sums (the
// product of parts), which keeps X X^H exactly Hermitian.
#pragma once

#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/fp64_tiled/stage.cuh"
#include "kernels/gemm/fp64_tiled/tile_shape.h"
#include "kernels/ptx/mma_f64.cuh"

namespace gemmshim::fp64_tiled {

// For a block of kShape.threads() threads. They start as zeros. Sum is double or CompensatedSum.
template <class T, const TileShape& kShape, class Sum = double>
class TileSums {
  static constexpr int kRows = kShape.rows;
  static constexpr int kColumns = kShape.columns;
  static constexpr int kWarpRows = kShape.warp_rows;
  static constexpr int kWarpColumns = kShape.warp_columns;
  static constexpr int kDepth = kShape.depth;
  static constexpr int kStages = kShape.stages;
  static constexpr int kStageBytes = kShape.stage_bytes();
  static constexpr int kThreads = kShape.threads();
  static constexpr int kSteps = kDepth / 4;
  static constexpr bool kCompensates = std::is_same_v<Sum, CompensatedSum>;

  using LoaderOfA = FragmentLoader<kRows, kWarpRows>;
  using LoaderOfB = FragmentLoader<kColumns, kWarpColumns>;

  using Chains = double[kWarpRows / 8][kWarpColumns / 8][2];

  struct Fragments {
    typename LoaderOfA::Fragment a;
    typename LoaderOfB::Fragment b;
  };

 public:
  static constexpr TileSides kSides{kRows / kParts<T>, kColumns / kParts<T>};  // in entries
  static constexpr int kLaneRows = kWarpRows / kParts<T> / 8;
  static constexpr int kLaneColumns = kWarpColumns / kParts<T> / 4;

  // Adds `depth` terms from `first` on, which may be none. They are summed apart in chains of `chain_depth`, a multiple
  // of kShape.depth, or for compensated sums in chains of four. The whole block calls it, with kShape.shared_bytes() of
  // shared memory that no thread is still using, aligned to 128. They are free again when it returns.
  __device__ __forceinline__ void add_in_chains(const StridedGemm& gemm, const TileExtent& tile, int first, int depth,
                                                int chain_depth, std::byte* shared) {
    if (depth <= 0) return;
    constexpr int kOffsetOfB = kRows * kDepth * sizeof(double);
    StageCopier<T, kRows, kDepth, kThreads> a(gemm.a, matrix_of<T>(gemm.a, gemm.pointer_arrays, tile.batch), tile.row,
                                              tile.rows, first);
    StageCopier<T, kColumns, kDepth, kThreads> b(gemm.b, matrix_of<T>(gemm.b, gemm.pointer_arrays, tile.batch),
                                                 tile.column, tile.columns, first);
    // Copies are spread over all steps of a stage but the last, so that the tensor cores never wait for their issue.
    constexpr int kShares = kSteps - 1;
    const auto copy_share = [&](int share, int stage, int left) {
      a.template copy_share<kShares>(share, ptx::shared_address(shared) + stage, left);
      b.template copy_share<kShares>(share, ptx::shared_address(shared) + stage + kOffsetOfB, left);
      if (share < kShares - 1) return;
      ptx::commit_quads();
      a.advance();
      b.advance();
    };
    const LoaderOfA loader_of_a(gemm.a, warp_row());
    const LoaderOfB loader_of_b(gemm.b, warp_column());
    const auto load = [&](Fragments& fragments, int stage, int step) {
      if (step == 0) {
        ptx::wait_for_quads_but<kStages - 2>();
        __syncthreads();
      }
      loader_of_a.load(fragments.a, shared + stage, step);
      loader_of_b.load(fragments.b, shared + stage + kOffsetOfB, step);
    };

#pragma unroll 1
    for (int stage = 0; stage < kStages - 1; ++stage) {
#pragma unroll
      for (int share = 0; share < kShares; ++share) copy_share(share, stage * kStageBytes, depth - stage * kDepth);
    }
    Fragments fragments[2];
    load(fragments[0], 0, 0);
    Chains chains = {};
    int vacant = (kStages - 1) * kStageBytes;
    int current = 0;
#pragma unroll 1
    for (int left = depth; left > 0;) {
#pragma unroll 1
      for (const int end = max(left - chain_depth, 0); left > end; left -= kDepth) {
#pragma unroll
        for (int step = 0; step < kSteps; ++step) {
          if (step == kSteps - 1) {
            vacant = current;
            current = current == (kStages - 1) * kStageBytes ? 0 : current + kStageBytes;
          }
          load(fragments[(step + 1) % 2], current, (step + 1) % kSteps);
          if (step < kShares) copy_share(step, vacant, left - (kStages - 1) * kDepth);
          multiply(chains, fragments[step % 2]);
          if (kCompensates) end_chains(chains);
        }
      }
      if (!kCompensates) end_chains(chains);
    }
    ptx::wait_for_quads();
    __syncthreads();
  }

  // Where this thread's entry (i, j) lies in the tile.
  __device__ static int row_of(int i) { return warp_row() / kParts<T> + 8 * i + threadIdx.x % kWarp / 4; }
  __device__ static int column_of(int j) { return warp_column() / kParts<T> + j / 2 * 8 + threadIdx.x % 4 * 2 + j % 2; }

  __device__ __forceinline__ T entry(int i, int j, Conjugation conjugated) const {
    const auto sum = [&](int of_a, int of_b) { return at_[kParts<T> * i + of_a][j / 2 * kParts<T> + of_b][j % 2]; };
    if constexpr (kCompensates) {
      return rounded_entry<T>(sum, 0, 0, conjugated);
    } else if constexpr (kParts<T> == 2) {
      const auto signed_as = [](bool negated, double x) { return negated ? -x : x; };
      // No part is -0, which the residue kernels' first tier cannot give either.
      return {sum(0, 0) + signed_as(conjugated.a == conjugated.b, sum(1, 1)),
              0.0 + signed_as(conjugated.a, sum(1, 0)) + signed_as(conjugated.b, sum(0, 1))};
    } else {
      return sum(0, 0);
    }
  }

  // Finishes and stores the entries that are `chosen(row, column)` of the tile.
  template <class Chosen>
  __device__ __forceinline__ void store(const Epilogue<T>& epilogue, Conjugation conjugated, Chosen chosen) const {
#pragma unroll
    for (int j = 0; j < kLaneColumns; j += 2) {
      Vector<T, kLaneRows> runs[2];
#pragma unroll
      for (int e = 0; e < 2 * kLaneRows; ++e) runs[e % 2].at[e / 2] = entry(e / 2, j + e % 2, conjugated);
      epilogue.template store_chosen<8>(runs, {row_of(0), column_of(j)},
                                        [&](int i, int next) { return chosen(row_of(i), column_of(j + next)); });
    }
  }

 private:
  __device__ static int warp_row() { return threadIdx.x / kWarp % (kRows / kWarpRows) * kWarpRows; }
  __device__ static int warp_column() { return threadIdx.x / kWarp / (kRows / kWarpRows) * kWarpColumns; }

  __device__ __forceinline__ void end_chains(Chains& chains) {
#pragma unroll
    for (int i = 0; i < kWarpRows / 8; ++i) {
#pragma unroll
      for (int j = 0; j < kWarpColumns / 4; ++j)
        add_to(at_[i][j / 2][j % 2], Sum{std::exchange(chains[i][j / 2][j % 2], 0)});
    }
  }

  __device__ __forceinline__ static void multiply(Chains& chains, const Fragments& fragments) {
#pragma unroll
    for (int i = 0; i < kWarpRows / kGroupLines; ++i) {
#pragma unroll
      for (int j = 0; j < kWarpColumns / 8; ++j) {
        const double2& b = fragments.b[j / 2];
        ptx::mma_f64(chains[2 * i][j], chains[2 * i + 1][j], fragments.a[i].x, fragments.a[i].y,
                     j % 2 == 0 ? b.x : b.y);
      }
    }
  }

  Sum at_[kWarpRows / 8][kWarpColumns / 8][2] = {};
};

}  // namespace gemmshim::fp64_tiled
