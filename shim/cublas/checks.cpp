#include "shim/cublas/checks.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/problem/half.h"
#include "shim/cublas/environment_mode.h"
#include "shim/cublas/handles.h"
#include "shim/cublas/legacy.h"

namespace gemmshim {
namespace {

// False if they are of no type that a kernel can be given. FP16 ones can, where the host can convert them.
bool read_scalars(GemmCall& call, const void* alpha, const void* beta) {
  GemmProblem& problem = call.problem;
  const Type real = call.compute_type ? real_scalar_type(*call.compute_type) : real_part(problem.d.type);
  const bool converted = real == Type::f16 && problem.d.type == Type::f16 && !call.state.device_pointer_mode;
  if (real != real_part(problem.type) && !converted) return false;
  if (call.state.device_pointer_mode) {
    problem.alpha = {.device = alpha};
    problem.beta = {.device = beta};
    return true;
  }
  problem.alpha = host_scalar(alpha, converted ? Type::f16 : problem.type);
  problem.beta = host_scalar(beta, converted ? Type::f16 : problem.type);
  call.scalars_known = true;
  return true;
}

// cuBLAS documents its FAST and emulated compute types only for FP32 operands.
bool has_kernel_types(const GemmCall& call) {
  if (!has_half_operands(call.problem)) return has_one_type(call.problem);
  const ComputeType compute = call.compute_type.value_or(ComputeType::f16);
  return compute == ComputeType::f32 || compute == ComputeType::f32_pedantic || real_scalar_type(compute) == Type::f16;
}

// An older cuBLAS has its own status for a compute type that it does not know.
bool has_known_compute_type(const GemmCall& call) {
  if (call.compute_type == ComputeType::f32_emulated_bf16x9) return call.cublas_release >= kFirstWithFp32Emulation;
  return call.compute_type != ComputeType::f64_emulated_fixed_point || call.cublas_release >= kFirstWithFp64Emulation;
}

bool has_valid_sizes(const GemmProblem& problem) {
  return std::min({problem.m, problem.n, problem.k, problem.batch}) >= 0 &&
         holds_rows(problem.a, problem.a.transposed() ? problem.k : problem.m) &&
         holds_rows(problem.b, problem.b.transposed() ? problem.n : problem.k) && holds_rows(problem.c, problem.m) &&
         holds_rows(problem.d, problem.m);
}

// BLAS's quick return. Writing 1 x C back would turn -0 into 0, and a complex Inf into NaN.
bool leaves_c_alone(const GemmCall& call) {
  const GemmProblem& p = call.problem;
  return call.api != Api::lt && call.scalars_known && p.beta.real == 1 && p.beta.imag == 0 &&
         (p.k == 0 || !p.alpha.may_be_nonzero());
}

bool has_plain_layout(const GemmProblem& problem) {
  const auto is_plain = [&](const Matrix& matrix) {
    const std::int64_t alignment = problem.pointer_arrays ? std::int64_t{sizeof(void*)} : bytes_of(matrix.type);
    return is_aligned(matrix.data, alignment) && matrix.stride >= 0;
  };
  if (!is_plain(problem.a) || !is_plain(problem.b) || !is_plain(problem.c) || !is_plain(problem.d)) return false;
  const auto is_odd = [](const void* optional, Type type) {
    return optional != nullptr && !is_aligned(optional, bytes_of(type));
  };
  if (is_odd(problem.alpha.device, problem.type) || is_odd(problem.beta.device, problem.type) ||
      is_odd(problem.bias.data, problem.d.type))
    return false;
  const bool results_collide = problem.batch > 1 && !problem.pointer_arrays && problem.d.stride == 0;
  const bool in_place = problem.d.data == problem.a.data || problem.d.data == problem.b.data;
  return !results_collide && !in_place && problem.bias.stride >= 0;
}

}  // namespace

Scalar host_scalar(const void* address, Type type) {
  if (type == Type::f16) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, address, sizeof bits);
    return {half_value(bits, type)};
  }
  return with_type<kRealTypes>(is_single(type) ? Type::f32 : Type::f64, [&]<class Real>(Real) {
    std::array<Real, 2> parts{};
    is_complex(type) ? std::memcpy(&parts, address, sizeof parts) : std::memcpy(&parts, address, sizeof(Real));
    return Scalar{parts[0], parts[1]};
  });
}

void begin_call(Call& call, const Site& site, Api api, void* handle) {
  call.fn = name(site.symbol);
  call.caller = site.caller;
  call.cublas_major = site.major;
  call.api = api;
  call.state.handle = handle;
  if (api == Api::legacy) {
    call.state.stream = legacy_stream(site.major);
    call.state.math_mode = MathMode::standard;
    return;
  }
  const bool usable = handle != nullptr && (api != Api::cublas || read_handle(site.major, call.state));
  obstruct_if(!usable, call, Reason::invalid_call);
}

void begin_product(Call& call, const Site& site, Api api, void* handle) {
  begin_call(call, site, api, handle);
  call.cublas_release = cublas_release(site.major, api == Api::lt);
  call.state.ignores_environment = api == Api::cublas && !call.obstacle && ignores_environment(site.major, handle);
}

void set_types_and_ops(GemmCall& call, const GemmTypes& types, cublasOperation_t transa, cublasOperation_t transb) {
  obstruct_if(!is_operation(transa) || !is_operation(transb), call, Reason::invalid_call);
  const auto matrix = [](Type type, cublasOperation_t op) {
    return Matrix{.type = type, .op = op_of(op != CUBLAS_OP_N, op == CUBLAS_OP_C && is_complex(type))};
  };
  call.problem.a = matrix(types.a, transa);
  call.problem.b = matrix(types.b, transb);
  call.problem.c.type = types.c;
  call.problem.d.type = types.d;
}

void finish_product(GemmCall& call, const void* alpha, const void* beta, bool real_scalars) {
  GemmProblem& problem = call.problem;
  obstruct_if(!has_valid_sizes(problem) || alpha == nullptr || beta == nullptr, call, Reason::invalid_call);
  obstruct_if(!has_known_compute_type(call), call, Reason::invalid_call);
  const bool empty = problem.m == 0 || problem.n == 0 || problem.batch == 0;
  obstruct_if(empty, call, Reason::empty_call);
  // cuBLAS may return from these without reading a scalar.
  if (empty || call.obstacle == Reason::invalid_call || call.obstacle == Reason::empty_call) return;

  const bool wide = problem.d.type == Type::f64 || problem.d.type == Type::c64;
  const bool complex = !real_scalars && is_complex(problem.a.type) && is_complex(problem.d.type);
  problem.type = complex ? (wide ? Type::c64 : Type::c32) : (wide ? Type::f64 : Type::f32);
  const bool readable = read_scalars(call, alpha, beta);
  obstruct_if(!readable || !has_kernel_types(call), call, Reason::data_type);
  obstruct_if(leaves_c_alone(call), call, Reason::empty_call);
  obstruct_if(!call.obstacle && !has_plain_layout(problem), call, Reason::operand_layout);
}

}  // namespace gemmshim
