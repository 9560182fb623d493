// What an operation's one list of fields gives: the log's record, the call read back from it, and signatures.
#include <gtest/gtest.h>

#include <complex>
#include <vector>

#include "kernels/problem/half.h"
#include "reference/half.h"
#include "shim/cublas/describe.h"
#include "shim/log/format.h"
#include "tests/support/files.h"
#include "tools/gemmshim/logs/reader.h"
#include "tools/gemmshim/replay/read_call.h"

namespace gemmshim {
namespace {

const void* address(std::uintptr_t number) { return reinterpret_cast<const void*>(number); }

template <class AnyCall>
AnyCall through_the_log(AnyCall call) {
  call.fn = "cublasAny";
  call.seq = 1;
  Record record;
  record.subject = call;
  Line line;
  const ProcessFacts facts{.identity{.pid = 1}};
  json_format().start(line, facts);
  json_format().record(line, facts, record, {}, Part::whole);
  const test::TempDir folder;
  test::write_file(folder.file("log"), line.view());
  AnyCall read;
  EXPECT_EQ(
      read_logs({folder.file("log")}, [&](const ParsedRecord& parsed) { replay::read_fields(parsed, read); }).records,
      2U);
  return read;
}

std::vector<std::int64_t> keys_of(const auto& call, Role last = Role::contents) {
  std::vector<std::int64_t> keys;
  for_each_key(call, last, [&](std::int64_t key) { keys.push_back(key); });
  return keys;
}

// No two fields are alike, and none has its default.
GemmCall unusual_product() {
  GemmCall call{.form = GemmForm::grouped,
                .compute_type = ComputeType::f32_fast_tf32,
                .algorithm = 99,
                .row_major = true,
                .scalars_known = true,
                .epilogue = LtEpilogue{36},
                .groups = 2,
                .grouped_multiply_adds = 1e9,
                .workspace_bytes = 4096};
  call.api = Api::lt;
  call.problem = {.type = Type::c32,
                  .m = 3,
                  .n = 4,
                  .k = 5,
                  .batch = 6,
                  .alpha = {0, -0.5},
                  .beta = {2, 3},
                  .a{.data = address(0x1004), .type = Type::c16, .op = Op::adjoint, .ld = 7, .stride = 70},
                  .b{.data = address(0x2008), .type = Type::bf16, .op = Op::transpose, .ld = 8, .stride = 80},
                  .c{.data = address(0x3010), .type = Type::c32, .ld = 9, .stride = 90},
                  .d{.data = address(0x4020), .type = Type::c64, .ld = 10, .stride = 100}};
  return call;
}

TEST(Fields, OfAProductComeBackFromTheLog) {
  const GemmCall read = through_the_log(unusual_product());
  EXPECT_EQ(keys_of(read), keys_of(unusual_product()));
  EXPECT_NE(keys_of(read), keys_of(GemmCall{}));
  EXPECT_EQ(read.problem.alpha.imag, -0.5);
}

TEST(Fields, OfAReductionComeBackFromTheLog) {
  const ReductionCall dot{.problem{.operation = Reduction::dot,
                                   .type = Type::f32,
                                   .n = 9,
                                   .x = address(0x1004),
                                   .incx = 2,
                                   .y = address(0x2010),
                                   .incy = -3}};
  EXPECT_EQ(keys_of(through_the_log(dot)), keys_of(dot));
}

TEST(Signature, OfARoleSeesThatRoleAndNoLaterOne) {
  const auto first_role_that_sees = [](auto change) {
    GemmCall changed = unusual_product();
    change(changed.problem);
    for (const Role role : {Role::shape, Role::layout, Role::placement}) {
      if (signature_of(changed, role).value() != signature_of(unusual_product(), role).value()) return role;
    }
    return Role::contents;
  };
  EXPECT_EQ(first_role_that_sees([](GemmProblem& p) { p.a.op = Op::transpose; }), Role::shape);
  EXPECT_EQ(first_role_that_sees([](GemmProblem& p) { p.b.ld = 64; }), Role::layout);
  EXPECT_EQ(first_role_that_sees([](GemmProblem& p) { p.alpha = {}; }), Role::layout);
  EXPECT_EQ(first_role_that_sees([](GemmProblem& p) { p.c.data = address(0x3000); }), Role::placement);
  EXPECT_EQ(first_role_that_sees([](GemmProblem& p) { p.c.data = address(0x5010); }), Role::contents);
  EXPECT_EQ(first_role_that_sees([](GemmProblem& p) { p.beta = {7, 8}; }), Role::contents);
}

// Legacy calls, which have no handle to ask cuBLAS about.
class ComplexCall : public testing::Test {
 protected:
  static Operand operand(std::uintptr_t at, std::int64_t ld) { return {address(at), Type::c32, ld}; }

