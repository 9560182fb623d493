#include "shim/compare/shadow_plan.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <limits>

#include "kernels/activation/aux_layout.h"
#include "kernels/integer_math.h"
#include "shim/operations/spans.h"

namespace gemmshim {
namespace {

constexpr std::int64_t kAlignment = 256;

constexpr std::int64_t aligned(std::int64_t bytes) { return round_up(bytes, kAlignment); }

// The smallest step of at least `least` elements that leaves addresses aligned as `step` does.
std::int64_t step_like(std::int64_t step, std::int64_t least, Type type) {
  const std::int64_t period = kAlignment / bytes_of(type);
  return least + ((step - least) % period + period) % period;
}

// Offsets in bytes. The workspace comes first.
struct Layout {
  Matrix shadow_steps;
  bool reads_c;
  std::int64_t norms;
  std::int64_t pointers;
  std::int64_t aux;
  std::int64_t start;
  std::int64_t shadow;
  std::int64_t end;
};

Layout layout_of(const GemmProblem& problem) {
  const std::int64_t bytes = bytes_of(problem.d.type);
  const bool strided = problem.batch > 1 && !problem.pointer_arrays;
  Layout layout{};
  Matrix& steps = layout.shadow_steps = problem.d;
  steps.ld = step_like(problem.d.ld, problem.m, problem.d.type);
  steps.stride = steps.ld * problem.n;
  if (strided) steps.stride = step_like(problem.d.stride, steps.stride, problem.d.type);
  const auto misalignment = problem.pointer_arrays ? 0 : reinterpret_cast<std::uintptr_t>(problem.d.data) % kAlignment;
  const std::int64_t lines = (problem.m * parts_of(problem.type) + problem.n) * problem.batch;
  layout.reads_c = may_read_c(problem);
  layout.norms = compare::kWorkspaceBytes;
  layout.pointers = layout.norms + aligned(lines * sizeof(compare::LineNorms));
  layout.aux = layout.pointers + (problem.pointer_arrays ? aligned(problem.batch * sizeof(void*)) : 0);
  layout.start = layout.aux + (has_aux(problem) ? aligned(dense_aux_bytes(problem)) : 0);
  layout.shadow = layout.start + (layout.reads_c ? aligned(problem.m * problem.n * problem.batch * bytes) : 0);
  layout.shadow += static_cast<std::int64_t>(misalignment);
  layout.end = layout.shadow + steps.stride * problem.batch * bytes;
  return layout;
}

// A product that reads and writes C as the routine does. HERK's beta on the device is shorter than a product's.
GemmProblem product_with_result_of(const Level3Problem& p) {
  const bool reads_c = p.beta.may_be_nonzero() || compare::works_in_place(p);
  return in_type(p.type, {.m = p.m, .n = p.n, .beta = {reads_c ? 1.0 : 0.0}, .c = p.c, .d = p.c});
}

}  // namespace

ShadowTurn turn_of(const Sampling& sampling, std::uint64_t earlier) {
  if (!sampling.takes(earlier)) return ShadowTurn::skipped;
  const std::uint64_t compared =
      earlier < sampling.first ? earlier : sampling.first + (earlier - sampling.first) / sampling.every;
  return compared % 2 == 0 ? ShadowTurn::custom_first : ShadowTurn::vendor_first;
}

std::uint64_t count_call(std::uint64_t signature) {
  struct Count {
    std::atomic<std::uint64_t> signature;  // 0 while free
    std::atomic<std::uint64_t> calls;
  };
  constexpr int kIndexBits = 16;
  constexpr int kProbes = 64;
  static std::array<Count, std::size_t{1} << kIndexBits> counts;

  const std::uint64_t key = signature == 0 ? 1 : signature;
  std::size_t index = key * 0x9e3779b97f4a7c15 >> (64 - kIndexBits);
  for (int probe = 0; probe < kProbes; ++probe, index = (index + 1) % counts.size()) {
    std::uint64_t holder = 0;
    if (counts[index].signature.compare_exchange_strong(holder, key) || holder == key) break;
  }
  return counts[index].calls++;
}

std::size_t shadow_bytes(const GemmProblem& problem) {
  constexpr double kMostEntries = 0x1p48;
  const double entries =
      static_cast<double>(problem.m) * static_cast<double>(problem.n) * static_cast<double>(problem.batch);
  return entries > kMostEntries ? std::numeric_limits<std::size_t>::max() : layout_of(problem).end;
}

compare::GemmCheck lay_out_shadow(const GemmProblem& problem, char* memory) {
  const Layout layout = layout_of(problem);
  compare::GemmCheck check{.vendor = problem, .custom = problem, .shadow = layout.shadow_steps, .workspace = memory};
  check.norms = reinterpret_cast<compare::LineNorms*>(memory + layout.norms);
  check.shadow.data = memory + layout.shadow;
  if (layout.reads_c) check.start = problem.c.stored_at(memory + layout.start, problem.m, problem.m * problem.n);
  check.custom.d = check.shadow;
  if (problem.pointer_arrays) check.custom.d.data = memory + layout.pointers;
  if (problem.c.data == problem.d.data) check.custom.c = check.custom.d;
  if (has_aux(problem)) check.custom.aux = dense_aux(problem, memory + layout.aux);
  return check;
}

// The norms follow that product's memory.
std::size_t shadow_bytes(const Level3Problem& problem) {
  const std::size_t copies = shadow_bytes(product_with_result_of(problem));
  if (copies == std::numeric_limits<std::size_t>::max()) return copies;
  return aligned(static_cast<std::int64_t>(copies)) + compare::line_count(problem) * sizeof(compare::LineNorms);
}

Level3Shadow lay_out_shadow(const Level3Problem& problem, char* memory) {
  const GemmProblem product = product_with_result_of(problem);
  const compare::GemmCheck copying = lay_out_shadow(product, memory);
  compare::Level3Check check{.vendor = problem, .custom = problem, .start = copying.start, .workspace = memory};
  check.norms = reinterpret_cast<compare::LineNorms*>(memory + aligned(layout_of(product).end));
  check.custom.c = problem.c.stored_at(copying.shadow.data, copying.shadow.ld);
  if (compare::works_in_place(problem)) check.custom.b = check.custom.c;
  return {copying, check};
}

int burst_length(const GemmProblem& problem, double estimated_us) {
  constexpr double kBurstUs = 500;
  constexpr double kMostCalls = 16;
  // The ranges of a backward batch, or behind arrays of pointers, are not known.
  const bool ranges_known = !problem.pointer_arrays && std::min({problem.a.stride, problem.b.stride, problem.c.stride,
                                                                 problem.d.stride, problem.bias.stride}) >= 0;
  if (!ranges_known || overlaps_an_input(span_of_result(problem), problem)) return 1;
  return static_cast<int>(std::clamp(kBurstUs / estimated_us, 1.0, kMostCalls));
}

int burst_length(const Level3Problem& problem, double estimated_us) {
  GemmProblem product = product_with_result_of(problem);
  product.k = depth_of(problem);
  product.alpha = problem.alpha;
  product.a = problem.left ? problem.a : problem.b;
  product.b = problem.left ? problem.b : problem.a;
  if (is_rank_update(problem.routine)) product.b.op = op_of(!problem.b.transposed());
  return burst_length(product, estimated_us);
}

bool result_overlaps_inputs(const ReductionProblem& problem) {
  const Span result = span_of({problem.result}, 1, 1, 1, 8 * result_bytes(problem));
  const auto lies_within = [&](const void* vector, std::int64_t increment) {
    const Matrix row{.data = vector, .ld = std::abs(increment)};
    return result.overlaps(span_of(row, 1, problem.n, 1, 8 * bytes_of(problem.type)));
  };
  return lies_within(problem.x, problem.incx) || (is_dot(problem.operation) && lies_within(problem.y, problem.incy));
}

}  // namespace gemmshim
