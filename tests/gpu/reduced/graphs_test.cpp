// Captured calls through the preloaded library, in `auto`.
#include "tests/gpu/contract/contract.h"
#include "tests/gpu/reduced/cases.h"

namespace gemmshim::test {
namespace {

class HeavyReducedGraphs : public OfEveryKind {
 protected:
  HeavyReducedGraphs() {
    shim_.set_stream(stream_.get());
    take_logged_calls();
  }

  void TearDown() override {
    must(cudaDeviceSynchronize());
    const std::vector<LoggedCall> calls = take_logged_calls();
    EXPECT_FALSE(calls.empty());
    for (const LoggedCall& call : calls) EXPECT_EQ(call.kernel, GetParam().kernel_name()) << call.line;
  }

  // Unaligned, so that cuBLAS is far behind.
  static GemmCase routed_case(const char* transposes = "TN") {
    return GetParam().applied_to(dense_case(transposes, 2561, 2047, 1283));
  }

  Graph capture_call(const GemmOperands& operands) { return capture(stream_.get(), shim_.prepare(operands.problem())); }

  bool gives_eager_bits(const GraphExec& exec, GemmOperands& operands) {
    return operands.output_of([&] { must(cudaGraphLaunch(exec.get(), stream_.get())); }) ==
           operands.output_of(shim_.prepare(operands.problem()));
  }

  Stream stream_ = make_stream();
  Cublas shim_{Door::preloaded};
};

TEST_P(HeavyReducedGraphs, AReplayOnOtherDataGivesTheBitsOfAnEagerCall) {
  GemmOperands operands(routed_case());
  const GraphExec exec = instantiate(capture_call(operands));
  for (const Family family : {Family::normal, Family::graded, Family::masked_giant, Family::uniform}) {
    operands.fill({.family = family});
    EXPECT_TRUE(gives_eager_bits(exec, operands)) << info(family).name;
  }
}

TEST_P(HeavyReducedGraphs, OneCanBeUpdatedToOperandsOfAnotherAlignment) {
  GemmCase gemm = routed_case("NT");
  const GemmOperands first(gemm);
  const GraphExec exec = instantiate(capture_call(first));
  gemm.misalignment = {1, 2, 3, 3};
  GemmOperands second(gemm, {.seed = 2});
  cudaGraphExecUpdateResultInfo result{};
  ASSERT_EQ(cudaGraphExecUpdate(exec.get(), capture_call(second).get(), &result), cudaSuccess);
  EXPECT_TRUE(gives_eager_bits(exec, second));
}

TEST_P(HeavyReducedGraphs, AMissedTurnStillGivesARightProduct) {
  GemmOperands holder(routed_case(), {.seed = 9});
  const std::vector<std::byte> holder_bits = holder.output_of(shim_.prepare(holder.problem()));
  const Graph holder_graph = capture_call(holder);
  for (const char* transposes : {"NN", "TT"}) {
    GemmCase gemm = routed_case(transposes);
    if (gemm.problem.a.transposed()) {
      gemm.problem.alpha.real = 2;
      gemm.problem.beta.real = -1;
      gemm.problem.activation = Activation::relu;
      gemm.bias = true;
    }
    GemmOperands operands(gemm);
    const GraphExec exec = instantiate(capture_call(operands));
    const auto behind_a_stalled_call = [&] {
      must(cudaDeviceSynchronize());
      const StalledCall stalled(holder_graph);
      const auto start = std::chrono::steady_clock::now();
      must(cudaGraphLaunch(exec.get(), stream_.get()));
      must(cudaStreamSynchronize(stream_.get()));
      EXPECT_GT(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(40)) << "it did not wait";
    };
    holder.restore_output();
    const Judgement judgement = judge_family(operands, {{"missed turn", behind_a_stalled_call}}, {}).front();
    EXPECT_TRUE(judgement.kept) << judgement.line;
    EXPECT_TRUE(holder.output().buffer.download<std::byte>() == holder_bits);
  }
}

GEMMSHIM_FOR_EVERY_KIND(HeavyReducedGraphs);

}  // namespace
}  // namespace gemmshim::test
