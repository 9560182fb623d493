#include "tests/gpu/level3/fixture.h"

#include "reference/level3_promise.h"
#include "tests/gpu/level3/routes.h"
#include "tools/measure/level3_call.h"

namespace gemmshim::test {
namespace {

constexpr std::int64_t kLeastOrderOfResidues = 1500;

// Rule 3 compares two rms errors, which few entries give only roughly.
DataKind judgeable(DataKind kind, std::int64_t entries) {
  if (kind == DataKind::exact) return kind;
  return entries < 256 ? DataKind::constant : entries < 4096 && has_tight_limit(kind) ? DataKind::hard : kind;
}

// Sums in pairs of doubles are slow. Smaller calls in FP64 show that every entry is right.
Coverage coverage_of(const Level3Problem& p) {
  const std::int64_t terms = p.m * p.n * depth_of(p) * parts_of(p.type) * parts_of(p.type);
  return is_double(p.type) && terms > 1'500'000'000 ? Coverage::glance : Coverage::every_entry;
}

testing::AssertionResult wrote_only_its_result(const Level3Operands& operands) {
  HostMatrix after = HostMatrix::output(operands);
  HostMatrix before = HostMatrix::input(operands, Operand::c);
  const Level3Problem& p = operands.before();
  for (std::int64_t column = 0; column < p.n; ++column) {
    const std::int64_t first = is_written(p, 0, column) ? 0 : column;
    const std::int64_t end = is_written(p, p.m - 1, column) ? p.m : column + 1;
    after.at(first, column).copy(before.at(first, column), (end - first) * parts_of(p.type));
  }
  return after.has_bits_of(before);
}

}  // namespace

std::vector<Level3Case> Level3Test::every_case(const Sizes& sizes) {
  if (has_doubles() && sizes.order >= 1000) return case_of_each_routine(sizes, static_cast<int>(sizes.order));
  return test::every_case(GetParam().real, sizes);
}

std::vector<Level3Case> Level3Test::case_of_each_routine(const Sizes& sizes, int variant) {
  constexpr std::int64_t kLeastRealSide = 4000;
  std::vector<Level3Case> calls = test::case_of_each_routine(GetParam().real, sizes, variant);
  if (!takes_residues() || sizes.order < kLeastOrderOfResidues) return calls;
  const Type kept = std::min(sizes.order, sizes.others) >= kLeastRealSide ? Type::f64 : Type::c64;
  std::erase_if(calls, [&](const Level3Case& call) { return call.problem.type != kept; });
  return calls;
}

cublasMath_t Level3Test::math_mode() {
  return GetParam().kernel == "level3_fma" ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH;
}

Cublas& Level3Test::vendor() {
  static auto* const cublas = new Cublas(Door::vendor);
  return *cublas;
}

void Level3Test::TearDown() {
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_GT(calls_, 0U);
  std::set<std::string> kernels = take_logged_kernels(calls_);
  if (takes_residues()) kernels.erase("level3_split");  // of the FP32 call that makes others miss their turn
  for (const std::string& kernel : kernels)
    ASSERT_TRUE(kernel == GetParam().kernel || kernel == "level3_fma") << kernel;
  const std::string_view suite = testing::UnitTest::GetInstance()->current_test_info()->test_suite_name();
  EXPECT_TRUE(kernels.contains(std::string(GetParam().kernel)) || !suite.starts_with("Heavy"))
      << "no call was large enough";
}

void Level3Test::enqueue(const Level3Problem& problem) {
  ++calls_;
  prepare_level3(Door::preloaded, shim_.handle(), problem)();
}

HostMatrix Level3Test::result_of(Level3Operands& operands) {
  operands.restore_output();
  enqueue(operands.problem());
  return HostMatrix::output(operands);
}

HostMatrix Level3Test::result_of(Level3Operands& operands, const GraphExec& graph) {
  operands.restore_output();
  must(cudaGraphLaunch(graph.get(), nullptr));
  return HostMatrix::output(operands);
}

Graph Level3Test::graph_of(const Level3Problem& problem) {
  const Stream stream = make_stream();
  shim_.set_stream(stream.get());
  Graph graph = capture(stream.get(), [&] { enqueue(problem); });
  shim_.set_stream(nullptr);
  return graph;
}

void Level3Test::expect_right(Level3Operands& operands, const std::function<void()>& call,
                              std::optional<DataKind> kind) {
  const Coverage coverage = coverage_of(operands.before());
  const auto errors_of = [&](const std::function<void()>& enqueue) {
    operands.restore_output();
    enqueue();
    return operands.judge(coverage);
  };
  const PendingErrors of_vendor = errors_of(prepare_level3(Door::vendor, vendor().handle(), operands.problem()));
  const PendingErrors of_ours = errors_of(call);
  check(cudaStreamSynchronize(nullptr), describe(operands));
  const Errors theirs = of_vendor.wait();
  const Errors ours = of_ours.wait();
  const DataKind held_to = judgeable(kind.value_or(kind_of(operands.before(), operands.data().family)), ours.finite);
  const std::vector<Breach> breaches = check_promise(held_to, operands.before(), ours, theirs);
  if (!breaches.empty()) {
    ADD_FAILURE() << "BROKEN " << describe(operands) << " | " << gemmshim::describe(breaches) << " | cuBLAS has "
                  << theirs.misplaced << " misplaced and " << theirs.inexact << " inexact";
  }
  if (const auto written = wrote_only_its_result(operands); !written)
    ADD_FAILURE() << "STRAY " << describe(operands) << " | " << written.message();
}

void Level3Test::expect_right(Level3Operands& operands, std::optional<DataKind> kind) {
  expect_right(
      operands, [&] { enqueue(operands.problem()); }, kind);
}

void Level3Test::expect_right(const Level3Case& call, const Data& data) {
  Level3Operands operands(call, data);
  expect_right(operands);
}

}  // namespace gemmshim::test