  const std::complex<float> alpha_{1, 2};
  const std::complex<float> beta_{0, -3};
};

TEST_F(ComplexCall, KeepsBothPartsOfItsScalarsAndItsConjugation) {
  const GemmCall call = describe(Site{Symbol::cublasCgemm, CUBLAS_VER_MAJOR, nullptr},
                                 GemmArguments{Api::legacy, nullptr, CUBLAS_OP_C, CUBLAS_OP_T, 2, 3, 4, &alpha_,
                                               operand(0x1000, 4), operand(0x2000, 3), &beta_, operand(0x3000, 2)});
  const GemmProblem& problem = call.problem;
  EXPECT_TRUE(problem.type == Type::c32 && has_one_type(problem));
  EXPECT_TRUE(problem.a.op == Op::adjoint && problem.b.op == Op::transpose);
  EXPECT_EQ((std::array{problem.alpha.real, problem.alpha.imag, problem.beta.real, problem.beta.imag}),
            (std::array{1.0, 2.0, 0.0, -3.0}));
  EXPECT_TRUE(may_read_c(problem));
}

// y = A^H x with a strided y is the row x' conj(A).
TEST_F(ComplexCall, OfGemvKeepsTheConjugationWhereItsOperandsChangePlaces) {
  const GemmCall call = describe(Site{Symbol::cublasCgemv, CUBLAS_VER_MAJOR, nullptr},
                                 GemvArguments{Api::legacy, nullptr, CUBLAS_OP_C, 5, 7, &alpha_, operand(0x1000, 5),
                                               operand(0x2000, 1), &beta_, operand(0x3000, 2)});
  const GemmProblem& problem = call.problem;
  EXPECT_EQ((std::array{problem.m, problem.n, problem.k}), (std::array<std::int64_t, 3>{1, 7, 5}));
  EXPECT_EQ(problem.b.data, address(0x1000));
  EXPECT_TRUE(problem.a.op == Op::none && problem.b.op == Op::conjugate);
}

// A legacy CHER2K of order 4 and depth 2, whose matrices have 16 rows between their columns.
Level3Call cher2k(char op, std::uintptr_t a, std::uintptr_t b, std::uintptr_t c) {
  const cuComplex alpha{1, 2};
  const float beta = 3;
  const auto arguments = level3_arguments(level3_form("cublasCher2k").value(), 'u', op, 4, 2, alpha, address(a), 16,
                                          address(b), 16, beta, address(c), 16);
  return describe(Site{Symbol::cublasCher2k, CUBLAS_VER_MAJOR, nullptr}, arguments.value());
}

TEST(Level3Call, TakesBlocksOfOneMatrixAndARealBeta) {
  const Level3Call call = cher2k('c', 0x1000, 0x1020, 0x1040);
  const Level3Problem& p = call.problem;
  EXPECT_EQ(call.obstacle, std::nullopt);
  EXPECT_TRUE(p.routine == Level3::her2k && p.type == Type::c32 && p.upper && p.b.op == Op::adjoint);
  EXPECT_EQ((std::array{p.m, p.n, p.k}), (std::array<std::int64_t, 3>{4, 4, 2}));
  EXPECT_EQ((std::array{p.alpha.real, p.alpha.imag, p.beta.real, p.beta.imag}), (std::array{1.0, 2.0, 3.0, 0.0}));
}

TEST(Level3Call, IsLeftToCublasForItsOpOrItsAddresses) {
  EXPECT_EQ(cher2k('t', 0x1000, 0x2000, 0x3000).obstacle, Reason::invalid_call);
  EXPECT_EQ(cher2k('n', 0x1000, 0x1000, 0x3000).obstacle, std::nullopt);
  EXPECT_EQ(cher2k('n', 0x1000, 0x2000, 0x1000).obstacle, Reason::operand_layout);
  EXPECT_EQ(cher2k('n', 0x1000, 0x2000, 0x2000).obstacle, Reason::operand_layout);
  EXPECT_EQ(cher2k('n', 0x1000, 0x2004, 0x3000).obstacle, Reason::operand_layout);
  EXPECT_EQ(cher2k('n', 0, 0x2000, 0x3000).obstacle, Reason::operand_layout);
}

TEST(Level3Form, IsOnlyOfTheFunctionsThatCanBeRouted) {
  EXPECT_EQ(level3_form("cublasCherk3mEx_64").value().routine, Level3::herk);
  EXPECT_EQ(level3_form("cublasSsyrkx").value().routine, Level3::syrkx);
  EXPECT_EQ(level3_form("cublasZtrsm_v2").value().type, Type::c64);
  for (const char* name : {"cublasDtrsv_v2", "cublasXtSsyrk", "cublasStrsmBatched", "cublasSsyr_v2"})
    EXPECT_FALSE(level3_form(name).has_value()) << name;
}

TEST(HalfScalars, HaveTheValuesThatTheFormatsDefine) {
  for (const Type type : {Type::f16, Type::bf16}) {
    for (int bits = 0; bits < 1 << 16; ++bits) {
      const double value = half_value(bits, type);
      const double expected = HalfFormat(type).value_of(bits);
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(value)
                                       : value == expected && std::signbit(value) == std::signbit(expected))
          << bits;
    }
  }
}

}  // namespace
}  // namespace gemmshim
