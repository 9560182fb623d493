#include "tools/gemmshim/replay/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "shim/base/text.h"
#include "shim/operations/operations.h"
#include "tools/gemmshim/analysis/signature.h"
#include "tools/gemmshim/frame/failure.h"
#include "tools/gemmshim/logs/reader.h"
#include "tools/gemmshim/replay/read_call.h"

namespace gemmshim::replay {
namespace {

constexpr std::int64_t kLargestSide = INT32_MAX;
constexpr std::int64_t kAbsent = INT64_MIN;
constexpr double kMostElements = 0x1p40;
constexpr const char* kBadSizes = "empty, or with sizes that cannot be replayed";
constexpr const char* kBadType = "of a type that no kernel takes";

// Only a row-major call conjugates with no transpose, and that costs the same as neither.
Op replayable(Op op) { return op == Op::adjoint ? op : op_of(op != Op::none && op != Op::conjugate); }

// Keeps whether it is zero, real or complex. Its size is 1, so that a result does not overflow as the call is repeated.
// Scalars on the device were never read, and come here as those of a plain product.
Scalar replayable(const Scalar& scalar, bool complex) {
  return complex && scalar.imag != 0 ? Scalar{0.6, 0.8} : Scalar{scalar.may_be_nonzero() ? 1.0 : 0.0};
}

// Reads one record. `key` tells apart all calls that replay differently.
class CallReader {
 public:
  explicit CallReader(const ParsedRecord& record) : record_(record) {}

  std::optional<Replayable> read() {
    if (record_.integer("status").value_or(0) != 0) refuse("that failed");
    Replayable call{.math_mode = math_mode()};
    const std::string_view op = record_.text("op");
    if (find_word(op, GemmProblem::kNames)) {
      call.what = product();
      call.lt_workspace = lt_workspace();
    } else if (const auto index = find_word(op, ReductionProblem::kNames)) {
      call.what = reduction(noted(static_cast<Reduction>(*index)));
    } else if (const auto routine = level3_named(op); routine && record_.type() == "other_call") {
      call.what = level3(noted(*routine));
    } else {
      refuse("of another kind");
    }
    return why_not == nullptr ? std::optional(call) : std::nullopt;
  }

  std::string key;
  const char* why_not = nullptr;

 private:
  void refuse(const char* why) { why_not = why_not != nullptr ? why_not : why; }

  template <class T>
  T noted(T value) {
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
    return value;
  }

  [[nodiscard]] bool on_device() { return noted(record_.text("pointer_mode") == "device"); }

  std::optional<std::size_t> lt_workspace() {
    constexpr std::int64_t kMostBytes = std::int64_t{1} << 30;  // a program may offer all the memory that it has left
    if (!noted(record_.text("fn") == "cublasLtMatmul" && !record_.flag("pointer_arrays"))) return std::nullopt;
    return noted(std::clamp<std::int64_t>(record_.integer("workspace_bytes").value_or(0), 0, kMostBytes));
  }

  void bound(std::int64_t& value, std::int64_t least, std::int64_t most = kLargestSide) {
    if (value < least || value > most) refuse(kBadSizes);
    value = std::clamp(value, std::min(least, most), most);
  }

  MathMode math_mode() {
    const std::string_view mode = record_.text("math_mode");
    const std::string_view compute = record_.text("compute_type");
    const bool lowered = !record_.text("lowered_by").empty() && !record_.flag("restored");
    const auto mentions = [&](std::string_view part) {
      return mode.find(part) != mode.npos || compute.find(part) != compute.npos;
    };
    // A request for emulation counts only on a GPU that granted it.
    const std::string_view precision = record_.text("precision");
    const bool emulated = mentions("emulated") && (precision.ends_with("emulated") || record_.flag("restored"));
    if (emulated || (lowered && mentions("fast_16"))) refuse("in an emulated or 16-bit precision");
    return noted(lowered ? MathMode::tf32_tensor_op : mentions("pedantic") ? MathMode::pedantic : MathMode::standard);
  }

