// Host-side choices of the fp64_tiled kernel. The tiles of a complex problem are those of its product of parts.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/gemm/common/cost.h"
#include "kernels/gemm/common/strided_gemm.h"
#include "kernels/gemm/fp64_tiled/tile_shape.h"
#include "kernels/problem/real_form.h"
#include "kernels/registry.h"

namespace gemmshim::fp64_tiled {

inline constexpr TypeSet kTypes = kDoubleTypes;

struct Variant {
  TileShape tile;
  bool compensated = false;
};

inline constexpr std::array kVariants{Variant{kMediumTile}, Variant{kOblongTile}, Variant{kSmallTile},
                                      Variant{kSmallTile, true}};

// In so short a plain sum, any order but cuBLAS's own is less accurate on some data. fp64_shallow takes these.
inline constexpr int kMostDepthDeclined = 16;

struct Plan {
  int variant = 0;  // in kVariants
  int chain_depth = 32;
};

// Of a product of parts. A triangle has a block for each of the square's tiles too, and about half end at once.
constexpr std::int64_t tile_count(const GemmProblem& problem, const TileShape& tile) {
  return ceil_div(problem.m, tile.rows) * ceil_div(problem.n, tile.columns) * problem.batch;
}

// Chains of about 2 sqrt(k) terms err less than cuBLAS's sums, unless it divides k among very many blocks. With a
// result that fills the GPU it divides k into three at most, and longer chains save a few percent.
constexpr int chain_depth(const GemmProblem& problem, const DeviceInfo& device) {
  const auto k = static_cast<std::uint32_t>(std::max<std::int64_t>(problem.k, 256));
  const auto balanced = 2U << (std::bit_width(k) - 1) / 2;
  const bool fills_gpu = tile_count(product_of_parts(problem), kMediumTile) >= std::int64_t{4} * device.sm_count;
  return static_cast<int>(std::max(balanced, fills_gpu ? std::min(std::bit_floor(k / 8), 128U) : 0));
}

// Where the result is narrow or small, cuBLAS divides k more finely than long chains do.
constexpr bool needs_compensation(const GemmProblem& problem) {
  return std::min(problem.m, problem.n) < 16 ||
         !has_entries(problem, static_cast<int>(std::clamp<std::int64_t>(32 * problem.k, 1 << 13, 1 << 19)));
}

struct Model {
  using Plan = fp64_tiled::Plan;

  // For a tile.
  struct Costs {
    double tile_us;
    double c_us;
    double term_us;       // for each value of k
    double real_term_us;  // more for real entries, which are copied 8 bytes at a time
  };

  struct OfVariant {
    Costs latency;     // for a block that is alone
    Costs throughput;  // of an SM's time, where it has plenty of blocks
  };

  OfVariant variants[kVariants.size()];
  double launch_us;
  double memory_factor;
};

inline double estimated_us(const Model& model, const GemmProblem& problem, const DeviceInfo& device, const Plan& plan) {
  const TileShape& tile = kVariants[plan.variant].tile;
  const auto tile_us = [&](const Model::Costs& costs) {
    return costs.tile_us + (may_read_c(problem) ? costs.c_us : 0) +
           (costs.term_us + (is_complex(problem.type) ? 0 : costs.real_term_us)) *
               real(round_up(problem.k, tile.depth));
  };
  const double share = problem.d.structure == Structure::general ? 1 : 0.5;
  const GemmProblem parts = product_of_parts(problem);
  const double all_on_sm = real(tile_count(parts, tile)) / std::max(device.sm_count, 1);
  // Of a triangle's first wave, an SM may get only tiles that have work.
  const double blocks_on_sm = std::ceil(std::max(all_on_sm * std::min(share + tile.rows / real(parts.m) / 2, 1.0),
                                                 std::min(all_on_sm, real(tile.blocks_on_sm))));
  const Model::OfVariant& costs = model.variants[plan.variant];
  const double blocks_us = std::max(std::ceil(blocks_on_sm / tile.blocks_on_sm) * tile_us(costs.latency),
                                    blocks_on_sm * tile_us(costs.throughput));
  // Where FP64 is slow, an SM has two units.
  const double slow_us = device.slow_fp64 ? blocks_on_sm * tile.rows * tile.columns * real(problem.k) / 4000 : 0;
  return model.launch_us +
         overlapped(std::max(blocks_us, slow_us), share * model.memory_factor * memory_us(problem, device));
}

template <class Visitor>
constexpr void for_each_plan(const Model& /*model*/, const GemmProblem& problem, const DeviceInfo& device,
                             Visitor offer) {
  for (int index = 0; index < std::ssize(kVariants); ++index) {
    if (kVariants[index].compensated == needs_compensation(problem)) offer(Plan{index, chain_depth(problem, device)});
  }
}

inline Fit fit(const Model& model, const GemmProblem& problem, const DeviceInfo& device, std::size_t /*scratch_cap*/) {
  if (problem.a.structure != Structure::general || problem.b.structure != Structure::general ||
      !fits_strided_gemm(problem) || tile_count(product_of_parts(problem), kSmallTile) > kMostWorkItems)
    return {Decline::shape};
  // Hopper has fp64_mma for compensated sums, which also divides k among blocks.
  if (problem.k <= kMostDepthDeclined || (device.compute_capability == 90 && needs_compensation(problem)))
    return {Decline::too_small};
  return fit_of(search(model, problem, device));
}

// In libgemmshim_kernels.so.
LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::fp64_tiled
