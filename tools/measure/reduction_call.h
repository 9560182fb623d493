// cuBLAS's reductions, called from a description.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "kernels/problem/operations.h"
#include "tools/measure/cublas.h"

namespace gemmshim {

struct Routine {
  std::string_view name;  // as in BLAS, and in cuBLAS's symbols after "cublas"
  Reduction operation;
  Type type;
};

inline constexpr std::array<Routine, 18> kRoutines{{
    {"Sasum", Reduction::asum, Type::f32},
    {"Dasum", Reduction::asum, Type::f64},
    {"Scasum", Reduction::asum, Type::c32},
    {"Dzasum", Reduction::asum, Type::c64},
    {"Snrm2", Reduction::nrm2, Type::f32},
    {"Dnrm2", Reduction::nrm2, Type::f64},
    {"Scnrm2", Reduction::nrm2, Type::c32},
    {"Dznrm2", Reduction::nrm2, Type::c64},
    {"Sdot", Reduction::dot, Type::f32},
    {"Ddot", Reduction::dot, Type::f64},
    {"Isamax", Reduction::iamax, Type::f32},
    {"Idamax", Reduction::iamax, Type::f64},
    {"Cdotu", Reduction::dotu, Type::c32},
    {"Zdotu", Reduction::dotu, Type::c64},
    {"Cdotc", Reduction::dotc, Type::c32},
    {"Zdotc", Reduction::dotc, Type::c64},
    {"Icamax", Reduction::iamax, Type::c32},
    {"Izamax", Reduction::iamax, Type::c64},
}};

// Throws std::invalid_argument if there is none of that name.
const Routine& routine_named(std::string_view name);

// The `_v2` symbol for the problem, or its `_64` twin where `wide_index` is set.
std::string symbol_of(const ReductionProblem& problem);

// A function that makes the call, in whatever pointer mode and stream the handle then has.
std::function<cublasStatus_t()> prepare_reduction(Door door, cublasHandle_t handle, const ReductionProblem& problem);

// The same, but it throws if the call fails. This sets the handle's pointer mode.
std::function<void()> prepare_reduction(Cublas& cublas, const ReductionProblem& problem, bool result_on_device);

}  // namespace gemmshim
