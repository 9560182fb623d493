// What can be said of a problem without knowing its operation.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/problem/type.h"

namespace gemmshim {

// What it asks of a kernel, whatever its sizes.
struct Demand {
  Type type;  // of the operands; Type::none where no kernel could finish it in the types of its parts
  bool structured = false;
  bool allows_tf32 = false;
};

// What the policy file's rules speak of. An operation leaves out what it does not have.
struct Outline {
  std::string_view op;
  Type type;
  std::optional<bool> transa{}, transb{}, allows_tf32{};
  std::optional<std::int64_t> m{}, n{}, k{}, batch{};
};

}  // namespace gemmshim
