// A GEMM of a matrix with its own transpose computes half of its sums. No bit may show it.
#include <gtest/gtest.h>

#include "tests/gpu/level3/host_matrix.h"
#include "tests/gpu/level3/routes.h"
#include "tests/support/gpu_kind.h"
#include "tools/measure/cublas.h"
#include "tools/measure/operands.h"

namespace gemmshim::test {
namespace {

class HeavyOwnTranspose : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(take_logged_kernels(calls_), std::set<std::string>{packed_kernel()}); }

  static GemmProblem product(Type type, std::string_view ops, std::int64_t n, std::int64_t k, std::int64_t pad = 0) {
    const auto op = [](char letter) { return op_of(letter != 'N', letter == 'C'); };
    return with_dense_layout(in_type(type, {.m = n, .n = n, .k = k, .a{.op = op(ops[0])}, .b{.op = op(ops[1])}}), pad);
  }

  static std::vector<GemmProblem> every_form(std::int64_t n, std::int64_t k, std::int64_t pad = 0) {
    std::vector<GemmProblem> forms;
    for (const char* ops : {"TN", "NT"}) forms.push_back(product(Type::f32, ops, n, k, pad));
    for (const char* ops : {"CN", "NC", "TN", "NT"}) forms.push_back(product(Type::c32, ops, n, k, pad));
    return forms;
  }

  void expect_bits_of_a_copy(const GemmProblem& shape, Family family = Family::normal) {
    GemmOperands operands({shape}, {family});
    const DeviceBuffer& a = operands.storage(Operand::a).buffer;
    check(cudaMemcpy(operands.storage(Operand::b).buffer.data(), a.data(), a.bytes(), cudaMemcpyDeviceToDevice),
          "copying A");
    GemmProblem with_itself = operands.problem();
    with_itself.b.data = with_itself.a.data;
    EXPECT_TRUE(result_of(operands, with_itself).has_bits_of(result_of(operands, operands.problem())))
        << shape_name(shape) << ' ' << info(family).name << " beta " << shape.beta.real;
  }

 private:
  HostMatrix result_of(GemmOperands& operands, const GemmProblem& problem) {
    operands.restore_output();
    ++calls_;
    shim_.prepare(problem)();
    HostMatrix result(operands.output(), problem.d);
    result.for_each({problem.m, problem.n}, [&](std::int64_t row, std::int64_t column, int part) {
      const HostMatrix::Part value = result.at(row, column, part);
      if (std::isnan(static_cast<double>(value))) value.set(NAN);  // whatever its sign and payload
    });
    return result;
  }

  Cublas shim_{Door::preloaded};
  std::size_t calls_ = 0;
};

TEST_F(HeavyOwnTranspose, HasTheBitsOfAProductWithACopy) {
  for (const GemmProblem& shape : every_form(2177, 1030, 3)) expect_bits_of_a_copy(shape);
  for (const GemmProblem& shape : every_form(1280, 8200)) expect_bits_of_a_copy(shape);
  expect_bits_of_a_copy(product(Type::f32, "TN", 4096, 2048));
  expect_bits_of_a_copy(product(Type::c32, "NC", 4096, 1024));
}

TEST_F(HeavyOwnTranspose, HasThemWithScalarsAndAnUnsymmetricC) {
  for (GemmProblem shape : every_form(2048, 1024)) {
    shape.alpha = {-0.75, is_complex(shape.type) && shape.a.transposed() ? 1.25 : 0};
    expect_bits_of_a_copy(shape);
    shape.beta = {2.5};
    expect_bits_of_a_copy(shape);
  }
}

TEST_F(HeavyOwnTranspose, HasThemOnDataThatTheGuardRejects) {
  for (const Family family : {Family::wide_exponents, Family::sparse, Family::banded, Family::non_finite}) {
    for (const GemmProblem& shape : every_form(2100, 1024)) expect_bits_of_a_copy(shape, family);
  }
}

}  // namespace
}  // namespace gemmshim::test
