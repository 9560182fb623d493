// How long cuBLAS 13.1's SGEMM takes on the GPU on a good day. It is fitted like the kernels' models (see
// kernels/gemm/cost.h), but with too high a guess counting threefold.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/gemm/cost.h"
#include "kernels/gemm/integer_math.h"

namespace gemmshim {

// The kinds of product for which cuBLAS picks kernels of different speeds.
enum class VendorKind : std::uint8_t {
  dots,
  vector,
  two_vectors,
  outer,
  narrow,
  tiny_batched,
  batched,
  shallow,
  deep,
  other,
  count
};

constexpr VendorKind vendor_kind(const GemmProblem& problem) {
  const auto [narrow, wide] = std::minmax(problem.m, problem.n);
  if (narrow == 1) return Sides(problem, problem.n > problem.m).long_along_k ? VendorKind::dots : VendorKind::vector;
  if (problem.batch > 1) return wide <= 32 ? VendorKind::tiny_batched : VendorKind::batched;
  if (narrow == 2) return VendorKind::two_vectors;
  if (problem.k == 1) return VendorKind::outer;
  if (problem.k < 512) return VendorKind::shallow;
  if (narrow <= 16) return VendorKind::narrow;
  return problem.m * problem.n < 1 << 15 ? VendorKind::deep : VendorKind::other;
}

struct VendorModel {
  struct OfKind {
    double launch_us;
    double memory_factor;  // times one read of the operands
    double entry_ps;       // for each entry of the result, rounded up to tiles of 32 x 32 unless it is a vector
    double term_ps;        // and for each of its terms
    double matrix_ns;      // for each matrix of a batch
    double depth_ns;       // for each of k, where too few blocks run to hide it
    double c_factor;       // times one read of C
  };

  OfKind kinds[static_cast<int>(VendorKind::count)];
};

inline constexpr VendorModel kVendorModel{{
    {2.99, 0.946, 20.7, 0.693, 0.367, 0.00297, 18.5},    // dots
    {3.07, 0.951, 0.0876, 0.685, 0.895, 0.00659, 2.67},  // vector
    {5.48, 1.34, 0.637, 0.0414, 0.1, 0.18, 8.34},        // two_vectors
    {3.51, 0.0555, 1.06, 0.051, 0.1, 0.1, 1.41},         // outer
    {9.24, 0.647, 0.00313, 0.0544, 0.1, 0.152, 8},       // narrow
    {3.35, 1.35, 1.37, 0.0391, 0.116, 12, 0.528},        // tiny_batched
    {3.31, 1.28, 1.13, 0.045, 0.00129, 16.5, 1.35},      // batched
    {3.14, 1.2, 1.19, 0.0431, 0.1, 15.6, 1.35},          // shallow
    {8.77, 0.445, 0.077, 0.0571, 0.1, 0.258, 45},        // deep
    {9.24, 1.16, 1.61, 0.0412, 0.1, 1.83, 1.69},         // other
}};

constexpr bool is_matrix_by_vector(const GemmProblem& problem) {
  return std::min(problem.m, problem.n) == 1 && problem.batch == 1;
}

constexpr double vendor_us(const VendorModel& model, const GemmProblem& problem, const DeviceInfo& device) {
  const VendorModel::OfKind& costs = model.kinds[static_cast<int>(vendor_kind(problem))];
  const std::int64_t side = std::min(problem.m, problem.n) == 1 ? 1 : 32;
  const double entries = real(round_up(problem.m, side)) * real(round_up(problem.n, side)) * real(problem.batch);
  const double computing_us = 1e-6 * entries * (costs.entry_ps + costs.term_ps * real(round_up(problem.k, 8))) +
                              1e-3 * costs.matrix_ns * real(problem.batch - 1);
  const double reading_us = costs.memory_factor * operand_bytes(problem) / bytes_per_us(problem, device);
  const double c_us = costs.c_factor * c_bytes(problem) / bytes_per_us(problem, device);
  return costs.launch_us + c_us + overlapped(computing_us, reading_us, 1e-3 * costs.depth_ns * real(problem.k));
}

}  // namespace gemmshim
