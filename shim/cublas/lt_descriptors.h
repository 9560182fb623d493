// Reads cuBLASLt's descriptors, through its own getters.
#pragma once

#include <cublasLt.h>

#include <cstdint>
#include <optional>

#include "shim/operations/gemm.h"

namespace gemmshim {

constexpr bool writes_aux(LtEpilogue epilogue) { return fusion_of(epilogue) != nullptr && fusion_of(epilogue)->aux; }

struct LtOperation {
  ComputeType compute_type{};
  Type scale_type{};
  std::int32_t pointer_mode = 0;
  cublasOperation_t transa{}, transb{};
  LtEpilogue epilogue{};
  std::int32_t sm_count_target = 0;
  // Read only for an epilogue with a bias.
  const void* bias = nullptr;
  std::int64_t bias_stride = 0;
  std::int32_t bias_type = -1;
  // Read only where writes_aux().
  Matrix aux;
  std::int32_t aux_type = -1;
};

struct LtLayout {
  Type type{};
  cublasLtOrder_t order{};
  std::int64_t rows = 0, columns = 0, ld = 0;
  std::int32_t batch = 0;
  std::int64_t stride = 0;  // 0 for a batch of one
  bool grouped = false;     // `batch` matrices whose sizes are in device memory; those above are then 0

  bool operator==(const LtLayout&) const = default;
};

// Empty if cuBLASLt rejects the descriptor.
std::optional<LtOperation> read_descriptor(int major, cublasLtMatmulDesc_t descriptor);
std::optional<LtLayout> read_descriptor(int major, cublasLtMatrixLayout_t descriptor);
std::optional<ComputeType> compute_type_of(int major, cublasLtMatmulDesc_t descriptor);
std::optional<Type> data_type_of(int major, cublasLtMatrixLayout_t descriptor);
std::optional<std::int64_t> ld_of(int major, cublasLtMatrixLayout_t descriptor);

// Whether every attribute that read_descriptor() leaves out has its default value, those of later releases included.
bool has_only_known_attributes(int major, cublasLtMatmulDesc_t descriptor, LtEpilogue epilogue);
bool has_only_known_attributes(int major, cublasLtMatrixLayout_t descriptor);

// A copy of an operation's descriptor that computes in plain FP32.
class PedanticDescriptor {
 public:
  PedanticDescriptor(int major, cublasLtMatmulDesc_t original);
  ~PedanticDescriptor();
  PedanticDescriptor(const PedanticDescriptor&) = delete;
  PedanticDescriptor& operator=(const PedanticDescriptor&) = delete;

  [[nodiscard]] cublasLtMatmulDesc_t get() const { return copy_; }

 private:
  int major_;
  cublasLtMatmulDesc_t copy_ = nullptr;
};

}  // namespace gemmshim
