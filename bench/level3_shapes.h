// Where the benchmark's calls of level 3 come from. Bad text throws std::invalid_argument.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/measure/level3_operands.h"

namespace gemmshim {

struct Level3Shape {
  std::string group;
  Level3Case call;
};

// Such as "ctrsm:LLNU:4096x128", or "ssyrk:LN:8192x512" with n and k.
Level3Shape parse_level3_shape(const std::string& text);

std::vector<Level3Shape> standard_level3_shapes();  // of wide_shapes.csv

std::vector<Level3Shape> random_level3_shapes(std::int64_t count, std::uint64_t seed, Type real = Type::f32);

}  // namespace gemmshim
