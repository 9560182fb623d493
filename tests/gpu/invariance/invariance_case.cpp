#include "tests/gpu/invariance/invariance_case.h"

#include "reference/product_kinds.h"
#include "tests/gpu/accuracy/dice.h"
#include "tools/measure/kernel_runner.h"

namespace gemmshim::test {
namespace {

// Some become large, square, batched and unaligned, as `auto` routes few of the others.
GemmProblem in_reduced_precision(std::uint64_t index, GemmProblem problem) {
  constexpr std::array kKinds{"tf32", "bf16", "tf32", "f16", "tf32"};
  if (index % 7 == 0) {
    problem.m = problem.n = 1001 + problem.m % 200 * 2;
    problem.k = 1001 + problem.k % 200 * 2;
    problem.batch = 2;
  }
  return find_product_kind(kKinds.at(index % kKinds.size()))->applied_to(problem);
}

GemmProblem draw_sizes(Dice& dice) {
  switch (dice.between(0, 14)) {
    case 0:
      return {.m = dice.size(1, 140), .n = dice.size(1, 140), .k = dice.size(1, 300)};
    case 1:
    case 2:
      return {.m = dice.size(60, 700), .n = dice.size(60, 700), .k = dice.size(64, 4000)};
    case 3:
    case 4:
    case 5:
      return {.m = dice.size(600, 3300), .n = dice.size(600, 3300), .k = dice.size(128, 2500)};
    case 6:
      return {.m = dice.size(100, 5000), .n = dice.size(1, 130), .k = dice.size(20, 4000)};
    case 7:
      return {.m = dice.size(300, 20000), .n = dice.size(1, 1000), .k = dice.size(1, 32)};
    case 8:
      return {.m = dice.size(1, 300), .n = dice.size(1, 300), .k = dice.size(2000, 30000)};
    case 9:
      return {.m = dice.size(600, 1300), .n = dice.size(600, 1300), .k = dice.size(2500, 17000)};
    case 10:
      return {.m = dice.size(1, 34), .n = dice.size(1, 34), .k = dice.size(1, 34), .batch = dice.size(2, 1500)};
    case 11:
      return {.m = dice.size(130, 900), .n = dice.size(130, 900), .k = dice.size(16, 900), .batch = dice.size(2, 12)};
    case 12:
      return {.m = dice.size(64, 200), .n = dice.size(64, 200), .k = dice.size(64, 600), .batch = dice.size(20, 300)};
    case 13:
      return {
          .m = dice.size(600, 1300), .n = dice.size(600, 1300), .k = dice.size(128, 1500), .batch = dice.size(2, 6)};
    default:
      return {.m = dice.size(1, 40), .n = dice.size(1, 4), .k = dice.size(100, 9000), .batch = dice.among({1, 30})};
  }
}

void draw_epilogue(Dice& dice, GemmCase& gemm) {
  GemmProblem& problem = gemm.problem;
  problem.alpha.real = dice.among({1.0, 1.0, -0.75, 2.5});
  problem.beta.real = dice.among({0.0, 0.0, 0.0, 1.0, -1.5});
  problem.pointer_arrays = problem.batch > 1 && dice.one_in(3);
  gemm.device_scalars = dice.one_in(4);
  if (problem.pointer_arrays || problem.type != Type::f32 || !dice.one_in(3)) return;
  gemm.bias = !dice.one_in(3);
  gemm.c_apart_from_d = dice.one_in(2);
  problem.activation = dice.among({Activation::none, Activation::none, Activation::relu, Activation::gelu});
}

void draw_layout(Dice& dice, GemmCase& gemm) {
  GemmProblem& problem = gemm.problem;
  problem = with_dense_layout(problem, dice.among({0, 0, 0, 1, 4}));
  problem.bias = {.type = problem.d.type, .ld = problem.m};
  if (problem.batch > 1 && dice.one_in(5)) (dice.one_in(2) ? problem.a : problem.b).stride = 0;
  if (!dice.one_in(4)) return;
  for (int& elements : gemm.misalignment) elements = static_cast<int>(dice.between(0, 3));
}

}  // namespace

InvarianceCase invariance_case(std::uint64_t seed) {
  Dice dice(seed);
  InvarianceCase drawn{{.gemm = {draw_sizes(dice)}, .data = {.seed = seed}, .scratch_cap = kDefaultScratchCap}};
  GemmProblem& problem = drawn.call.gemm.problem;
  if (dice.between(1, 5) <= 2) problem.m = problem.n;
  if (dice.one_in(2)) std::swap(problem.m, problem.n);
  if (dice.one_in(7)) problem = in_type(seed % 2 == 0 ? Type::f64 : Type::c64, problem);
  if (problem.type == Type::f32 && seed % 4 == 3) problem = in_reduced_precision(seed / 4, problem);
  problem.a.op = op_of(dice.one_in(2));
  problem.b.op = op_of(dice.one_in(2));
  draw_epilogue(dice, drawn.call.gemm);
  draw_layout(dice, drawn.call.gemm);

  drawn.call.data.mirrored = dice.one_in(2);
  if (!dice.one_in(4)) drawn.call.data.family = families()[dice.between(0, std::ssize(families()) - 1)].family;
  drawn.poisoned_one_in = dice.among({0, 0, 0, 4, 30, 300});
  return drawn;
}

std::string describe(const InvarianceCase& drawn) {
  if (drawn.poisoned_one_in == 0) return describe(drawn.call);
  return describe(drawn.call) + ", 1 line in " + std::to_string(drawn.poisoned_one_in) + " poisoned";
}

}  // namespace gemmshim::test
