// Draws a call of level 3 and sends it through its entry point. All its matrices lie in one block of memory, with NaN
// wherever the routine must not read.
#include <cblas.h>

#include <array>
#include <cmath>
#include <complex>
#include <sstream>

#include "tests/preload/programs/random_call.h"

namespace gemmshim::test {
namespace {

using Complex = std::complex<double>;
using Dense = std::vector<Complex>;  // column-major, with no padding

const Complex kNan{NAN, NAN};

enum class Form : std::uint8_t { v2, ex, ex_3m, legacy };

struct Block {
  int rows = 0, columns = 0, first = 0, ld = 0;
};

struct Level3Case {
  std::string routine;
  Form form = Form::v2;
  bool complex = false, single = true, wide = false, device_scalars = false, in_place = false;
  char side = 'L', uplo = 'L', op = 'N', diag = 'N';
  int m = 0, n = 0, k = 0;  // C is m by n, and k is the order of A where it has one
  Complex alpha, beta;
  Block a, b, c;
  std::vector<Complex> memory;

  [[nodiscard]] bool is(std::string_view part) const { return routine.find(part) != std::string::npos; }
  [[nodiscard]] bool is_update() const { return is("k"); }
  [[nodiscard]] bool in_triangle(int i, int j) const { return uplo == 'U' ? i <= j : i >= j; }
  Complex& at(const Block& block, int i, int j) { return memory[block.first + i + j * block.ld]; }

  [[nodiscard]] std::string function() const {
    constexpr std::array kSuffixes{"_v2", "Ex", "3mEx", ""};
    return std::string("cublas") + (complex ? "ZC" : "DS")[single ? 1 : 0] + routine +
           (is("kx") ? "" : kSuffixes[static_cast<int>(form)]) + (wide ? "_64" : "");
  }

  [[nodiscard]] std::string description() const {
    std::ostringstream text;
    text << side << uplo << op << diag << " m " << m << " n " << n << " k " << k << " lds " << a.ld << ' ' << b.ld
         << ' ' << c.ld << " alpha " << alpha << " beta " << beta << (in_place ? " in place" : "")
         << (device_scalars ? " on the device" : "") << "; C starts at entry " << c.first * (complex ? 2 : 1);
    return text.str();
  }

