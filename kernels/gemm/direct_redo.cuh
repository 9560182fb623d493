// Redoes one warp's sums of a split_direct job on the FP64 tensor cores, which leave them in the same lanes.
#pragma once

#include "kernels/gemm/direct_stages.cuh"
#include "kernels/ptx/mma_f64.cuh"

namespace gemmshim::split_direct {

// The lane's rows of the long operand are `in_long` and 8 on.
template <class Stages>
__device__ __forceinline__ void redo_in_fp64(const Arguments& arguments, const Job& job, int in_long,
                                             float (&sums)[Stages::kSums]) {
  using OfLong = Patch<float, 1, 4, Stages::LongStep::kAlongK>;
  using OfShort = Patch<float, 1, 4, Stages::ShortStep::kAlongK>;
  constexpr int kPassRows = Stages::kShort % 32 == 0 ? 32 : 24;  // as registers allow
  constexpr int kFragments = 2;                                  // in flight
  constexpr int kEights = kPassRows / 8;
  const StridedGemm& gemm = arguments.gemm;
  const int long_rows = gemm.m - job.tile.row * kLong;
  const int short_rows = gemm.n - job.tile.column * Stages::kShort;
  const int depth = uniform(job.depth);
  // Rows past the edge repeat the last one, and are not stored.
  const auto load = [&]<class Entries, int kCount>(Entries(&patches)[kFragments][kCount], const float* matrix,
                                                   std::uint32_t ld, int row, int rows, int l) {
    const auto load_all = [&]<bool kVectors>(std::bool_constant<kVectors>) {
#pragma unroll
      for (int p = 0; p < kFragments * kCount; ++p) {
        const int start = l + p / kCount * kFragmentDepth;
        const float* first = Entries::corner(matrix, ld, min(row + p % kCount * 8, rows - 1), start);
        patches[p / kCount][p % kCount].template load<kVectors>(first, ld, 1, depth - start);
      }
    };
    const bool vectors = Entries::kRun > 1 && depth % 4 == 0 && vector_aligned<4>(matrix, ld);
    vectors ? load_all(std::true_type{}) : load_all(std::false_type{});
  };

  const unsigned lane = threadIdx.x % kWarp;
#pragma unroll 1
  for (int first = 0; first < Stages::kShort; first += kPassRows) {
    double wide[kEights][2][2] = {};
#pragma unroll 1
    for (int done = 0; done < depth; done += kFragments * kFragmentDepth) {
      OfLong a[kFragments][2];
      OfShort b[kFragments][kEights];
      load(a, job.a, gemm.a.ld, in_long, long_rows, done + lane % 4 * 4);
      load(b, job.b, gemm.b.ld, first + interleaved(lane / 4), short_rows, done + lane % 4 * 4);
#pragma unroll
      for (int e = 0; e < kFragments * 4 * kEights; ++e) {
        const int f = e / (4 * kEights);
        const int l = e / kEights % 4;
        ptx::mma_f64(wide[e % kEights][0], wide[e % kEights][1], a[f][0](0, l), a[f][1](0, l), b[f][e % kEights](0, l));
      }
    }
    // Registers cannot be indexed, so each pass pushes its sums in at the end.
    constexpr int kKept = Stages::kSums - 4 * kEights;
#pragma unroll
    for (int e = 0; e < Stages::kSums; ++e) {
      const int fresh = e - kKept;
      sums[e] = fresh < 0 ? sums[e + 4 * kEights] : static_cast<float>(wide[fresh / 4][fresh / 2 % 2][fresh % 2]);
    }
  }
}

}  // namespace gemmshim::split_direct
