#include <dlfcn.h>

#include <cstring>
#include <map>

#include "tests/fakes/cublas/fake_cublas.h"
#include "tests/fakes/driver/fake_cuda.h"

namespace {

// An attribute that no cuBLASLt has yet, standing for those of later releases.
constexpr int kFutureAttribute = 60;

// As in cuBLAS 13.11.
constexpr int kBatchInvarianceAttribute = 41;
constexpr int kBatchInvarianceUnset = 0x8000;
constexpr int kBatchModeAttribute = 8;

class Descriptor {
 public:
  template <class Value>
  Descriptor& define(int attribute, Value value) {
    slots_[attribute].bytes = sizeof value;  // NOLINT(bugprone-sizeof-expression)
    set(attribute, &value, slots_[attribute].bytes);
    return *this;
  }

  cublasStatus_t set(int attribute, const void* value, std::size_t bytes) {
    const auto slot = slots_.find(attribute);
    if (slot == slots_.end() || slot->second.bytes != bytes) return CUBLAS_STATUS_INVALID_VALUE;
    std::memcpy(&slot->second.value, value, bytes);
    return CUBLAS_STATUS_SUCCESS;
  }

  cublasStatus_t get(int attribute, void* value, std::size_t bytes, std::size_t* written) const {
    const auto slot = slots_.find(attribute);
    if (slot == slots_.end() || (bytes != 0 && slot->second.bytes != bytes)) return CUBLAS_STATUS_INVALID_VALUE;
    if (written != nullptr) *written = slot->second.bytes;
    if (bytes != 0) std::memcpy(value, &slot->second.value, bytes);
    return CUBLAS_STATUS_SUCCESS;
  }

  // Values of four bytes come without their sign.
  std::int64_t operator[](int attribute) const { return slots_.at(attribute).value; }

 private:
  struct Slot {
    std::int64_t value = 0;
    std::size_t bytes = 0;
  };
  std::map<int, Slot> slots_;
};

Descriptor& from(void* opaque) { return *static_cast<Descriptor*>(opaque); }

fake::Matrix matrix_of(const void* data, const Descriptor& layout) {
  return {data, layout[CUBLASLT_MATRIX_LAYOUT_LD], layout[CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET],
          layout[CUBLASLT_MATRIX_LAYOUT_ORDER] == CUBLASLT_ORDER_ROW};
}

std::pair<std::int64_t, std::int64_t> size_of(const Descriptor& layout, cublasOperation_t op = CUBLAS_OP_N) {
  const std::int64_t rows = layout[CUBLASLT_MATRIX_LAYOUT_ROWS];
  const std::int64_t columns = layout[CUBLASLT_MATRIX_LAYOUT_COLS];
  return op == CUBLAS_OP_N ? std::pair(rows, columns) : std::pair(columns, rows);
}

bool has_valid_aux(const fake::Product& product) {
  const fake::Matrix& aux = product.aux;
  const std::uint32_t activation = product.epilogue & ~CUBLASLT_EPILOGUE_BIAS;
  if (activation != CUBLASLT_EPILOGUE_RELU_AUX && activation != CUBLASLT_EPILOGUE_GELU_AUX) return aux.data == nullptr;
  const int granule = activation == CUBLASLT_EPILOGUE_RELU_AUX ? 128 : 8;
  return aux.data != nullptr && aux.ld >= product.m && aux.ld % granule == 0 && aux.stride % granule == 0;
}

// The fakes are linked so that a plain call, or RTLD_DEFAULT, would find their own function first.
void transform_through_the_plt(cublasLtHandle_t handle, cudaStream_t stream) {
  void* const found = dlvsym(dlopen(nullptr, RTLD_LAZY), "cublasLtMatrixTransform", "libcublasLt.so.13");
  if (auto* const transform = reinterpret_cast<decltype(&cublasLtMatrixTransform)>(found))
    transform(handle, {}, {}, {}, {}, {}, {}, {}, {}, {}, stream);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuBLAS's headers have names of another style
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  static char only_handle;
  *handle = reinterpret_cast<cublasLtHandle_t>(&only_handle);
  return cuInit(0) == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t /*handle*/) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* made, cublasComputeType_t compute, cudaDataType scale) {
  auto* descriptor = new Descriptor;
  descriptor->define(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute)
      .define(CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale)
      .define(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT)
      .define(CUBLASLT_MATMUL_DESC_BIAS_POINTER, nullptr)
      .define(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, std::int64_t{0})
      .define(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, -1)
      .define(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, nullptr)
      .define(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, std::int64_t{0})
      .define(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, std::int64_t{0})
      .define(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, -1)
      .define(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, nullptr)
      .define(kBatchInvarianceAttribute, kBatchInvarianceUnset)
      .define(kFutureAttribute, 0);
  for (const int zero : {CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB,
                         CUBLASLT_MATMUL_DESC_TRANSC, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET}) {
    descriptor->define(zero, 0);
  }
  *made = reinterpret_cast<cublasLtMatmulDesc_t>(descriptor);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* made, cudaDataType type, std::uint64_t rows,
                                          std::uint64_t columns, std::int64_t ld) {
  auto* descriptor = new Descriptor;
  descriptor->define(CUBLASLT_MATRIX_LAYOUT_TYPE, type)
      .define(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_COL)
      .define(CUBLASLT_MATRIX_LAYOUT_ROWS, rows)
      .define(CUBLASLT_MATRIX_LAYOUT_COLS, columns)
      .define(CUBLASLT_MATRIX_LAYOUT_LD, ld)
      .define(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1)
      .define(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, std::int64_t{0})
      .define(kBatchModeAttribute, 0)
      .define(CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, std::int64_t{0});
  *made = reinterpret_cast<cublasLtMatrixLayout_t>(descriptor);
  return CUBLAS_STATUS_SUCCESS;
}