  [[nodiscard]] std::vector<double> reals() const {
    std::vector<double> parts;
    for (const Complex entry : memory) {
      parts.push_back(entry.real());
      if (complex) parts.push_back(entry.imag());
    }
    return parts;
  }
};

void for_each_entry(const Block& block, auto visit) {
  for (int j = 0; j < block.columns; ++j) {
    for (int i = 0; i < block.rows; ++i) visit(i, j);
  }
}

// One after another, or as LAPACK has them: above each other in one matrix.
void lay_out(Level3Case& r, Dice& dice) {
  const bool stacked = dice.one_in(3);
  int end = 0;
  int next = dice.between(0, 3);
  for (Block* block : {&r.a, &r.b, &r.c}) {
    block->first = next;
    block->ld = stacked ? r.a.rows + r.b.rows + r.c.rows + 3 : std::max(block->rows, 1) + dice.pick({0, 0, 1, 4});
    next += 1 + (stacked ? block->rows : block->ld * block->columns);
    end = std::max(end, block->first + block->ld * (block->columns + 1));
  }
  r.memory.assign(end, kNan);
  if (r.in_place) r.c = r.b;
}

Level3Case draw_level3(Dice& dice, int largest_size) {
  Level3Case r{dice.pick({"syrk", "herk", "syr2k", "her2k", "syrkx", "herkx", "symm", "hemm", "trmm", "trsm"})};
  r.complex = r.is("he") || dice.one_in(2);
  r.single = dice.one_in(2);
  const bool has_ex = r.complex && r.single && r.routine.ends_with("rk");
  r.form = has_ex ? dice.pick({Form::v2, Form::legacy, Form::ex, Form::ex_3m})
                  : dice.pick({Form::v2, Form::v2, r.is("kx") ? Form::v2 : Form::legacy});
  r.wide = r.form != Form::legacy && dice.one_in(2);
  r.device_scalars = r.form != Form::legacy && dice.one_in(3);
  r.in_place = r.is("trsm") || (r.is("trmm") && (r.form == Form::legacy || dice.one_in(2)));
  r.side = r.is_update() ? 'L' : dice.pick({'L', 'R'});
  r.uplo = dice.pick({'L', 'U'});
  r.op = r.is_update() && r.complex ? dice.pick({'N', r.is("he") ? 'C' : 'T'}) : dice.pick({'N', 'N', 'T', 'C'});
  r.diag = dice.pick({'N', 'U'});
  const auto size = [&] { return dice.one_in(25) ? 0 : dice.size(largest_size); };
  r.n = size();
  r.m = r.is_update() ? r.n : size();
  r.k = r.is_update() ? size() : r.side == 'L' ? r.m : r.n;
  const auto scalar = [&](bool real) {
    return Complex(dice.pick({1, 1, -1, 2, 0}), real || !r.complex ? 0 : dice.pick({0, 0, 1, -2}));
  };
  r.alpha = scalar(r.routine == "herk");
  r.beta = r.is("tr") ? 0 : scalar(r.is("her"));
  r.c = {r.m, r.n};
  r.a = !r.is_update() ? Block{r.k, r.k} : r.op == 'N' ? Block{r.n, r.k} : Block{r.k, r.n};
  r.b = r.is_update() ? r.a : r.c;
  lay_out(r, dice);
  return r;
}

Dense product(char op_x, const Dense& x, char op_y, const Dense& y, int m, int n, int k) {
  const auto blas = [](char op) { return op == 'N' ? CblasNoTrans : op == 'T' ? CblasTrans : CblasConjTrans; };
  const Complex one = 1;
  const Complex zero = 0;
  Dense result(m * n);
  if (m * n * k == 0) return result;
  cblas_zgemm(CblasColMajor, blas(op_x), blas(op_y), m, n, k, &one, x.data(), op_x == 'N' ? m : k, y.data(),
              op_y == 'N' ? k : n, &zero, result.data(), m);
  return result;
}

Complex draw_entry(const Level3Case& r, Dice& dice) {
  return Complex(dice.between(-4, 4), r.complex ? dice.between(-4, 4) : 0);
}

Dense fill(Level3Case& r, const Block& block, Dice& dice) {
  Dense dense;
  for_each_entry(block, [&](int i, int j) { dense.push_back(r.at(block, i, j) = draw_entry(r, dice)); });
  return dense;
}

// Stores a triangle of A, and returns the whole that it stands for. TRSM's is dominated by its diagonal.
Dense fill_triangle(Level3Case& r, Dice& dice) {
  Dense whole(r.k * r.k);
  for_each_entry(r.a, [&](int i, int j) {
    if (!r.in_triangle(i, j)) return;
    Complex entry = draw_entry(r, dice);
    if (r.is("trsm")) entry = i == j ? entry + 6.0 : entry / std::exp2(4 + std::ilogb(r.k));
    const bool implied = i == j && r.is("tr") && r.diag == 'U';
    if (!implied) r.at(r.a, i, j) = entry;
    if (i == j && r.is("hemm")) entry = entry.real();
    if (!r.is("tr")) whole[j + i * r.k] = r.is("hemm") ? std::conj(entry) : entry;
    whole[i + j * r.k] = implied ? 1 : entry;
  });
  return whole;
}

// These two fill A and B, and return what the call adds to beta C.
Dense fill_for_update(Level3Case& r, Dice& dice) {
  const Dense a = fill(r, r.a, dice);
  const Dense b = r.routine.ends_with("rk") ? a : fill(r, r.b, dice);
  const char other = r.op != 'N' ? 'N' : r.is("he") ? 'C' : 'T';
  Dense sum = product(r.op, a, other, b, r.n, r.n, r.k);
  const Dense mirrored = product(r.op, b, other, a, r.n, r.n, r.k);
  const Complex second_alpha = !r.is("2k") ? 0 : r.is("he") ? std::conj(r.alpha) : r.alpha;
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = r.alpha * sum[i] + second_alpha * mirrored[i];
  return sum;
}

Dense fill_for_side(Level3Case& r, Dice& dice) {
  const Dense a = fill_triangle(r, dice);
  const Dense b = fill(r, r.b, dice);
  const char op = r.is("tr") ? r.op : 'N';
  Dense sum = r.side == 'L' ? product(op, a, 'N', b, r.m, r.n, r.k) : product('N', b, op, a, r.m, r.n, r.k);
  if (r.is("trsm")) {
    for_each_entry(r.b, [&](int i, int j) { r.at(r.b, i, j) = sum[i + j * r.m]; });
    sum = b;
  }
  for (Complex& entry : sum) entry *= r.alpha;
  return sum;
}

// Returns the memory as the call must leave it.
std::vector<double> fill_operands(Level3Case& r, Dice& dice) {
  const Dense sum = r.is_update() ? fill_for_update(r, dice) : fill_for_side(r, dice);
  Level3Case after = r;
  for_each_entry(r.c, [&](int i, int j) {
    if (r.is_update() && !r.in_triangle(i, j)) return;
    Complex before = draw_entry(r, dice);
    const bool real = i == j && r.is("her");
    if (real) before = before.real();
    if (r.beta != 0.0) r.at(r.c, i, j) = before;
    const Complex result = sum[i + j * r.m] + r.beta * before;
    after.at(r.c, i, j) = real ? result.real() : result;
  });
  return after.reals();
}

void spoil(Level3Case& r, Dice& dice) {
  const auto shorten = [](Block& block) { block.ld = block.rows - 1; };
  switch (dice.between(0, 6)) {
    case 0:
      r.n = -1;
      break;
    case 1:
      (r.is_update() ? r.k : r.m) = -1;
      break;
    case 2:
      return shorten(r.a);
    case 3:
      return shorten(r.routine.ends_with("rk") ? r.a : r.b);
    case 4:
      return shorten(r.in_place ? r.b : r.c);
    case 5:
      (r.is("tr") ? r.diag : r.uplo) = '?';
      break;
    default:
      if (!r.is_update()) r.side = '?';
      r.op = !r.complex || r.op == 'N' ? '?' : r.op == 'T' ? 'C' : 'T';
  }
}

// `call` gets the arguments that follow the handle. Each scalar is given as the type's own, and as a real one.
template <class Index>
auto with_arguments(const Level3Case& r, const auto* memory, auto flag, auto alpha, auto real_alpha, auto beta,
                    auto real_beta, auto call) {
  const auto side = flag(r.side, "LR?");
  const auto uplo = flag(r.uplo, "LU-?");
  const auto op = flag(r.op, "NTC--?");
  const auto diag = flag(r.diag, "NU?");
  const void* a = memory + r.a.first;
  const void* b = memory + r.b.first;
  const void* c = memory + r.c.first;
  const auto [m, n, k, lda, ldb, ldc] = std::array<Index, 6>{r.m, r.n, r.k, r.a.ld, r.b.ld, r.c.ld};
  if (r.form == Form::ex || r.form == Form::ex_3m)
    return call(uplo, op, n, k, alpha, a, CUDA_C_32F, lda, beta, c, CUDA_C_32F, ldc);
  if (r.routine == "syrk") return call(uplo, op, n, k, alpha, a, lda, beta, c, ldc);
  if (r.routine == "herk") return call(uplo, op, n, k, real_alpha, a, lda, real_beta, c, ldc);
  if (r.is("her")) return call(uplo, op, n, k, alpha, a, lda, b, ldb, real_beta, c, ldc);
  if (r.is_update()) return call(uplo, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (!r.is("tr")) return call(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
  if (r.is("trsm") || r.form == Form::legacy) return call(side, uplo, op, diag, m, n, alpha, a, lda, b, ldb);
  return call(side, uplo, op, diag, m, n, alpha, a, lda, b, ldb, c, ldc);
}

template <class T, class Real = T>
Answer send(const Level3Case& r, const Session& session, Side side) {
  const Function function{r.function(), side};
  const DeviceArray<Real> memory(converted<Real>(r.reals()));
  const auto* entries = reinterpret_cast<const T*>(memory.data());
  const std::vector<Real> scalars =
      converted<Real>(std::vector{r.alpha.real(), r.alpha.imag(), r.beta.real(), r.beta.imag()});
  const DeviceArray<Real> device_scalars(scalars);
  cublasStatus_t status{};
  if (r.form == Form::legacy) {
    const auto value = [&](int place) { return *reinterpret_cast<const T*>(&scalars[place]); };
    const auto letter = [&](char given, std::string_view /*letters*/) -> char { return given | (r.n % 2 * 32); };
    with_arguments<int>(r, entries, letter, value(0), scalars[0], value(2), scalars[2],
                        [&](auto... arguments) { function.call<void>(arguments...); });
    status = function.legacy_status();
  } else {
    cublasSetPointerMode_v2(session.handle, r.device_scalars ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
    const Real* alpha = r.device_scalars ? device_scalars.data() : scalars.data();
    const auto enumerant = [](char given, std::string_view letters) { return static_cast<int>(letters.find(given)); };
    const auto call = [&](auto... arguments) { return function.call(session.handle, arguments...); };
    status = r.wide ? with_arguments<std::int64_t>(r, entries, enumerant, alpha, alpha, alpha + 2, alpha + 2, call)
                    : with_arguments<int>(r, entries, enumerant, alpha, alpha, alpha + 2, alpha + 2, call);
  }
  return {status, converted<double>(memory.read())};
}

}  // namespace

Trial try_level3(Dice& dice, const Session& session) {
  Level3Case r = draw_level3(dice, session.largest_size);
  const std::vector<double> expected = fill_operands(r, dice);
  const bool spoiled = dice.one_in(8);
  if (spoiled) spoil(r, dice);
  const bool valid = !spoiled && !(r.form == Form::ex_3m && r.k == 0);  // cuBLAS does not support that
  const auto send_it = r.complex ? (r.single ? send<cuComplex, float> : send<cuDoubleComplex, double>)
                                 : (r.single ? send<float> : send<double>);
  return {r.function(),
          r.description(),
          valid,
          !r.is("trsm") ? 0
          : r.single    ? 1e-4
                        : 1e-12,
          valid ? expected : r.reals(),
          send_it(r, session, Side::shim),
          send_it(r, session, Side::cublas)};
}

}  // namespace gemmshim::test
