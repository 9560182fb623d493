// How long cuBLAS 13.1's products take on the GPU on a good day. These are fitted like the kernels' models (see
// kernels/gemm/common/cost.h), but with too high a guess counting threefold.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/gemm/common/cost.h"
#include "kernels/integer_math.h"
#include "kernels/problem/alignment.h"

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

// SGEMM or CGEMM.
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

// SGEMM with TF32 allowed. Tensor cores read TF32 only along k, so the other layouts are transposed on the way.
struct Tf32VendorModel {
  VendorModel aligned;
  VendorModel unaligned;
  double layout_factors[4];  // on the time of an aligned product's term: NN, TN, NT and TT
};

// FP16 or BF16, where a leading dimension keeps cuBLAS from its fastest kernels.
struct HalfVendorModel {
  VendorModel::OfKind by_alignment[3];  // 1, 2 or 4 entries
  double c_factor;
};

// DGEMM or ZGEMM, of the sizes that the residue kernels take.
struct DoubleVendorModel {
  VendorModel::OfKind costs;
  double c_factor;
};

// An index into HalfVendorModel::by_alignment. An aligned product counts as the nearest.
constexpr int alignment_class(const GemmProblem& problem) {
  return std::min(std::countr_zero(static_cast<unsigned>(ld_alignment(problem))), 2);
}

// cuBLAS's calls then cost the host less.
constexpr bool has_a_size_of_one(const GemmProblem& problem) {
  return std::min({problem.m, problem.n, problem.k}) == 1;
}

constexpr bool is_matrix_by_vector(const GemmProblem& problem) {
  return std::min(problem.m, problem.n) == 1 && problem.batch == 1;
}

constexpr double vendor_us(const VendorModel::OfKind& costs, double c_factor, const GemmProblem& problem,
                           const DeviceInfo& device) {
  const std::int64_t side = std::min(problem.m, problem.n) == 1 ? 1 : 32;
  const double entries = real(round_up(problem.m, side)) * real(round_up(problem.n, side)) * real(problem.batch);
  const double computing_us = 1e-6 * entries * (costs.entry_ps + costs.term_ps * real(round_up(problem.k, 8))) +
                              1e-3 * costs.matrix_ns * real(problem.batch - 1);
  const double reading_us = costs.memory_factor * operand_bytes(problem) / bytes_per_us(problem, device);
  const double c_us = c_factor * c_bytes(problem) / bytes_per_us(problem, device);
  return costs.launch_us + c_us + overlapped(computing_us, reading_us, 1e-3 * costs.depth_ns * real(problem.k));
}

// It has a kernel of its own for a few columns and a middling k, which runs at the speed of memory.
constexpr bool has_few_columns(const GemmProblem& problem) {
  return vendor_kind(problem) == VendorKind::shallow && problem.n <= 4 && problem.k >= 64 && !problem.a.transposed();
}

constexpr double vendor_us(const VendorModel& model, const GemmProblem& problem, const DeviceInfo& device) {
  const VendorModel::OfKind& costs = model.kinds[static_cast<int>(vendor_kind(problem))];
  if (has_few_columns(problem)) return costs.launch_us + memory_us(problem, device);
  return vendor_us(costs, model.c_factor, problem, device);
}

constexpr double vendor_us(const Tf32VendorModel& model, const GemmProblem& problem, const DeviceInfo& device) {
  const bool aligned = has_aligned_lds(problem);
  const VendorModel& by_kind = aligned ? model.aligned : model.unaligned;
  // These never go to tensor cores.
  if (std::min(problem.m, problem.n) == 1 || has_few_columns(problem)) return vendor_us(by_kind, problem, device);
  GemmProblem of_its_kind = problem;
  if (std::min(problem.m, problem.n) >= 256) of_its_kind.batch = 1;  // large matrices get the same tiles in a batch
  VendorModel::OfKind costs = by_kind.kinds[static_cast<int>(vendor_kind(of_its_kind))];
  if (aligned)
    costs.term_ps *= model.layout_factors[(problem.a.transposed() ? 1 : 0) + (problem.b.transposed() ? 2 : 0)];
  return vendor_us(costs, by_kind.c_factor, problem, device);
}

constexpr double vendor_us(const HalfVendorModel& model, const GemmProblem& problem, const DeviceInfo& device) {
  return vendor_us(model.by_alignment[alignment_class(problem)], model.c_factor, problem, device);
}

constexpr double vendor_us(const DoubleVendorModel& model, const GemmProblem& problem, const DeviceInfo& device) {
  return vendor_us(model.costs, model.c_factor, problem, device);
}

}  // namespace gemmshim