#define FAKE_ACCESSORS(Kind, Attribute)                                                                               \
  cublasStatus_t Kind##Destroy(Kind##_t descriptor) {                                                                 \
    delete reinterpret_cast<Descriptor*>(descriptor);                                                                 \
    return CUBLAS_STATUS_SUCCESS;                                                                                     \
  }                                                                                                                   \
  cublasStatus_t Kind##SetAttribute(Kind##_t descriptor, Attribute attribute, const void* value, std::size_t bytes) { \
    return from(descriptor).set(attribute, value, bytes);                                                             \
  }                                                                                                                   \
  cublasStatus_t Kind##GetAttribute(Kind##_t descriptor, Attribute attribute, void* value, std::size_t bytes,         \
                                    std::size_t* written) {                                                           \
    fake_cuda_count_question();                                                                                       \
    return from(descriptor).get(attribute, value, bytes, written);                                                    \
  }

FAKE_ACCESSORS(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t)
FAKE_ACCESSORS(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t)

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* /*algorithm*/, void* /*workspace*/,
                              std::size_t /*workspace_bytes*/, cudaStream_t stream) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!descriptor || !a_layout || !b_layout || !c_layout || !d_layout) return CUBLAS_STATUS_INVALID_VALUE;
  const Descriptor& operation = from(descriptor);
  const auto transa = static_cast<cublasOperation_t>(operation[CUBLASLT_MATMUL_DESC_TRANSA]);
  const auto transb = static_cast<cublasOperation_t>(operation[CUBLASLT_MATMUL_DESC_TRANSB]);
  if (from(d_layout)[kBatchModeAttribute] != 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto [m, k] = size_of(from(a_layout), transa);
  const std::int64_t n = size_of(from(d_layout)).second;
  if (size_of(from(b_layout), transb) != std::pair(k, n) || size_of(from(c_layout)) != std::pair(m, n) ||
      size_of(from(d_layout)) != std::pair(m, n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const fake::Product product{
      static_cast<cudaDataType>(from(a_layout)[CUBLASLT_MATRIX_LAYOUT_TYPE]),
      transa,
      transb,
      m,
      n,
      k,
      alpha,
      matrix_of(a, from(a_layout)),
      matrix_of(b, from(b_layout)),
      beta,
      matrix_of(c, from(c_layout)),
      from(d_layout)[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT],
      false,
      static_cast<cublasComputeType_t>(operation[CUBLASLT_MATMUL_DESC_COMPUTE_TYPE]),
      matrix_of(d, from(d_layout)),
      {reinterpret_cast<const void*>(operation[CUBLASLT_MATMUL_DESC_BIAS_POINTER]), 0,
       operation[CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE]},
      static_cast<std::uint32_t>(operation[CUBLASLT_MATMUL_DESC_EPILOGUE]),
      {reinterpret_cast<const void*>(operation[CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER]),
       operation[CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD], operation[CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE]},
      static_cast<cudaDataType>(from(d_layout)[CUBLASLT_MATRIX_LAYOUT_TYPE])};
  if (!has_valid_aux(product)) return CUBLAS_STATUS_INVALID_VALUE;
  if ((product.epilogue & CUBLASLT_EPILOGUE_BIAS) != 0) {
    if (product.bias.data == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
    if (product.d.row_major) return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const bool device_scalars = operation[CUBLASLT_MATMUL_DESC_POINTER_MODE] == CUBLASLT_POINTER_MODE_DEVICE;
  // cuBLASLt makes some products by a call through the PLT, and returns early from one that it takes for y = 0 A x + y.
  if (product.d.row_major) transform_through_the_plt(handle, stream);
  const bool host_floats = !device_scalars && product.type == CUDA_R_32F && alpha != nullptr && beta != nullptr;
  if (n == 1 && host_floats && *static_cast<const float*>(alpha) == 0 && *static_cast<const float*>(beta) == 1)
    return CUBLAS_STATUS_SUCCESS;
  return fake::multiply(product, stream, CUBLAS_DEFAULT_MATH, device_scalars);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
