// The three BF16 pieces of a step of the short operand, in shared memory.
//
// Each entry of k has a line of its own, which holds one piece of 8 rows. A transposing load then puts any two lines
// side by side in a register: one piece of two entries, or two pieces of one entry.
#pragma once

#include "kernels/gemm/common/bf16/sizes.h"
#include "kernels/gemm/common/bf16/splitter.cuh"
#include "kernels/gemm/split_direct_mma/plan.h"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/mma_f16.cuh"

namespace gemmshim::split_direct_mma {

using namespace split_direct;  // the parts in common/bf16/

// The first or the second halves of two pairs.
__device__ __forceinline__ std::uint32_t zipped(std::uint32_t lower, std::uint32_t upper, int half) {
  return __byte_perm(lower, upper, half == 0 ? 0x5410 : 0x7632);
}

// A strip's 16 rows are two groups, and word w of group g is of rows 4g + w and 8 on.
template <int kRows>
struct ShortPieces {
  using Line = std::uint32_t[4];

  // The padding and the order put the lines that meet in one access into different banks.
  static constexpr int kLines = kStepDepth + 4;
  __device__ static constexpr int place_of(int piece) { return piece == kMiddle ? 0 : piece == kHigh ? 1 : 2; }

  __device__ static constexpr unsigned offset(unsigned strip, unsigned group, unsigned place, unsigned l) {
    return (((2 * strip + group) * kPieces + place) * kLines + l) * sizeof(Line);
  }

  // Lane 4g + t has the entries t, t + 4, t + 8 and t + 12 from `l` on, of the strip's rows g and g + 8.
  __device__ __forceinline__ void put(const Pieces& pieces, unsigned strip, unsigned l, unsigned lane) {
#pragma unroll
    for (int e = 0; e < 4 * kPieces; ++e) {
      const auto& of = pieces.of[e / 4];
      const int pair = e % 4 / 2;
      lines[2 * strip + lane / 16][place_of(e / 4)][l + lane % 4 + e % 4 * 4][lane / 4 % 4] =
          zipped(of[2 * pair], of[2 * pair + 1], e % 2);
    }
  }

  alignas(128) Line lines[kRows / 8][kPieces][kLines];
};

// A lane's way to them. Each load gives the tensor core's second operand for both groups of a strip.
template <int kRows>
class ShortReader {
 public:
  using Layout = ShortPieces<kRows>;
  using Operands = std::uint32_t[2][2];

  __device__ ShortReader(const Layout& pieces, unsigned lane) {
    const std::uint32_t first = ptx::shared_address(&pieces) + Layout::offset(0, lane / 16, 0, lane % 8 / 2);
    const unsigned second_register = lane / 8 % 2;
    const unsigned upper = lane % 2;
    const auto crossed = [&](Piece piece) {
      return first +
             Layout::offset(0, 0, upper ? Layout::place_of(piece) : Layout::place_of(kHigh), 4 * second_register);
    };
    alike_ = first + Layout::offset(0, 0, 0, 8 * second_register + 4 * upper);
    with_middle_ = crossed(kMiddle);
    with_low_ = crossed(kLow);
  }

  // One piece of 16 entries from `l` on.
  __device__ __forceinline__ void load(Operands& to, int strip, int l, Piece piece) const {
    ptx::load_transposed_matrices(to[0], alike_ + Layout::offset(strip, 0, Layout::place_of(piece), l));
  }

  // The high piece and another, of 8 entries.
  __device__ __forceinline__ void load_with_high(Operands& to, int strip, int l, Piece piece) const {
    ptx::load_transposed_matrices(to[0], (piece == kLow ? with_low_ : with_middle_) + Layout::offset(strip, 0, 0, l));
  }

 private:
  std::uint32_t alike_;
  std::uint32_t with_middle_;
  std::uint32_t with_low_;
};

}  // namespace gemmshim::split_direct_mma
