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
            {3.37, 0.973, 15.4, 0.554, 0.54, 0.00618},    // dots
            {2.87, 1.17, 32.7, 0.669, 0.437, 0.378},      // batched_dots
            {2.99, 0.911, 0.685, 0.69, 0.87, 0.00782},    // vector
            {3.93, 0.00313, 0.773, 0.0609, 0.1, 0.0922},  // two_vectors
            {3.39, 0.0262, 1.05, 0.0508, 0.1, 0.1},       // outer
            {8.86, 0.332, 0.00166, 0.0577, 0.1, 0.202},   // narrow
            {3.21, 1.22, 1.26, 0.0485, 0.114, 14.7},      // tiny_batched
            {3.4, 1.23, 1.14, 0.0442, 0.000774, 16.3},    // batched
            {3.21, 1.27, 1.2, 0.0425, 0.1, 15.9},         // shallow
            {8.77, 1.43, 0.041, 0.0555, 0.1, 0.256},      // deep
            {9.66, 1.22, 1.8, 0.0408, 0.1, 1.84},         // other
        },
    .c_factor = 1.28,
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