  // Returns the matrix's misalignment, and leaves it no address.
  int lay_out(Matrix& matrix, Extent extent, std::int64_t batch = 1) {
    if (matrix.ld == kAbsent) matrix.ld = extent.rows;
    bound(matrix.ld, extent.rows);
    const std::int64_t dense = matrix.ld * extent.columns;
    if (batch == 1 || matrix.stride == kAbsent) matrix.stride = dense;
    bound(matrix.stride, 0, INT64_MAX);
    if (static_cast<double>(std::max(dense, matrix.stride)) * static_cast<double>(batch) > kMostElements)
      refuse(kBadSizes);
    return why_not != nullptr ? 0 : noted(misalignment(alignment_of(std::exchange(matrix.data, nullptr)), matrix.type));
  }

  GemmCase product() {
    constexpr Matrix kUnknown{.ld = kAbsent, .stride = kAbsent};
    const Type type = from_name<Type>(record_.text("a_type")).value_or(Type::none);
    GemmCall call{.problem = in_type(type, {.a = kUnknown, .b = kUnknown, .c = kUnknown, .d = kUnknown})};
    read_fields(record_, call);
    GemmCase gemm{
        .problem = call.problem, .c_apart_from_d = noted(call.problem.d.ld != kAbsent), .device_scalars = on_device()};
    GemmProblem& problem = gemm.problem;
    if (is_half(type)) problem.type = Type::f32;
    if (record_.find("d_type") == nullptr) problem.d.type = problem.c.type;
    if (!has_half_operands(problem) && !(contains(GemmProblem::kTypes, type) && has_one_type(problem)))
      refuse(kBadType);
    // No rule could route these, though a plain product of their types and sizes might win.
    const std::string_view reason = record_.text("reason");
    if (is_half(type) &&
        (reason == "data_type" || reason == "lt_attribute" || record_.text("compute_type").find("fast") != reason.npos))
      refuse(kBadType);
    if (record_.find("groups") != nullptr) refuse("that are grouped");
    for (std::int64_t* size : {&problem.m, &problem.n, &problem.k, &problem.batch}) bound(*size, 1);
    for (Matrix* input : {&problem.a, &problem.b})
      input->op = is_complex(type) ? replayable(input->op) : op_of(input->op != Op::none);
    for (Scalar* scalar : {&problem.alpha, &problem.beta}) *scalar = replayable(*scalar, is_complex(type));
    const Fusion* fusion = fusion_of(call.epilogue);
    if (fusion == nullptr || (fusion->aux && is_half(type))) refuse("with an epilogue that no kernel has");
    if (why_not != nullptr) return gemm;
    problem.activation = fusion->activation;
    gemm.bias = fusion->bias;
    gemm.aux = fusion->aux;

    if (!gemm.c_apart_from_d) problem.d = problem.c;
    const auto place = [&](Matrix& matrix, Operand operand) {
      return lay_out(matrix, stored_extent(problem, operand), problem.batch);
    };
    gemm.misalignment = {place(problem.a, Operand::a), place(problem.b, Operand::b), place(problem.c, Operand::c),
                         place(problem.d, Operand::c)};
    if (problem.batch > 1 && problem.d.stride == 0) refuse(kBadSizes);
    for_each_key(GemmCall{.problem = problem, .epilogue = call.epilogue}, Role::layout,
                 [&](auto value) { noted(value); });
    return gemm;
  }

