// How a product that missed its turn shares out its result: each warp takes tiles in a grid-stride loop.
#pragma once

#include <algorithm>

#include "kernels/enqueue.h"
#include "kernels/gemm/common/tile_extent.cuh"

namespace gemmshim::turns {

inline constexpr int kWarps = 8;

constexpr std::int64_t tiles_of_one_matrix(const StridedGemm& gemm, TileSides sides) {
  return std::int64_t{ceil_div(gemm.m, sides.of_a)} * ceil_div(gemm.n, sides.of_b);
}

inline Grid grid_of_warp_tiles(const StridedGemm& gemm, TileSides sides, const DeviceInfo& device) {
  const std::int64_t useful_blocks = ceil_div(tiles_of_one_matrix(gemm, sides) * gemm.batch, kWarps);
  return {std::min<std::int64_t>(useful_blocks, device.sm_count), kWarps * kWarp};
}

template <class Visitor>
__device__ __forceinline__ void for_each_warp_tile(const StridedGemm& gemm, TileSides sides, Visitor visit) {
  const int tile_rows = ceil_div(gemm.m, sides.of_a);
  const std::int64_t tiles = tiles_of_one_matrix(gemm, sides);
#pragma unroll 1
  for (std::int64_t tile = blockIdx.x * kWarps + threadIdx.x / kWarp; tile < tiles * gemm.batch;
       tile += gridDim.x * kWarps) {
    const std::int64_t in_matrix = tile % tiles;
    visit({static_cast<int>(tile / tiles), static_cast<int>(in_matrix % tile_rows),
           static_cast<int>(in_matrix / tile_rows)});
  }
}

}  // namespace gemmshim::turns
