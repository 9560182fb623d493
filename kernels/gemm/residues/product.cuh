// What the two product kernels share. A job is one plane of one listed square, and a block takes half its columns.
#pragma once

#include "kernels/gemm/residues/arithmetic.cuh"
#include "kernels/gemm/residues/passes.cuh"
#include "kernels/gemm/residues/plan.h"

namespace gemmshim::residues {

inline constexpr int kHalves = 2;
static_assert(std::uint64_t{kDeepestSlice} * 2 * 255 * 255 <= INT_MAX, "no sum of bytes overflows");

struct PlaneModulus {
  Modulus modulus;
  std::uint32_t byte_weights;
};

struct ProductArguments {
  PackedWindow window;
  const ListedSquare* listed;
  const Counts* counts;
  Mask* masks;
  Turn turn;
  int planes;
  int steps;  // of a plane
  std::uint32_t least_magnitude_sum;
  PlaneModulus moduli[planes_of(2)];
  PersistentGrid grid;  // of pairs of blocks

  // A part of the guard's sum takes each plane of A's magnitudes by one of B's, and a residue just its own.
  [[nodiscard]] constexpr int segments() const { return window.is_for_guard() ? planes : 1; }

  // Makes the grid persistent, and gives its blocks.
  std::int64_t share_among(int sm_count, double step_us) {
    grid = {std::max(sm_count / kHalves, 1), step_us * segments() * steps};
    return kHalves * grid.blocks(static_cast<int>(window.size.count() * planes));
  }
};

class Job {
 public:
  // Calls `visit` with each of this block's.
  template <class Visitor>
  __device__ __forceinline__ static void for_each(const ProductArguments& arguments, int squares, Visitor visit) {
#pragma unroll 1
    for (int index = 0;; ++index) {
      const JobNumber job = arguments.grid.job_of(blockIdx.x / kHalves, index, squares * arguments.planes);
      if (!job.exists) return;
      visit(Job(arguments, static_cast<unsigned>(job.number) / squares, static_cast<unsigned>(job.number) % squares));
    }
  }

  __device__ const std::byte* rows(int segment) const {
    return steps_of(0, arguments_.listed[slot_].strip_of_a, arguments_.window.is_for_guard() ? segment : plane_);
  }

  // The block's half of them.
  __device__ const std::byte* columns(int segment) const {
    return steps_of(1, arguments_.listed[slot_].strip_of_b, plane_ ^ segment) +
           blockIdx.x % kHalves * (kStepBytes / kHalves);
  }

  // `sums_of(patch)` points to a lane's 16 sums of one of its warp's patches. Those are kDown x kAcross from (row,
  // column) of the block's half, and come down the rows first.
  template <int kDown, int kAcross, class Sums>
  __device__ __forceinline__ void finish(int row, int column, Sums sums_of) const {
    const int first = patch_at(row, blockIdx.x % kHalves * (kSquare / kHalves) + column) * kWarp + threadIdx.x % kWarp;
    const auto share_of = [](int patch) {
      return patch_at(patch % kDown * kPatchRows, patch / kDown * kPatchColumns) * kWarp;
    };
    if (arguments_.window.is_for_guard()) {
      std::uint16_t* bits =
          arguments_.masks[arguments_.listed[slot_].number * arguments_.planes + plane_].of_share + first;
#pragma unroll
      for (int patch = 0; patch < kDown * kAcross; ++patch) bits[share_of(patch)] = passed(sums_of(patch));
      return;
    }
    const PlaneModulus modulus = arguments_.moduli[plane_];
    uint4* bytes = reinterpret_cast<uint4*>(arguments_.window.sums) +
                   std::int64_t{slot_ * arguments_.planes + plane_} * kShares + first;
#pragma unroll
    for (int patch = 0; patch < kDown * kAcross; ++patch) {
      const auto word = [&](int index) { return residues_of(sums_of(patch) + 4 * index, modulus); };
      __stcs(bytes + share_of(patch), make_uint4(word(0), word(1), word(2), word(3)));
    }
  }

 private:
  __device__ Job(const ProductArguments& arguments, int plane, int slot)
      : arguments_(arguments), plane_(plane), slot_(slot) {}

  __device__ const std::byte* steps_of(int operand, int strip, int plane) const {
    return arguments_.window.operands[operand] +
           std::int64_t{strip * arguments_.planes + plane} * arguments_.steps * kStepBytes;
  }

  __device__ __forceinline__ std::uint16_t passed(const std::uint32_t* sums) const {
    unsigned bits = 0;
#pragma unroll
    for (int e = 0; e < kShareEntries; ++e) bits |= sums[e] >= arguments_.least_magnitude_sum ? 1U << e : 0;
    return static_cast<std::uint16_t>(bits);
  }

  __device__ __forceinline__ static std::uint32_t residues_of(const std::uint32_t* sums, const PlaneModulus& of_plane) {
    std::uint32_t bytes[4];
#pragma unroll
    for (int e = 0; e < 4; ++e) bytes[e] = reduced(__dp4a(sums[e], of_plane.byte_weights, 0U), of_plane.modulus);
    return word_of_bytes(bytes);
  }

  const ProductArguments& arguments_;
  int plane_;
  int slot_;
};

// The same in every block. 0 after a missed turn.
__device__ __forceinline__ int listed_squares(const ProductArguments& arguments) {
  return missed(arguments.turn) ? 0 : arguments.counts->listed_squares;
}

// A kernel's own part of enqueue_call().
using EnqueueProduct = bool (*)(ProductArguments& arguments, const Launch& launch);

LaunchStatus enqueue_call(const GemmProblem& problem, const Plan& plan, EnqueueProduct product, const Launch& launch);

}  // namespace gemmshim::residues
