// The arguments of each kind of entry point as the application gave them, with types and index widths erased.
#pragma once

#include <cublasLt.h>

#include <climits>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "shim/operations/operations.h"

namespace gemmshim {

struct Operand {
  const void* data;
  Type type;
  std::int64_t ld;  // of a vector, its increment
  std::int64_t stride = 0;
};

struct Batch {
  std::int64_t count = 1;
  bool pointer_arrays = false;
};

inline constexpr int kNotTaken = INT_MIN;

struct GemmArguments {
  Api api;
  void* handle;
  cublasOperation_t transa, transb;
  std::int64_t m, n, k;
  const void* alpha;
  Operand a, b;
  const void* beta;
  Operand c;
  Batch batch{};
  // Not std::optional, which has the compiler clear the whole structure first, at a tenth of a forwarded call's cost.
  int compute_type = kNotTaken;
  int algorithm = kNotTaken;
  int scalar_type = kNotTaken;  // where the name fixes it, but not the types of the matrices
};

struct GemvArguments {
  Api api;
  void* handle;
  cublasOperation_t trans;
  std::int64_t rows, columns;
  const void* alpha;
  Operand a, x;
  const void* beta;
  Operand y;
  Batch batch{};
};

struct GemmTypes {
  Type a, b, c, d;
};

template <class Index>
struct GroupedArguments {
  void* handle;
  const cublasOperation_t *transa, *transb;
  const Index *m, *n, *k, *lda, *ldb, *ldc;
  Index group_count;
  const Index* group_size;
  GemmTypes types;
  std::optional<ComputeType> compute_type{};
};

struct LtArguments {
  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t operation;
  const void *alpha, *beta;
  const void *a, *b, *c, *d;
  cublasLtMatrixLayout_t a_layout, b_layout, c_layout, d_layout;
  const cublasLtMatmulAlgo_t* algorithm;
  void* workspace;
  std::size_t workspace_bytes;
  cudaStream_t stream;
};

struct ReductionArguments {
  Api api;
  void* handle;
  Reduction operation;
  std::int64_t n;
  Operand x;
  void* result;
  Operand y{};
  bool wide_index = false;
  bool uniform_types = true;  // an Ex call's other types are those that its plain twin uses
};

}  // namespace gemmshim
