#include "tools/measure/operands.h"

#include <cmath>

#include "kernels/activation/aux_layout.h"
#include "kernels/gemm/common/strided_gemm.h"
#include "tools/measure/device_fill.h"

namespace gemmshim {
namespace {

constexpr unsigned char kNotANumber = 0xff;

GemmOperands::Storage allocate(const GemmCase& gemm, Operand operand, Matrix& matrix, int misalignment) {
  const std::int64_t size = bytes_of(stored_type(gemm.problem.type, matrix));
  const std::int64_t span = span_of(matrix, stored_extent(gemm.problem, operand), gemm.problem.batch);
  const std::int64_t first = gemm.margin + misalignment;
  GemmOperands::Storage storage{DeviceBuffer((first + (span > 0 ? span : 1) + gemm.margin) * size), first * size};
  matrix.data = storage.matrix();
  return storage;
}

}  // namespace

GemmOperands::GemmOperands(const GemmCase& gemm, const Data& data) : plain_(gemm.problem) {
  plain_.pointer_arrays = false;
  plain_.bias.type = plain_.d.type;
  a_ = allocate(gemm, Operand::a, plain_.a, gemm.misalignment[0]);
  b_ = allocate(gemm, Operand::b, plain_.b, gemm.misalignment[1]);
  d_ = allocate(gemm, Operand::c, plain_.d, gemm.misalignment[3]);
  if (gemm.c_apart_from_d) {
    c_ = allocate(gemm, Operand::c, plain_.c, gemm.misalignment[2]);
  } else {
    plain_.c = plain_.d;
  }
  if (gemm.bias) bias_ = allocate(gemm, Operand::bias, plain_.bias, gemm.misalignment[2]);

  problem_ = plain_;
  if (gemm.aux) {
    aux_ = DeviceBuffer(dense_aux_bytes(plain_));
    problem_.aux = dense_aux(plain_, aux_.data());
  }
  if (gemm.device_scalars) use_device_scalars();
  if (gemm.problem.pointer_arrays) use_pointer_arrays();
  fill(data);
}

void GemmOperands::use_device_scalars() {
  for (Scalar* scalar : {&problem_.alpha, &problem_.beta}) {
    const Factor value = factor(*scalar, plain_.type);
    const auto* bytes = reinterpret_cast<const std::byte*>(&value.bits);
    tables_.push_back(DeviceBuffer::copy_of(std::vector(bytes, bytes + bytes_of(plain_.type))));
    *scalar = {NAN, 0, tables_.back().data()};
  }
}

// The arrays run backwards through memory, so that a kernel that took them for a strided batch would be caught.
void GemmOperands::use_pointer_arrays() {
  problem_.pointer_arrays = true;
  for (Matrix* matrix : {&problem_.a, &problem_.b, &problem_.c, &problem_.d}) {
    if (matrix == &problem_.d && plain_.d.data == plain_.c.data) {
      *matrix = problem_.c;
      continue;
    }
    std::vector<const void*> pointers(plain_.batch);
    for (std::int64_t i = 0; i < plain_.batch; ++i) {
      pointers[plain_.batch - 1 - i] = static_cast<const std::byte*>(matrix->data) +
                                       i * matrix->stride * bytes_of(stored_type(plain_.type, *matrix));
    }
    tables_.push_back(DeviceBuffer::copy_of(pointers));
    *matrix = matrix->stored_at(tables_.back().data(), matrix->ld);
  }
}

void GemmOperands::fill(const Data& data) {
  data_ = data;
  for (Storage* input : {&a_, &b_, &c_, &bias_}) input->buffer.set_bytes(kNotANumber);
  if (plain_.alpha.may_be_nonzero()) {
    fill_on_device(plain_, Operand::a, plain_.a, data);
    fill_on_device(plain_, Operand::b, plain_.b, data);
  }
  if (plain_.bias.data != nullptr) fill_on_device(plain_, Operand::bias, plain_.bias, data);
  if (may_read_c(plain_) && plain_.c.data != plain_.d.data) fill_on_device(plain_, Operand::c, plain_.c, data);
  restore_output();
}

void GemmOperands::restore_output() {
  d_.buffer.set_bytes(kCanary);
  fill_with_nan_on_device(plain_, plain_.d);
  if (may_read_c(plain_) && plain_.c.data == plain_.d.data) fill_on_device(plain_, Operand::c, plain_.c, data_);
}

const GemmOperands::Storage& GemmOperands::storage(Operand operand) const {
  if (operand == Operand::c) return plain_.c.data == plain_.d.data ? d_ : c_;
  return operand == Operand::a ? a_ : operand == Operand::b ? b_ : bias_;
}

}  // namespace gemmshim
