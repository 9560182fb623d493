// The marks by which the first tier hands the entries that its guard rejects to the second. It only ever stores them,
// so its warps wait for nothing.
#pragma once

#include "kernels/gemm/one_product/product.cuh"
#include "kernels/gemm/tf32_wgmma/plan.h"

namespace gemmshim::tf32_wgmma {

class Rejects {
 public:
  Rejects(std::byte* memory, const GuardLayout& layout)
      : masks_(reinterpret_cast<std::uint32_t*>(memory + layout.masks)),
        listed_tiles_(reinterpret_cast<int*>(memory + layout.listed_tiles)),
        patches_(reinterpret_cast<PatchMarks*>(memory + layout.marked_patches)),
        tiles_(reinterpret_cast<int*>(memory + layout.marked_tiles)),
        operands_{reinterpret_cast<int*>(memory + layout.marked_of_a),
                  reinterpret_cast<int*>(memory + layout.marked_of_b)},
        totals_(reinterpret_cast<Totals*>(memory + layout.totals)),
        marks_(static_cast<int>((layout.end - layout.marked_patches) / sizeof(int))) {}

  // By all threads of a launch before the first tier.
  __device__ void clear() const {
    for_each_in_grid(marks_, [&](int mark) { reinterpret_cast<int*>(patches_)[mark] = 0; });
  }

  // By the whole warp.
  __device__ void mark(const Product& product, const Job& job, const TileThread& thread, int patch,
                       std::uint32_t mask) const {
    mask_of(job, thread, patch) = mask;
    if (thread.lane > 0) return;
    patches_of(job, thread).at[patch] = 1;
    tiles_[job.number] = 1;
    operands_[0][product.a.line_number(job.tile.batch, 0) / kTile + job.tile.row] = 1;
    operands_[1][product.b.line_number(job.tile.batch, 0) / kTile + job.tile.column] = 1;
    totals_->any = 1;
  }

  __device__ bool any() const { return totals_->any != 0; }
  __device__ bool has_line(bool of_b, std::int64_t number) const { return operands_[of_b][number / kTile] != 0; }

  __device__ bool has_warp(const Job& job, const TileThread& thread) const {
    return std::bit_cast<std::uint32_t>(patches_of(job, thread)) != 0;
  }

  __device__ std::uint32_t mask(const Job& job, const TileThread& thread, int patch) const {
    const std::uint32_t stored = mask_of(job, thread, patch);
    return patches_of(job, thread).at[patch] != 0 ? stored : 0;
  }

  // By all threads of a launch between the tiers.
  __device__ void list_tiles(int tiles) const {
    for_each_in_grid(tiles, [&](int tile) {
      if (tiles_[tile] != 0) listed_tiles_[atomicAdd(&totals_->listed, 1)] = tile;
    });
  }

  __device__ int listed_count() const { return totals_->listed; }
  __device__ int listed(int index) const { return listed_tiles_[index]; }

 private:
  using PatchMarks = Vector<std::uint8_t, kPatches>;

  struct Totals {
    int any;
    int listed;
  };

  template <class Visitor>
  __device__ static void for_each_in_grid(int count, Visitor visit) {
#pragma unroll 1
    for (auto index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; index < count;
         index += std::int64_t{gridDim.x} * blockDim.x)
      visit(static_cast<int>(index));
  }

  __device__ PatchMarks& patches_of(const Job& job, const TileThread& thread) const {
    return patches_[job.number * kTileWarps + thread.warp];
  }

  __device__ std::uint32_t& mask_of(const Job& job, const TileThread& thread, int patch) const {
    return masks_[std::int64_t{(job.number * kTileWarps + thread.warp) * kPatches + patch} * kWarp + thread.lane];
  }

  std::uint32_t* masks_;
  int* listed_tiles_;
  PatchMarks* patches_;
  int* tiles_;
  int* operands_[2];  // a mark for the lines of each tile
  Totals* totals_;
  int marks_;
};

}  // namespace gemmshim::tf32_wgmma
