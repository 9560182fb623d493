#include <utility>

#include "shim/cublas/checks.h"
#include "shim/cublas/describe.h"
#include "shim/cublas/lt_descriptors.h"

namespace gemmshim {
namespace {

constexpr std::int64_t kWorkspaceAlignment = 256;

struct Layouts {
  LtLayout a, b, c, d;
};

bool is_row_major(const LtLayout& layout) { return layout.order == CUBLASLT_ORDER_ROW; }

std::optional<Layouts> read_layouts(int major, const LtArguments& arguments) {
  const auto a = read_descriptor(major, arguments.a_layout);
  const auto b = read_descriptor(major, arguments.b_layout);
  const auto d = read_descriptor(major, arguments.d_layout);
  const bool c_is_as_d = arguments.c_layout == arguments.d_layout || arguments.c_layout == nullptr;
  const auto c = c_is_as_d ? d : read_descriptor(major, arguments.c_layout);
  return a && b && c && d ? std::optional(Layouts{*a, *b, *c, *d}) : std::nullopt;
}

bool sizes_agree(const Layouts& layouts, bool transa, bool transb) {
  const auto size_of = [](const LtLayout& layout, bool transposed) {
    return transposed ? std::pair(layout.columns, layout.rows) : std::pair(layout.rows, layout.columns);
  };
  const auto [m, k] = size_of(layouts.a, transa);
  const std::int64_t n = layouts.d.columns;
  return size_of(layouts.b, transb) == std::pair(k, n) && size_of(layouts.c, false) == std::pair(m, n) &&
         layouts.d.rows == m;
}

// A row-major matrix is its transpose in column-major order. For a row-major D, D' = op(B)' op(A)'.
void set_operands(GemmCall& call, const LtArguments& arguments, const Layouts& layouts) {
  GemmProblem& problem = call.problem;
  problem.m = layouts.d.rows;
  problem.n = layouts.d.columns;
  problem.k = problem.a.transposed() ? layouts.a.rows : layouts.a.columns;
  problem.batch = layouts.d.batch;
  problem.a = problem.a.stored_at(arguments.a, layouts.a.ld, layouts.a.stride);
  problem.b = problem.b.stored_at(arguments.b, layouts.b.ld, layouts.b.stride);
  problem.c = problem.c.stored_at(arguments.c, layouts.c.ld, layouts.c.stride);
  problem.d = problem.d.stored_at(arguments.d, layouts.d.ld, layouts.d.stride);
  call.row_major = is_row_major(layouts.d);
  problem.a.op = op_of(problem.a.transposed() ^ is_row_major(layouts.a) ^ call.row_major, problem.a.conjugated());
  problem.b.op = op_of(problem.b.transposed() ^ is_row_major(layouts.b) ^ call.row_major, problem.b.conjugated());
  if (!call.row_major) return;
  std::swap(problem.m, problem.n);
  std::swap(problem.a, problem.b);
}

bool are_plain(const Layouts& layouts, const LtArguments& arguments) {
  for (const LtLayout* layout : {&layouts.a, &layouts.b, &layouts.c, &layouts.d}) {
    if (layout->batch != layouts.d.batch || (layout->order != CUBLASLT_ORDER_COL && !is_row_major(*layout)))
      return false;
  }
  const bool in_place = arguments.c == arguments.d;
  return arguments.c_layout != nullptr && layouts.c.order == layouts.d.order && (!in_place || layouts.c == layouts.d);
}

// False if it is none that our kernels implement.
bool set_epilogue(GemmCall& call, const LtOperation& operation) {
  const Fusion* fusion = fusion_of(call.epilogue);
  if (fusion == nullptr || call.epilogue == LtEpilogue::none) return fusion != nullptr;
  call.problem.activation = fusion->activation;
  call.problem.bias =
      call.problem.d.stored_at(operation.bias, call.problem.m, call.problem.batch == 1 ? 0 : operation.bias_stride);
  const bool bias_is_plain =
      operation.bias != nullptr && (operation.bias_type == -1 || Type{operation.bias_type} == call.problem.d.type);
  call.problem.aux = operation.aux;
  const bool has_types = fusion->suits(call.problem.a.type, call.problem.d.type);
  // cuBLASLt refuses either with a row-major D.
  return has_types && (!fusion->bias || (bias_is_plain && !call.row_major)) &&
         (!fusion->aux || (has_valid_aux(call.problem, operation.aux_type) && !call.row_major));
}

}  // namespace

GemmCall describe(const Site& site, const LtArguments& arguments) {
  GemmCall call;
  begin_product(call, site, Api::lt, arguments.handle);
  call.state.stream = arguments.stream;
  call.lt = &arguments;
  call.workspace_bytes = arguments.workspace_bytes;
  const std::optional<LtOperation> operation = read_descriptor(site.major, arguments.operation);
  const std::optional<Layouts> layouts = read_layouts(site.major, arguments);
  obstruct_if(!operation || !layouts, call, Reason::invalid_call);
  if (!operation || !layouts) return call;

  call.compute_type = operation->compute_type;
  call.epilogue = operation->epilogue;
  call.state.sm_count_target = operation->sm_count_target;
  call.state.device_pointer_mode = operation->pointer_mode != CUBLASLT_POINTER_MODE_HOST;
  set_types_and_ops(call, {layouts->a.type, layouts->b.type, layouts->c.type, layouts->d.type}, operation->transa,
                    operation->transb);
  if (layouts->a.grouped || layouts->b.grouped || layouts->d.grouped) {
    call.form = GemmForm::grouped;
    call.groups = layouts->d.batch;
    call.sizes_on_device = call.problem.pointer_arrays = true;
    obstruct_if(true, call, Reason::entry_point);
    return call;
  }
  obstruct_if(!sizes_agree(*layouts, call.problem.a.transposed(), call.problem.b.transposed()), call,
              Reason::invalid_call);
  set_operands(call, arguments, *layouts);

  // The checks of a plain product would misread tiled orders, broadcasts and vectors of scalars as invalid.
  const bool plain = are_plain(*layouts, arguments) && operation->pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE &&
                     call.problem.c.ld != 0;
  obstruct_if(!plain, call, Reason::lt_attribute);
  const bool fused = set_epilogue(call, *operation);
  if (call.obstacle) return call;

  const Matrix& d = call.problem.d;
  if (arguments.c == nullptr) call.problem.c = call.problem.c.stored_at(d.data, d.ld, d.stride);
  finish_product(call, arguments.alpha, arguments.beta, !is_complex(operation->scale_type));
  const bool lacks_c = arguments.c == nullptr && (!call.scalars_known || may_read_c(call.problem));
  const bool odd_workspace = arguments.workspace_bytes != 0 && !is_aligned(arguments.workspace, kWorkspaceAlignment);
  obstruct_if(lacks_c || odd_workspace, call, Reason::operand_layout);
  const Type scale_type = is_half(call.problem.a.type) ? real_scalar_type(operation->compute_type) : d.type;
  obstruct_if(operation->scale_type != scale_type, call, Reason::data_type);
  obstruct_if(!fused, call, Reason::lt_attribute);
  obstruct_if(!call.obstacle && writes_aux(call.epilogue) && !has_plain_aux(call.problem), call,
              Reason::operand_layout);
  return call;
}

bool has_unknown_attributes(const GemmCall& call) {
  if (call.lt == nullptr) return false;
  const LtArguments& given = *call.lt;
  const auto known = [&](cublasLtMatrixLayout_t layout) {
    return has_only_known_attributes(call.cublas_major, layout);
  };
  return !(has_only_known_attributes(call.cublas_major, given.operation, call.epilogue) && known(given.a_layout) &&
           known(given.b_layout) && known(given.d_layout) &&
           (given.c_layout == given.d_layout || known(given.c_layout)));
}

}  // namespace gemmshim
