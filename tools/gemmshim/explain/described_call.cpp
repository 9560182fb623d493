#include "tools/gemmshim/explain/described_call.h"

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/activation/aux_layout.h"
#include "reference/half.h"
#include "shim/base/text.h"
#include "shim/config/kernel_names.h"
#include "shim/cublas/checks.h"
#include "shim/cublas/describe.h"

namespace gemmshim::explain {
namespace {

constexpr std::int64_t kLargestSide = (std::int64_t{1} << 31) - 1;
constexpr std::int64_t kLongestVector = std::int64_t{1} << 48;
constexpr int kLargestEnumerator = 127;

template <class Enum>
std::vector<std::string> names_of() {
  std::vector<std::string> names;
  for (int value = 0; value <= kLargestEnumerator; ++value) {
    const std::string_view word = name(static_cast<Enum>(value));
    if (word != "unknown" && std::ranges::count(names, word) == 0) names.emplace_back(word);
  }
  return names;
}

// "512x64x128" and the options that repeat or replace its parts.
std::vector<std::int64_t> sizes(const std::string& shape, std::vector<std::int64_t> options, const std::string& form) {
  const std::string lower = lowercase(shape);
  std::vector<std::int64_t> typed;
  for (std::size_t start = 0; !lower.empty() && start <= lower.size();) {
    const std::size_t end = std::min(lower.find('x', start), lower.size());
    const auto size = parse_count(std::string_view(lower).substr(start, end - start));
    if (!size || *size > kLongestVector) throw BadInput(in_quotes(shape) + " is not a shape: give " + form);
    typed.push_back(static_cast<std::int64_t>(*size));
    start = end + 1;
  }
  if (!typed.empty() && typed.size() != options.size())
    throw BadInput(in_quotes(shape) + " does not suit --op: give " + form);
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (options[i] == DescribedCall::kNotGiven && !typed.empty()) options[i] = typed[i];
    if (options[i] == DescribedCall::kNotGiven) throw BadInput("a size is missing: give " + form);
  }
  return options;
}

// Kernels look only at an address's alignment, and at whether it is another operand's.
const void* pretend_address(std::uintptr_t operand, std::int64_t align) {
  return reinterpret_cast<const void*>((operand << 56U) + static_cast<std::uintptr_t>(align));
}

Matrix pretend_matrix(std::uintptr_t operand, std::int64_t align, std::int64_t rows, std::int64_t columns,
                      std::int64_t ld, bool transposed = false) {
  if (transposed) std::swap(rows, columns);
  if (ld == DescribedCall::kNotGiven) ld = std::max<std::int64_t>(rows, 1);
  return {.data = pretend_address(operand, align), .op = op_of(transposed), .ld = ld, .stride = ld * columns};
}

// Calls `use` with the addresses of 1 and of `beta`, as scalars of that type.
void with_scalars(Type type, double beta, auto use) {
  if (type == Type::f16) {
    const std::array bits{HalfFormat(type).bits_of(1), HalfFormat(type).bits_of(beta)};
    use(&bits.front(), &bits.back());
    return;
  }
  with_type<kRealTypes>(real_part(type) == Type::f64 ? Type::f64 : Type::f32, [&]<class Real>(Real) {
    const std::array<Real, 2> one{1};
    const std::array<Real, 2> factor{static_cast<Real>(beta)};
    use(&one, &factor);
  });
}

// As in cuBLAS, the adjoint of a real matrix is its transpose.
Op op_named(std::string_view letter, Type type) { return op_of(letter != "N", letter == "C" && is_complex(type)); }

void set_epilogue(GemmCall& call, LtEpilogue epilogue) {
  const Fusion& fusion = *fusion_of(call.epilogue = epilogue);
  if (epilogue != LtEpilogue::none) call.api = Api::lt;
  call.problem.activation = fusion.activation;
  if (fusion.bias) call.problem.bias.data = pretend_address(4, 256);
  if (fusion.aux) call.problem.aux = dense_aux(call.problem, pretend_address(5, 256));
}

}  // namespace

