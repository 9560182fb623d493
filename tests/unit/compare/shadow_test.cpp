// The steps of a comparison, on the fake driver. The GPU tests cover the checking kernels.
#include "shim/compare/shadow.h"

#include <array>
#include <functional>
#include <vector>

#include "tests/unit/reduce/fake_gpu.h"

namespace gemmshim::test {
namespace {

using State = ComparisonReading::State;
using Four = std::array<float, 4>;

struct StandInForCublas {
  bool operator()() {
    ++calls;
    return work();
  }

  std::function<bool()> work;
  int calls = 0;
};

// C = A I + 2 C, where the stand-in is two units of error off on the first entry.
class Shadow : public OnFakeGpu {
 protected:
  static constexpr Four kStart{1, 1, 1, 1};
  static constexpr Four kVendorsResult{4 + 0x1p-21F, 5, 6, 7};

  void SetUp() override {
    static std::uint64_t last_signature = 0;
    settings_ = {.target = target_, .signature = ++last_signature};
    vendor_.work = [this] {
      return fake_cuda_launch(stream_, "cublas", [this] { c_ = kVendorsResult; }) == CUDA_SUCCESS;
    };
  }

  GemmProblem plain_product() {
    GemmProblem problem{
        .m = 2, .n = 2, .k = 2, .a = {.data = a_.data(), .ld = 2}, .b = {.data = identity_.data(), .ld = 2}};
    problem.c = problem.d = {.data = c_.data(), .ld = 2};
    return problem;
  }

  ShadowOutcome compare(const GemmProblem& problem) {
    return run_both(*find_kernel<GemmProblem>("fma_tiled"), problem, settings_, std::ref(vendor_));
  }

  ShadowOutcome multiply() {
    c_ = kStart;
    GemmProblem problem = plain_product();
    problem.beta = {2};
    const int calls = vendor_.calls;
    const ShadowOutcome outcome = compare(problem);
    EXPECT_EQ(vendor_.calls, calls + 1);
    EXPECT_NE(outcome.not_compared.has_value(), static_cast<bool>(outcome.comparison));
    return outcome;
  }

