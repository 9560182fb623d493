// Cublas::prepare for the problems that only cublasLtMatmul can take.
#include <stdexcept>

#include "kernels/activation/aux_layout.h"
#include "reference/layout.h"
#include "tools/measure/cublas.h"

namespace gemmshim {
namespace {

cublasLtEpilogue_t epilogue(const GemmProblem& problem) {
  const bool bias = problem.bias.data != nullptr;
  if (has_aux(problem)) {
    if (problem.activation == Activation::relu)
      return bias ? CUBLASLT_EPILOGUE_RELU_AUX_BIAS : CUBLASLT_EPILOGUE_RELU_AUX;
    return bias ? CUBLASLT_EPILOGUE_GELU_AUX_BIAS : CUBLASLT_EPILOGUE_GELU_AUX;
  }
  if (problem.activation == Activation::relu) return bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  if (problem.activation == Activation::gelu) return bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
  return bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

std::shared_ptr<cublasLtMatmulDescOpaque_t> describe_operation(Door door, const GemmProblem& problem,
                                                               cublasMath_t math_mode) {
  cublasLtMatmulDesc_t created = nullptr;
  check(GEMMSHIM_CUBLAS(door, cublasLtMatmulDescCreate)(&created, compute_type(problem, math_mode),
                                                        static_cast<cudaDataType_t>(problem.type)),
        "describing a matmul");
  std::shared_ptr<cublasLtMatmulDescOpaque_t> owner(created, GEMMSHIM_CUBLAS(door, cublasLtMatmulDescDestroy));
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    check(GEMMSHIM_CUBLAS(door, cublasLtMatmulDescSetAttribute)(created, attribute, &value, sizeof value),
          "describing a matmul");
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, operation_of(problem.a));
  set(CUBLASLT_MATMUL_DESC_TRANSB, operation_of(problem.b));
  set(CUBLASLT_MATMUL_DESC_POINTER_MODE,
      problem.alpha.device != nullptr ? CUBLASLT_POINTER_MODE_DEVICE : CUBLASLT_POINTER_MODE_HOST);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue(problem));
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, problem.bias.data);
  set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, problem.bias.stride);
  if (has_aux(problem)) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, problem.aux.data);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, problem.aux.ld);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, problem.aux.stride);
  }
  return owner;
}

std::shared_ptr<cublasLtMatrixLayoutOpaque_t> describe_matrix(Door door, const GemmProblem& problem, Operand operand,
                                                              const Matrix& matrix) {
  const Extent extent = stored_extent(problem, operand);
  cublasLtMatrixLayout_t created = nullptr;
  check(GEMMSHIM_CUBLAS(door, cublasLtMatrixLayoutCreate)(&created, data_type(problem, matrix), extent.rows,
                                                          extent.columns, matrix.ld),
        "describing a matrix");
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> owner(created, GEMMSHIM_CUBLAS(door, cublasLtMatrixLayoutDestroy));
  const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    check(GEMMSHIM_CUBLAS(door, cublasLtMatrixLayoutSetAttribute)(created, attribute, &value, sizeof value),
          "describing a matrix");
  };
  if (problem.batch > 1) {
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(problem.batch));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.stride);
  }
  return owner;
}

}  // namespace

// With no algorithm given, cublasLtMatmul takes its heuristic's first answer for the operands' real alignment.
std::function<void()> Cublas::prepare_lt(const GemmProblem& problem, std::size_t workspace_bytes) {
  if (problem.pointer_arrays) throw std::runtime_error("cublasLtMatmul takes no pointer arrays");
  if (!lt_workspace_ || lt_workspace_->bytes() != workspace_bytes)
    lt_workspace_ = std::make_shared<DeviceBuffer>(workspace_bytes);
  return [problem, lt = reinterpret_cast<cublasLtHandle_t>(handle()), workspace = lt_workspace_, stream = stream_,
          matmul = GEMMSHIM_CUBLAS(door_, cublasLtMatmul), operation = describe_operation(door_, problem, math_mode_),
          a = describe_matrix(door_, problem, Operand::a, problem.a),
          b = describe_matrix(door_, problem, Operand::b, problem.b),
          c = describe_matrix(door_, problem, Operand::c, problem.c),
          d = describe_matrix(door_, problem, Operand::c, problem.d), alpha = factor(problem.alpha, problem.type),
          beta = factor(problem.beta, problem.type)] {
    check(matmul(lt, operation.get(), address_of(alpha), problem.a.data, a.get(), problem.b.data, b.get(),
                 address_of(beta), problem.c.data, c.get(), const_cast<void*>(problem.d.data), d.get(), nullptr,
                 workspace->data(), workspace->bytes(), stream),
          "cublasLtMatmul");
  };
}

}  // namespace gemmshim
