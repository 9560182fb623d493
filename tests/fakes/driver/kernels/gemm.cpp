// Every GEMM kernel of the registry as plain loops in FP64. One that asks for scratch ends the process if its counters
// are not zero, or if anything else writes to its scratch between its two launches. A problem that allows TF32 has its
// operands rounded to that.
//
// FAKE_KERNELS_FAULT plants a fault: `refuse` or `fail` a launch, one wrong `edge` entry, or `tf32` inputs.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/launch.h"
#include "kernels/registry.h"
#include "reference/half.h"
#include "tests/fakes/driver/fake_cuda.h"
#include "tests/fakes/driver/kernels/turns.h"

namespace gemmshim {
namespace {

std::string_view planted_fault() {
  const char* fault = std::getenv("FAKE_KERNELS_FAULT");
  return fault == nullptr ? "" : fault;
}

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "fake kernels: %s\n", what);
  std::abort();
}

double to_tf32(double value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(value)) + 0x1000U) & ~0x1FFFU);
}

double activate(Activation activation, double x) {
  if (activation == Activation::relu) return x < 0 ? 0 : x;
  if (activation == Activation::none) return x;
  return 0.5 * x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

// T is the type of the scalars, and of any matrix but a 16-bit one. Wide is that of a sum.
template <class T>
std::int64_t entry_bytes(const Matrix& matrix) {
  return is_half(matrix.type) ? 2 : sizeof(T);
}

template <class T, class Wide>
Wide value_at(const void* place, const Matrix& matrix) {
  if (is_half(matrix.type)) return HalfFormat(matrix.type).value_of(*static_cast<const std::uint16_t*>(place));
  return *static_cast<const T*>(place);
}

template <class T, class Wide>
void set_value_at(void* place, const Matrix& matrix, Wide value) {
  if (is_half(matrix.type)) {
    *static_cast<std::uint16_t*>(place) = HalfFormat(matrix.type).bits_of(std::real(value));
  } else {
    *static_cast<T*>(place) = static_cast<T>(value);
  }
}

template <class T, class Wide>
void multiply_one(const GemmProblem& p, std::int64_t item) {
  constexpr bool kComplex = !std::is_same_v<Wide, double>;
  const auto scalar = [](const Scalar& s) -> Wide {
    if (s.device != nullptr) return *static_cast<const T*>(s.device);
    if constexpr (kComplex) return {s.real, s.imag};
    return s.real;
  };
  const auto place = [&](const Matrix& matrix, std::int64_t row, std::int64_t column) {
    const auto* data = static_cast<const std::byte*>(
        p.pointer_arrays ? static_cast<const void* const*>(matrix.data)[item] : matrix.data);
    const std::int64_t index = matrix.transposed() ? column + row * matrix.ld : row + column * matrix.ld;
    return const_cast<std::byte*>(data) +
           ((p.pointer_arrays ? 0 : item * matrix.stride) + index) * entry_bytes<T>(matrix);
  };
  const auto at = [&](const Matrix& matrix, std::int64_t row, std::int64_t column) {
    return value_at<T, Wide>(place(matrix, row, column), matrix);
  };
  const auto input = [&, tf32 = p.allows_tf32 || planted_fault() == "tf32"](const Matrix& matrix, std::int64_t row,
                                                                            std::int64_t column) {
    const Wide value = at(matrix, row, column);
    if constexpr (kComplex) {
      return matrix.conjugated() ? std::conj(value) : value;
    } else {
      return tf32 ? to_tf32(value) : value;
    }
  };
  const Wide alpha = scalar(p.alpha);
  const Wide beta = scalar(p.beta);
  const std::int64_t depth = alpha == 0.0 ? 0 : p.k;
  std::vector<Wide> a(p.m * depth);
  for (std::int64_t i = 0; i < p.m * depth; ++i) a[i] = input(p.a, i % p.m, i / p.m);
  for (std::int64_t j = 0; j < p.n; ++j) {
    std::vector<Wide> sums(p.m);
    for (std::int64_t l = 0; l < depth; ++l) {
      const Wide b = input(p.b, l, j);
      for (std::int64_t i = 0; i < p.m; ++i) sums[i] += a[l * p.m + i] * b;
    }
    for (std::int64_t i = 0; i < p.m; ++i) {
      Wide result = (p.k == 0 ? 0 : alpha * sums[i]) + (beta == 0.0 ? 0 : beta * at(p.c, i, j));
      if (p.bias.data != nullptr)
        result += value_at<T, Wide>(
            static_cast<const std::byte*>(p.bias.data) + (item * p.bias.stride + i) * entry_bytes<T>(p.d), p.d);
      if constexpr (!kComplex) result = activate(p.activation, result);
      set_value_at<T>(place(p.d, i, j), p.d, result);
    }
  }
  if (p.m > 0 && p.n > 0 && planted_fault() == "edge")
    set_value_at<T>(place(p.d, p.m - 1, p.n - 1), p.d, at(p.d, p.m - 1, p.n - 1) + 1.0);
}

void multiply(const GemmProblem& problem) {
  for (std::int64_t item = 0; item < problem.batch; ++item) {
    with_type<GemmProblem::kTypes>(problem.type, [&]<class T>(T) {
      if constexpr (std::is_same_v<T, ComplexFloat>) {
        multiply_one<std::complex<float>, std::complex<double>>(problem, item);
      } else if constexpr (std::is_same_v<T, ComplexDouble>) {
        multiply_one<std::complex<double>, std::complex<double>>(problem, item);
      } else {
        multiply_one<T, double>(problem, item);
      }
    });
  }
}

LaunchStatus launch_gemm(std::string_view launcher, const GemmProblem& problem, const Launch& launch) {
  static std::atomic<std::uint32_t> last_token;
  if (planted_fault() == "refuse") return LaunchStatus::refused;
  if (planted_fault() == "fail") return LaunchStatus::failed;
  const GemmKernel& kernel = *std::ranges::find(kernels_for<GemmProblem>(), launcher, &GemmKernel::launcher);
  const Fit fit = kernel.fit(problem, launch.device, launch.scratch_cap);
  require(fit.accepted(), "the kernel declines this problem");
  const bool has_padding = kernel.name == "split_direct";
  require(has_padding || launch.plan == fit.plan, "the plan is not this problem's");
  const std::span scratch(static_cast<std::uint32_t*>(launch.scratch), fit.scratch_bytes / 4);
  const std::uint32_t token = ++last_token;
  const auto fill = [scratch, token, counters = launch.counters, turn = launch.turn] {
    if (fake_turns::missed(turn)) return;
    require(std::count(counters, counters + kCounterCount, 0U) == kCounterCount, "the counters are not zero");
    std::ranges::fill(scratch, token);
  };
  const auto product = [scratch, token, problem, turn = launch.turn] {
    if (fake_turns::missed(turn)) return;
    require(static_cast<std::size_t>(std::ranges::count(scratch, token)) == scratch.size(), "scratch was shared");
    multiply(problem);
  };
  require(reinterpret_cast<std::uintptr_t>(launch.scratch) % kScratchAlignment == 0, "scratch is misaligned");
  if (!scratch.empty() && fake_cuda_launch(launch.stream, "pack", fill) != CUDA_SUCCESS) return LaunchStatus::refused;
  const bool launched = fake_cuda_launch(launch.stream, kernel.launcher, product) == CUDA_SUCCESS;
  return launched ? LaunchStatus::enqueued : LaunchStatus::refused;
}

bool end_turn(const GemmProblem& problem, const Launch& launch) {
  return fake_turns::end(launch, [problem] { multiply(problem); });
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT const TurnKernels<GemmProblem> gemmshim_gemm_turns{fake_turns::load, fake_turns::take_for,
                                                                          end_turn, fake_turns::abandon};

#define FAKE_GEMM_LAUNCHER(name)                                                                        \
  GEMMSHIM_KERNEL_EXPORT LaunchStatus name(const GemmProblem* problem, const Launch* launch) noexcept { \
    return launch_gemm(#name, *problem, *launch);                                                       \
  }
#include "gemm_launchers.inc"

}  // namespace gemmshim
