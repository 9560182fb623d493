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
    {3.25, 0.962, 18.5, 0.613, 0.474, 0.00745, 29.3},   // dots
    {3.16, 0.894, 0.0353, 0.762, 0.881, 0.0069, 3.24},  // vector
    {3.87, 0.0208, 0.631, 0.0657, 0.1, 0.0893, 13.4},   // two_vectors
    {3.39, 0.0433, 1.03, 0.0504, 0.1, 0.1, 1.46},       // outer
    {9.19, 0.393, 0.0026, 0.0566, 0.1, 0.2, 1.1},       // narrow
    {3.28, 1.16, 1.25, 0.0507, 0.113, 15.6, 1.05},      // tiny_batched
    {3.37, 1.26, 1.13, 0.0448, 0.00107, 16.4, 1.26},    // batched
    {3.22, 1.26, 1.2, 0.0426, 0.1, 16.4, 1.34},         // shallow
    {8.85, 1.42, 0.062, 0.0555, 0.1, 0.26, 19.7},       // deep
    {9.57, 1.22, 1.9, 0.041, 0.1, 1.79, 1.36},          // other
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
