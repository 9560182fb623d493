// Remembers the products that the built-in rules left to cuBLAS, so that a repeat needs no describing or deciding.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "kernels/problem/alignment.h"
#include "shim/policy/decide.h"

namespace gemmshim {

// For all threads, under the default options. A `fingerprint` is a hash of the entry point and of its arguments, but
// for their addresses. It saves time and never changes a route.
class ForwardedCalls {
 public:
  // Keeps only a reason that no address, stream or context of a later call can overturn. `every_gpu` is null unless the
  // driver was asked, and all GPUs are alike.
  template <class AnyCall>
  void note(std::uint64_t fingerprint, const AnyCall& call, Reason reason, const Circumstances& given,
            const DeviceInfo* every_gpu) {
    const bool half = is_half(demand_of(call.problem).type);
    const bool for_its_types =
        half ? is_always_forwarded(call, reason, given, every_gpu) : call.obstacle == Reason::data_type;
    if (for_its_types || (reason == Reason::gpu_not_measured && every_gpu != nullptr)) {
      store(fingerprint, kAlways);
    } else if (reason == Reason::vendor_faster && !half && !vendor_precision(call, {}).pedantic &&
               every_gpu != nullptr) {
      // Real scalars cost any complex call but ZGEMM less, so a later call with those might be routed.
      const bool zgemm = std::is_same_v<AnyCall, GemmCall> && call.problem.type == Type::c64;
      if (zgemm || !may_have_complex_scalars(call.problem))
        store(fingerprint, call.problem.beta.may_be_nonzero() ? kWithC : kWithoutC);
    } else if (reason == Reason::tf32_allowed && call.api == Api::cublas && call.state.math_mode) {
      if (screen(call, given) == reason || is_forwarded_with_other_beta(call, given, every_gpu))
        store(fingerprint, static_cast<std::uint64_t>(*call.state.math_mode));
    }
  }

  // The two functions give the handle's math mode, and whether the call may read C, as optionals. One of them is called
  // if the answer depends on it.
  template <class ReadMathMode, class MayReadC>
  [[nodiscard]] bool holds(std::uint64_t fingerprint, ReadMathMode read_math_mode, MayReadC may_read_c) const {
    const std::uint64_t condition = slots_[slot_of(fingerprint)].load(std::memory_order_relaxed) ^ key_of(fingerprint);
    if (condition >= kAlways) return condition == kAlways;
    if (condition >= kWithoutC) return may_read_c() == (condition == kWithC);
    return read_math_mode() == static_cast<MathMode>(condition);
  }

  // A fingerprint of an Lt call would take two dozen getters, so only types that settle every shape are kept, or every
  // shape with aligned leading dimensions.
  [[gnu::noinline]] void note_lt(const GemmCall& call, PrecisionCause cause, const Circumstances& given,
                                 const DeviceInfo* every_gpu) {
    const Type a_type = call.row_major ? call.problem.b.type : call.problem.a.type;  // describe() swapped them
    if (is_half(a_type)) {
      GemmCall aligned;  // with no obstacle to hide the reason
      aligned.problem = in_half(a_type, {});
      if (screen(aligned, given) == Reason::vendor_faster) lt_aligned_types_ |= bit_of(a_type);
    } else if (static_cast<unsigned>(a_type) < 64 && !contains(GemmProblem::kTypes, a_type)) {
      lt_a_types_ |= bit_of(a_type);
    }

    if (cause == PrecisionCause::none || !call.compute_type) return;
    GemmCall plain;
    plain.compute_type = call.compute_type;
    const bool unmeasured = every_gpu != nullptr && every_gpu->profile == nullptr;
    if (unmeasured || screen(plain, given) == Reason::tf32_allowed) lt_compute_types_ |= bit_of(*call.compute_type);
  }

  // The functions give those two types, and whether the leading dimensions are aligned for a type. Each is called only
  // if it could settle the call.
  [[nodiscard]] bool holds_lt(auto read_compute_type, auto read_a_type, auto is_aligned_for) const {
    if (lt_compute_types_ != 0 && (lt_compute_types_ & bit_of(read_compute_type())) != 0) return true;
    if ((lt_a_types_ | lt_aligned_types_) == 0) return false;
    const Type type = read_a_type();
    return (lt_a_types_ & bit_of(type)) != 0 ||
           (is_half(type) && (lt_aligned_types_ & bit_of(type)) != 0 && is_aligned_for(type));
  }

 private:
  // So that a repeat need not ask where beta is, or of what type.
  template <class AnyCall>
  static bool is_forwarded_with_other_beta(AnyCall call, const Circumstances& given, const DeviceInfo* every_gpu) {
    call.problem.beta = {call.problem.beta.may_be_nonzero() ? 0.0 : 1.0};
    return every_gpu != nullptr && decide(call, *every_gpu, given).route == Route::vendor;
  }

  // Of a half-precision product. FP16 scalars are an obstacle only while they are on the device.
  template <class AnyCall>
  static bool is_always_forwarded(const AnyCall& call, Reason reason, const Circumstances& given,
                                  const DeviceInfo* every_gpu) {
    if constexpr (std::is_same_v<AnyCall, GemmCall>) {
      if (has_aligned_lds(call.problem)) return true;
    }
    if (call.obstacle) return call.obstacle == Reason::data_type && !call.state.device_pointer_mode;
    return (reason == Reason::vendor_faster || reason == Reason::data_type || reason == Reason::shape) &&
           !vendor_precision(call, {}).pedantic && is_forwarded_with_other_beta(call, given, every_gpu);
  }

  // A slot is one word: the fingerprint, with a condition for its low byte. Any but these three is a math mode.
  static constexpr std::uint64_t kAlways = 0xFF;
  static constexpr std::uint64_t kWithC = 0xFE;
  static constexpr std::uint64_t kWithoutC = 0xFD;
  static constexpr int kSlotBits = 9;

  // Only a type that the shim does not know, and so forwards anyway, shares its bit with another.
  static constexpr std::uint64_t bit_of(auto type) { return std::uint64_t{1} << static_cast<unsigned>(type) % 64; }
  static constexpr std::uint64_t key_of(std::uint64_t fingerprint) { return fingerprint & ~kAlways; }
  static constexpr std::size_t slot_of(std::uint64_t fingerprint) { return fingerprint >> (64 - kSlotBits); }

  void store(std::uint64_t fingerprint, std::uint64_t condition) {
    slots_[slot_of(fingerprint)].store(key_of(fingerprint) ^ condition, std::memory_order_relaxed);
  }

  std::array<std::atomic<std::uint64_t>, std::size_t{1} << kSlotBits> slots_{};
  std::atomic<std::uint64_t> lt_compute_types_{0}, lt_a_types_{0}, lt_aligned_types_{0};
};

}  // namespace gemmshim
