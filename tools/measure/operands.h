// The operands of one GEMM in GPU memory, filled there from a data family.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "reference/families.h"
#include "reference/layout.h"
#include "tools/measure/cuda.h"

namespace gemmshim {

// A call to make, before it has any memory.
struct GemmCase {
  GemmProblem problem;  // with no pointers; it has strides even where `pointer_arrays` is set
  bool bias = false;
  bool c_apart_from_d = false;  // if not, the problem's D gives the layout of both
  bool device_scalars = false;
  std::array<int, 4> misalignment{};  // of A, B, C and D, in elements past a multiple of 256 bytes
  int margin = 0;                     // spare elements on each side of every matrix; a multiple of 64
  bool aux = false;                   // the activation has an auxiliary output, which no GEMM kernel alone writes
};

class GemmOperands {
 public:
  // What lies around and between the entries of D. Around the inputs it is NaN.
  static constexpr unsigned char kCanary = 0x5a;

  struct Storage {
    DeviceBuffer buffer;
    std::int64_t first_byte = 0;  // of the matrix within the buffer

    [[nodiscard]] std::byte* matrix() const { return buffer.data<std::byte>() + first_byte; }
  };

  explicit GemmOperands(const GemmCase& gemm, const Data& data = {});

  // Fills A, B and the bias, and restores C. What the call must not read, by its alpha and beta, becomes NaN.
  void fill(const Data& data);

  // Puts C and D back as they were before any call.
  void restore_output();

  // Restores the output, makes the call, and gives all of D's storage.
  template <class Word = std::byte>
  [[nodiscard]] std::vector<Word> output_of(const std::function<void()>& enqueue) {
    restore_output();
    check(cudaDeviceSynchronize(), "restoring the output");  // the call may be in any stream
    enqueue();
    check(cudaDeviceSynchronize(), "a product");
    return d_.buffer.download<Word>();
  }

  // The call as described. Where its scalars are on the device, their host values are NaN.
  [[nodiscard]] const GemmProblem& problem() const { return problem_; }

  // The same product with host scalars and strides, as a reference needs it.
  [[nodiscard]] const GemmProblem& plain() const { return plain_; }

  [[nodiscard]] const Data& data() const { return data_; }
  [[nodiscard]] const Storage& storage(Operand operand) const;
  [[nodiscard]] const Storage& output() const { return d_; }

 private:
  void use_device_scalars();
  void use_pointer_arrays();

  Data data_;
  Storage a_, b_, c_, d_, bias_;
  DeviceBuffer aux_;
  std::vector<DeviceBuffer> tables_;  // device scalars and pointer arrays
  GemmProblem plain_;
  GemmProblem problem_;
};

}  // namespace gemmshim
