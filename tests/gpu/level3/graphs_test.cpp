// Captured calls.
#include <cuda.h>
#include <dlfcn.h>

#include <chrono>

#include "tests/gpu/level3/fixture.h"

namespace gemmshim::test {
namespace {

// Of each node, which must be a kernel: its grid.
std::vector<std::array<unsigned, 3>> grids_of(const Graph& graph) {
  std::vector<std::array<unsigned, 3>> grids;
  using GetParameters = CUresult(CUgraphNode, CUDA_KERNEL_NODE_PARAMS*);
  // The runtime would want to know the kernels, which are those of another copy of it.
  static auto* const get_parameters =
      reinterpret_cast<GetParameters*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGraphKernelNodeGetParams_v2"));
  for (cudaGraphNode_t node : nodes_of(graph)) {
    CUDA_KERNEL_NODE_PARAMS kernel{};
    must(get_parameters(node, &kernel));
    grids.push_back({kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ});
  }
  return grids;
}

// Asked as a program does that knows only plain edges, which fails if there is another kind.
cudaError_t read_edges(const Graph& graph) {
  std::size_t count = nodes_of(graph).size();
  std::vector<cudaGraphNode_t> from(count);
  std::vector<cudaGraphNode_t> to(count);
#if CUDART_VERSION >= 13000
  return cudaGraphGetEdges(graph.get(), from.data(), to.data(), nullptr, &count);
#else
  return cudaGraphGetEdges(graph.get(), from.data(), to.data(), &count);
#endif
}

class Graphs : public Level3Test {
 protected:
  void expect_tame(const Level3Case& call) {
    Level3Operands first(call);
    Level3Operands second(call, {.seed = 2});
    SCOPED_TRACE(describe(first));
    const Graph graph = graph_of(first.problem());
    EXPECT_EQ(read_edges(graph), cudaSuccess);
    const GraphExec exec = instantiate(graph);
    EXPECT_TRUE(result_of(first, exec).has_bits_of(result_of(first)));

    const Graph again = graph_of(second.problem());
    EXPECT_EQ(grids_of(again), grids_of(graph));
    cudaGraphExecUpdateResultInfo outcome{};
    ASSERT_EQ(cudaGraphExecUpdate(exec.get(), again.get(), &outcome), cudaSuccess) << outcome.result;
    EXPECT_TRUE(result_of(second, exec).has_bits_of(result_of(second)));
  }
};
using HeavyGraphs = Graphs;
GEMMSHIM_FOR_SMALL_CALLS(Graphs);
GEMMSHIM_ON_EACH_KERNEL(HeavyGraphs);

TEST_P(Graphs, GiveTheEagerBitsAndCanBeUpdated) {
  for (const Level3Case& call : case_of_each_routine(kRecursive, 20)) expect_tame(with_complex_scalars(call));
}

TEST_P(HeavyGraphs, GiveTheEagerBitsAndCanBeUpdated) {
  for (const Level3Case& call : case_of_each_routine(large(), 21)) expect_tame(with_real_scalars(call));
}

TEST_P(Graphs, ReadScalarsOnTheDeviceWhenTheyAreReplayed) {
  for (const Level3Case& plain : case_of_each_routine(kRecursive, 22)) {
    Level3Case call = with_complex_scalars(plain);
    call.device_scalars = true;
    Level3Operands operands(call);
    const HostMatrix expected = result_of(operands);
    DeviceBuffer alpha(bytes_of(call.problem.type));
    alpha.set_bytes(0);
    synchronize();
    Level3Problem problem = operands.problem();
    problem.alpha.device = alpha.data();
    const GraphExec exec = instantiate(graph_of(problem));
    must(cudaMemcpy(alpha.data(), operands.problem().alpha.device, alpha.bytes(), cudaMemcpyDeviceToDevice));
    EXPECT_TRUE(result_of(operands, exec).has_bits_of(expected)) << describe(operands);
  }
}

using HeavyMissedTurns = Level3Test;
GEMMSHIM_ON_SUBJECTS(HeavyMissedTurns, kSplitSubject, kResidueSubject);

// The holder's own result shows whether the call that gave up left the lane alone.
TEST_P(HeavyMissedTurns, StillGiveARightResult) {
  Level3Operands holder({level3_call("syrk", Type::f32, "LN", 0, 1500, 1400)});
  const HostMatrix holder_result = result_of(holder);
  const Graph holder_graph = graph_of(holder.problem());
  for (const Level3Case& call : case_of_each_routine(large({1024, 4096, 600, 1}, {2048, 2048, 1024, 1}), 23)) {
    const Level3 routine = call.problem.routine;
    if (takes_residues() && routine != Level3::her2k && routine != Level3::hemm && routine != Level3::trsm) continue;
    Level3Operands operands(with_complex_scalars(call));
    const GraphExec exec = instantiate(graph_of(operands.problem()));
    holder.restore_output();
    const auto replay_behind_a_stalled_call = [&] {
      const StalledCall stalled(holder_graph);
      const auto start = std::chrono::steady_clock::now();
      must(cudaGraphLaunch(exec.get(), nullptr));
      synchronize();
      EXPECT_GT(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(10))
          << describe(operands) << " did not wait";
    };
    expect_right(operands, replay_behind_a_stalled_call, std::nullopt);
    EXPECT_TRUE(HostMatrix::output(holder).has_bits_of(holder_result)) << describe(operands);
  }
}

}  // namespace
}  // namespace gemmshim::test
