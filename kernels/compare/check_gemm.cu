// Judges two results of one product.
//
// Every entry of one is held against the other's, within a bound made from the norms of its row and column. That bound
// is loose, so each block also names the entry on which the two differ most. Those suspects, and a sample of entries
// spread over the whole result, are then computed again in extended precision. Each part of a complex entry is judged
// by itself, as an entry of the product's real form.
#include "kernels/compare/common.cuh"
#include "kernels/compare/operands.cuh"

namespace gemmshim::compare {
namespace {

constexpr int kSamples = 1024;
constexpr int kSuspects = 512;
constexpr int kMaxBlocks = 4096;
constexpr std::int64_t kNormChunk = 128;  // entries of a line that one thread reads

struct Workspace {
  Tally tally;
  std::int64_t suspects[kSuspects];  // entry numbers, or -1
  double sampled_values[kSamples];
};
static_assert(sizeof(Workspace) <= kWorkspaceBytes);

__device__ Workspace& workspace_of(const GemmCheck& check) { return *static_cast<Workspace*>(check.workspace); }

constexpr std::int64_t line_count(const GemmProblem& problem) { return (problem.m + problem.n) * problem.batch; }
constexpr std::int64_t chunk_count(std::int64_t depth) { return (depth + kNormChunk - 1) / kNormChunk; }

// Where C is not read the shadow starts as NaN, so that an entry which our kernel fails to write shows.
template <class Real>
__global__ void seed_shadow(const __grid_constant__ GemmCheck check) {
  const GemmProblem& problem = check.vendor;
  const Operands<Real> operands(problem);
  const bool in_place = check.custom.c.data == check.custom.d.data;
  for (std::int64_t number = first_item(); number < entry_count(problem); number += item_step()) {
    const Entry entry = entry_number(number, problem);
    constexpr Real kUnwritten = std::numeric_limits<Real>::quiet_NaN();
    const Real start = operands.reads_c() ? at<Real>(problem.c, entry, problem.pointer_arrays) : kUnwritten;
    if (check.start.data) at<Real>(check.start, entry) = start;
    at<Real>(check.shadow, entry) = in_place ? start : kUnwritten;
    if (problem.pointer_arrays && entry.row == 0 && entry.column == 0) {
      static_cast<Real**>(const_cast<void*>(check.custom.d.data))[entry.matrix] = &at<Real>(check.shadow, entry);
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
    const std::int64_t first = item / lines * kNormChunk;
    LineNorms norms;
    for (std::int64_t l = first; l < min(first + kNormChunk, problem.k); ++l) {
      const double size =
          fabs(index < problem.m ? operands.a(index, l, matrix) : operands.b(l, index - problem.m, matrix));
      norms = {norms.sum + size, max_or_nan(norms.max, size)};
    }
    atomicAdd(&check.norms[line].sum, norms.sum);
    atomic_max(&check.norms[line].max, norms.max);
  }
}

struct Bound {
  double size;  // at least |alpha| |A| |B| + |beta| |C| + |bias|
  bool finite_inputs;
};

template <class Real>
__device__ double start_of(const GemmCheck& check, const Operands<Real>& operands, const Entry& entry) {
  return operands.reads_c() ? at<Real>(check.start, entry) : 0;
}

template <class Real>
__device__ Bound bound_of(const GemmCheck& check, const Operands<Real>& operands, const Entry& entry) {
  const LineNorms* const lines = check.norms + entry.matrix * (check.vendor.m + check.vendor.n);
  const LineNorms row = lines[entry.row];
  const LineNorms column = lines[check.vendor.m + entry.column];
  const double start = start_of(check, operands, entry);
  const double twins_start = operands.complex ? start_of(check, operands, operands.twin_of(entry)) : 0;
  const double bias = operands.bias(entry);
  const double product = fmin(row.sum * column.max, row.max * column.sum);
  const double alpha = fabs(operands.alpha.first) + fabs(operands.alpha.second);
  const auto [beta, twins_beta] = operands.beta;
  return {alpha * product + fabs(beta * start) + fabs(twins_beta * twins_start) + fabs(bias),
          isfinite(row.max) && isfinite(column.max) && isfinite(start + twins_start) && isfinite(bias) &&
              isfinite(alpha) && isfinite(beta + twins_beta)};
}

struct Findings {
  unsigned long long custom_nonfinite = 0;
  unsigned long long vendor_nonfinite = 0;
  unsigned long long mismatches = 0;
  double widest_gap = 0;
  std::int64_t suspect = -1;

  __device__ void merge(const Findings& other) {
    custom_nonfinite += other.custom_nonfinite;
    vendor_nonfinite += other.vendor_nonfinite;
    mismatches += other.mismatches;
    if (other.widest_gap > widest_gap) {
      widest_gap = other.widest_gap;
      suspect = other.suspect;
    }
  }
};

template <class Real>
__device__ Findings compare_entry(const GemmCheck& check, const Operands<Real>& operands, std::int64_t number) {
  const GemmProblem& problem = check.vendor;
  const Entry entry = entry_number(number, problem);
  const double custom = operands.result(check.shadow, entry);
  const double vendor = operands.d(entry);
  const Bound bound = bound_of(check, operands, entry);
  // Rounding to fewer bits can turn a tiny input to 0 or a huge one to Inf, and cuBLAS's GELU is approximate. The
  // two may then disagree with no fault of ours, and only the reference can judge.
  const bool comparable = !check.vendor_lowered && problem.activation != Activation::gelu;
  if (!bound.finite_inputs) {
    const bool differ = !same_kind(custom, vendor);
    return {.mismatches = differ && comparable, .widest_gap = differ ? kInfinity : 0, .suspect = number};
  }
  if (!isfinite(custom) || !isfinite(vendor)) {
    const bool excused = !isfinite(custom) && !isfinite(vendor) && may_overflow<Real>(bound.size);
    return {.custom_nonfinite = !isfinite(custom) && !excused,
            .vendor_nonfinite = !isfinite(vendor) && !excused,
            .widest_gap = excused ? 0 : kInfinity,
            .suspect = number};
  }
  const double gap = fabs(custom - vendor) / error_unit<Real>(bound.size, problem.k);
  return {
      .mismatches = comparable && gap > 2.0 * static_cast<double>(problem.k + 8), .widest_gap = gap, .suspect = number};
}

template <class Real>
__global__ void compare_entries(const __grid_constant__ GemmCheck check) {
  const Operands<Real> operands(check.vendor);
  Findings findings;
  for (std::int64_t number = first_item(); number < entry_count(check.vendor); number += item_step()) {
    findings.merge(compare_entry(check, operands, number));
  }
  reduce::merge_block(findings);
  if (threadIdx.x != 0) return;
  Workspace& workspace = workspace_of(check);
  workspace.suspects[blockIdx.x] = findings.suspect;
  atomicAdd(&workspace.tally.custom.nonfinite, findings.custom_nonfinite);
  atomicAdd(&workspace.tally.vendor.nonfinite, findings.vendor_nonfinite);
  atomicAdd(&workspace.tally.mismatches, findings.mismatches);
}

// One entry from each of `samples` equal runs, at a scrambled place so that no row or column is favoured.
__device__ std::int64_t sampled_entry(std::int64_t sample, std::int64_t samples, std::int64_t entries) {
  const std::int64_t first = sample * entries / samples;
  const std::int64_t run = (sample + 1) * entries / samples - first;
  std::uint64_t scrambled = (sample + 1) * 0x9e3779b97f4a7c15;
  scrambled = (scrambled ^ scrambled >> 31) * 0xd6e8feb86659fd93;
  return first + static_cast<std::int64_t>((scrambled >> 16) % run);
}

__device__ void activate(Reference& reference, Activation activation) {
  constexpr double kSqrtTwoOverPi = 0.7978845608028654;
  constexpr double kGeluCubic = 0.044715;
  const double x = reference.value.rounded();
  if (activation == Activation::relu && x < 0) reference.value = {};
  if (activation == Activation::gelu)
    reference.value = {0.5 * x * (1 + tanh(kSqrtTwoOverPi * (x + kGeluCubic * x * x * x)))};
}

// A block for each sample, then one for each suspect.
template <class Real>
__global__ void judge_entries(const __grid_constant__ GemmCheck check, int samples) {
  const GemmProblem& problem = check.vendor;
  const Operands<Real> operands(problem);
  Workspace& workspace = workspace_of(check);
  const bool sampled = blockIdx.x < samples;
  const std::int64_t number =
      sampled ? sampled_entry(blockIdx.x, samples, entry_count(problem)) : workspace.suspects[blockIdx.x - samples];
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

  const auto judge = [&](PathTally& path, double result) {
    const double error = error_of<Real>(result, reference, problem.k);
    if (sampled) atomicAdd(&path.squared_errors, error * error);
    atomic_max(&path.error_max, error);
  };
  judge(workspace.tally.custom, operands.result(check.shadow, entry));
  judge(workspace.tally.vendor, operands.d(entry));
}

__global__ void publish_tally(const __grid_constant__ GemmCheck check, int samples) {
  const Workspace& workspace = workspace_of(check);
  const bool constant = __syncthreads_and(workspace.sampled_values[threadIdx.x] == workspace.sampled_values[0]);
  if (threadIdx.x != 0) return;
  Tally tally = workspace.tally;
  tally.samples = samples;
  tally.constant = constant;
  *check.tally = tally;
}

template <class Real>
void enqueue_seed(const GemmCheck& check, cudaStream_t stream) {
  seed_shadow<Real><<<blocks_for(entry_count(check.vendor), kMaxBlocks), kThreads, 0, stream>>>(check);
}

template <class Real>
void enqueue_check(const GemmCheck& check, cudaStream_t stream) {
  const GemmProblem& problem = check.vendor;
  const int samples = static_cast<int>(std::min<std::int64_t>(entry_count(problem), kSamples));
  const int suspects = blocks_for(entry_count(problem), kSuspects);
  const int norm_blocks = blocks_for(line_count(problem) * chunk_count(problem.k), kMaxBlocks);
  measure_lines<Real><<<norm_blocks, kThreads, 0, stream>>>(check);
  compare_entries<Real><<<suspects, kThreads, 0, stream>>>(check);
  if (cudaPeekAtLastError() != cudaSuccess) return;  // the suspects would be garbage
  judge_entries<Real><<<samples + suspects, kThreads, 0, stream>>>(check, samples);
  publish_tally<<<1, samples, 0, stream>>>(check, samples);
}

// The type stays, as A, B and the scalars do.
GemmCheck in_real_form(GemmCheck check) {
  const int parts = parts_of(check.vendor.type);
  check.vendor.m *= parts;
  check.vendor.k *= parts;
  for (Matrix* result : {&check.vendor.c, &check.vendor.d, &check.start, &check.shadow})
    *result = result->stored_at(result->data, result->ld * parts, result->stride * parts);
  return check;
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_seed_shadow(const GemmCheck* check, const Launch* launch) noexcept {
  const auto enqueue = with_type<kRealTypes>(real_part(check->vendor.type), []<class T>(T) { return enqueue_seed<T>; });
  return status_of([&](cudaStream_t stream) { enqueue(in_real_form(*check), stream); }, *launch);
}

GEMMSHIM_KERNEL_EXPORT LaunchStatus gemmshim_check_gemm(const GemmCheck* check, const Launch* launch) noexcept {
  const auto enqueue =
      with_type<kRealTypes>(real_part(check->vendor.type), []<class T>(T) { return enqueue_check<T>; });
  return status_of([&](cudaStream_t stream) { enqueue(in_real_form(*check), stream); }, *launch);
}

}  // namespace gemmshim::compare
