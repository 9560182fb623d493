// All that was measured on one kind of GPU. The built-in profiles are in builtin_profiles.h, and
// shim/config/profile_file.h reads others.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/gemm/fma_tiled/plan.h"
#include "kernels/gemm/fp32_dots/plan.h"
#include "kernels/gemm/fp32_shallow/plan.h"
#include "kernels/gemm/fp32_staged/plan.h"
#include "kernels/gemm/fp64_dots/plan.h"
#include "kernels/gemm/fp64_mma/plan.h"
#include "kernels/gemm/fp64_shallow/plan.h"
#include "kernels/gemm/fp64_tiled/plan.h"
#include "kernels/gemm/fp64_update/plan.h"
#include "kernels/gemm/half_wgmma/plan.h"
#include "kernels/gemm/residue_mma/plan.h"
#include "kernels/gemm/residue_wgmma/plan.h"
#include "kernels/gemm/split_direct/plan.h"
#include "kernels/gemm/split_direct_mma/plan.h"
#include "kernels/gemm/split_mma/plan.h"
#include "kernels/gemm/split_wgmma/plan.h"
#include "kernels/gemm/tf32_wgmma/plan.h"
#include "kernels/gpus/hurdles.h"
#include "kernels/gpus/level3_models.h"
#include "kernels/gpus/vendor_model.h"

// A row here gives a kernel's Model its place in CostModels and in a profile's file, and has it fitted.
// clang-format off
#define GEMMSHIM_MODELLED_KERNELS(ROW) \
  ROW(split_wgmma) \
  ROW(split_direct) \
  ROW(fp64_mma) \
  ROW(fp64_dots) \
  ROW(fp64_shallow) \
  ROW(fma_tiled) \
  ROW(fp64_tiled) \
  ROW(fp64_update) \
  ROW(split_mma) \
  ROW(split_direct_mma) \
  ROW(fp32_staged) \
  ROW(fp32_dots) \
  ROW(fp32_shallow) \
  ROW(tf32_wgmma) \
  ROW(half_wgmma) \
  ROW(residue_wgmma) \
  ROW(residue_mma)
// clang-format on

namespace gemmshim {

// The constants that `gemmshim calibrate` fits. Each model is a struct of doubles.
struct CostModels {
  VendorModel vendor;
  VendorModel complex_vendor;
  Tf32VendorModel tf32_vendor;
  HalfVendorModel half_vendor;
  DoubleVendorModel double_vendor;
  DoubleVendorModel complex_double_vendor;
#define GEMMSHIM_MEMBER(name) name::Model name;
  GEMMSHIM_MODELLED_KERNELS(GEMMSHIM_MEMBER)
#undef GEMMSHIM_MEMBER
  Level3Model level3;
  Level3VendorModel level3_vendor;
};

// Calls `visit` with the name and the model of cuBLAS's time for such a product.
constexpr auto with_vendor_model(const CostModels& models, const GemmProblem& problem, auto visit) {
  if (is_half(problem.a.type)) return visit("half_vendor", models.half_vendor);
  if (problem.type == Type::f64) return visit("double_vendor", models.double_vendor);
  if (problem.type == Type::c64) return visit("complex_double_vendor", models.complex_double_vendor);
  if (problem.type == Type::c32) return visit("complex_vendor", models.complex_vendor);
  return problem.allows_tf32 ? visit("tf32_vendor", models.tf32_vendor) : visit("vendor", models.vendor);
}

constexpr double vendor_us(const CostModels& models, const GemmProblem& problem, const DeviceInfo& device) {
  return with_vendor_model(
      models, problem, [&](std::string_view /*name*/, const auto& model) { return vendor_us(model, problem, device); });
}

// Its name in for_each_model().
constexpr std::string_view vendor_model_of(const GemmProblem& problem) {
  return with_vendor_model({}, problem, [](std::string_view name, const auto& /*model*/) { return name; });
}

// A model's members, in order.
template <class Model>
using Constants = std::array<double, sizeof(Model) / sizeof(double)>;

template <class Model>
std::vector<double> constants_of(const Model& model) {
  const auto constants = std::bit_cast<Constants<Model>>(model);
  return {constants.begin(), constants.end()};
}

template <class Model>
Model model_of(std::span<const double> given) {
  Constants<Model> constants{};
  std::copy_n(given.begin(), constants.size(), constants.begin());
  return std::bit_cast<Model>(constants);
}

// The text is held in place: a pointer would cost a relocation in every process that preloads the shim.
struct GpuProfile {
  char chip[8];   // the word of the driver's name that tells it apart, and its name for `explain --gpu`
  char name[96];  // as the driver gave it
  int compute_capability;
  int sm_count;
  double memory_bytes_per_us;
  // How far our estimate must be ahead of cuBLAS's, where both run near the speed of memory.
  double matrix_by_vector_lead;
  CostModels models;

  // The rest is as on the built-in cards unless calibration says otherwise.
  bool slow_fp64 = false;
  KernelSet left_out = 0;
  CacheScale cache;
  // What a call to cuBLAS takes on a fast host, where a size is 1 and where none is. The fastest took 5.1 and 7.3.
  std::array<double, 2> vendor_host_us{5.2, 8};
  double turn_us = 5;  // in a graph, a call with scratch has two more kernels to take its turn
  bool has_hurdles = false;
  Hurdles hurdles;
};

// These two visit each list of doubles, with its name.
void for_each_model(auto& models, auto visit) {
  visit("vendor", models.vendor);
  visit("complex_vendor", models.complex_vendor);
  visit("tf32_vendor", models.tf32_vendor);
  visit("half_vendor", models.half_vendor);
  visit("double_vendor", models.double_vendor);
  visit("complex_double_vendor", models.complex_double_vendor);
#define GEMMSHIM_VISIT(name) visit(#name, models.name);
  GEMMSHIM_MODELLED_KERNELS(GEMMSHIM_VISIT)
#undef GEMMSHIM_VISIT
  visit("level3", models.level3);
  visit("level3_vendor", models.level3_vendor);
}

void for_each_hurdle_list(auto& hurdles, auto visit) {
  visit("single", hurdles.single);
  visit("doubles", hurdles.doubles);
  visit("tf32", hurdles.tf32);
  visit("half", hurdles.half);
  visit("residues", hurdles.residues);
  visit("level3", hurdles.level3);
  visit("reduction", hurdles.reduction);
}

// It points to the profile.
constexpr DeviceInfo device_of(const GpuProfile& gpu) {
  return {gpu.compute_capability, gpu.sm_count, gpu.memory_bytes_per_us, &gpu, gpu.slow_fp64, gpu.left_out, gpu.cache};
}

std::span<const GpuProfile> gpu_profiles();

// `name` is the driver's, which shows the board and any MIG slice.
DeviceInfo describe_device(std::string_view name, int compute_capability, int sm_count);

// What GEMMSHIM_PORTABLE makes of a card: an sm_80 with slow FP64 that was never measured.
DeviceInfo describe_as_portable(int compute_capability, int sm_count);

// A GPU with no profile still needs plans, and takes the first profile's.
const CostModels& models_of(const DeviceInfo& device);

}  // namespace gemmshim
