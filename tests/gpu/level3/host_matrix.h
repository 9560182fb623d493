// A copy in host memory of an operand, with all that lies around it.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

#include "tools/measure/level3_operands.h"

namespace gemmshim::test {

class HostMatrix {
 public:
  // One float or double of it.
  class Part {
   public:
    Part(void* place, Type type) : place_(place), type_(type) {}

    operator double() const { return load(type_, {.data = place_, .type = type_}, 0, 0, 0); }
    void set(double value) const { store(type_, place_, 0, value); }
    void copy(const Part& from, std::int64_t count = 1) const {
      std::memcpy(place_, from.place_, count * bytes_of(type_));
    }
    void swap(const Part& other) const {
      const double mine = *this;
      copy(other);
      other.set(mine);
    }
    [[nodiscard]] const void* address() const { return place_; }

   private:
    void* const place_;
    const Type type_;
  };

  HostMatrix(const GemmOperands::Storage& storage, const Matrix& layout)
      : bytes_(storage.buffer.download<std::byte>()),
        device_(storage.buffer.data()),
        first_byte_(static_cast<std::int64_t>(storage.first_byte)),
        ld_(layout.ld),
        type_(layout.type) {}

  static HostMatrix input(const Level3Operands& operands, Operand operand) {
    return {operands.input(operand), matrix_of(operands.before(), operand)};
  }
  static HostMatrix output(const Level3Operands& operands) { return {operands.output(), operands.before().c}; }

  Part at(std::int64_t row, std::int64_t column, int part = 0) {
    const Type real = real_part(type_);
    return {&bytes_[first_byte_ + (column * ld_ + row) * bytes_of(type_) + part * bytes_of(real)], real};
  }

  // Calls visit(row, column, part).
  void for_each(Extent extent, auto visit) const {
    for (std::int64_t column = 0; column < extent.columns; ++column) {
      for (std::int64_t row = 0; row < extent.rows; ++row) {
        for (int part = 0; part < parts_of(type_); ++part) visit(row, column, part);
      }
    }
  }

  void upload() const {
    check(cudaMemcpy(device_, bytes_.data(), bytes_.size(), cudaMemcpyHostToDevice), "copying to the GPU");
  }

  // Says how many values differ, and where the first is.
  [[nodiscard]] testing::AssertionResult has_bits_of(const HostMatrix& other) const;

 private:
  std::vector<std::byte> bytes_;
  void* device_;
  std::int64_t first_byte_;
  std::int64_t ld_;
  Type type_;
};

}  // namespace gemmshim::test
