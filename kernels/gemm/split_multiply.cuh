// How a multiplying thread makes its 64 sums over a block of steps, and leaves them in the staged tile.
#pragma once

#include "kernels/gemm/split_job.cuh"
#include "kernels/ptx/opaque.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace gemmshim::split_wgmma {

// A warpgroup's 64 columns of a tile. The tensor core truncates as it adds, so each step's hi x hi leaves it and is
// added with rounding, while the hi x lo products, 2^11 times smaller, keep it busy and may stay in it.
__device__ __forceinline__ void multiply_steps(int steps, ProductShared& shared, StageCursor& stage, int warpgroup,
                                               float (&sums)[64], float (&cross)[64]) {
  constexpr int kSecondHalfOfStep = 2;  // in the descriptors' units of 16 bytes
  constexpr int kLow = 4;
  float high[64];
  const auto release = [&](int index) {
    if (ptx::elect_one()) shared.stage_empty[index].arrive();
  };
  int previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, stage.advance()) {
    const std::uint64_t a = ptx::swizzled_rows(ptx::shared_address(shared.stages[stage.index].a));
    const std::uint64_t b = a + (kPackedStepBytes + warpgroup * kPackedStepBytes / 2) / 16;
    shared.stage_full[stage.index].wait(stage.parity);
    ptx::wgmma_fence();
    ptx::wgmma_f16(high, b, a, false);
    ptx::wgmma_f16(high, b + kSecondHalfOfStep, a + kSecondHalfOfStep, true);
    ptx::wgmma_commit();
#pragma unroll
    for (const int at : {0, kSecondHalfOfStep}) {
      ptx::wgmma_f16(cross, b + at + kLow, a + at, step + at > 0);
      ptx::wgmma_f16(cross, b + at, a + at + kLow, true);
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
    ptx::pin(high);
    if (step > 0) release(previous);
#pragma unroll
    for (int e = 0; e < 64; ++e) sums[e] += high[e];
    ptx::pin(sums);
    previous = stage.index;
  }
  ptx::wgmma_wait<0>();
  ptx::pin(cross);
  release(previous);
}

// Adds the hi x lo products, and what truncation took. The thread has rows `row` and the next of every 8, in columns
// `column` and 8 on.
__device__ __forceinline__ void complete_sums(float (&sums)[64], float (&cross)[64], const StagedTile& tile,
                                              unsigned row, unsigned column) {
  const auto give_back = [&](int e) { cross[e] = fmaf(sums[e], kTruncatedShare * kLowScale, cross[e]); };
  if (tile.all_truncated()) {
#pragma unroll
    for (int e = 0; e < 64; ++e) give_back(e);
  } else {
    const RowBits truncated[]{tile.truncated_rows(column), tile.truncated_rows(column + 8)};
#pragma unroll
    for (int e = 0; e < 64; ++e) {
      if ((truncated[e / 2 % 2].at[e / 16] >> row & 1U << (e / 4 % 4 * 8 + e % 2)) != 0) give_back(e);
    }
  }
#pragma unroll
  for (int e = 0; e < 64; ++e) sums[e] = fmaf(cross[e], 1 / kLowScale, sums[e]);
}

// Whether some of the thread's scaled sums are too low to be safe.
__device__ __forceinline__ bool fails_screen(const float (&sums)[64], const Screen& screen, unsigned row,
                                             unsigned column) {
  float margins[]{INFINITY, INFINITY};
#pragma unroll
  for (int e = 0; e < 64; e += 2) {
    const float2 least = screen.least_of_rows(e / 4 * 8 + row);
    margins[e / 2 % 2] = fminf(margins[e / 2 % 2], fminf(fabsf(sums[e]) - least.x, fabsf(sums[e + 1]) - least.y));
  }
  return margins[0] < screen.least_of_column(column) || margins[1] < screen.least_of_column(column + 8);
}

// As Epilogue::store_columns() does, to the bit. `c_of(pair)` gives C.
template <class C>
__device__ __forceinline__ void finish_sums(float (&sums)[64], Finish finish, const StridedGemm& gemm,
                                            const float* first_bias, C c_of) {
  const auto alpha = value_of<float>(gemm.alpha);
#pragma unroll
  for (int e = 0; e < 64; e += 2) {
    const float2 bias = *reinterpret_cast<const float2*>(first_bias + e / 4 * 8);
    sums[e] = fmaf(alpha, sums[e], bias.x);
    sums[e + 1] = fmaf(alpha, sums[e + 1], bias.y);
  }
  if (finish == Finish::with_c) {
    const auto beta = value_of<float>(gemm.beta);
#pragma unroll
    for (int e = 0; e < 64; e += 2) {
      const float2 c = c_of(e / 2);
      sums[e] = fmaf(beta, c.x, sums[e]);
      sums[e + 1] = fmaf(beta, c.y, sums[e + 1]);
    }
  }
  if (gemm.activation == Activation::relu) {
#pragma unroll
    for (float& sum : sums) sum = relu(sum);
  }
}

// Completes a thread's sums and moves them to the staged tile, where they join those of the job's earlier blocks of
// steps. They are screened and unscaled here: beside running tensor cores, the finishers get too few issue slots.
__device__ __forceinline__ void stage_sums(float (&sums)[64], float (&cross)[64], const StridedGemm& gemm,
                                           ProductShared& shared, bool first_block, bool last_block, int job_parity) {
  if (first_block) shared.tile_empty.wait(job_parity);
  const unsigned thread = ptx::opaque(threadIdx.x);
  const unsigned lane = thread % kWarp;
  const unsigned column = thread / kWarp * 16 + column_in_place(lane / 4);
  complete_sums(sums, cross, shared.tile, lane % 4 * 2, column);
  const auto staged = [&](int pair) -> float2& {
    float* first =
        &shared.tile.at(pair / 2 % 4 * 8 + lane % 4 * 2, column) + StagedTile::index(pair / 8 * 32, pair % 2 * 8);
    return *reinterpret_cast<float2*>(first);
  };
  if (!first_block) {
#pragma unroll
    for (int pair = 0; pair < 32; ++pair) {
      const float2 earlier = staged(pair);
      sums[2 * pair] += earlier.x;
      sums[2 * pair + 1] += earlier.y;
    }
  }
  const Doubt doubt = shared.tile.doubt();
  Finish finish = last_block && doubt <= Doubt::screened ? shared.tile.finish() : Finish::none;
  if (last_block && doubt == Doubt::screened) {
    const bool fails = fails_screen(sums, shared.for_multipliers.screen, lane % 4 * 2, column);
    if (fails) shared.tile.watch();
    if (finish != Finish::none && Multipliers::any(fails)) finish = Finish::none;
  }
  if (last_block && doubt != Doubt::guarded_unscaling) {
    const float column_scales[]{shared.tile.column_scale(column), shared.tile.column_scale(column + 8)};
#pragma unroll
    for (int e = 0; e < 64; e += 2) {
      const float2 row_scales = shared.tile.row_scales(e / 4 * 8 + lane % 4 * 2);
      sums[e] = sums[e] * row_scales.x * column_scales[e / 2 % 2];
      sums[e + 1] = sums[e + 1] * row_scales.y * column_scales[e / 2 % 2];
    }
  }
  if (finish != Finish::none) finish_sums(sums, finish, gemm, shared.for_multipliers.bias + lane % 4 * 2, staged);
#pragma unroll
  for (int pair = 0; pair < 32; ++pair) staged(pair) = {sums[2 * pair], sums[2 * pair + 1]};
}

}  // namespace gemmshim::split_wgmma
