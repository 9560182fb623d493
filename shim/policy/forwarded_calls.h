// Remembers the products that the built-in rules left to cuBLAS, so that a repeat needs no describing or deciding.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "shim/call.h"
#include "shim/policy/vendor_precision.h"

namespace gemmshim {

// For all threads, under the default options. A `fingerprint` is a hash of the entry point and of its arguments, but
// for their addresses. Like ChoiceCache, it saves time and never changes a route.
class ForwardedCalls {
 public:
  // Keeps only a reason that no address, scalar, stream or context of a later call can overturn.
  void note(std::uint64_t fingerprint, const GemmCall& call, Reason reason, bool all_gpus_alike) {
    const bool shape_decided =
        reason == Reason::gpu_not_measured || (reason == Reason::vendor_faster && !vendor_precision(call, {}).pedantic);
    if (call.obstacle == Reason::data_type || (shape_decided && all_gpus_alike)) {
      store(fingerprint, kAnyMode);
    } else if (reason == Reason::tf32_allowed && call.api == Api::cublas && call.state.math_mode) {
      store(fingerprint, static_cast<std::uint64_t>(*call.state.math_mode));
    }
  }

  // `read_math_mode` gives the handle's as an optional, and is called only if the answer depends on it.
  template <class ReadMathMode>
  [[nodiscard]] bool holds(std::uint64_t fingerprint, ReadMathMode read_math_mode) const {
    const std::uint64_t mode = slots_[slot_of(fingerprint)].load(std::memory_order_relaxed) ^ key_of(fingerprint);
    return mode == kAnyMode || (mode < kAnyMode && read_math_mode() == static_cast<MathMode>(mode));
  }

 private:
  // A slot is one word: the fingerprint, with the math mode for its low byte.
  static constexpr std::uint64_t kAnyMode = 0xFF;
  static constexpr int kSlotBits = 9;

  static constexpr std::uint64_t key_of(std::uint64_t fingerprint) { return fingerprint & ~kAnyMode; }
  static constexpr std::size_t slot_of(std::uint64_t fingerprint) { return fingerprint >> (64 - kSlotBits); }

  void store(std::uint64_t fingerprint, std::uint64_t mode) {
    slots_[slot_of(fingerprint)].store(key_of(fingerprint) ^ mode, std::memory_order_relaxed);
  }

  std::array<std::atomic<std::uint64_t>, std::size_t{1} << kSlotBits> slots_{};
};

}  // namespace gemmshim
