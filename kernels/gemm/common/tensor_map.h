// Describes a matrix of floats to TMA, which then moves boxes of it to or from shared memory.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/driver_function.h"
#include "kernels/gemm/common/strided_gemm.h"

namespace gemmshim {

// A tensor's first axis runs through neighbouring entries, and its `bytes_apart` is not used.
struct TensorAxis {
  std::int64_t size;
  std::int64_t bytes_apart;
  int box;
};

// TMA moves whole quads of floats.
inline bool lies_in_quads(const View& view) {
  return (reinterpret_cast<std::uintptr_t>(view.data) + view.offset_bytes) % 16 == 0 && view.ld % 4 == 0;
}

// False if the driver refuses it. What a box has beyond the tensor's edges reads as zero, and is not written.
template <std::size_t kRank>
bool map_tensor(CUtensorMap& map, const View& view, const TensorAxis (&axes)[kRank], CUtensorMapSwizzle swizzle) {
  static auto* const encode = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  std::array<cuuint64_t, kRank> sizes{};
  std::array<cuuint64_t, kRank> strides{};
  std::array<cuuint32_t, kRank> box{};
  std::array<cuuint32_t, kRank> every_entry{};
  for (std::size_t axis = 0; axis < kRank; ++axis) {
    sizes[axis] = axes[axis].size;
    strides[axis] = axes[axis].bytes_apart;
    box[axis] = axes[axis].box;
    every_entry[axis] = 1;
  }
  void* first = static_cast<std::byte*>(const_cast<void*>(view.data)) + view.offset_bytes;
  return encode != nullptr &&
         encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, kRank, first, sizes.data(), strides.data() + 1, box.data(),
                every_entry.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

}  // namespace gemmshim
