// Seeded shapes, for the benchmark and for calibration.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/problem/operations.h"

namespace gemmshim {

struct Shape {
  std::string group;
  GemmProblem problem;  // laid out, with no pointers
};

// Each size is log-uniform in 1 to 16384, and each operand is transposed half of the time.
std::vector<Shape> random_shapes(std::int64_t count, std::uint64_t seed);

// Large enough for the kernels that pack their operands: sizes are log-uniform in 256 to 16384, now and then one up to
// 65536, with at most 2^37 terms. Half have round sizes, an eighth are batches, and a quarter have padded leading
// dimensions.
std::vector<Shape> large_shapes(std::int64_t count, std::uint64_t seed);

// Products of public transformer models: half of them from inference on 1 to 8192 tokens, and half from the forward
// and backward passes of training on 32 to 8192.
std::vector<Shape> random_layers(std::int64_t count, std::uint64_t seed);

// Products of public speech, recurrent and convolutional models, a third of each kind: half from inference at batches
// of 1 to 256, and half from training at 4 to 256. No matrix is over 1 GB in FP32, and no product over 0.5 TFLOP.
std::vector<Shape> random_signal_layers(std::int64_t count, std::uint64_t seed);

// What the cost models are fitted on: sizes that are multiples of 8 and ones that are not, batches, long sides,
// beta = 1, and layers.
std::vector<Shape> tuning_shapes(std::int64_t count, std::uint64_t seed);

// With most weight where the split kernels run, and where cuBLAS's error is hardest to match.
std::vector<Shape> accuracy_shapes(std::int64_t count, std::uint64_t seed);

}  // namespace gemmshim
