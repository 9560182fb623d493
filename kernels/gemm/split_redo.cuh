// Redoes a whole tile that the guard rejected. FP64 tensor cores need no blocked sums, and fit in the multipliers'
// registers; with fma_tiled's FP32 sums a rejected product took twice cuBLAS's time.
#pragma once

#include "kernels/gemm/register_tile.cuh"
#include "kernels/ptx/mma_f64.cuh"

namespace gemmshim::split_wgmma {

// A warp has 64 x 32 entries. Lane 4g + t reads row quads g and g + 8 and column quad g, and holds those rows of
// column quads 2t and 2t + 1.
class WideSums {
 public:
  static constexpr int kDepthOfRead = 4;

  struct Fragments {
    Quad rows[2];
    Quad columns;
  };

  __device__ explicit WideSums(unsigned thread) : thread_(thread) {}

  __device__ __forceinline__ Fragments read(const fma_tiled::Slabs& slabs, int l) const {
    const int line = l + thread_ % 4;
    return {{slabs.a[line][row_quad()], slabs.a[line][row_quad() + 8]},
            slabs.b[line][first_column_quad() + thread_ % kWarp / 4]};
  }

  __device__ __forceinline__ void add(const Fragments& fragments) {
#pragma unroll
    for (int e = 0; e < 16; ++e) {
      const int i = e / 4;
      const int j = e % 4;
      ptx::mma_f64(sums_[i][j], sums_[i + 4][j], fragments.rows[0].at[i], fragments.rows[1].at[i],
                   fragments.columns.at[j]);
    }
  }

  __device__ void end_step(int /*step*/) {}

  __device__ float result(int i, int j) const { return static_cast<float>(sums_[i][j % 4][j / 4]); }

  __device__ Spot spot(int row_half, int column_half) const {
    return {4 * (row_quad() + 8 * row_half),
            4 * (first_column_quad() + static_cast<int>(thread_ % 4) * 2 + column_half)};
  }

 private:
  __device__ int row_quad() const { return thread_ / kWarp % 2 * 16 + thread_ % kWarp / 4; }
  __device__ int first_column_quad() const { return thread_ / (2 * kWarp) * 8; }

  unsigned thread_;
  double sums_[8][4][2] = {};
};

template <int kBarrier>
__device__ __forceinline__ void redo_tile(const StridedGemm& gemm, const TilePlace& tile, fma_tiled::Shared& shared,
                                          unsigned thread) {
  WideSums sums(thread);
  with_layouts(gemm.a, gemm.b, [&](auto a, auto b) {
    fma_tiled::sum_tile<kBarrier, decltype(a)::value, decltype(b)::value>(sums, gemm, tile, shared, thread);
  });
  fma_tiled::store_tile(sums, gemm, tile);
}

}  // namespace gemmshim::split_wgmma