  Level3Case level3(Level3 routine) {
    constexpr Matrix kUnknown{.ld = kAbsent};
    Level3Call call{.problem{.routine = routine, .type = Type::none, .a = kUnknown, .b = kUnknown, .c = kUnknown}};
    const bool known_flags = read_fields(record_, call);
    Level3Problem& p = call.problem;
    const bool complex = is_complex(p.type);
    const bool update = is_rank_update(routine);
    if (!contains(Level3Problem::kTypes, p.type) || (is_hermitian(routine) && !complex)) refuse(kBadType);
    if (!known_flags) refuse("with a flag that BLAS does not have");
    for (std::int64_t* size : {&p.n, update ? &p.k : &p.m}) bound(*size, 1);
    if (why_not != nullptr) return {};

    // A field that the routine does not have counts for nothing.
    p.left = p.left || update;
    p.unit_diagonal = p.unit_diagonal && is_triangular(routine);
    p.k = update ? p.k : 0;
    const bool transposed = takes_op(routine) && p.a.op != Op::none;
    p.a.op = op_of(transposed, transposed && (update ? is_hermitian(routine) : complex && p.a.conjugated()));
    p.alpha = replayable(p.alpha, complex && !has_real_alpha(routine));
    p.beta = is_triangular(routine) ? Scalar{} : replayable(p.beta, complex && !has_real_beta(routine));
    p = with_implied_parts(p);
    Level3Case made{.in_place = call.in_place && routine == Level3::trmm, .device_scalars = on_device()};
    made.misalignment = {lay_out(p.a, stored_extent(p, Operand::a)), lay_out(p.b, stored_extent(p, Operand::b)),
                         lay_out(p.c, stored_extent(p, Operand::c))};
    made.problem = p;
    for_each_key(call, Role::layout, [&](auto value) { noted(value); });
    return made;
  }

  ReductionCase reduction(Reduction operation) {
    ReductionCall call{.problem{operation, Type::none, noted(record_.text("fn").ends_with("_64"))}};
    read_fields(record_, call);
    ReductionProblem& problem = call.problem;
    problem.x = problem.y = nullptr;
    if (!contains(ReductionProblem::kTypes, demand_of(problem).type)) refuse(kBadType);
    bound(problem.n, 1, INT64_MAX);
    for (std::int64_t* increment : {&problem.incx, &problem.incy}) bound(*increment, 1);
    if (static_cast<double>(problem.n) * static_cast<double>(std::max(problem.incx, problem.incy)) > kMostElements)
      refuse(kBadSizes);
    for_each_key(call, Role::layout, [&](auto value) { noted(value); });
    return {problem, on_device()};
  }

  const ParsedRecord& record_;
};

std::string label_of(const ParsedRecord& record) {
  report::Signature signature;
  signature.read(record);
  return signature.label();
}

}  // namespace

int misalignment(std::int64_t align_bytes, Type type) {
  return align_bytes > 0 && align_bytes < 256 ? static_cast<int>(align_bytes / bytes_of(type)) : 0;
}

Workload read_workload(const std::vector<std::string>& logs) {
  Workload workload;
  std::unordered_map<std::string, std::size_t> positions;
  std::map<std::array<std::int64_t, 4>, std::size_t> captured;  // the positions of such calls, by file, pid and number
  const auto identity = [](const ParsedRecord& record) {
    return std::array{static_cast<std::int64_t>(record.file), *record.integer("pid"), record.integer("seq").value_or(0),
                      record.integer("other_seq").value_or(0)};
  };
  read_logs(logs, [&](const ParsedRecord& record) {
    if (record.type() == "replays" && captured.contains(identity(record))) {
      LoggedCalls& calls = workload.calls[captured[identity(record)]];
      calls.count += *record.integer("count");
      calls.logged_us += *record.number("gpu_us");
    }
    const bool routable = record.type() == "call" || (record.type() == "other_call" && !record.text("route").empty());
    if (!routable) return;
    CallReader reader(record);
    const std::optional<Replayable> call = reader.read();
    if (!call) {
      ++workload.left_out[reader.why_not];
      return;
    }
    const auto [position, is_new] = positions.try_emplace(reader.key, workload.calls.size());
    if (positions.size() > kMostDistinctCalls)
      throw BadInput(fmt::format("the logs hold more than {} distinct calls: give a shorter one", kMostDistinctCalls));
    if (is_new) workload.calls.push_back({*call, label_of(record)});
    LoggedCalls& calls = workload.calls[position->second];
    ++calls.count;
    if (record.flag("captured") && captured.size() < kMostDistinctCalls) captured[identity(record)] = position->second;
    if (const double us = record.number("gpu_us").value_or(0); us > 0) calls.logged_us += us;
  });
  std::stable_sort(workload.calls.begin(), workload.calls.end(), [](const LoggedCalls& x, const LoggedCalls& y) {
    return std::pair(x.logged_us, x.count) > std::pair(y.logged_us, y.count);
  });
  return workload;
}

}  // namespace gemmshim::replay
