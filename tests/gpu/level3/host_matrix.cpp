#include "tests/gpu/level3/host_matrix.h"

#include <fmt/format.h>

namespace gemmshim::test {

testing::AssertionResult HostMatrix::has_bits_of(const HostMatrix& other) const {
  if (bytes_.size() != other.bytes_.size()) return testing::AssertionFailure() << "the sizes differ";
  if (std::memcmp(bytes_.data(), other.bytes_.data(), bytes_.size()) == 0) return testing::AssertionSuccess();
  const Type real = real_part(type_);
  std::int64_t count = 0;
  std::int64_t first = 0;
  for (std::int64_t byte = 0; byte < std::ssize(bytes_); byte += bytes_of(real)) {
    if (std::memcmp(&bytes_[byte], &other.bytes_[byte], bytes_of(real)) != 0 && count++ == 0) first = byte;
  }
  const auto value_in = [&](const HostMatrix& matrix) {
    return load(real, {.data = &matrix.bytes_[first], .type = real}, 0, 0, 0);
  };
  const std::int64_t entry = (first - first_byte_) / bytes_of(type_);
  return testing::AssertionFailure() << fmt::format("{} values differ; part {} of ({}, {}) is {}, not {}", count,
                                                    (first - first_byte_) / bytes_of(real) % parts_of(type_),
                                                    entry % ld_, entry / ld_, value_in(*this), value_in(other));
}

}  // namespace gemmshim::test
