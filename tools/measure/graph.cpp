#include "tools/measure/graph.h"

#include <algorithm>

#include "tools/measure/cuda.h"

namespace gemmshim {
namespace {

using Graph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

Graph end_capture(cudaStream_t stream, cudaError_t& status) {
  cudaGraph_t graph = nullptr;
  status = cudaStreamEndCapture(stream, &graph);
  return {graph, cudaGraphDestroy};
}

Graph graph_of(cudaStream_t stream, const std::function<void()>& call, int count) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "beginning a capture");
  cudaError_t status = cudaSuccess;
  try {
    for (int i = 0; i < count; ++i) call();
  } catch (...) {
    // A capture left open, or its error left unread, would fail the jobs that follow.
    end_capture(stream, status);
    cudaGetLastError();
    throw;
  }
  Graph graph = end_capture(stream, status);
  check(status, "ending a capture");
  return graph;
}

}  // namespace

int calls_per_graph(double flops, double bytes) {
  constexpr double kGraphUs = 2000;
  constexpr double kMostCalls = 200;
  const double call_us = std::max(flops / 50e6, bytes / 3e6);  // roughly cuBLAS on an H100: 50 TFLOP/s and 3 TB/s
  return static_cast<int>(std::clamp(kGraphUs / call_us, 1.0, kMostCalls));
}

CaptureStream::CaptureStream() {
  cudaStream_t created = nullptr;
  check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "making a stream");
  stream_.reset(created);
}

std::function<void()> CaptureStream::capture(const std::function<void()>& call, int count) const {
  // The eager call keeps a library's one-time set-up out of the graph. The two streams do not wait for each other.
  synchronize();
  call();
  check(cudaStreamSynchronize(get()), "waiting for the call before a capture");

  const Graph graph = graph_of(get(), call, count);
  cudaGraphExec_t created = nullptr;
  check(cudaGraphInstantiateWithFlags(&created, graph.get(), 0), "instantiating a graph");
  return [executable = std::shared_ptr<CUgraphExec_st>(created, cudaGraphExecDestroy)] {
    check(cudaGraphLaunch(executable.get(), nullptr), "launching a graph");
  };
}

}  // namespace gemmshim
