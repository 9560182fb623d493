// One step of an operand in a warp's shared memory: kRows x kDepth entries, which lie as they do in global memory.
#pragma once

#include "kernels/gemm/common/operands.cuh"
#include "kernels/gemm/fp32_staged/plan.h"
#include "kernels/ptx/quad_copy.cuh"

namespace gemmshim::fp32_staged {

// Each lane multiplies kOwnRows of the rows. An operand that kIsShared by most blocks goes through L1, or they would
// all queue at the same few lines of L2.
template <class T, int kRows, int kOwnRows, int kDepth, bool kAlongK, bool kIsShared>
class StagedOperand {
  static constexpr int kLines = kAlongK ? kRows : kDepth;
  static constexpr int kLength = kAlongK ? kDepth : kRows;
  static constexpr int kQuadEntries = sizeof(Quad) / sizeof(T);
  // An odd number of quads, so that eight neighbouring rows lie in different banks.
  static constexpr int kPitch = kAlongK ? kLength + kQuadEntries : kLength;

 public:
  static constexpr int kGroups = kRows / kOwnRows;  // of lanes with the same rows
  static constexpr int kEntries = kLines * kPitch;
  using Entries = Patch<T, kOwnRows, kLaneDepth, kAlongK>;

  // Starts at (row, l), from where the matrix has `rows` more rows.
  __device__ StagedOperand(const T* matrix, std::uint32_t ld, int row, int rows, int l, unsigned lane)
      : ld_(ld),
        lane_(lane),
        next_(Entries::corner(matrix, ld, row, l) + first_piece<kQuadEntries>().offset(ld)),
        rows_(rows),
        quads_(vector_aligned<kQuadEntries>(matrix, ld) && (kAlongK || rows >= kRows || rows % kQuadEntries == 0)) {}

  // Starts to copy a step, and moves on by `stride`. `depth` entries of each row are left, and zeros follow them.
  __device__ __forceinline__ void fetch(std::uint32_t stage, int depth, int stride) {
    if (quads_ && (!kAlongK || depth >= kDepth || depth % kQuadEntries == 0)) {
      copy<kQuadEntries>(stage, next_, depth);
    } else {
      copy<1>(stage, next_ - first_piece<kQuadEntries>().offset(ld_) + first_piece<1>().offset(ld_), depth);
    }
    next_ = Entries::deeper(next_, ld_, stride);
  }

  // Which row is a group's i-th. Either way its lanes read whole quads, and no two groups share a bank.
  __device__ static int row_of(int group, int i) { return kAlongK ? group + i * kGroups : group * kOwnRows + i; }

  __device__ __forceinline__ static Entries read(std::uint32_t stage, int group, int l) {
    Entries entries;
    const T* first = static_cast<const T*>(__cvta_shared_to_generic(stage)) +
                     (kAlongK ? row_of(group, 0) * kPitch + l : l * kPitch + row_of(group, 0));
#pragma unroll
    for (int run = 0; run < (kAlongK ? kOwnRows : kLaneDepth); ++run) {
      entries.runs[run] =
          *reinterpret_cast<const Vector<T, Entries::kRun>*>(first + run * (kAlongK ? kGroups : 1) * kPitch);
    }
    return entries;
  }

 private:
  struct Piece {
    unsigned line;
    unsigned start;

    __device__ std::int64_t offset(std::uint32_t pitch) const { return std::int64_t{line} * pitch + start; }
  };

  // Neighbouring lanes copy neighbouring pieces of kPiece entries.
  template <int kPiece>
  __device__ Piece first_piece() const {
    return {lane_ / (kLength / kPiece), lane_ % (kLength / kPiece) * kPiece};
  }

  template <int kPiece>
  __device__ __forceinline__ void copy(std::uint32_t stage, const T* from, int depth) const {
    constexpr int kLinesApart = kWarp / (kLength / kPiece);
    static_assert(kWarp % (kLength / kPiece) == 0 && kLines % kLinesApart == 0);
    const Piece first = first_piece<kPiece>();
    const bool starts_inside = static_cast<int>(first.start) < (kAlongK ? depth : rows_);
    const int lines = starts_inside ? (kAlongK ? rows_ : depth) - static_cast<int>(first.line) : 0;
    const std::uint32_t to = stage + first.offset(kPitch) * sizeof(T);
#pragma unroll 8
    for (int skipped = 0; skipped < kLines; skipped += kLinesApart) {
      const std::uint32_t target = to + skipped * kPitch * sizeof(T);
      const auto* source = reinterpret_cast<const float*>(lines_on(from, skipped, ld_));
      if constexpr (kPiece == kQuadEntries && kIsShared) {
        ptx::copy_cached<16>(target, source, skipped < lines);
      } else if constexpr (kPiece == kQuadEntries) {
        ptx::copy_quad(target, source, skipped < lines);
      } else {
#pragma unroll
        for (int word = 0; word < sizeof(T) / sizeof(float); ++word)
          ptx::copy_cached<4>(target + word * sizeof(float), source + word, skipped < lines);
      }
    }
  }

  std::uint32_t ld_;
  unsigned lane_;
  const T* next_;  // this lane's first quad
  int rows_;
  bool quads_;
};

}  // namespace gemmshim::fp32_staged
