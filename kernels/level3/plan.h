// Host-side choices of the level-3 layer: the recipe, each product's kernel, and how scratch is divided.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "kernels/problem/level3.h"
#include "kernels/registry.h"

namespace gemmshim::level3 {

// With the problem and the GPU, this fixes the bits. All but the first are for rank updates.
struct Plan {
  int allow_split = 0;  // or in FP64, residues
  int triangle = 0;     // the products skip the other triangle
  int buffered = 0;
};

// The start of scratch. The products get the rest.
struct Buffer {
  const void* data = nullptr;
  std::int64_t lines = 0;  // of a symmetric A, of TRMM's sums, or of each side of a square of sums
  std::size_t bytes = 0;
};

inline constexpr int kBufferLineStep = 8;

// It takes at most half of the cap, unless even its least size is more.
Buffer buffer_under(std::size_t scratch_cap, const Level3Problem& problem, const Plan& plan);

struct Chosen {
  const GemmKernel* kernel = nullptr;
  Fit fit{Decline::shape};
  std::optional<std::uint64_t> loaded_in{};  // the context that has its code
};

// The fastest kernel for each product, whatever the cap. It remembers the last few: a call has few shapes, many times
// over, and running the cost models takes longer than a launch.
class ProductKernels {
 public:
  Chosen& for_product(const GemmProblem& product, const Plan& plan, const DeviceInfo& device, std::size_t scratch_cap);

 private:
  using Key = std::tuple<std::int64_t, std::int64_t, std::int64_t, Type, Op, Op, Structure, bool, bool, bool, int,
                         DeviceInfo, std::size_t>;
  static constexpr std::size_t kRemembered = 32;

  std::size_t count_ = 0;
  std::array<std::pair<Key, Chosen>, kRemembered> known_;
};

Fit fit_fma(const Level3Problem& problem, const DeviceInfo& device, std::size_t scratch_cap);
Fit fit_split(const Level3Problem& problem, const DeviceInfo& device, std::size_t scratch_cap);

}  // namespace gemmshim::level3
