// The cost models of level 3, which calibration fits.
#pragma once

#include "kernels/gemm/common/cost.h"
#include "kernels/problem/level3.h"

namespace gemmshim {

// f32, c32, f64 and c64 are 0 to 3.
constexpr int level3_type_index(Type type) { return (is_double(type) ? 2 : 0) + parts_of(type) - 1; }

// Times of our steps that are not products, in microseconds.
struct Level3Model {
  // For each 32 real rows.
  struct OfSweep {
    double solve_us;
    double unit_solve_us;
    double multiply_us;
    double wider_us;     // more, each time that the width of its strips is doubled
    double crowding_us;  // more, for each further block of an SM and each of its warps
  };

  double launch_us;
  double merge_factor;  // times its bytes at the speed of memory
  double sweep_us;
  OfSweep sweeps[4];      // by type
  double host_launch_us;  // what the host needs for each kernel
};

// How long cuBLAS 13.1 takes on a good day. Its sums are seldom divided, so few blocks may have to go down all of k.
struct Level3VendorModel {
  struct OfKind {
    double launch_us;
    double depth_ns;  // for each term of a sum after 32, where too few blocks run to hide it
    double entry_ps;  // for each entry of the m x n result
    double term_ps;   // and for each of its terms
  };

  OfKind kinds[4][6];        // by type: rank-k updates, rank-2k updates, SYMM, TRMM, TRSM, unit TRSM
  double fast_solve_factor;  // it has a faster kernel for a unit lower triangle, transposed and on the left
};

constexpr double vendor_us(const Level3VendorModel& model, const Level3Problem& p, const DeviceInfo& /*device*/) {
  const int kind = is_rank_update(p.routine)  ? (is_rank_2k(p.routine) ? 1 : 0)
                   : is_triangular(p.routine) ? (p.routine == Level3::trmm ? 3
                                                 : p.unit_diagonal         ? 5
                                                                           : 4)
                                              : 2;
  const Level3VendorModel::OfKind& costs = model.kinds[level3_type_index(p.type)][kind];
  const bool fast_solve = p.routine == Level3::trsm && p.left && !p.upper && p.a.transposed() && p.unit_diagonal;
  // It solves for a few right-hand sides one by one, and for one much faster than we do.
  const double few_sides = p.routine == Level3::trsm ? std::min(real(p.left ? p.n : p.m) / 8, 1.0) : 1;
  const double factor = few_sides * (fast_solve ? model.fast_solve_factor : 1);
  const double depth = real(depth_of(p));
  return costs.launch_us + overlapped(1e-6 * real(p.m) * real(p.n) * (costs.entry_ps + costs.term_ps * depth),
                                      1e-3 * costs.depth_ns * std::max(depth - 32, 0.0) * factor);
}

}  // namespace gemmshim
