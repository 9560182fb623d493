// Calls as CUDA graphs, whose replays cost the host next to nothing.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>

namespace gemmshim {

// How many calls of so much work make a graph that is long beside its launch, yet no longer than a burst.
int calls_per_graph(double flops, double bytes);

// A stream to capture in, as the default one cannot be captured.
class CaptureStream {
 public:
  CaptureStream();

  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }

  // `call` must enqueue in this stream. It is run once, and then captured `count` times in a row. The function returned
  // owns the graph and launches it in the default stream, so it is in order with the filling and judging of operands.
  [[nodiscard]] std::function<void()> capture(const std::function<void()>& call, int count) const;

 private:
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
};

}  // namespace gemmshim
