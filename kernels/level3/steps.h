// What a level-3 call is made of. recipes.h gives the steps in order, to be priced (plan.cpp) or enqueued
// (launcher.cpp).
#pragma once

#include <array>
#include <cstdint>

#include "kernels/gemm/common/mirror.h"
#include "kernels/level3/forms.h"
#include "kernels/registry.h"

namespace gemmshim::level3 {

// A GEMM on one of our kernels. `whole` is the product whose kernel and plan it takes: it may be a window of that,
// where scratch is short, and so keeps its bits.
struct Product {
  GemmProblem part;
  GemmProblem whole;
};

// C = alpha sums + beta C, where C stores an entry. With no sums it only scales C.
struct Merge {
  Matrix sums;
  Matrix c;
  std::int64_t rows;
  std::int64_t columns;
  Coefficient alpha;
  Coefficient beta;
};

// Clears the imaginary parts of a Hermitian diagonal, which a GEMM has treated like any others.
struct RealDiagonal {
  Matrix c;
  std::int64_t order;
};

// A Sweep is a step too, if its order is at most this many real rows.
inline constexpr int kMostSweepRows = 256;

constexpr bool is_one_sweep(std::int64_t order, Type type) { return order * parts_of(type) <= kMostSweepRows; }

constexpr bool multiplies_through_buffer(const Level3Problem& problem) {
  return problem.routine == Level3::trmm && !is_one_sweep(depth_of(problem), problem.type);
}

// The columns that a sweep's block takes.
inline constexpr std::array kStripWidths{8, 16, 32};

// The narrowest that leaves no block waiting for an SM.
constexpr int strip_index(const Sweep& sweep, const DeviceInfo& device) {
  int index = 0;
  while (index + 1 < std::ssize(kStripWidths) && ceil_div(sweep.columns, kStripWidths[index]) > device.sm_count)
    ++index;
  return index;
}

// In libgemmshim_kernels.so. Each does nothing if the call missed its turn.
LaunchStatus enqueue_product(const GemmKernel& kernel, const GemmProblem& problem, const Launch& launch);
bool enqueue_step(const Merge& merge, const Launch& launch);
bool enqueue_step(const RealDiagonal& diagonal, const Launch& launch);
bool enqueue_step(const Sweep& sweep, const Launch& launch);
inline bool enqueue_step(const Mirroring& mirroring, const Launch& launch) {
  return enqueue_mirroring(mirroring, launch);
}

}  // namespace gemmshim::level3
