// The table of kernels. Host code only, so routes can be decided and explained without loading CUDA.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "kernels/launch.h"

namespace gemmshim {

// How a kernel multiplies. Pedantic calls and `fma-only` get only the first.
enum class Arithmetic : std::uint8_t {
  fma,        // multiply-adds in the problem's own type, or a wider one
  split,      // FP32 by guarded products of 16-bit pieces
  residues,   // FP64 by guarded, exact products of 8-bit residues
  one_piece,  // TF32's accuracy by one guarded FP16 product
  half,       // 16-bit operands as they are, with sums in FP32
};

// Why a kernel cannot take a problem. It would run one that is `too_small`, but less accurately than cuBLAS.
enum class Decline : std::uint8_t {
  none,
  arithmetic,
  architecture,
  element_type,
  left_out,
  too_small,
  shape,
  scratch_cap
};

// What a kernel answers when offered a problem. Only the scratch size depends on the cap.
struct Fit {
  Decline decline = Decline::none;
  std::size_t scratch_bytes = 0;  // never above the cap
  double estimated_us = 0;        // for GEMM, by the kernel's own cost model
  AnyPlan plan{};

  [[nodiscard]] constexpr bool accepted() const { return decline == Decline::none; }
  [[nodiscard]] constexpr bool accepted_with_any_scratch() const {
    return accepted() || decline == Decline::scratch_cap;
  }
};

// A range of compute capabilities, both ends included.
struct Architectures {
  int oldest;
  int newest = std::numeric_limits<int>::max();
  int but_not = 0;
  bool needs_fast_fp64 = false;
  bool wherever_fp64_is_slow = false;  // even on `but_not`, whose own kernels sum floats in FP64

  // For a kernel that sums floats in FP64. It still takes doubles where FP64 is slow, since cuBLAS is as slow with
  // them, and floats on Turing, which has no portable kernel to take them instead.
  [[nodiscard]] constexpr Architectures with_fast_fp64() const { return {oldest, newest, but_not, true}; }

  [[nodiscard]] constexpr bool suit(const DeviceInfo& device, Type type) const {
    const int capability = device.compute_capability;
    if (needs_fast_fp64 && device.slow_fp64 && capability >= 80 && is_single(type)) return false;
    return oldest <= capability && capability <= newest &&
           (capability != but_not || (wherever_fp64_is_slow && device.slow_fp64));
  }
};

inline constexpr Architectures kHopper{90, 90};
inline constexpr Architectures kFromTuring{75};
inline constexpr Architectures kPortable{.oldest = 80, .but_not = 90};  // Hopper has kernels of its own
inline constexpr Architectures kPortableOrSlowFp64{.oldest = 80, .but_not = 90, .wherever_fp64_is_slow = true};

template <class Problem>
struct Kernel {
  std::string_view name;
  Arithmetic arithmetic;
  Architectures architectures;
  TypeSet types;
  Fit (*fit_shape)(const Problem&, const DeviceInfo&, std::size_t scratch_cap);  // assumes that it is eligible
  const char* launcher;  // its Launcher<Problem> in libgemmshim_kernels.so
  // Where the user names this kernel for a problem that is too small for it, the first of these that takes it.
  std::array<std::string_view, 3> substitutes{};
  bool takes_structure = false;  // it can compute just one triangle of D
  // In these types it does nothing after a missed turn, as every kernel with scratch must. Level 3 takes no others.
  TypeSet heeds_turn = arithmetic != Arithmetic::fma ? types : 0;

  [[nodiscard]] Fit fit(const Problem& problem, const DeviceInfo& device, std::size_t scratch_cap,
                        bool allow_split = true) const {
    const Decline decline = eligible(*this, demand_of(problem), device, allow_split);
    return decline == Decline::none ? fit_shape(problem, device, scratch_cap) : Fit{decline};
  }
};

// 0 for a name that no kernel has.
KernelSet kernel_bit(std::string_view name);

// The only filter of kernels. Without `allow_split` it leaves those of plain multiply-adds.
template <class Problem>
constexpr Decline eligible(const Kernel<Problem>& kernel, const Demand& demand, const DeviceInfo& device,
                           bool allow_split = true) {
  if (kernel.arithmetic != Arithmetic::fma && !allow_split) return Decline::arithmetic;
  if (kernel.arithmetic == Arithmetic::one_piece && !demand.allows_tf32) return Decline::arithmetic;
  if (!kernel.architectures.suit(device, demand.type)) return Decline::architecture;
  if (!contains(kernel.types, demand.type)) return Decline::element_type;
  if (device.left_out != 0 && (device.left_out & kernel_bit(kernel.name)) != 0) return Decline::left_out;
  return demand.structured && !kernel.takes_structure ? Decline::shape : Decline::none;
}

using GemmKernel = Kernel<GemmProblem>;
using Level3Kernel = Kernel<Level3Problem>;
using ReductionKernel = Kernel<ReductionProblem>;

inline constexpr std::size_t kMostKernels = 32;  // of one operation

template <class Problem>
std::span<const Kernel<Problem>> kernels_for();

// Null if there is none of that name.
template <class Problem>
const Kernel<Problem>* find_kernel(std::string_view name) {
  const auto row = std::ranges::find(kernels_for<Problem>(), name, &Kernel<Problem>::name);
  return row == kernels_for<Problem>().end() ? nullptr : &*row;
}

}  // namespace gemmshim
