#include "tools/gemmshim/calibrate/real_card.h"

#include <fmt/core.h>

#include "reference/level3_promise.h"
#include "tools/gemmshim/calibrate/stopwatch.h"
#include "tools/gemmshim/frame/failure.h"
#include "tools/gemmshim/frame/files.h"
#include "tools/gemmshim/replay/reduction_operands.h"
#include "tools/measure/level3_call.h"
#include "tools/measure/level3_operands.h"
#include "tools/measure/race.h"
#include "tools/measure/reduction_call.h"

namespace gemmshim::calibrate {
namespace {

// Held to the rules that need no statistics.
constexpr DataKind kWhileTiming = DataKind::constant;

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  return free;
}

double steady_us(const std::function<void()>& call) {
  return alternate({&call, 1}, synchronize, {.rounds = 3, .settle_ms = 25})[0].microseconds().median;
}

double flops_per_us(Cublas& cublas, Type type) {
  constexpr std::int64_t kSide = 2048;
  const GemmOperands operands({in_type(type, with_dense_layout(GemmProblem{.m = kSide, .n = kSide, .k = kSide}))});
  return 2.0 * kSide * kSide * kSide / steady_us(cublas.prepare(operands.problem()));
}

std::vector<Timed> unless_short_of_memory(const std::function<std::vector<Timed>()>& work) try {
  return work();
} catch (const std::bad_alloc&) {
  release_freed_memory();
  return {};
}

}  // namespace

std::string fault_in(std::string_view kernel, const std::string& call, const std::function<std::string()>& work) {
  std::string fault;
  try {
    fault = work();
  } catch (const std::runtime_error& error) {
    fault = error.what();
    if (cudaDeviceSynchronize() != cudaSuccess) {
      throw BadInput(fmt::format("the GPU failed while {} ran {}: {}{}", kernel, call, fault,
                                 kernel_bit(kernel) == 0 ? "" : fmt::format("; try --without {}", kernel)));
    }
  }
  return fault.empty() ? fault : call + ": " + fault;
}

RealCard::RealCard()
    : runner_(beside_command(kKernelLibraryFile)),
      scratch_(std::make_shared<DeviceBuffer>(std::min(kDefaultScratchCap, free_bytes() / 4 >> 20 << 20))) {}

double RealCard::now_seconds() { return 1e-6 * steady_now_us(); }

Rates RealCard::rates() {
  int device = 0;
  int cache_bytes = 0;
  check(cudaGetDevice(&device), "looking for a GPU");
  check(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, device), "asking for the cache's size");
  Rates rates{.cache_bytes = static_cast<double>(std::max(cache_bytes, 1 << 20)),
              .free_bytes = static_cast<double>(free_bytes())};
  const std::size_t half = scratch_->bytes() / 2;
  const auto copy = [&] {
    check(cudaMemcpyAsync(scratch_->data<char>() + half, scratch_->data(), half, cudaMemcpyDeviceToDevice, nullptr),
          "copying on the GPU");
  };
  rates.memory_bytes_per_us = static_cast<double>(2 * half) / steady_us(copy);
  rates.fp32_flops_per_us = flops_per_us(cublas_, Type::f32);
  rates.fp64_flops_per_us = flops_per_us(cublas_, Type::f64);
  return rates;
}

// `try_once` makes a call on fresh output, and gives what is wrong with its result. That also loads the call's code.
template <class Problem>
std::vector<Timed> RealCard::time_each(const Problem& problem, std::span<const Entry<Problem>> entries,
                                       const std::function<void()>& vendor_call, const std::string& call_name,
                                       auto try_once) {
  constexpr double kBurstUs = 200;
  constexpr double kLongUs = 500;
  std::vector<Timed> times;
  for (const auto& [kernel, plan, estimated_us] : entries) {
    // Under a smaller cap than the shim's, a kernel may have no room for this call.
    if (kernel != nullptr && !runner_.accepts(*kernel, problem, scratch_->bytes())) return {};
    const std::function<void()> call =
        kernel != nullptr ? runner_.prepare_plan(*kernel, problem, plan, scratch_, scratch_->bytes()) : vendor_call;
    const int count =
        estimated_us > kLongUs ? 1 : static_cast<int>(std::clamp(kBurstUs / std::max(estimated_us, 1.0), 2.0, 16.0));
    Timed timed;
    const std::string fault = fault_in(kernel != nullptr ? kernel->name : "cuBLAS", call_name, [&] {
      std::string wrong = try_once(call);
      if (wrong.empty()) timed = time_burst(call, count);
      return wrong;
    });
    times.push_back({timed.gpu_us, timed.host_us, fault});
  }
  return times;
}

std::vector<Timed> RealCard::time(const GemmProblem& shape, std::span<const Entry<GemmProblem>> entries,
                                  const DeviceInfo& device) {
  runner_.assume(device);
  return unless_short_of_memory([&] {
    GemmOperands operands({shape});
    const DeviceReference reference(operands.plain(), Coverage::glance);
    return time_each(operands.problem(), entries, cublas_.prepare(operands.problem()), shape_name(shape),
                     [&](const std::function<void()>& call) {
                       operands.restore_output();
                       call();
                       return describe(check_promise(kWhileTiming, shape.k, reference.errors(), {}));
                     });
  });
}

// A call that overwrites B is repeated on its own result, which a few calls leave well within range.
std::vector<Timed> RealCard::time(const Level3Problem& shape, std::span<const Entry<Level3Problem>> entries,
                                  const DeviceInfo& device) {
  runner_.assume(device);
  return unless_short_of_memory([&] {
    Level3Operands operands({.problem = shape, .in_place = Random(shape.m + shape.n).one_in(2)});
    std::optional<Errors> of_vendor;
    return time_each(operands.problem(), entries, prepare_level3(Door::vendor, cublas_.handle(), operands.problem()),
                     shape_name(shape), [&](const std::function<void()>& call) {
                       operands.restore_output();
                       call();
                       const Errors errors = operands.judge(Coverage::glance).wait();
                       if (!of_vendor) of_vendor = errors;
                       operands.restore_output();
                       return describe(check_promise(kWhileTiming, operands.before(), errors, *of_vendor));
                     });
  });
}

// With the result on the device, where we gain least: for one on the host we also spare cuBLAS's wait.
std::vector<Timed> RealCard::time(const ReductionProblem& shape, std::span<const Entry<ReductionProblem>> entries,
                                  const DeviceInfo& device) {
  runner_.assume(device);
  return unless_short_of_memory([&] {
    const replay::ReductionOperands operands({.problem = shape, .result_on_device = true});
    return time_each(operands.problem(), entries, prepare_reduction(cublas_, operands.problem(), true),
                     symbol_of(shape), [](const std::function<void()>& call) {
                       call();
                       return std::string();
                     });
  });
}

}  // namespace gemmshim::calibrate
