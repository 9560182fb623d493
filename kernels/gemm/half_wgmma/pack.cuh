// Copies both operands into aligned tiles, in one launch. It moves bits, so it serves FP16 and BF16 alike.
//
// A thread takes four runs of 8 neighbouring entries, each out of the two aligned vectors that it straddles. Runs
// across k are then transposed in shared memory.
#pragma once

#include "kernels/gemm/half_wgmma/plan.h"
#include "kernels/gemm/one_product/packed.cuh"
#include "kernels/gemm/one_product/window.cuh"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/mma_f16.cuh"
#include "kernels/turn.cuh"

namespace gemmshim::half_wgmma {

using Bits = std::uint16_t;

inline constexpr int kPackThreads = 256;
inline constexpr int kThreadRuns = 4;
inline constexpr int kRun = sizeof(Chunk) / sizeof(Bits);
inline constexpr int kTransposedLines = 128;

// What a block copies: so many entries of so many of the source's columns.
struct Box {
  int length;
  int columns;
};

constexpr Box box_of(bool along_k) { return along_k ? Box{4 * kStepDepth, 32} : Box{kTransposedLines, kStepDepth}; }

struct CopiedOperand {
  PackedOperand packed;
  Divisor boxes_down;
  Divisor boxes_across;

  CopiedOperand(const PackedOperand& operand, int k)
      : packed(operand),
        boxes_down(ceil_div(operand.source.along_k ? k : operand.lines, box_of(operand.source.along_k).length)),
        boxes_across(ceil_div(operand.source.along_k ? operand.lines : k, box_of(operand.source.along_k).columns)) {}

  [[nodiscard]] std::int64_t blocks(int batch) const {
    return std::int64_t{boxes_down.value()} * boxes_across.value() * batch;
  }
};

struct PackArguments {
  StridedGemm gemm;
  CopiedOperand operands[2];
  int blocks_of_a;
  Turn turn;
};

// A matrix as it is stored. Nothing before its first entry or after its last is read.
struct Stored {
  const Bits* first;
  std::uint32_t ld;
  int length;  // of a column
  int columns;

  // Runs from `row` on, of columns kApart apart. What does not exist is zero.
  template <int kApart>
  __device__ __forceinline__ void load(Chunk (&runs)[kThreadRuns], int row, int column) const {
    const auto address = [](const Bits* entry) { return reinterpret_cast<std::uintptr_t>(entry); };
    const std::uintptr_t end = address(first + std::int64_t{columns - 1} * ld + length);
    const auto start_of = [&](int r) { return first + std::int64_t{column + r * kApart} * ld + row; };
    const int count = min(length - row, kRun);
    Chunk high[kThreadRuns];
    unsigned at_ends = 0;
#pragma unroll
    for (int r = 0; r < kThreadRuns; ++r) {
      const unsigned skipped = address(start_of(r)) % sizeof(Chunk);
      const std::uintptr_t low = address(start_of(r)) - skipped;
      const bool straddles = skipped + count * sizeof(Bits) > sizeof(Chunk);
      const bool exists = count > 0 && column + r * kApart < columns;
      const bool inside = low >= address(first) && low + (straddles ? 2 : 1) * sizeof(Chunk) <= end;
      const auto* vectors = reinterpret_cast<const uint4*>(low);
      runs[r] = std::bit_cast<Chunk>(exists && inside ? __ldg(vectors) : uint4{});
      high[r] = std::bit_cast<Chunk>(exists && inside && straddles ? __ldg(vectors + 1) : uint4{});
      at_ends |= (exists && !inside) << r;
    }
#pragma unroll
    for (int r = 0; r < kThreadRuns; ++r) {
      runs[r] = window<Bits>(runs[r], high[r], address(start_of(r)) % sizeof(Chunk));
      if ((at_ends >> r & 1) != 0) runs[r] = entry_by_entry(start_of(r), count);
      if (count == kRun) continue;
#pragma unroll
      for (int w = 0; w < 4; ++w) runs[r].at[w] &= count > 2 * w + 1 ? ~0U : count > 2 * w ? 0xffff : 0;
    }
  }

