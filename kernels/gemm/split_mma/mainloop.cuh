// The main loop. While one step of k is multiplied, the next two are on their way to shared memory.
//
// A warp keeps the step's 32 columns of B in registers, and passes its rows of A by them, 8 at a time. The tensor core
// truncates as it adds, so each step's hi x hi leaves it and is added with rounding. The cross terms are 2^11 times
// smaller, and may stay in it.
#pragma once

#include "kernels/gemm/split_mma/job.cuh"
#include "kernels/ptx/mma_f16.cuh"
#include "kernels/ptx/quad_copy.cuh"

namespace gemmshim::split_mma {

// A thread's share of bringing a job's steps into the stages.
class Pipeline {
 public:
  __device__ __forceinline__ Pipeline(const ProductArguments& arguments, const Job& job, ProductShared& shared)
      : a_(arguments.a.tile_halves(job.tile.batch, job.tile.row, arguments.steps) + offset_of(job)),
        b_(arguments.b.tile_halves(job.tile.batch, job.tile.column, arguments.steps) + offset_of(job)),
        stages_(ptx::shared_address(shared.stages)),
        steps_to_copy_(job.end_step - job.first_step) {
#pragma unroll
    for (int stage = 0; stage < kStages - 1; ++stage) {
      written_ = stage * kStageBytes;
      copy();
      end_copies();
    }
  }

  // The address of the stage that is being multiplied.
  __device__ std::uint32_t stage() const { return stages_ + read_; }

  // Past the job's end it reads nothing.
  __device__ __forceinline__ void copy() const {
#pragma unroll
    for (int share = 0; share < kShares; ++share) {
      const int within = share * kWarp * sizeof(uint4);
      const std::uint32_t to = stages_ + written_ + first_byte() + within;
      ptx::copy_quad(to, a_ + within, steps_to_copy_ > 0);
      ptx::copy_quad(to + kPackedStepBytes, b_ + within, steps_to_copy_ > 0);
    }
  }

  __device__ __forceinline__ void end_copies() {
    ptx::commit_quads();
    a_ += kPackedStepBytes;
    b_ += kPackedStepBytes;
    --steps_to_copy_;
  }

  // Waits for the next step, the first included. The stage that all threads were reading then takes the next copies.
  __device__ __forceinline__ void advance() {
    ptx::wait_for_quads_but<kStages - 2>();
    ptx::sync_threads<1>(kThreads);
    written_ = read_;
    read_ = read_ == (kStages - 1) * kStageBytes ? 0 : read_ + kStageBytes;
  }

  // For a warp whose part of the tile lies outside the result.
  __device__ __forceinline__ void only_copy(int steps) {
#pragma unroll 1
    for (; steps > 0; --steps) {
      advance();
      copy();
      end_copies();
    }
  }

 private:
  static constexpr int kShares = kPackedStepBytes / (kThreads * sizeof(uint4));  // of a step

  // A warp's shares are neighbours, so that their offsets fit in the instruction.
  __device__ static unsigned first_byte() {
    return (threadIdx.x / kWarp * kShares * kWarp + threadIdx.x % kWarp) * sizeof(uint4);
  }

  __device__ static std::int64_t offset_of(const Job& job) {
    return std::int64_t{job.first_step} * kPackedStepBytes + first_byte();
  }

  const std::byte* a_;
  const std::byte* b_;
  std::uint32_t stages_;
  int steps_to_copy_;
  std::uint32_t read_ = (kStages - 1) * kStageBytes;
  std::uint32_t written_ = 0;
};

// A warp's operands in registers. The tensor core's rows are the tile's columns, so that a thread's sums are neighbours
// in D.
class Multiplier {
 public:
  __device__ __forceinline__ Multiplier() {
    const StripPlace place(0);
    const unsigned lane = threadIdx.x % kWarp;
    rows_offset_ = place.first_row() / 8 * kEightLinesBytes + lane * sizeof(uint4);
    columns_offset_ = kPackedStepBytes + (place.first_column() / 8 + lane / 8 % 2) * kEightLinesBytes +
                      lane / 16 * kPlaneBytes + lane % 8 * sizeof(uint4);
  }

