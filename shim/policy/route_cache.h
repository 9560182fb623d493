// Remembers what the cost models say of a call, since running them can take as long as a launch.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "kernels/problem/alignment.h"
#include "kernels/registry.h"
#include "shim/base/hash.h"

namespace gemmshim {

struct ProblemKey {
  std::int64_t m, n, k, batch;
  Type type;
  std::uint64_t flags;  // a byte for each

  bool operator==(const ProblemKey&) const = default;
};

// All that the choice of a kernel, and its plan, may depend on.
struct RouteKey {
  ProblemKey problem;
  bool allow_split = true;
  std::size_t scratch_cap = 0;
  const void* named = nullptr;  // the kernel that the user asked for
  DeviceInfo device{};

  bool operator==(const RouteKey&) const = default;
};

template <class... Flags>
constexpr std::uint64_t packed(Flags... flags) {
  static_assert(sizeof...(Flags) <= 8 && ((sizeof(Flags) == 1) && ...));
  return std::bit_cast<std::uint64_t>(std::array<std::uint8_t, 8>{static_cast<std::uint8_t>(flags)...});
}

// A key holds no whole leading dimension, and kernels decline some from 2^30 on.
constexpr bool have_short_lds(const auto&... matrices) { return (matrices.ld | ...) >> 30 == 0; }

// Each is empty if the choice is not to be remembered. The bindings name every
// field, so a new one does not compile until it is put in the key or left out on purpose.
inline std::optional<ProblemKey> problem_key(const GemmProblem& problem) {
  const auto& [type, arrays, activation, allows_tf32, m, n, k, batch, alpha, beta, a, b, c, d, bias, aux] = problem;
  if (!have_short_lds(a, b, c, d, aux)) return std::nullopt;
  const Demand demand = demand_of(problem);
  // Only in TF32 and in half precision does cuBLAS's time follow the leading dimensions.
  const int alignment = (allows_tf32 && a.type == Type::f32) || is_half(a.type) ? ld_alignment(problem) : 0;
  // A GELU's product is planned with the auxiliary output for its D.
  const bool aligned_with_aux = alignment != 0 && aux.data != nullptr && are_aligned(a.ld, b.ld, aux.ld, a.type);
  const std::uint8_t variant =
      (aligned_with_aux ? 64 : 0) + 4 * alignment + (d.type != type ? 2 : 0) + (aux.data != nullptr ? 1 : 0);
  return ProblemKey{m,
                    n,
                    k,
                    batch,
                    demand.type,
                    packed(a.op, b.op, activation, demand.structured, arrays, may_read_c(problem),
                           may_have_complex_scalars(problem), variant)};
}

inline std::optional<ProblemKey> problem_key(const Level3Problem& problem) {
  const auto& [routine, type, left, upper, unit_diagonal, m, n, k, alpha, beta, a, b, c] = problem;
  if (!have_short_lds(a, b, c)) return std::nullopt;
  const auto kind = [](const Scalar& scalar) -> std::uint8_t {
    return scalar.device != nullptr ? 3 : scalar.imag != 0 ? 2 : scalar.may_be_nonzero();
  };
  return ProblemKey{m, n, k, 1, type, packed(routine, left, upper, unit_diagonal, a.op, kind(alpha), kind(beta))};
}

// A new shape takes the slot of an older one. Threads share it, since glibc takes a preloaded library's thread-local
// storage out of every thread's stack. None waits for a busy slot, so a fork or a signal cannot leave one stuck.
template <class Value, int kSlotBits>
class RouteCache {
 public:
  [[gnu::always_inline]] Value get(const RouteKey& key, auto compute) {
    // The small fields share one step of the hash, which an Lt call pays for even when it is forwarded.
    const auto& [m, n, k, batch, type, flags] = key.problem;
    const Hash hash =
        Hash().add(m, n, k, batch, std::rotl(flags, 6) + static_cast<std::uint64_t>(type) * 2 + (key.named == nullptr));
    Slot& slot = slots_[hash.value() >> (64 - kSlotBits)];
    Value value;
    bool found = false;
    slot.unless_busy([&] {
      found = slot.entry && slot.entry->first == key;
      if (found) value = slot.entry->second;
    });
    if (found) return value;
    value = compute();
    slot.unless_busy([&] { slot.entry.emplace(key, value); });
    return value;
  }

 private:
  struct Slot {
    std::atomic<bool> busy;
    std::optional<std::pair<RouteKey, Value>> entry;

    void unless_busy(auto use) {
      if (busy.exchange(true, std::memory_order_acquire)) return;
      use();
      busy.store(false, std::memory_order_release);
    }
  };
  std::array<Slot, std::size_t{1} << kSlotBits> slots_{};
};

}  // namespace gemmshim
