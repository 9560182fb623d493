#include <algorithm>

#include "reference/family_entries.h"
#include "tools/measure/cuda.h"
#include "tools/measure/device_fill.h"

namespace gemmshim {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kMostBlocks = 4096;

struct NanSource {
  Extent extent;
  __device__ double at(std::int64_t, std::int64_t, std::int64_t, int) const { return NAN; }
};

template <class Source>
__global__ void fill_entries(Source source, Type type, Matrix matrix, std::int64_t count) {
  for (std::int64_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    const std::int64_t row = i % source.extent.rows;
    const std::int64_t column = i / source.extent.rows % source.extent.columns;
    const std::int64_t index = i / source.extent.rows / source.extent.columns;
    for (int part = 0; part < parts_of(type); ++part) {
      store(type, const_cast<void*>(matrix.data), offset_of(matrix, row, column, index),
            source.at(row, column, index, part), part);
    }
  }
}

template <class Source>
void fill(const Source& source, const GemmProblem& problem, const Matrix& matrix) {
  const std::int64_t matrices = matrix.stride == 0 ? std::min<std::int64_t>(problem.batch, 1) : problem.batch;
  const std::int64_t count = source.extent.rows * source.extent.columns * matrices;
  if (count == 0) return;
  fill_entries<<<std::min(count / kThreads + 1, kMostBlocks), kThreads>>>(source, stored_type(problem.type, matrix),
                                                                          matrix, count);
  check(cudaGetLastError(), "filling an operand");
}

}  // namespace

void fill_on_device(const GemmProblem& problem, Operand operand, const Matrix& matrix, const Data& data) {
  fill(OperandSource(problem, operand, data), problem, matrix);
}

void fill_with_nan_on_device(const GemmProblem& problem, const Matrix& matrix) {
  fill(NanSource{stored_extent(problem, Operand::c)}, problem, matrix);
}

}  // namespace gemmshim