  __device__ __forceinline__ static Chunk entry_by_entry(const Bits* start, int count) {
    Chunk run{};
#pragma unroll
    for (int e = 0; e < kRun; ++e) run.at[e / 2] |= (e < count ? std::uint32_t{start[e]} : 0) << e % 2 * 16;
    return run;
  }
};

// A warp takes four steps of a line.
__device__ __forceinline__ void copy_box(const Stored& source, const PackedOperand& to, int batch, int l, int line) {
  constexpr int kWarps = kPackThreads / kWarp;
  l += threadIdx.x % kWarp * kRun;
  line += threadIdx.x / kWarp;
  if (l >= to.steps * kStepDepth) return;
  Chunk runs[kThreadRuns];
  source.load<kWarps>(runs, l, line);
  std::byte* rows = to.row_of(batch, line, l / kStepDepth);
#pragma unroll
  for (int r = 0; r < kThreadRuns; ++r)
    store_chunk(rows + r * kWarps * kRowBytes, line, l / kRun % kRowChunks, runs[r]);
}

// Half a warp reads the box at one depth, and a warp writes 16 lines. Rows of `staged` are swizzled, so that neither
// way has bank conflicts.
__device__ __forceinline__ void transpose_box(const Stored& source, const PackedOperand& to, int batch, int line,
                                              int l) {
  constexpr int kRuns = kTransposedLines / kRun;
  constexpr int kDepthsApart = kPackThreads / kRuns;
  __shared__ Chunk staged[kStepDepth][kRuns];
  const auto at = [&](unsigned depth, unsigned run) -> Chunk& {
    return staged[depth][run ^ (depth / 8 % 4 * 2 + depth % 2)];
  };
  Chunk runs[kThreadRuns];
  source.load<kDepthsApart>(runs, line + threadIdx.x % kRuns * kRun, l + threadIdx.x / kRuns);
#pragma unroll
  for (int r = 0; r < kThreadRuns; ++r) at(threadIdx.x / kRuns + r * kDepthsApart, threadIdx.x % kRuns) = runs[r];
  __syncthreads();
  // Row r of matrix q is such a depth that lane 4g + t gets the t-th 8 entries of line g.
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned depth = lane % 8 / 2 * 8 + lane / 8 * 2 + lane % 2;
#pragma unroll
  for (int r = 0; r < kThreadRuns; ++r) {
    const unsigned run = threadIdx.x / kWarp * 2 + r / 2;
    Chunk chunk;
    ptx::load_transposed_matrices(chunk.at, ptx::shared_address(&at(r % 2 * kStepDepth / 2 + depth, run)));
    const int own_line = line + run * kRun + lane / 4;
    store_chunk(to.row_of(batch, own_line, l / kStepDepth), own_line, r % 2 * 4 + lane % 4, chunk);
  }
}

__global__ __launch_bounds__(kPackThreads, 4) void pack_halves(const __grid_constant__ PackArguments arguments) {
  if (missed(arguments.turn)) return;
  const bool of_b = blockIdx.x >= arguments.blocks_of_a;
  const CopiedOperand& operand = arguments.operands[of_b];
  const PackedOperand& packed = operand.packed;
  const auto [boxes_before, down] = operand.boxes_down.divide(blockIdx.x - (of_b ? arguments.blocks_of_a : 0));
  const auto [batch, across] = operand.boxes_across.divide(boxes_before);
  const int depth = depth_to_sum<float>(arguments.gemm);
  const Bits* first = depth > 0 ? matrix_of<Bits>(packed.source, arguments.gemm.pointer_arrays, batch) : nullptr;
  if (packed.source.along_k) {
    constexpr Box kBox = box_of(true);
    copy_box({first, packed.source.ld, depth, packed.lines}, packed, batch, down * kBox.length, across * kBox.columns);
  } else {
    constexpr Box kBox = box_of(false);
    transpose_box({first, packed.source.ld, packed.lines, depth}, packed, batch, down * kBox.length,
                  across * kBox.columns);
  }
}

}  // namespace gemmshim::half_wgmma
