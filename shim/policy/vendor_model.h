// How long cuBLAS 13.1's SGEMM takes on the GPU on a good day. It is fitted like the kernels' models (see
// kernels/gemm/cost.h), but with too high a guess counting threefold.
#pragma once

#include <algorithm>

#include "kernels/gemm/cost.h"
#include "kernels/gemm/integer_math.h"

namespace gemmshim {

struct VendorModel {
  double launch_us;
  double vector_launch_us;
  double dividing_k_us;
  double memory_factor;  // times one read of the operands
  double narrow_memory_factor;
  double vector_memory_factor;
  double entry_us;
  double term_us;
  double matrix_us;  // in a batch
};

inline constexpr VendorModel kVendorModel{3.29, 3.63, 6.32, 1.29, 0.0586, 1.09, 1.17e-06, 4.37e-08, 3.03e-06};

constexpr bool is_matrix_by_vector(const GemmProblem& problem) {
  return std::min(problem.m, problem.n) == 1 && problem.batch == 1;
}

constexpr double vendor_us(const VendorModel& model, const GemmProblem& problem, const DeviceInfo& device) {
  const double reading_us = operand_bytes(problem) / bytes_per_us(problem, device);
  if (is_matrix_by_vector(problem)) return model.vector_launch_us + model.vector_memory_factor * reading_us;
  const double memory_factor = std::min(problem.m, problem.n) <= 2 ? model.narrow_memory_factor : model.memory_factor;
  const double entries = real(round_up(problem.m, 32)) * real(round_up(problem.n, 32)) * real(problem.batch);
  const double computing_us =
      entries * (model.entry_us + model.term_us * real(round_up(problem.k, 8))) + model.matrix_us * real(problem.batch);
  return model.launch_us + (problem.k >= 512 && std::min(problem.m, problem.n) > 1 ? model.dividing_k_us : 0) +
         overlapped(computing_us, memory_factor * reading_us);
}

}  // namespace gemmshim
