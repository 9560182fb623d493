// The seeded cases through the preloaded library in `auto`. What it forwards has cuBLAS's habits, and is left out.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <memory>

#include "shim/policy/builtin_rules.h"
#include "tests/gpu/accuracy/family_check.h"
#include "tests/gpu/contract/call_log.h"
#include "tests/gpu/invariance/tally.h"
#include "tests/support/gpu_kind.h"

namespace gemmshim::test {
namespace {

const bool g_routes = have_auto_route_products();  // for every test of the program

template <class Handle>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

// Captures calls in a stream of its own, and launches the graphs in the default one.
class Capturer {
 public:
  Capturer() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    stream_.reset(stream);
    cublas_.set_stream(stream);
  }

  // The graph lives until the next capture.
  std::function<void()> capture(const GemmProblem& problem) {
    const auto call = cublas_.prepare(problem);
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeGlobal), "starting a capture");
    call();
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream_.get(), &graph), "ending a capture");
    const Owner<cudaGraph_t> owner(graph, cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "instantiating a graph");
    executable_.reset(executable);
    return [executable] { check(cudaGraphLaunch(executable, nullptr), "launching a graph"); };
  }

 private:
  Owner<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  Cublas cublas_{Door::preloaded};
  Owner<cudaGraphExec_t> executable_{nullptr, cudaGraphExecDestroy};
};

class HeavyPreloadedInvariance : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(shim_is_preloaded());
    take_logged_calls();
  }

  // Passes over what the rules would forward, as cuBLAS is slow to load a kernel for each shape.
  std::vector<std::uint64_t> next_seeds(std::size_t count) {
    std::vector<std::uint64_t> seeds;
    for (; seeds.size() < count && next_seed_ < 10 * kCaseCount; ++next_seed_) {
      const GemmProblem problem = invariance_case(next_seed_).call.gemm.problem;
      const auto choice = choose_kernel(problem, device_, {.scratch_cap = kDefaultScratchCap});
      if (runs_hopper_kernels() ? choice.beats_vendor : choice.kernel != nullptr) seeds.push_back(next_seed_);
    }
    return seeds;
  }

  // The log says which kernel ran. Reading it takes a while, so it is read once for all these seeds.
  void check_cases(const std::vector<std::uint64_t>& seeds) {
    std::vector<std::size_t> first_calls;
    std::vector<std::vector<Finding>> findings;
    calls_ = 0;
    for (const std::uint64_t seed : seeds) {
      first_calls.push_back(calls_);
      findings.push_back(findings_of(invariance_case(seed)));
    }
    const std::vector<LoggedCall> log = take_logged_calls();
    ASSERT_EQ(log.size(), calls_);
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      const LoggedCall& first = log[first_calls[i]];
      if (first.route != "custom") continue;
      tally_.add(first.kernel, invariance_case(seeds[i]), findings[i]);
      ++routed_;
    }
  }

  InvarianceTally tally_;
  std::uint64_t routed_ = 0;

 private:
  std::vector<Finding> findings_of(const InvarianceCase& drawn) try {
    InvarianceTrial trial(drawn.call.gemm, drawn.call.data, drawn.poisoned_one_in);
    trial.check_rearrangements([this, call = shim_.prepare(trial.problem())] {
      ++calls_;
      call();
    });
    ++calls_;
    trial.check_same_bits(Property::capture, "", capturer_.capture(trial.problem()));
    return trial.take_findings();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{} | {}", describe(drawn), error.what()));
  }

  DeviceInfo device_ = current_gpu().info;
  Cublas shim_{Door::preloaded};
  Capturer capturer_;
  std::uint64_t next_seed_ = 0;
  std::size_t calls_ = 0;
};

TEST_F(HeavyPreloadedInvariance, HoldsOnEveryRoutedCase) {
  constexpr std::size_t kCasesAtATime = 50;
  const bool whole = only_seeds().empty();
  do {
    const std::vector<std::uint64_t> seeds = whole ? next_seeds(kCasesAtATime) : only_seeds();
    ASSERT_FALSE(seeds.empty()) << "only " << routed_ << " cases were routed";
    ASSERT_NO_FATAL_FAILURE(check_cases(seeds));
  } while (whole && routed_ < kCaseCount);
  tally_.print();
  EXPECT_EQ(tally_.faults(), 0);
  EXPECT_GT(routed_, 0);
  if (!whole) return;

  // A process has one scratch cap, so that property is left to the test of the kernels.
  for (const GemmKernel& kernel : kernels_for<GemmProblem>()) {
    const bool in_16_bits = kernel.arithmetic == Arithmetic::split || kernel.arithmetic == Arithmetic::one_piece ||
                            kernel.arithmetic == Arithmetic::half;
    if (!in_16_bits || !kernel.architectures.suit(current_gpu().info, Type::f32)) continue;
    for (const Property property : {Property::swap, Property::symmetry, Property::rows, Property::columns,
                                    Property::batch, Property::poison, Property::capture}) {
      EXPECT_GT(tally_.checks(std::string(kernel.name), property), 0)
          << kernel.name << ' ' << kPropertyNames[static_cast<int>(property)];
    }
  }
}

}  // namespace
}  // namespace gemmshim::test