void DescribedCall::declare(Arguments& arguments) {
  arguments.option(
      "SHAPE", shape,
      "MxNxK of gemm; NxK of a rank update such as syrk; MxN of symm, hemm, trmm or trsm; a reduction's length");
  arguments.option("-m,--m", m, "Rows of the result").within(0, kLargestSide);
  arguments.option("-n,--n", n, "Columns of the result, or a reduction's length").within(0, kLongestVector);
  arguments.option("-k,--k", k, "Length of the sums").within(0, kLargestSide);
  const auto operations = operation_names();
  arguments.option("--op", op, "The operation").one_of({operations.begin(), operations.end()}).show_default();
  arguments.option("--type", type, "The operands' type").one_of(names_of<Type>()).show_default();
  arguments.option("--c-type", c_type, "The type of a product's C and D, if it differs").one_of(names_of<Type>());
  arguments.option("--transa", transa, "op(A)").one_of({"N", "T", "C"}).show_default();
  arguments.option("--transb", transb, "op(B)").one_of({"N", "T", "C"}).show_default();
  arguments.option("--side", side, "Where A stands in symm, hemm, trmm and trsm; default: L").one_of({"L", "R"});
  arguments.option("--uplo", uplo, "The triangle of A, or of a rank update's C; default: L").one_of({"L", "U"});
  arguments.option("--diag", diag, "U where trmm's or trsm's A has a unit diagonal; default: N").one_of({"N", "U"});
  arguments.flag("--in-place", in_place, "trmm overwrites B");
  arguments.option("--batch", batch, "Products in a strided batch").within(0, kLargestSide).show_default();
  arguments.option("--lda", lda, "A's leading dimension; default: its rows").within(0, kLargestSide);
  arguments.option("--ldb", ldb, "B's leading dimension").within(0, kLargestSide);
  arguments.option("--ldc", ldc, "C's leading dimension").within(0, kLargestSide);
  arguments.option("--incx", incx, "A reduction's increment").show_default();
  arguments.option("--beta", beta, "The factor of C").show_default();
  arguments.option("--align", align, "Bytes that divide the operands' addresses").within(1, 256).show_default();
  arguments.option("--math-mode", math_mode, "The handle's math mode").one_of(names_of<MathMode>()).show_default();
  arguments
      .option("--compute-type", compute_type,
              "Of an Ex or Lt call; default: 32f for 16-bit operands, but for what Hgemm takes")
      .one_of(names_of<ComputeType>());
  std::vector<std::string> epilogues;
  for (const Fusion& fusion : kFusions) epilogues.emplace_back(name(LtEpilogue{fusion.epilogue}));
  arguments.option("--epilogue", epilogue, "Of an Lt call").one_of(epilogues);
  arguments.option("--seq", seq, "The call's number, for GEMMSHIM_CALLS").within(1, kLongestVector);
}

std::variant<GemmCall, Level3Call, ReductionCall> DescribedCall::call() const {
  const std::optional<Level3> routine = level3_named(op);
  refuse_foreign_options(routine);
  if (routine) return level3(*routine);
  if (op == "gemm") return product();
  return reduction();
}

// Products and reductions have always passed over each other's options, and still do.
void DescribedCall::refuse_foreign_options(std::optional<Level3> routine) const {
  const auto refuse_if = [&](bool foreign, const char* option) {
    if (foreign) throw BadInput(std::string(option) + " does not apply to " + op);
  };
  const bool update = routine && is_rank_update(*routine);
  const bool triangular = routine && is_triangular(*routine);
  refuse_if(!side.empty() && (!routine || update), "--side");
  refuse_if(!uplo.empty() && !routine, "--uplo");
  refuse_if(!diag.empty() && !triangular, "--diag");
  refuse_if(!c_type.empty() && op != "gemm", "--c-type");
  refuse_if(in_place && !triangular, "--in-place");
  if (!routine) return;
  refuse_if(m != kNotGiven && update, "-m");
  refuse_if(k != kNotGiven && !update, "-k");
  refuse_if(transa != "N" && !takes_op(*routine), "--transa");
  refuse_if(transb != "N", "--transb");
  refuse_if(batch != 1, "--batch");
  refuse_if(ldb != kNotGiven && !takes_b(*routine), "--ldb");
  refuse_if(ldc != kNotGiven && (in_place || !takes_c(*routine)), "--ldc");
  refuse_if(incx != 1, "--incx");
  refuse_if(beta != 0 && triangular, "--beta");
  refuse_if(!compute_type.empty(), "--compute-type");
  refuse_if(epilogue != "none", "--epilogue");
}

