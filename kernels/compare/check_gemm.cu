// Judges two results of one product, as tallying.cuh describes. Each part of a complex entry is judged by itself, as an
// entry of the product's real form. Products of 16-bit matrices have FP32's unit of error, as their sums are in FP32.
#include "kernels/compare/operands.cuh"
#include "kernels/compare/tallying.cuh"

namespace gemmshim::compare {
namespace {

constexpr std::uint16_t kHalfNan = 0x7fff;  // in FP16 and in BF16
constexpr double kSmallestNormalFp16 = 0x1p-14;

// Whether rounding it to a 16-bit D may give Inf, or just has.
__device__ bool is_near_half_overflow(const GemmProblem& problem, double value) {
  return is_half(problem.d.type) && fabs(value) > 0.9 * (problem.d.type == Type::f16 ? 0x1p16 : 0x1p128);
}

// A subnormal FP16 result is rounded as coarsely as one of this size.
__device__ double underflow_size(const GemmProblem& problem) {
  return problem.d.type == Type::f16 ? kSmallestNormalFp16 : 0;
}

constexpr std::int64_t line_count(const GemmProblem& problem) { return (problem.m + problem.n) * problem.batch; }

// Where C is not read the shadow starts as NaN, so that an entry which our kernel fails to write shows.
template <class Real, class Stored>
__global__ void seed_shadow(const __grid_constant__ GemmCheck check) {
  const GemmProblem& problem = check.vendor;
  const Operands<Real> operands(problem);
  constexpr Stored kUnwritten = std::is_integral_v<Stored> ? kHalfNan : std::numeric_limits<Stored>::quiet_NaN();
  const bool in_place = check.custom.c.data == check.custom.d.data;
  for (std::int64_t number = first_item(); number < entry_count(problem); number += item_step()) {
    const Entry entry = entry_number(number, problem);
    const Stored start = operands.reads_c() ? at<Stored>(problem.c, entry, problem.pointer_arrays) : kUnwritten;
    if (check.start.data) at<Stored>(check.start, entry) = start;
    at<Stored>(check.shadow, entry) = in_place ? start : kUnwritten;
    if (problem.pointer_arrays && entry.row == 0 && entry.column == 0) {
      static_cast<Stored**>(const_cast<void*>(check.custom.d.data))[entry.matrix] = &at<Stored>(check.shadow, entry);
    }
  }
  for (std::int64_t line = first_item(); line < line_count(problem); line += item_step()) check.norms[line] = {};
  if (first_item() == 0) workspace_of(check).tally = {};
}

// A matrix's lines are the m rows of op(A), then the n columns of op(B).
template <class Real>
__global__ void measure_lines(const __grid_constant__ GemmCheck check) {
  const GemmProblem& problem = check.vendor;
  const Operands<Real> operands(problem);
  const std::int64_t lines = line_count(problem);
  for (std::int64_t item = first_item(); item < lines * chunk_count(operands.depth()); item += item_step()) {
    const std::int64_t line = item % lines;
    const std::int64_t matrix = line / (problem.m + problem.n);
    const std::int64_t index = line % (problem.m + problem.n);
    measure_chunk(check.norms[line], item / lines, problem.k, [&](std::int64_t l) {
      return fabs(index < problem.m ? operands.a(index, l, matrix) : operands.b(l, index - problem.m, matrix));
    });
  }
}

template <class Real>
__device__ double start_of(const GemmCheck& check, const Operands<Real>& operands, const Entry& entry) {
  return operands.reads_c() ? value_at<Real>(check.vendor.d.type, check.start, entry) : 0;
}

template <class Real>
__device__ Bound bound_of(const GemmCheck& check, const Operands<Real>& operands, const Entry& entry) {
  const LineNorms* const lines = check.norms + entry.matrix * (check.vendor.m + check.vendor.n);
  const LineNorms row = lines[entry.row];
  const LineNorms column = lines[check.vendor.m + entry.column];
  const double start = start_of(check, operands, entry);
  const double twins_start = operands.complex ? start_of(check, operands, operands.twin_of(entry)) : 0;
  const double bias = operands.bias(entry);
  const double product = product_bound(row, column);
  const double alpha = fabs(operands.alpha.first) + fabs(operands.alpha.second);
  const auto [beta, twins_beta] = operands.beta;
  return {
      alpha * product + fabs(beta * start) + fabs(twins_beta * twins_start) + fabs(bias) + underflow_size(check.vendor),
      isfinite(row.max) && isfinite(column.max) && isfinite(start + twins_start) && isfinite(bias) && isfinite(alpha) &&
          isfinite(beta + twins_beta)};
}

template <class Real>
__device__ Findings compare_entry(const GemmCheck& check, const Operands<Real>& operands, std::int64_t number) {
  const GemmProblem& problem = check.vendor;
  const Entry entry = entry_number(number, problem);
  const double custom = operands.result(check.shadow, entry);
  const double vendor = operands.d(entry);
  const Bound bound = bound_of(check, operands, entry);
  if (custom * vendor > 0 && is_near_half_overflow(problem, fmin(fabs(custom), fabs(vendor)))) return {};
  if (!isfinite(custom) && !isfinite(vendor) && is_near_half_overflow(problem, bound.size)) return {};
  // Rounding to fewer bits can turn a tiny input to 0 or a huge one to Inf, cuBLAS may add 16-bit partial sums, and its
  // GELU is approximate. The two may then disagree with no fault of ours, and only the reference can judge.
  const bool comparable = !check.vendor_lowered && !is_half(problem.d.type) && problem.activation != Activation::gelu;
  return compare_values<Real>(custom, vendor, bound, problem.k, comparable, number);
}

template <class Real>
__global__ void compare_entries(const __grid_constant__ GemmCheck check) {
  const Operands<Real> operands(check.vendor);
  compare_all(workspace_of(check), entry_count(check.vendor),
              [&](std::int64_t number) { return compare_entry(check, operands, number); });
}

__device__ void activate(Reference& reference, Activation activation) {
  constexpr double kSqrtTwoOverPi = 0.7978845608028654;
  constexpr double kGeluCubic = 0.044715;
  const double x = reference.value.rounded();
  if (activation == Activation::relu && x < 0) reference.value = {};
  if (activation == Activation::gelu)
    reference.value = {0.5 * x * (1 + tanh(kSqrtTwoOverPi * (x + kGeluCubic * x * x * x)))};
}

template <class Real>
__global__ void judge_entries(const __grid_constant__ GemmCheck check, int samples) {
  const GemmProblem& problem = check.vendor;
  const Operands<Real> operands(problem);
  Workspace& workspace = workspace_of(check);
  const bool sampled = blockIdx.x < samples;
  const std::int64_t number = entry_to_judge(workspace, samples, entry_count(problem));
  if (number < 0) return;
  const Entry entry = entry_number(number, problem);

  // Only thread 0 gets it whole.
  const auto scaled_sum = [&](const Entry& of, double alpha, double beta) {
    Reference sum;
    for (std::int64_t l = threadIdx.x; l < operands.depth(); l += blockDim.x)
      sum.add_product(operands.a(of.row, l, of.matrix), operands.b(l, of.column, of.matrix));
    reduce::merge_block(sum);
    if (operands.depth() > 0) sum.scale(alpha);
    sum.add_product(beta, start_of(check, operands, of));
    return sum;
  };
  Reference reference = scaled_sum(entry, operands.alpha.first, operands.beta.first);
  if (operands.complex) {
    __syncthreads();
    reference.merge(scaled_sum(operands.twin_of(entry), operands.for_twin(operands.alpha, entry),
                               operands.for_twin(operands.beta, entry)));
    if (!isfinite(reference.value.rounded())) reference.value = {nan("")};
  }
  if (threadIdx.x != 0) return;
  reference.add_product(1, operands.bias(entry));
  // Whether an activation passes NaN on is a convention, on which compare_entries holds us to cuBLAS.
  const bool by_convention = problem.activation != Activation::none && !isfinite(reference.value.rounded());
  activate(reference, problem.activation);
  if (sampled) workspace.sampled_values[blockIdx.x] = reference.value.rounded();
  if (by_convention) return;
  reference.size += underflow_size(problem);

  const auto judge = [&](PathTally& path, double result) {
    const double exact = reference.value.rounded();
    const bool overflowed = isinf(result) && result * exact > 0 && is_near_half_overflow(problem, exact);
    tally_error(path, overflowed ? 0 : error_of<Real>(result, reference, problem.k), sampled);
  };
  judge(workspace.tally.custom, operands.result(check.shadow, entry));
  judge(workspace.tally.vendor, operands.d(entry));
}

template <class Real, class Stored = Real>
void enqueue_seed(const GemmCheck& check, cudaStream_t stream) {
  seed_shadow<Real, Stored><<<blocks_for(entry_count(check.vendor), kMaxBlocks), kThreads, 0, stream>>>(check);
}

template <class Real>
void enqueue_check(const GemmCheck& check, cudaStream_t stream) {
  const GemmProblem& problem = check.vendor;
  const int norm_blocks = blocks_for(line_count(problem) * chunk_count(problem.k), kMaxBlocks);
  measure_lines<Real><<<norm_blocks, kThreads, 0, stream>>>(check);
  enqueue_verdict(compare_entries<Real>, judge_entries<Real>, check, entry_count(problem), stream);
}

// The type stays, as A, B and the scalars do.
GemmCheck in_real_form(GemmCheck check) {
  const Type type = check.vendor.type;
  if (is_half(check.vendor.a.type)) return check;
  check.vendor = in_type(type, real_form(check.vendor));
  for (Matrix* copy : {&check.start, &check.shadow}) *copy = real_form(*copy, parts_of(type));
  return check;
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_seed_shadow(const GemmCheck* check, const Launch* launch) noexcept {
  const auto enqueue =
      is_half(check->vendor.d.type)
          ? enqueue_seed<float, std::uint16_t>
          : with_type<kRealTypes>(real_part(check->vendor.type), []<class T>(T) { return enqueue_seed<T>; });
  return status_of([&](cudaStream_t stream) { enqueue(in_real_form(*check), stream); }, *launch);
}

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_check_gemm(const GemmCheck* check, const Launch* launch) noexcept {
  const auto enqueue =
      with_type<kRealTypes>(real_part(check->vendor.type), []<class T>(T) { return enqueue_check<T>; });
  return status_of([&](cudaStream_t stream) { enqueue(in_real_form(*check), stream); }, *launch);
}

}  // namespace gemmshim::compare