  const Four a_{2, 3, 4, 5};
  const Four identity_{1, 0, 0, 1};
  Four c_{};
  ShadowSettings settings_;
  StandInForCublas vendor_;
};

TEST_F(Shadow, BothPathsStartFromTheSameCInEitherOrderAndTheApplicationGetsCublass) {
  for (int order = 0; order < 2; ++order) {
    const ComparisonReading reading = multiply().comparison.read();
    ASSERT_EQ(reading.state, State::done);
    EXPECT_EQ(c_, kVendorsResult);
    EXPECT_EQ(reading.comparison.custom.error_max, 0);
    EXPECT_NEAR(reading.comparison.vendor.error_max, 2, 1e-9);
    EXPECT_NEAR(reading.comparison.vendor.error, 1, 1e-9);
    EXPECT_NEAR(reading.comparison.vendor.microseconds, kFakeKernelMicroseconds, 1e-3);
    EXPECT_GT(reading.comparison.custom.microseconds, 0);
  }
}

TEST_F(Shadow, AShortProductThatCanBeRepeatedIsTimedInABurst) {
  const ComparisonReading reading = compare(plain_product()).comparison.read();
  ASSERT_EQ(reading.state, State::done);
  EXPECT_EQ(vendor_.calls, 1 + 16);
  EXPECT_EQ(c_, kVendorsResult);
  EXPECT_EQ(reading.comparison.custom.error_max, 0);
  EXPECT_NEAR(reading.comparison.vendor.microseconds, kFakeKernelMicroseconds, 1e-3);
}

TEST_F(Shadow, NeverWaitsForTheGpuAndKeepsNoMemory) {
  multiply().comparison.abandon();
  const FakeCudaCounts before = fake_cuda_counts();
  fake_cuda_hold(stream_);
  PendingComparison pending = multiply().comparison;
  EXPECT_EQ(pending.read().state, State::running);
  fake_cuda_release_all();
  EXPECT_EQ(pending.read().state, State::done);
  EXPECT_FALSE(pending);
  EXPECT_EQ(fake_cuda_counts().synchronizations, before.synchronizations);
  EXPECT_EQ(fake_cuda_counts().mapped_bytes, before.mapped_bytes);
}

TEST_F(Shadow, AbandonedComparisonsGiveBackTheirEvents) {
  settings_.sampling = {0, 1};
  const auto abandon_while_running = [&] {
    fake_cuda_hold(stream_);
    multiply().comparison.abandon();
    fake_cuda_release_all();
    return fake_cuda_counts().events;
  };
  abandon_while_running();
  const std::size_t events = abandon_while_running();
  for (int call = 0; call < 200; ++call) ASSERT_EQ(abandon_while_running(), events);
}

TEST_F(Shadow, ACallThatIsNotSampledIsOnlyForwarded) {
  settings_.sampling = {0, 2};
  EXPECT_EQ(multiply().not_compared, Reason::not_sampled);
  EXPECT_EQ(c_, kVendorsResult);
  EXPECT_EQ(multiply().comparison.read().state, State::done);
}

TEST_F(Shadow, ACapturedCallPutsOnlyCublassWorkInTheGraph) {
  ASSERT_EQ(cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
  EXPECT_EQ(multiply().not_compared, Reason::captured);
  CUgraph graph = nullptr;
  ASSERT_EQ(cuStreamEndCapture(stream_, &graph), CUDA_SUCCESS);
  std::size_t nodes = 0;
  cuGraphGetNodes(graph, nullptr, &nodes);
  EXPECT_EQ(nodes, 1);
  cuGraphDestroy(graph);
}

TEST_F(Shadow, ACallWithNoRoomForItsCopyIsForwardedAndSaysWhy) {
  fake_cuda_limit_memory(0);
  EXPECT_EQ(multiply().not_compared, Reason::no_memory);
  EXPECT_EQ(c_, kVendorsResult);
  settings_.target.scratch_cap = 0;
  EXPECT_EQ(multiply().not_compared, Reason::scratch_cap);
  EXPECT_EQ(c_, kVendorsResult);
}

TEST_F(Shadow, APathThatFailsIsNotCompared) {
  setenv("FAKE_KERNELS_FAULT", "fail", 1);
  for (int order = 0; order < 2; ++order) {
    EXPECT_EQ(multiply().not_compared, Reason::launch_refused);
    EXPECT_EQ(c_, kVendorsResult);
  }
  vendor_.calls = 0;
  for (int order = 0; order < 2; ++order) EXPECT_EQ(compare(plain_product()).not_compared, Reason::launch_refused);
  EXPECT_EQ(vendor_.calls, 2) << "a burst would be logged as one forwarded call";
  unsetenv("FAKE_KERNELS_FAULT");
  vendor_.work = [] { return false; };
  EXPECT_EQ(multiply().not_compared, Reason::invalid_call);
  EXPECT_EQ(c_, kStart);
}

TEST_F(Shadow, IsLostIfTheContextFailsFirst) {
  fake_cuda_hold(stream_);
  PendingComparison pending = multiply().comparison;
  fake_cuda_fail_context(CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(pending.read().state, State::lost);
}

TEST_F(Shadow, AReductionGivesTheApplicationCublassValueInEitherPlace) {
  float result = 0;
  vendor_.work = [&] { return (result = 15) > 0; };
  const ReductionProblem asum{.type = Type::f32, .n = 4, .x = a_.data(), .result = &result};
  for (const ResultPlace place : {ResultPlace::host, ResultPlace::host, ResultPlace::device, ResultPlace::device}) {
    settings_.target.place = place;
    result = 0;
    const ComparisonReading reading =
        run_both(kernels_for<ReductionProblem>().front(), asum, settings_, std::ref(vendor_)).comparison.read();
    ASSERT_EQ(reading.state, State::done);
    EXPECT_EQ(result, 15);
    EXPECT_EQ(reading.comparison.custom.error, 0);
    EXPECT_NEAR(reading.comparison.vendor.error, 0x1p24 / 14, 1);
  }
}

}  // namespace
}  // namespace gemmshim::test
