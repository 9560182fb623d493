// The shapes of drawn_shapes.h whose sizes are drawn from ranges.
#include <algorithm>
#include <array>

#include "tools/measure/draws.h"

namespace gemmshim {
namespace {

std::int64_t entries_of(const GemmProblem& problem) {
  return (problem.m * problem.n + (problem.m + problem.n) * problem.k) * problem.batch;
}

bool is_quick_to_time(const GemmProblem& problem) {
  return entries_of(problem) < 200'000'000 && terms_of(problem) < 3e10;
}

// Mostly large enough that the plan matters. Some are layers, as random sizes seldom look like attention's batches.
Shape draw_for_tuning(const Random& attempts) {
  constexpr int kShapesForOneLayer = 5;
  for (std::int64_t attempt = 0;; ++attempt) {
    const Random draw = attempts[attempt];
    if (attempts[-1].one_in(kShapesForOneLayer)) {
      const GemmProblem layer = draw_layer(draw[11]).problem;
      if (is_quick_to_time(layer)) return {"tuning", layer};
      continue;
    }
    const bool batched = draw[0].one_in(6);
    const std::int64_t step = draw[1].one_in(3) ? 1 : 8;
    const std::int64_t very_long = draw[9].between(4, 21);  // one of the sizes 4 to 6, a sixth of the time
    const auto size = [&](int which) {
      const std::int64_t any = which == very_long ? log_uniform(draw[which], 32768, 1e7)
                                                  : log_uniform(draw[which], 1, batched ? 2048 : 32768);
      return in_steps(any, step);
    };
    const GemmProblem problem{.m = size(4),
                              .n = size(5),
                              .k = size(6),
                              .batch = batched ? log_uniform(draw[7], 2, 100000) : 1,
                              .beta = {draw[10].one_in(3) ? 1.0 : 0.0},
                              .a{.op = op_of(draw[2].one_in(2))},
                              .b{.op = op_of(draw[3].one_in(2))}};
    if (entries_of(problem) > (draw[8].one_in(8) ? 10'000 : 500'000) && is_quick_to_time(problem))
      return {"tuning", problem};
  }
}

// cuBLAS errs least where it divides k most: on results of up to a few million entries. Fewer than some
// thousands give no steady rms error.
Shape draw_for_accuracy(const Random& attempts) {
  for (std::int64_t attempt = 0;; ++attempt) {
    const Random draw = attempts[attempt];
    const std::int64_t step = std::array{1, 8, 8, 64}.at(draw[0].between(0, 3));
    const auto size = [&](int which, double least, double most) {
      return in_steps(log_uniform(draw[which], least, most), step);
    };
    const double least_side = std::array{1, 16, 128, 128, 1024}.at(draw[1].between(0, 4));
    const double most_side = least_side > 128 ? 4096 : 32768;
    const GemmProblem problem{.m = size(4, least_side, most_side),
                              .n = size(5, least_side, most_side),
                              .k = size(6, least_side == 1 ? 1 : 32, draw[9].one_in(10) ? 1e6 : 16384),
                              .batch = draw[7].one_in(8) ? log_uniform(draw[8], 2, 256) : 1,
                              .a{.op = op_of(draw[2].one_in(2))},
                              .b{.op = op_of(draw[3].one_in(2))}};
    if (problem.m * problem.n * problem.batch >= 4096 && entries_of(problem) < 60'000'000 && terms_of(problem) < 3e10)
      return {"accuracy", problem};
  }
}

Shape draw_large(const Random& attempts) {
  for (std::int64_t attempt = 0;; ++attempt) {
    const Random draw = attempts[attempt];
    const std::int64_t step = std::array{1, 1, 8, 64}.at(draw[0].between(0, 3));
    const std::int64_t long_side = draw[1].between(4, 15);  // one of the sizes 4 to 6, a quarter of the time
    const auto size = [&](int which) {
      return in_steps(
          which == long_side ? log_uniform(draw[which], 16384, 65536) : log_uniform(draw[which], 256, 16384), step);
    };
    const GemmProblem problem{.m = size(4),
                              .n = size(5),
                              .k = size(6),
                              .batch = attempts[-1].one_in(8) ? log_uniform(draw[7], 2, 64) : 1,
                              .a{.op = op_of(draw[2].one_in(2))},
                              .b{.op = op_of(draw[3].one_in(2))}};
    if (entries_of(problem) < 300'000'000 && terms_of(problem) <= 0x1p37)
      return {"random-large", with_dense_layout(problem, draw[8].one_in(4) ? log_uniform(draw[9], 1, 256) : 0)};
  }
}

}  // namespace

std::vector<Shape> random_shapes(std::int64_t count, std::uint64_t seed) {
  return drawn(count, seed, [](const Random& draw) {
    const auto size = [&](int which) { return log_uniform(draw[which], 1, 16384); };
    return Shape{"random",
                 {.m = size(2),
                  .n = size(3),
                  .k = size(4),
                  .a{.op = op_of(draw[0].one_in(2))},
                  .b{.op = op_of(draw[1].one_in(2))}}};
  });
}

std::vector<Shape> large_shapes(std::int64_t count, std::uint64_t seed) { return drawn(count, seed, draw_large); }

std::vector<Shape> tuning_shapes(std::int64_t count, std::uint64_t seed) { return drawn(count, seed, draw_for_tuning); }

std::vector<Shape> accuracy_shapes(std::int64_t count, std::uint64_t seed) {
  return drawn(count, seed, draw_for_accuracy);
}

}  // namespace gemmshim
