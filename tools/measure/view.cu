#include <cstdio>

#include "reference/family_scales.h"
#include "tools/measure/view.h"

namespace gemmshim::invariance {
namespace {

constexpr int kThreads = 256;

__host__ __device__ std::int64_t size_of(const View& view) {
  return view.rows.extent * view.columns.extent * view.matrices.extent;
}

unsigned blocks_for(std::int64_t entries) { return static_cast<unsigned>(entries / kThreads + 1); }

__device__ std::int64_t thread_index() { return std::int64_t{blockIdx.x} * kThreads + threadIdx.x; }

__device__ Position position_of(const View& view, std::int64_t i) {
  const std::int64_t column = i / view.rows.extent;
  return {i % view.rows.extent, column % view.columns.extent, column / view.columns.extent};
}

__device__ std::int64_t offset_along(const Axis& axis, std::int64_t i) {
  return (i * axis.multiplier + axis.shift) % axis.extent * axis.stride;
}

__device__ std::int64_t offset_in(const View& view, Position at) {
  return offset_along(view.rows, at.row) + offset_along(view.columns, at.column) +
         offset_along(view.matrices, at.matrix);
}

__device__ double read(const View& view, Position at) {
  return load(view.type, {view.data, view.type}, offset_in(view, at), 0, 0, at.part);
}

__device__ void write(const View& view, Position at, double value) {
  store(view.type, view.data, offset_in(view, at), value, at.part);
}

__global__ void copy_entries(View to, View from) {
  if (thread_index() >= size_of(to)) return;
  for (Position at = position_of(to, thread_index()); at.part < parts_of(to.type); ++at.part)
    write(to, at, read(from, at));
}

__device__ void poison_entry(const View& view, Position at, Poison poison, Random of_row) {
  const std::int64_t k = view.columns.extent;
  const bool marked = at.column == of_row.between(0, k - 1);
  const Random own = of_row[at.column];
  const double x = own.normal();
  const FamilyScales scales = FamilyScales::of(view.type);
  switch (poison) {
    case Poison::nan:
    case Poison::inf:
      if (marked) write(view, at, poison == Poison::nan ? NAN : INFINITY);
      return;
    case Poison::wide_range:
      return write(view, at,
                   ldexp(x, static_cast<int>(own[0].between(-2 * scales.within_a_line, 2 * scales.within_a_line))));
    case Poison::nearly_empty:
      return write(view, at, marked || own[0].one_in(k) ? x : 0);
    case Poison::tiny:
      return write(view, at, x * scales.subnormal * 0x1p7);
    case Poison::giant:  // sets its line's scale, and meets a zero in a half-empty line
      return write(view, at, at.column == 1 ? ldexp(x, scales.between_lines) : x);
    case Poison::half_empty:
      return write(view, at, at.column % 2 == 1 ? 0 : x);
    case Poison::integers:
      return write(view, at, rint(3000 * x));
  }
}

__global__ void poison_one(View view, std::int64_t row, std::int64_t matrix, Poison poison, Random draw) {
  if (thread_index() < view.columns.extent) poison_entry(view, {row, thread_index(), matrix}, poison, draw);
}

__global__ void poison_some(View view, std::int64_t one_in, Random draw) {
  if (thread_index() >= size_of(view)) return;
  const Position at = position_of(view, thread_index());
  const Random of_row = draw[at.matrix][at.row];
  if (of_row[-1].one_in(one_in))
    poison_entry(view, at, static_cast<Poison>(of_row[-2].between(0, kPoisons - 1)), of_row);
}

// Moves `at` to the first part that differs, if one does.
__device__ bool find_difference(const View& got, const View& expected, Position& at) {
  for (; at.part < parts_of(got.type); ++at.part) {
    const double x = read(got, at);
    const double y = read(expected, at);
    if (__double_as_longlong(x) != __double_as_longlong(y) && !(isnan(x) && isnan(y))) return true;
  }
  return false;
}

__global__ void count_differences(View got, View expected, Exempt exempt, Difference* difference) {
  if (thread_index() >= size_of(got)) return;
  Position at = position_of(got, thread_index());
  if ((at.row == exempt.row || at.column == exempt.column) && (exempt.matrix < 0 || at.matrix == exempt.matrix)) return;
  if (!find_difference(got, expected, at)) return;
  atomicAdd(&difference->count, 1ULL);
  atomicMax(&difference->from_end, static_cast<unsigned long long>(size_of(got) - thread_index()));
}

__global__ void record_first(View got, View expected, Difference* difference) {
  if (difference->count == 0) return;
  Position at = position_of(got, size_of(got) - static_cast<std::int64_t>(difference->from_end));
  find_difference(got, expected, at);
  difference->first = {at, read(got, at), read(expected, at)};
}

View view_of(const GemmProblem& problem, Operand operand, const Matrix& matrix, bool transposed = false) {
  const Extent extent = stored_extent(problem, operand);
  const View view{stored_type(problem.type, matrix),
                  const_cast<void*>(matrix.data),
                  {extent.rows, 1},
                  {extent.columns, matrix.ld},
                  {problem.batch, matrix.stride}};
  return transposed ? view.transposed() : view;
}

}  // namespace

Views::Views(const GemmProblem& problem)
    : a(view_of(problem, Operand::a, problem.a, problem.a.transposed())),
      b(view_of(problem, Operand::b, problem.b, problem.b.transposed())),
      c(view_of(problem, Operand::c, problem.c)),
      d(view_of(problem, Operand::c, problem.d)),
      bias(view_of(problem, Operand::bias, problem.bias)) {}

void copy(const View& to, const View& from) {
  if (to.data == nullptr) return;
  if (to.rows.stride > 1 && to.columns.stride == 1) return copy(to.transposed(), from.transposed());  // to coalesce
  copy_entries<<<blocks_for(size_of(to)), kThreads>>>(to, from);
  check(cudaGetLastError(), "copying an operand");
}

void poison_row(const View& view, std::int64_t row, std::int64_t matrix, Poison poison, Random draw) {
  poison_one<<<blocks_for(view.columns.extent), kThreads>>>(view, row, matrix, poison, draw);
  check(cudaGetLastError(), "poisoning a line");
}

void poison_some_rows(const View& view, std::int64_t one_in, Random draw) {
  View distinct = view;
  if (view.matrices.stride == 0) distinct.matrices.extent = 1;
  poison_some<<<blocks_for(size_of(distinct)), kThreads>>>(distinct, one_in, draw);
  check(cudaGetLastError(), "poisoning lines");
}

PendingDifference compare(const View& got, const View& expected, Exempt exempt) {
  DeviceBuffer result(sizeof(Difference));
  result.set_bytes(0);
  count_differences<<<blocks_for(size_of(got)), kThreads>>>(got, expected, exempt, result.data<Difference>());
  record_first<<<1, 1>>>(got, expected, result.data<Difference>());
  check(cudaGetLastError(), "comparing results");
  return {std::move(result)};
}

std::string PendingDifference::wait() const {
  const Difference difference = result.download<Difference>().front();
  if (difference.count == 0) return {};
  const auto& [at, got, expected] = difference.first;
  char text[200];
  std::snprintf(text, sizeof text, "%llu entries differ, first D[%ld](%ld, %ld) is %a, not %a", difference.count,
                at.matrix, at.row, at.column, got, expected);
  return text;
}

}  // namespace gemmshim::invariance
