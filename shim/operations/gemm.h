// A call for a matrix product, in any of cuBLAS's forms.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "kernels/problem/gemm.h"
#include "shim/operations/fields.h"

namespace gemmshim {

struct LtArguments;

enum class GemmForm : std::uint8_t { gemm, gemv, gemm3m, grouped };

// CUBLAS_GEMM_ALGO0 to 23, and CUBLAS_GEMM_ALGO0_TENSOR_OP to 15.
constexpr bool is_numbered_algorithm(int algorithm) {
  return (algorithm >= 0 && algorithm <= 23) || (algorithm >= 100 && algorithm <= 115);
}

// An epilogue of cuBLASLt's that our kernels have.
struct Fusion {
  std::uint32_t epilogue;
  Activation activation = Activation::none;
  bool bias = false;
  bool aux = false;

  // No kernel has one in FP64 or complex, nor an auxiliary output of halves.
  [[nodiscard]] constexpr bool suits(Type a, Type d) const {
    return (activation == Activation::none && !bias) || (is_half(a) ? !aux : d == Type::f32);
  }
};

inline constexpr auto kFusions = std::to_array<Fusion>({{1},
                                                        {4, Activation::none, true},
                                                        {2, Activation::relu},
                                                        {6, Activation::relu, true},
                                                        {130, Activation::relu, false, true},
                                                        {134, Activation::relu, true, true},
                                                        {32, Activation::gelu},
                                                        {36, Activation::gelu, true},
                                                        {160, Activation::gelu, false, true},
                                                        {164, Activation::gelu, true, true}});

// Null for any other.
constexpr const Fusion* fusion_of(LtEpilogue epilogue) {
  const auto* row = std::ranges::find(kFusions, static_cast<std::uint32_t>(epilogue), &Fusion::epilogue);
  return row == kFusions.end() ? nullptr : row;
}

// `problem` is the column-major product that the call amounts to: a row-major Lt call has its operands swapped, and
// a matrix-vector product has n = 1 (or m = 1, where y is strided).
struct GemmCall : Call {
  GemmProblem problem;
  GemmForm form = GemmForm::gemm;
  std::optional<ComputeType> compute_type;  // where the entry point takes one
  std::optional<int> algorithm;             // the cublasGemmAlgo_t of an Ex call
  bool row_major = false;                   // the application's D was row-major
  bool scalars_known = false;               // alpha and beta were read on the host
  LtEpilogue epilogue = LtEpilogue::none;
  // A grouped call's `problem` is its group with the most work.
  std::int64_t groups = 0;
  bool sizes_on_device = false;      // as in a grouped Lt call, whose `problem` is empty
  double grouped_multiply_adds = 0;  // the sum of m n k over all its matrices
  const LtArguments* lt = nullptr;   // of an Lt call; can be read only until it returns
  std::size_t workspace_bytes = 0;   // that an Lt call passed

  static void fields(auto& call, auto visit) {
    using enum Role;
    auto& p = call.problem;
    const bool sized = !call.sizes_on_device;
    const bool grouped = call.form == GemmForm::grouped;
    const bool batched = sized && (p.batch != 1 || std::string_view(call.fn).find("Batched") != std::string_view::npos);
    const bool strided = batched && !p.pointer_arrays;
    const bool d_apart = call.api == Api::lt && (p.d.data != p.c.data || p.d.ld != p.c.ld);
    const auto address = [&](const char* name, auto& matrix, bool logged = true) {
      visit(placement, name, Address{matrix.data}, logged && !p.pointer_arrays && matrix.data != nullptr);
    };
    const auto scalar = [&](const char* real, const char* imag, auto& value) {
      visit(layout, real, ScalarPart{value.real, is_single(p.type)}, call.scalars_known);
      visit(layout, imag, ScalarPart{value.imag, is_single(p.type)}, call.scalars_known && is_complex(p.type));
    };
    visit(shape, "transa", p.a.op);
    visit(shape, "transb", p.b.op);
    visit(shape, "m", p.m, sized);
    visit(shape, "n", p.n, sized);
    visit(shape, "k", p.k, sized);
    visit(shape, "batch", p.batch, batched);
    visit(layout, "pointer_arrays", p.pointer_arrays, sized);
    visit(layout, "groups", call.groups, grouped);
    visit(contents, "multiply_adds", call.grouped_multiply_adds, grouped && sized);
    visit(layout, "row_major", call.row_major);
    visit(layout, "lda", p.a.ld, sized);
    visit(layout, "ldb", p.b.ld, sized);
    visit(layout, "ldc", p.c.ld, sized);
    visit(layout, "ldd", p.d.ld, sized && d_apart);
    visit(layout, "ld_aux", p.aux.ld, false);
    visit(layout, "stride_a", p.a.stride, strided);
    visit(layout, "stride_b", p.b.stride, strided);
    visit(layout, "stride_c", p.c.stride, strided);
    visit(layout, "stride_d", p.d.stride, strided && d_apart);
    visit(layout, "stride_aux", p.aux.stride, false);
    visit(shape, "a_type", p.a.type);
    visit(layout, "b_type", p.b.type);
    visit(layout, "c_type", p.c.type);
    visit(layout, "d_type", p.d.type, p.d.type != p.c.type);
    visit(layout, "compute_type", call.compute_type);
    visit(layout, "algorithm", call.algorithm);
    address("align_a", p.a);
    address("align_b", p.b);
    address("align_c", p.c);
    address("align_d", p.d, d_apart);
    address("align_bias", p.bias, false);
    address("align_aux", p.aux, false);
    scalar("alpha", "alpha_imag", p.alpha);
    scalar("beta", "beta_imag", p.beta);
    visit(shape, "epilogue", call.epilogue, call.epilogue > LtEpilogue::none);
    visit(placement, "workspace_bytes", call.workspace_bytes, call.workspace_bytes != 0);
  }

  // "NT 128x256x64 batch=8"
  void write_shape(auto& line) const {
    line << name(problem.a.op) << name(problem.b.op);
    if (!sizes_on_device) line << ' ' << problem.m << 'x' << problem.n << 'x' << problem.k;
    if (problem.batch != 1) line << " batch=" << problem.batch;
    if (form == GemmForm::grouped) line << " groups=" << groups;
    if (epilogue > LtEpilogue::none) line << " +" << name(epilogue);
  }

  [[nodiscard]] Work work() const {
    const auto product = [](auto... sizes) { return (static_cast<double>(sizes) * ...); };
    const double multiply_adds =
        form == GemmForm::grouped ? grouped_multiply_adds : product(problem.m, problem.n, problem.k, problem.batch);
    return {.flops = (is_complex(problem.a.type) ? 8 : 2) * multiply_adds};
  }
};

}  // namespace gemmshim
