#include "kernels/registry.h"

#include <numeric>

#include "kernels/gpus/profile.h"
#include "kernels/level3/plan.h"
#include "kernels/reduce/reduce_plan.h"

namespace gemmshim {
namespace {

using enum Arithmetic;

constexpr Architectures kFromAmpere{80};
constexpr TypeSet kFp32 = type_set(Type::f32);

// For a kernel that has a cost model in the GPU's profile. Flattened, so that what all plans share is worked out once.
template <auto kModel>
[[gnu::flatten]] Fit modelled(const GemmProblem& problem, const DeviceInfo& device, std::size_t scratch_cap) {
  return fit(models_of(device).*kModel, problem, device, scratch_cap);
}
#define MODELLED(name) modelled<&CostModels::name>, "gemmshim_launch_" #name

template <class Problem>
constexpr auto kKernels = nullptr;

template <>
constexpr auto kKernels<GemmProblem> = std::to_array<GemmKernel>({
    {"split_wgmma",
     split,
     kHopper,
     kSingleTypes,
     MODELLED(split_wgmma),
     {"split_direct", "fma_tiled", "fp64_mma"},
     true},
    {"split_direct", split, kHopper, kFp32, MODELLED(split_direct)},
    {"fp64_mma", fma, kHopper, fp64_mma::kTypes, MODELLED(fp64_mma), {"fp64_shallow"}, false, fp64_mma::kTypes},
    {"fp64_dots", fma, kHopper, fp64_dots::kTypes, MODELLED(fp64_dots)},
    {"fp64_shallow",
     fma,
     kFromTuring.with_fast_fp64(),
     fp64_shallow::kTypes,
     MODELLED(fp64_shallow),
     {},
     false,
     kDoubleTypes},
    {"fp64_tiled",
     fma,
     kFromAmpere,
     fp64_tiled::kTypes,
     MODELLED(fp64_tiled),
     {"fp64_mma", "fp64_shallow"},
     true,
     fp64_tiled::kTypes},
    {"fp64_update", fma, kHopper, kFp32, MODELLED(fp64_update)},
    {"split_mma",
     split,
     kPortable,
     kSingleTypes,
     MODELLED(split_mma),
     {"split_direct_mma", "fp32_shallow", "fp32_staged"},
     true},
    {"split_direct_mma", split, kPortable, kFp32, MODELLED(split_direct_mma)},
    {"fp32_staged",
     fma,
     kPortableOrSlowFp64,
     fp32_staged::kTypes,
     MODELLED(fp32_staged),
     {"fp32_shallow"},
     false,
     fp32_staged::kTypes},
    {"fp32_dots", fma, kPortableOrSlowFp64, fp32_dots::kTypes, MODELLED(fp32_dots), {"fp32_shallow"}},
    {"fp32_shallow",
     fma,
     kPortableOrSlowFp64,
     fp32_shallow::kTypes,
     MODELLED(fp32_shallow),
     {},
     false,
     fp32_shallow::kTypes},
    {"fma_tiled", fma, kFromTuring, kFp32, MODELLED(fma_tiled)},
    {"tf32_wgmma", one_piece, kHopper, kFp32, MODELLED(tf32_wgmma), {"split_direct", "fma_tiled", "fp64_mma"}},
    {"half_wgmma", half, kHopper, kHalfTypes, MODELLED(half_wgmma)},
    {"residue_wgmma",
     Arithmetic::residues,
     kHopper,
     kDoubleTypes,
     MODELLED(residue_wgmma),
     {"fp64_mma", "fp64_shallow"},
     true},
    {"residue_mma", Arithmetic::residues, kPortable, kDoubleTypes, MODELLED(residue_mma), {"fp64_shallow"}, true},
});

template <>
constexpr auto kKernels<Level3Problem> = std::to_array<Level3Kernel>({
    {"level3_split", split, kFromAmpere, kSingleTypes, level3::fit_split, "gemmshim_launch_level3", {"level3_fma"}},
    {"level3_fma", fma, kFromAmpere, Level3Problem::kTypes, level3::fit_fma, "gemmshim_launch_level3"},
    {"level3_residues",
     residues,
     kFromAmpere,
     kDoubleTypes,
     level3::fit_split,
     "gemmshim_launch_level3",
     {"level3_fma"}},
});

template <>
constexpr auto kKernels<ReductionProblem> = std::to_array<ReductionKernel>({
    {"reduce_one_launch", fma, kFromTuring, ReductionProblem::kTypes, reduce::fit, "gemmshim_launch_reduce"},
});

}  // namespace

template <class Problem>
std::span<const Kernel<Problem>> kernels_for() {
  constexpr TypeSet kPassedOn = Problem::kTypes | (std::is_same_v<Problem, GemmProblem> ? kHalfTypes : 0);
  static_assert(std::ranges::all_of(kKernels<Problem>, [](auto& row) { return (row.types & ~kPassedOn) == 0; }),
                "the shim passes on no other type");
  static_assert(kKernels<Problem>.size() <= kMostKernels);
  return kKernels<Problem>;
}

KernelSet kernel_bit(std::string_view name) {
#define COUNT(Name) kKernels<Name##Problem>.size(),
  constexpr std::array kCounts{GEMMSHIM_OPERATIONS(COUNT)};
  static_assert(std::accumulate(kCounts.begin(), kCounts.end(), std::size_t{0}) <=
                std::numeric_limits<KernelSet>::digits);
  KernelSet found = 0;
  int index = 0;
  for_each_operation([&]<class Problem>(const Problem&) {
    for (const Kernel<Problem>& kernel : kKernels<Problem>) found |= KernelSet{kernel.name == name} << index++;
  });
  return found;
}

#define INSTANTIATE(Name) template std::span<const Kernel<Name##Problem>> kernels_for();
GEMMSHIM_OPERATIONS(INSTANTIATE)

}  // namespace gemmshim
