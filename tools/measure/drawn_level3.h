// Seeded calls of level 3, for the benchmark and for calibration.
#pragma once

#include "reference/random.h"
#include "tools/measure/level3_operands.h"

namespace gemmshim {

// Each routine equally often, in `real` or its complex type, with any flags. Sizes are log-uniform in 16 to 8192, up to
// 0.2 TFLOP. In FP64, where only large products gain, half of the calls have sizes from 1024 and up to 0.6 TFLOP. Half
// of the calls have round sizes, half add to C or work in place, and a third have padded leading dimensions.
Level3Case draw_level3_call(const Random& attempts, Type real = Type::f32);

}  // namespace gemmshim
