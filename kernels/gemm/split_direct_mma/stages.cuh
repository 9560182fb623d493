// A block's shared memory, and the way of the operands into it.
#pragma once

#include "kernels/gemm/common/bf16/aside_sums.cuh"
#include "kernels/gemm/common/bf16/lane_place.cuh"
#include "kernels/gemm/common/bf16/rejected_part.cuh"
#include "kernels/gemm/split_direct_mma/job.cuh"
#include "kernels/gemm/split_direct_mma/short_pieces.cuh"

namespace gemmshim::split_direct_mma {

inline constexpr int kThreads = kWarps * kWarp;
inline constexpr int kStrips = kLong / kWarps / kWarpRows;  // of 16 rows, in a warp
inline constexpr int kFragments = kStepDepth / kFragmentDepth;
static_assert(kThreads == kLoaders);

// Where a thread's sums of one strip lie in the tile, from a column of the job on.
__device__ __forceinline__ LanePlace place_in(const Job& job, int strip, int column = 0) {
  const unsigned thread = job.thread();
  return {static_cast<int>((thread / kWarp * kStrips + strip) * kWarpRows + thread % kWarp / 4),
          static_cast<int>(job.first_column + column + thread % 4)};
}

// One step of an operand, as global memory holds it.
template <int kRows, bool kLinesAlongK>
struct RawLines {
  static constexpr int kStepDepth = split_direct_mma::kStepDepth;
  static constexpr bool kAlongK = kLinesAlongK;
  static constexpr int kLines = kAlongK ? kRows : kStepDepth;
  static constexpr int kRun = kAlongK ? kStepDepth : kRows;
  static constexpr int kPitch = kRun + (kAlongK ? 4 : 8);  // spreads a warp's reads over all banks

  __device__ static constexpr unsigned slot(unsigned line) { return line; }

  // Where entry `l` of a row lies. Add apart() to it for the entries a multiple of 4 away in both directions.
  __device__ static unsigned index(const float* matrix, std::uint32_t ld, unsigned row, unsigned l) {
    return apart(row, l) + shift_of(matrix, ld, kAlongK ? row : l);
  }
  __device__ static constexpr unsigned apart(unsigned rows, unsigned depth) {
    return kAlongK ? rows * kPitch + depth : depth * kPitch + rows;
  }

  // Every fourth entry of two rows, from the one at `first` on.
  __device__ __forceinline__ RawFragment fragment(unsigned first) const {
    RawFragment raw;
#pragma unroll
    for (int e = 0; e < 8; ++e) raw.rows[e / 4].at[e % 4] = (entries + first)[apart(e / 4 * 8, e % 4 * 4)];
    return raw;
  }

  alignas(128) float entries[kLines * kPitch];
};

// Of the first entries that a thread splits of each step. The main loop has no registers to keep them in.
struct alignas(8) Starts {
  unsigned in_long;
  unsigned in_short;
};

template <int kShortSide, bool kLongAlongK, bool kShortAlongK, bool kIsSecondTier>
struct Stages {
  static constexpr bool kSecondTier = kIsSecondTier;
  static constexpr int kShort = kShortSide;
  static constexpr int kStripAccum = kShort / 2;
  static constexpr int kAccum = kStrips * kStripAccum;  // of one thread
  static constexpr int kAhead = kShort > 32 ? 1 : 2;    // steps that are on their way while one is multiplied

  using LongStep = RawLines<kLong, kLongAlongK>;
  using ShortStep = RawLines<kShort, kShortAlongK>;

  LongStep of_long[kAhead + 1];
  ShortStep of_short[kAhead];  // a stage is free as soon as it is split
  ShortPieces<kShort> pieces;
  AsideSums<kAccum, kThreads, kSecondTier> aside;
  std::array<RejectedPart, kSecondTier ? 1 : 0> rejected;
  std::uint8_t long_extremes[kLong];  // only before sums are redone
  std::uint8_t short_extremes[kShort];
  Starts starts[kThreads];
  Job job;
};

// Starts to copy an operand's step from entry `done` of the job on. It works the addresses out anew, which saves the
// registers that a lasting RawLoader takes.
template <class Step>
__device__ __forceinline__ void copy_step(Step& to, const Job& job, const float* corner, std::uint32_t ld, int rows,
                                          int done) {
  if (done >= job.depth) return;
  RawLoader<Step>(corner + View{.ld = ld, .along_k = Step::kAlongK}.index(0, done), ld, job.thread())
      .copy(ptx::shared_address(&to), rows, job.depth - done);
}

// The same in a third of the instructions where the step is made of whole, aligned quads, as it mostly is.
template <class Step>
__device__ __forceinline__ void copy_usual_step(Step& to, const Job& job, const float* corner, std::uint32_t ld,
                                                int rows, int done, unsigned thread) {
  constexpr int kQuadsInLine = std::bit_ceil(unsigned{Step::kRun / 4});
  constexpr int kLinesApart = kThreads / kQuadsInLine;
  static_assert(Step::kLines % kLinesApart == 0);
  const int depth = job.depth - done;
  const int run = min(Step::kAlongK ? depth : rows, Step::kRun);
  if (!vector_aligned<4>(corner, ld) | (run % 4 != 0) | (depth <= 0)) return copy_step(to, job, corner, ld, rows, done);
  const unsigned line = thread / kQuadsInLine;
  const int start = thread % kQuadsInLine * 4;
  if (kQuadsInLine * 4 > Step::kRun && start >= Step::kRun) return;
  const int lines = start < run ? (Step::kAlongK ? rows : depth) - static_cast<int>(line) : 0;
  const float* from = lines_on(corner + View{.ld = ld, .along_k = Step::kAlongK}.index(0, done) + start, line, ld);
  const std::uint32_t first = ptx::shared_address(to.entries + line * Step::kPitch + start);
#pragma unroll
  for (int apart = 0; apart < Step::kLines; apart += kLinesApart)
    ptx::copy_quad(first + apart * Step::kPitch * sizeof(float), lines_on(from, apart, ld), apart < lines);
}

}  // namespace gemmshim::split_direct_mma
