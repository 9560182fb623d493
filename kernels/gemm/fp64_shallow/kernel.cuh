// The body of fp64_shallow and fp32_shallow, which differ in their sums.
#pragma once

#include "kernels/enqueue.h"
#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/common/patch_reader.cuh"
#include "kernels/gemm/common/tile_order.h"
#include "kernels/gemm/fp64_shallow/plan.h"

namespace gemmshim::fp64_shallow {

static_assert(kStepDepth == kPatchDepth);

struct Arguments {
  StridedGemm gemm;
  Conjugation conjugated;
  TileOrder order;
  int patches;
};

struct ArgumentsInTurn {
  Arguments patches;
  Turn turn;  // of a level-3 call
};

template <class T, class Sum, int kRows, int kColumns, bool kAlongKA, bool kAlongKB>
__device__ __forceinline__ void compute_patch(const Arguments& arguments) {
  using Real = std::conditional_t<std::is_same_v<Sum, FloatPair>, float, double>;
  const StridedGemm& gemm = arguments.gemm;
  const int patch = blockIdx.x * kThreads + threadIdx.x;
  const TilePlace place = arguments.order.place(patch);
  const int row = place.row * kRows;
  const int column = place.column * kColumns;
  if (patch >= arguments.patches) return;

  constexpr int kSumRows = kRows * kParts<T>;
  constexpr int kSumColumns = kColumns * kParts<T>;
  Sum accum[kSumColumns][kSumRows] = {};
  if (int left = depth_to_sum<T>(gemm); left > 0) {
    PatchReader<T, kRows, kAlongKA> reader_a(gemm, gemm.a, gemm.m, place.batch, row, 0);
    PatchReader<T, kColumns, kAlongKB> reader_b(gemm, gemm.b, gemm.n, place.batch, column, 0);
#pragma unroll 1
    for (; left > 0; left -= kStepDepth) {
      typename decltype(reader_a)::Entries a[1];
      typename decltype(reader_b)::Entries b[1];
      reader_a.read(a, left, kStepDepth);
      reader_b.read(b, left, kStepDepth);
#pragma unroll
      for (int l = 0; l < kStepDepth; ++l) {
        if (l > 1 && l >= left) break;
#pragma unroll
        for (int e = 0; e < kSumRows * kSumColumns; ++e)
          add_product(accum[e / kSumRows][e % kSumRows], part_at<Real>(a[0], e % kSumRows, l),
                      part_at<Real>(b[0], e / kSumRows, l));
      }
    }
  }

  Vector<T, kRows> rounded[kColumns];
#pragma unroll
  for (int e = 0; e < kRows * kColumns; ++e)
    rounded[e / kRows].at[e % kRows] =
        rounded_entry<T>([&](int i, int j) { return accum[j][i]; }, e % kRows, e / kRows, arguments.conjugated);
  Epilogue<T>(gemm, place.batch, row, column, kRows == 1 ? 1 : min(gemm.m - row, kRows), gemm.n - column)
      .store_runs(rounded, {0, 0});
}

// `enqueue_variant(entry, patch, a, b, grid, arguments)` gets an entry of the problem's type, and three constants: the
// index of the patch, and whether each operand lies along k.
template <TypeSet kOfTypes, class EnqueueVariant>
LaunchStatus enqueue_patches(const GemmProblem& problem, const Plan& plan, EnqueueVariant enqueue_variant) {
  constexpr int kBandRows = 2048;  // a band of a tall A stays in the cache while it meets every column
  const PatchShape shape = patch_of(plan.patch, parts_of(problem.type));
  const Arguments arguments{strided(problem),
                            conjugation_of(problem),
                            {ceil_div(problem.m, shape.rows), ceil_div(problem.n, shape.columns), kBandRows},
                            static_cast<int>(patch_count(problem, shape))};
  const Grid grid{ceil_div(arguments.patches, kThreads), kThreads};
  return status_of_only_launch(with_type<kOfTypes>(problem.type, [&](auto entry) {
    return with_index<kPatches.size()>(plan.patch, [&](auto patch) {
      return with_layouts(arguments.gemm.a, arguments.gemm.b,
                          [&](auto a, auto b) { return enqueue_variant(entry, patch, a, b, grid, arguments); });
    });
  }));
}

}  // namespace gemmshim::fp64_shallow
