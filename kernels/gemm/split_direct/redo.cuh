// Redoes one warp's sums of a split_direct job on the FP64 tensor cores, which leave them in the same lanes.
#pragma once

#include "kernels/gemm/split_direct/stages.cuh"
#include "kernels/ptx/mma_f64.cuh"

namespace gemmshim::split_direct {

// It keeps the new value of each sum that has its bit in `unsafe`. Where lines are not scaled, also of each whose lines
// hold a tiny entry, if they hold a huge one too or it has its bit in `low`. The others stay as they are, so that no
// entry's bits depend on its neighbours.
template <class Stages>
__device__ __forceinline__ void redo_in_fp64(const Arguments& arguments, const Job& job, const LanePlace& place,
                                             std::uint64_t unsafe, std::uint64_t low, const JobScales* scales,
                                             float (&accum)[Stages::kAccum]) {
  using OfLong = Patch<float, 1, 4, Stages::LongStep::kAlongK>;
  using OfShort = Patch<float, 1, 4, Stages::ShortStep::kAlongK>;
  // The second tier sums even and odd terms apart. In a complex product's real form, an entry's mirror has them the
  // other way round, and a diagonal entry's may cancel.
  constexpr int kChains = Stages::kSecondTier ? 2 : 1;
  constexpr int kPassRows = (Stages::kShort % 32 == 0 ? 32 : 24) / kChains;  // as registers allow
  constexpr int kFragments = 2;                                              // in flight
  constexpr int kEights = kPassRows / 8;
  constexpr int kPassAccum = 4 * kEights;
  const StridedGemm& gemm = arguments.gemm;
  const int long_rows = job.long_rows;
  const int short_rows = job.short_rows;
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
    double wide[kChains][kEights][2][2] = {};
    unsigned extremes = 0;  // two bits for each of the lane's two long lines, and then for each of its short ones
#pragma unroll 1
    for (int done = 0; done < depth; done += kFragments * kFragmentDepth) {
      OfLong a[kFragments][2];
      OfShort b[kFragments][kEights];
      load(a, job.a, gemm.a.ld, place.in_long, long_rows, done + lane % 4 * 4);
      load(b, job.b, gemm.b.ld, first + interleaved(lane / 4), short_rows, done + lane % 4 * 4);
#pragma unroll
      for (int e = 0; e < kFragments * 4 * kEights; ++e) {
        const int f = e / (4 * kEights);
        const int l = e / kEights % 4;
        auto& sums = wide[l % kChains][e % kEights];
        ptx::mma_f64(sums[0], sums[1], a[f][0](0, l), a[f][1](0, l), b[f][e % kEights](0, l));
        if constexpr (!Stages::kSecondTier) {
          if (e % kEights == 0) extremes |= extremes_of(a[f][0](0, l)) | extremes_of(a[f][1](0, l)) << 2;
          extremes |= extremes_of(b[f][e % kEights](0, l)) << 2 * (2 + e % kEights);
        }
      }
    }
    extremes |= __shfl_xor_sync(kAllLanes, extremes, 1);
    extremes |= __shfl_xor_sync(kAllLanes, extremes, 2);
    const unsigned of_columns[]{__shfl_sync(kAllLanes, extremes, lane % 4 * 8),
                                __shfl_sync(kAllLanes, extremes, lane % 4 * 8 + 4)};
    // Registers cannot be indexed, so each pass moves its sums from the front to the end.
    float chosen[kPassAccum];
#pragma unroll
    for (int e = 0; e < kPassAccum; ++e) {
      double sum = wide[0][e / 4][e / 2 % 2][e % 2];
      if constexpr (Stages::kSecondTier) {
        sum += wide[1][e / 4][e / 2 % 2][e % 2];
        const double scale = __frcp_rn(scales->last_root(place.row_of(e), first + place.column_of(e)));
        sum *= scale * scale;
      }
      const unsigned of_lines = extremes >> e / 2 % 2 * 2 | of_columns[e % 2] >> 2 * (2 + e / 4);
      const bool spoilt = (of_lines & kTinyBit) != 0 && ((of_lines & kHugeBit) != 0 || (low >> e & 1) != 0);
      const bool redone = (unsafe >> e & 1) != 0 || spoilt;
      chosen[e] = redone ? static_cast<float>(sum) : accum[e];
    }
    unsafe >>= kPassAccum;
    low >>= kPassAccum;
    constexpr int kKept = Stages::kAccum - kPassAccum;
#pragma unroll
    for (int e = 0; e < Stages::kAccum; ++e) accum[e] = e < kKept ? accum[e + kPassAccum] : chosen[e - kKept];
  }
}

}  // namespace gemmshim::split_direct
