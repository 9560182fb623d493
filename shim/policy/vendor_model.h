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
  batched_dots,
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
  if (narrow == 1 && !Sides(problem, problem.n > problem.m).long_along_k) return VendorKind::vector;
  if (narrow == 1) return problem.batch > 1 ? VendorKind::batched_dots : VendorKind::dots;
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
  };

  OfKind kinds[static_cast<int>(VendorKind::count)];
  double c_factor;  // times one read of C
};

inline constexpr VendorModel kVendorModel{
    .kinds =
        {
            {3.39, 0.957, 15.4, 0.555, 0.54, 0.00741},     // dots
            {2.91, 1.18, 31.9, 0.653, 0.447, 0.378},       // batched_dots
            {3.02, 0.877, 0.0388, 0.724, 0.875, 0.00706},  // vector
            {3.86, 0.00683, 0.787, 0.0622, 0.1, 0.0904},   // two_vectors
            {3.37, 0.0355, 1.05, 0.0508, 0.1, 0.1},        // outer
            {9.07, 0.333, 0.00221, 0.0567, 0.1, 0.202},    // narrow
            {3.28, 1.15, 1.23, 0.0512, 0.113, 15.5},       // tiny_batched
            {3.45, 1.25, 1.13, 0.0442, 0.000926, 16.3},    // batched
            {3.23, 1.26, 1.2, 0.0424, 0.1, 16.2},          // shallow
            {8.88, 1.43, 0.052, 0.0554, 0.1, 0.259},       // deep
            {9.66, 1.26, 1.8, 0.0408, 0.1, 1.78},          // other
        },
    .c_factor = 1.34,
};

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
  const double c_us = model.c_factor * c_bytes(problem) / bytes_per_us(problem, device);
  return costs.launch_us + c_us + overlapped(computing_us, reading_us, 1e-3 * costs.depth_ns * real(problem.k));
}

}  // namespace gemmshim
