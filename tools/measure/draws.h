// What the sources of seeded shapes share.
#pragma once

#include <cmath>

#include "reference/layout.h"
#include "reference/random.h"
#include "tools/measure/drawn_shapes.h"

namespace gemmshim {

inline std::int64_t log_uniform(const Random& draw, double least, double most) {
  return std::llround(std::exp2(std::log2(least) + std::log2(most / least) * draw.uniform()));
}

// Sizes of up to two steps stay as they are.
inline std::int64_t in_steps(std::int64_t size, std::int64_t step) {
  return size > 2 * step ? size / step * step : size;
}

inline double terms_of(const GemmProblem& problem) {
  return static_cast<double>(problem.m * problem.n * problem.batch) * static_cast<double>(problem.k);
}

template <class DrawOne>
std::vector<Shape> drawn(std::int64_t count, std::uint64_t seed, DrawOne draw_one) {
  std::vector<Shape> shapes;
  for (std::int64_t i = 0; i < count; ++i) {
    Shape& shape = shapes.emplace_back(draw_one(Random(seed)[i]));
    if (shape.problem.d.ld == 0) shape.problem = with_dense_layout(shape.problem);
  }
  return shapes;
}

// One of random_layers().
Shape draw_layer(const Random& draw);

}  // namespace gemmshim
