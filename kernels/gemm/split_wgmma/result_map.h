// Describes D to TMA.
#pragma once

#include "kernels/gemm/common/tensor_map.h"

namespace gemmshim {

// In shared memory a box's column is 128 bytes, in the 128-byte swizzle.
inline constexpr int kBoxRows = 32;
inline constexpr int kBoxColumns = 64;

// Coordinates are row, column and batch. False if D must be stored in another way: a batch must lie like further
// columns of one matrix.
inline bool map_result(const StridedGemm& gemm, CUtensorMap& map) {
  const View& d = gemm.d;
  const std::int64_t column_bytes = d.ld * std::int64_t{sizeof(float)};
  const std::int64_t batch_bytes = gemm.batch == 1 ? column_bytes * gemm.n : d.batch_bytes;
  return !gemm.pointer_arrays && gemm.m % 4 == 0 && lies_in_quads(d) && batch_bytes % column_bytes == 0 &&
         batch_bytes / column_bytes >= gemm.n &&
         map_tensor(map, d, {{gemm.m, 0, kBoxRows}, {gemm.n, column_bytes, kBoxColumns}, {gemm.batch, batch_bytes, 1}},
                    CU_TENSOR_MAP_SWIZZLE_128B);
}

}  // namespace gemmshim
