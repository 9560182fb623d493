// How the blocks that divide a tile's k share the adding up, though none may wait for another.
//
// A block hands its slice in through scratch, and goes on to its whole tiles. When it has no more, it comes back: if
// all slices are in by then, it adds up the next share of the columns. Otherwise that share falls to the block that
// hands in last. Slices are always added in the same order, so the bits do not depend on who does it.
#pragma once

#include "kernels/gemm/staged_tile.cuh"
#include "kernels/ptx/atomic_add.cuh"

namespace gemmshim::split_wgmma {

// What of a tile is left for this block to finish.
struct Share {
  Columns columns;
  bool watched;
};

// One thread of each block calls hand_in() and later, unless it was the last, come_back(). The counter ends at zero.
class SliceCounter {
 public:
  __device__ SliceCounter(std::uint32_t* counter, int slices) : counter_(counter), slices_(slices) {}

  // No columns, unless this is the last slice.
  __device__ __forceinline__ Share hand_in(bool watched) {
    const Counts now = add({.handed_in = 1, .watched = watched});
    if (now.handed_in < slices_) return {};
    return is_watched(now) ? Share{{0, kTile}, true} : shares(0, now.came_back + 1);
  }

  __device__ __forceinline__ Share come_back() {
    const Counts now = add({.came_back = 1});
    return now.handed_in < slices_ || is_watched(now) ? Share{} : shares(now.came_back, now.came_back + 1);
  }

 private:
  struct Counts {
    std::uint8_t handed_in;
    std::uint8_t watched;
    std::uint16_t came_back;
  };

  __device__ __forceinline__ Counts add(Counts more) {
    const auto step = std::bit_cast<std::uint32_t>(more);
    const auto now = std::bit_cast<Counts>(
        step + (more.handed_in > 0 ? ptx::add_releasing_too(counter_, step) : ptx::add_acquiring(counter_, step)));
    if (now.handed_in == slices_ && now.came_back == slices_ - 1) *counter_ = 0;
    return now;
  }

  // A slice's sums are lower bounds on |A||B| too, so one that passes the screen clears the tile. If none does, the
  // guard needs the whole tile in one block.
  __device__ bool is_watched(const Counts& counts) const { return counts.watched == slices_; }

  __device__ Share shares(int first, int end) const {
    const int columns = share_columns(slices_);
    return {{min(first * columns, kTile), min(end * columns, kTile)}, false};
  }

  std::uint32_t* counter_;
  int slices_;
};

// Calls `visit` with `slices`, which must be one of kSliceCounts above 1, as a std::integral_constant.
template <int kIndex = 1, class Visitor>
__device__ __forceinline__ void with_slice_count(int slices, Visitor visit) {
  constexpr int kCount = kSliceCounts[kIndex];
  if constexpr (kIndex + 1 < kSliceCounts.size()) {
    if (slices != kCount) return with_slice_count<kIndex + 1>(slices, visit);
  }
  visit(std::integral_constant<int, kCount>{});
}

// What a block keeps of a slice that it has handed in.
struct HandedSlice {
  Share share;
  Doubt doubt;
};

}  // namespace gemmshim::split_wgmma
