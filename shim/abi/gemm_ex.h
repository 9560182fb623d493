// The families of matrix products that take their types as arguments.
#pragma once

#include "shim/abi/intercept.h"
#include "shim/cublas/lt_descriptors.h"

namespace gemmshim::family {

template <class T, class Index>
Status gemm_mixed(const Site& site, cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Index m,
                  Index n, Index k, const T* alpha, const void* a, cudaDataType a_type, Index lda, const void* b,
                  cudaDataType b_type, Index ldb, const T* beta, void* c, cudaDataType c_type, Index ldc) {
  const GemmArguments arguments{Api::cublas,
                                handle,
                                transa,
                                transb,
                                m,
                                n,
                                k,
                                alpha,
                                typed_operand(a, a_type, lda),
                                typed_operand(b, b_type, ldb),
                                beta,
                                typed_operand(c, c_type, ldc),
                                {},
                                CUBLAS_COMPUTE_32F,
                                kNotTaken,
                                static_cast<int>(data_type_of<T>())};
  return intercept(site, arguments, [&](const Delivery& delivery) {
    return delivery.call(delivery.handle(handle), transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,
                         c, c_type, ldc);
  });
}

template <class T, class Index>
Status gemm_ex(const Site& site, cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Index m,
               Index n, Index k, const T* alpha, const void* a, cudaDataType a_type, Index lda, const void* b,
               cudaDataType b_type, Index ldb, const T* beta, void* c, cudaDataType c_type, Index ldc,
               cublasComputeType_t compute_type, cublasGemmAlgo_t algorithm) {
  const GemmArguments arguments{Api::cublas,
                                handle,
                                transa,
                                transb,
                                m,
                                n,
                                k,
                                alpha,
                                typed_operand(a, a_type, lda),
                                typed_operand(b, b_type, ldb),
                                beta,
                                typed_operand(c, c_type, ldc),
                                {},
                                compute_type,
                                algorithm};
  return intercept(site, arguments, [&](const Delivery& delivery) {
    return delivery.call(delivery.handle(handle), transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,
                         c, c_type, ldc, delivery.compute_type(compute_type), algorithm);
  });
}

template <class T, class Index>
Status gemm_batched_ex(const Site& site, cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                       Index m, Index n, Index k, const T* alpha, const void* const* a, cudaDataType a_type, Index lda,
                       const void* const* b, cudaDataType b_type, Index ldb, const T* beta, void* const* c,
                       cudaDataType c_type, Index ldc, Index batch, cublasComputeType_t compute_type,
                       cublasGemmAlgo_t algorithm) {
  const GemmArguments arguments{Api::cublas,
                                handle,
                                transa,
                                transb,
                                m,
                                n,
                                k,
                                alpha,
                                typed_operand(a, a_type, lda),
                                typed_operand(b, b_type, ldb),
                                beta,
                                typed_operand(c, c_type, ldc),
                                {batch, true},
                                compute_type,
                                algorithm};
  return intercept(site, arguments, [&](const Delivery& delivery) {
    return delivery.call(delivery.handle(handle), transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,
                         c, c_type, ldc, batch, delivery.compute_type(compute_type), algorithm);
  });
}

template <class T, class Index>
Status gemm_strided_ex(const Site& site, cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                       Index m, Index n, Index k, const T* alpha, const void* a, cudaDataType a_type, Index lda,
                       long long stride_a, const void* b, cudaDataType b_type, Index ldb, long long stride_b,
                       const T* beta, void* c, cudaDataType c_type, Index ldc, long long stride_c, Index batch,
                       cublasComputeType_t compute_type, cublasGemmAlgo_t algorithm) {
  const GemmArguments arguments{Api::cublas,
                                handle,
                                transa,
                                transb,
                                m,
                                n,
                                k,
                                alpha,
                                typed_operand(a, a_type, lda, stride_a),
                                typed_operand(b, b_type, ldb, stride_b),
                                beta,
                                typed_operand(c, c_type, ldc, stride_c),
                                {batch},
                                compute_type,
                                algorithm};
  return intercept(site, arguments, [&](const Delivery& delivery) {
    return delivery.call(delivery.handle(handle), transa, transb, m, n, k, alpha, a, a_type, lda, stride_a, b, b_type,
                         ldb, stride_b, beta, c, c_type, ldc, stride_c, batch, delivery.compute_type(compute_type),
                         algorithm);
  });
}

template <class T, class Index>
Status gemm_grouped_ex(const Site& site, cublasHandle_t handle, const cublasOperation_t* transa,
                       const cublasOperation_t* transb, const Index* m, const Index* n, const Index* k, const T* alpha,
                       const void* const* a, cudaDataType a_type, const Index* lda, const void* const* b,
                       cudaDataType b_type, const Index* ldb, const T* beta, void* const* c, cudaDataType c_type,
                       const Index* ldc, Index group_count, const Index* group_size, cublasComputeType_t compute_type) {
  const auto type = [](cudaDataType given) { return static_cast<Type>(given); };
  const GroupedArguments<Index> arguments{handle,
                                          transa,
                                          transb,
                                          m,
                                          n,
                                          k,
                                          lda,
                                          ldb,
                                          ldc,
                                          group_count,
                                          group_size,
                                          {type(a_type), type(b_type), type(c_type), type(c_type)},
                                          static_cast<ComputeType>(compute_type)};
  return intercept(site, arguments, [&](const Delivery& delivery) {
    return delivery.call(delivery.handle(handle), transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,
                         c, c_type, ldc, group_count, group_size, delivery.compute_type(compute_type));
  });
}

template <class T, class Index>
Status lt_matmul(const Site& site, cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha,
                 const void* a, cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout,
                 const void* beta, const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                 cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                 std::size_t workspace_bytes, cudaStream_t stream) {
  const LtArguments arguments{handle,    operation, alpha,           beta,     a,        b,
                              c,         d,         a_layout,        b_layout, c_layout, d_layout,
                              algorithm, workspace, workspace_bytes, stream};
  return intercept(site, arguments, [&](const Delivery& delivery) {
    const auto send = [&](cublasLtMatmulDesc_t descriptor, const cublasLtMatmulAlgo_t* chosen) {
      return delivery.call(handle, descriptor, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout, chosen,
                           workspace, workspace_bytes, delivery.stream(stream));
    };
    // The algorithm was picked for the lower precision, so cuBLASLt must pick again.
    if (delivery.full_precision) return send(PedanticDescriptor(site.major, operation).get(), nullptr);
    return send(operation, algorithm);
  });
}

}  // namespace gemmshim::family
