#include "tools/gemmshim/calibrate/draws.h"

#include <algorithm>
#include <array>
#include <string>

#include "kernels/gpus/vendor_model.h"
#include "reference/product_kinds.h"
#include "tools/measure/drawn_level3.h"
#include "tools/measure/draws.h"
#include "tools/measure/reduction_call.h"

namespace gemmshim::calibrate {
namespace {

// The other sources have few of these.
GemmProblem batch_of_small_matrices(const Random& draw) {
  const double most = draw[0].one_in(2) ? 32 : 256;
  const auto size = [&](int which) { return in_steps(log_uniform(draw[which], 1, most), draw[1].one_in(2) ? 1 : 8); };
  return with_dense_layout({.m = size(2),
                            .n = size(3),
                            .k = size(4),
                            .batch = log_uniform(draw[5], 2, 200'000),
                            .beta = {draw[6].one_in(3) ? 1.0 : 0.0},
                            .a{.op = op_of(draw[7].one_in(2))},
                            .b{.op = op_of(draw[8].one_in(2))}});
}

std::string_view group_of(const GemmProblem& problem) {
  if (problem.batch > 1) return "batched";
  const auto [least, most] = std::minmax({problem.m, problem.n, problem.k});
  if (least <= 64 && most >= 1024) return "skinny";
  return terms_of(problem) >= 4e9 ? "large" : terms_of(problem) >= 5e7 ? "medium" : "small";
}

std::uint64_t seed_of(const Random& draw) { return static_cast<std::uint64_t>(draw.between(0, INT64_MAX - 1)); }

// Half of them are large, as the kernels that pack their operands need.
GemmProblem often_large(const Random& draw) {
  return draw[-2].one_in(2) ? large_shapes(1, seed_of(draw[0])).front().problem : draw_real(draw).problem;
}

Type either_double(const Random& draw) { return draw.one_in(2) ? Type::f64 : Type::c64; }

}  // namespace

Drawn<GemmProblem> draw_real(const Random& draw) {
  const std::uint64_t seed = seed_of(draw[0]);
  const std::int64_t source = draw[1].between(0, 19);
  if (source < 3) return {random_layers(1, seed).front().problem, "layers"};
  if (source < 5) return {random_signal_layers(1, seed).front().problem, "layers"};
  const GemmProblem problem = source < 7    ? batch_of_small_matrices(draw[2])
                              : source < 12 ? random_shapes(1, seed).front().problem
                                            : tuning_shapes(1, seed).front().problem;
  return {problem, group_of(problem)};
}

Drawn<GemmProblem> draw_complex(const Random& draw) { return {in_type(Type::c32, draw_real(draw).problem), "complex"}; }

Drawn<GemmProblem> draw_doubles(const Random& draw) {
  return {in_type(either_double(draw[-1]), draw_real(draw).problem), "doubles"};
}

Drawn<GemmProblem> draw_large_doubles(const Random& draw) {
  return {in_type(either_double(draw[-1]), often_large(draw)), "large doubles"};
}

Drawn<GemmProblem> draw_tf32(const Random& draw) {
  return {find_product_kind("tf32")->applied_to(often_large(draw)), "tf32"};
}

// Padding takes away the alignment of those that have it, since `auto` takes no others.
Drawn<GemmProblem> draw_half(const Random& draw) {
  const std::string kind = std::string(draw[-1].one_in(2) ? "f16" : "bf16") + (draw[-4].one_in(3) ? "-f32" : "");
  const GemmProblem problem = find_product_kind(kind)->applied_to(often_large(draw));
  return {has_aligned_lds(problem) ? with_dense_layout(problem, 1 << draw[-3].between(0, 2)) : problem, "half"};
}

Drawn<Level3Problem> draw_level3(const Random& draw) { return {draw_level3_call(draw).problem, "level 3"}; }

Drawn<Level3Problem> draw_double_level3(const Random& draw) {
  return {draw_level3_call(draw, Type::f64).problem, "level 3 doubles"};
}

Drawn<ReductionProblem> draw_reduction(const Random& draw) {
  const Routine& routine = kRoutines.at(draw[0].between(0, std::ssize(kRoutines) - 1));
  return {{.operation = routine.operation, .type = routine.type, .n = log_uniform(draw[1], 1000, 3e7)}, "reductions"};
}

}  // namespace gemmshim::calibrate