GemmCall DescribedCall::product() const {
  const auto size = sizes(shape, {m, n, k}, "MxNxK, such as 4096x4096x1024, or -m, -n and -k");
  if (std::ranges::max(size) > kLargestSide) throw BadInput("a product's sizes must be below 2^31");
  GemmCall call;
  call.seq = static_cast<std::uint64_t>(seq);
  call.state.math_mode = from_name<MathMode>(math_mode);
  call.compute_type = from_name<ComputeType>(compute_type);
  const Type data = from_name<Type>(type).value();
  GemmProblem& problem = call.problem;
  problem = {.m = size[0], .n = size[1], .k = size[2], .batch = batch};
  problem.a = pretend_matrix(1, align, problem.m, problem.k, lda, transa != "N");
  problem.b = pretend_matrix(2, align, problem.k, problem.n, ldb, transb != "N");
  problem.c = problem.d = pretend_matrix(3, align, problem.m, problem.n, ldc);
  problem.a.op = op_named(transa, data);
  problem.b.op = op_named(transb, data);
  problem = in_type(data, problem);
  problem.c.type = problem.d.type = problem.bias.type = from_name<Type>(c_type).value_or(data);
  set_epilogue(call, from_name<LtEpilogue>(epilogue).value());
  const bool is_hgemm = problem.d.type == Type::f16 && call.api != Api::lt;
  if (is_half(data) && !is_hgemm && !call.compute_type) call.compute_type = ComputeType::f32;
  with_scalars(call.compute_type ? real_scalar_type(*call.compute_type) : problem.d.type, beta,
               [&](const void* one, const void* factor) { finish_product(call, one, factor); });
  obstruct_if(!fusion_of(call.epilogue)->suits(data, problem.d.type), call, Reason::lt_attribute);
  return call;
}

Level3Call DescribedCall::level3(Level3 routine) const {
  const bool update = is_rank_update(routine);
  const auto size = update ? sizes(shape, {n, k}, "NxK, such as 4096x1024, or -n and -k")
                           : sizes(shape, {m, n}, "MxN, such as 4096x1024, or -m and -n");
  if (std::ranges::max(size) > kLargestSide) throw BadInput("a matrix's sizes must be below 2^31");
  const Type data = from_name<Type>(type).value();
  if (!contains(is_hermitian(routine) ? type_set(Type::c32, Type::c64) : kRealTypes | type_set(Type::c32, Type::c64),
                data))
    throw BadInput(op + " has no " + type + " form: give --type " + (is_hermitian(routine) ? "" : "f32, f64, ") +
                   "c32 or c64");
  if (update && is_complex(data) && transa == (is_hermitian(routine) ? "T" : "C"))
    throw BadInput("in " + type + ", " + op + " takes --transa N or " + (is_hermitian(routine) ? "C" : "T"));

  Level3Problem p{routine,     data,    side != "R",          uplo == "U",
                  diag == "U", size[0], size[update ? 0 : 1], update ? size[1] : 0};
  const bool transposed = transa != "N";
  const std::int64_t depth = depth_of(p);
  p.a = pretend_matrix(1, align, update ? p.n : depth, depth, lda, transposed);
  p.b = pretend_matrix(2, align, p.m, update ? p.k : p.n, ldb, update && transposed);
  p.c = in_place ? p.b : pretend_matrix(3, align, p.m, p.n, ldc);
  p.a.op = op_named(transa, data);
  Level3Call call;
  call.state.math_mode = from_name<MathMode>(math_mode);
  with_scalars(data, beta, [&](const void* one, const void* factor) {
    finish_level3(call, {.problem = with_implied_parts(p), .alpha = one, .beta = factor});
  });
  return call;
}

ReductionCall DescribedCall::reduction() const {
  const Type data = from_name<Type>(type).value();
  const auto operation = find_word(op, ReductionProblem::kNames);
  if (!operation) throw BadInput("a call of " + op + " cannot be described on the command line");
  // As a legacy call, which has no handle to ask cuBLAS about.
  ReductionCall call = describe(Site{Symbol::cublasDasum, CUBLAS_VER_MAJOR, nullptr},
                                ReductionArguments{.api = Api::legacy,
                                                   .operation = static_cast<Reduction>(*operation),
                                                   .n = sizes(shape, {n}, "the length, such as 100000, or -n").front(),
                                                   .x = {pretend_address(1, align), data, incx},
                                                   .result = const_cast<void*>(pretend_address(3, 256)),
                                                   .y = {pretend_address(2, align), data, 1}});
  call.seq = static_cast<std::uint64_t>(seq);
  return call;
}

}  // namespace gemmshim::explain