  // A step leaves its last products until after the next step's barrier, where they cover the wait for the first
  // loads. Before the first step they are of zeros.
  __device__ __forceinline__ void multiply(int steps, Pipeline& pipeline, Sums& accum, Sums& cross) {
#pragma unroll 1
    do {
      pipeline.advance();
      load_rows(pipeline.stage(), 0);
#pragma unroll
      for (int pair = 0; pair < kPlanePairs; ++pair) {
        add_late_cross(cross, pair);
        load_columns(pipeline.stage(), pair);
      }
      add_late_highs(accum);
      pass_rows(pipeline, accum, cross);
    } while (--steps > 0);
#pragma unroll
    for (int pair = 0; pair < kPlanePairs; ++pair) add_late_cross(cross, pair);
    add_late_highs(accum);
  }

 private:
  static constexpr int kPlanes = kEightLinesBytes / kPlaneBytes;
  static constexpr int kPlanePairs = kPlanes / 2;  // each is one instruction's cross terms
  static constexpr int kRowGroups = kStripRows / 8;
  // The groups whose cross terms, and whose high products, come before the barrier, and the one that starts the copies.
  // Right after the barrier all warps load at once. On an H200, other choices took up to 17% longer.
  static constexpr int kEarlyCrosses = kRowGroups - 3;
  static constexpr int kEarlyHighs = kRowGroups - 1;
  static constexpr int kCopyingGroup = 3;

  __device__ __forceinline__ void pass_rows(Pipeline& pipeline, Sums& accum, Sums& cross) {
    pick_highs();
#pragma unroll
    for (int group = 0; group < kRowGroups; ++group) {
      if (group + 1 < kRowGroups) load_rows(pipeline.stage(), group + 1);
      if (group == kCopyingGroup) pipeline.copy();
#pragma unroll
      for (int pair = 0; pair < kPlanePairs; ++pair) {
        if (group < kEarlyCrosses) add_cross(cross, group, pair);
      }
      if (group < kEarlyHighs) add_highs(accum, group);
      __syncwarp();  // or ptxas gathers the loads at the step's start
    }
    pipeline.end_copies();
  }

  __device__ __forceinline__ void add_late_cross(Sums& cross, int pair) const {
#pragma unroll
    for (int group = kEarlyCrosses; group < kRowGroups; ++group) add_cross(cross, group, pair);
  }

  __device__ __forceinline__ void add_late_highs(Sums& accum) const {
#pragma unroll
    for (int group = kEarlyHighs; group < kRowGroups; ++group) add_highs(accum, group);
  }

  __device__ __forceinline__ void load_rows(std::uint32_t stage, int group) {
#pragma unroll
    for (int plane = 0; plane < kPlanes; plane += 4)
      ptx::load_half_matrices(rows_[group] + plane,
                              stage + rows_offset_ + group * kEightLinesBytes + plane * kPlaneBytes);
  }

  __device__ __forceinline__ void load_columns(std::uint32_t stage, int pair) {
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip)
      ptx::load_half_matrices(columns_[strip][pair],
                              stage + columns_offset_ + strip * 2 * kEightLinesBytes + pair * 2 * kPlaneBytes);
  }

  __device__ __forceinline__ void pick_highs() {
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
#pragma unroll
      for (int e = 0; e < 8; ++e)
        high_columns_[strip][e / 4][e % 4] =
            highs_of_b(columns_[strip][e / 4 * 2][e % 4], columns_[strip][e / 4 * 2 + 1][e % 4]);
    }
  }

  __device__ __forceinline__ void add_cross(Sums& cross, int group, int pair) const {
    const std::uint32_t* planes = rows_[group] + 2 * pair;
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip)
      ptx::mma_f16(cross[strip] + 4 * group, columns_[strip][pair], planes[0], planes[1]);
  }

  __device__ __forceinline__ void add_highs(Sums& accum, int group) const {
    float high[kStrips][4] = {};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const std::uint32_t* planes = rows_[group] + 4 * half;
      const std::uint32_t first = highs_of_a(planes[0], planes[2]);
      const std::uint32_t second = highs_of_a(planes[1], planes[3]);
#pragma unroll
      for (int strip = 0; strip < kStrips; ++strip)
        ptx::mma_f16(high[strip], high_columns_[strip][half], first, second);
    }
#pragma unroll
    for (int e = 0; e < kStrips * 4; ++e) accum[e / 4][4 * group + e % 4] += high[e / 4][e % 4];
  }

  std::uint32_t rows_[kRowGroups][kPlanes] = {};  // only three or four groups are live at a time
  std::uint32_t columns_[kStrips][kPlanePairs][4] = {};
  std::uint32_t high_columns_[kStrips][kPlanePairs / 2][4] = {};
  std::uint32_t rows_offset_;  // in a stage, of what this lane points out to the loads
  std::uint32_t columns_offset_;
};

}  // namespace gemmshim::split_mma
