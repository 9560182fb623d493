#include "tools/gemmshim/calibrate/stopwatch.h"

#include <chrono>
#include <limits>
#include <memory>
#include <semaphore>

#include "tools/measure/alternate.h"
#include "tools/measure/cuda.h"

namespace gemmshim::calibrate {
namespace {

class Event {
 public:
  Event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "making an event");
    event_.reset(event);
  }

  void record() const { check(cudaEventRecord(event_.get()), "recording an event"); }

  [[nodiscard]] double us_since(const Event& start) const {
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start.event_.get(), event_.get()), "reading an event");
    return 1e3 * ms;
  }

 private:
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event_{nullptr, cudaEventDestroy};
};

// Keeps the stream waiting for as long as it lives. A call that itself waits for the GPU is soon let through, and its
// time then includes the host's.
class Hold {
 public:
  Hold() {
    const auto wait = [](void* shared) {
      const std::unique_ptr<Gate> own(static_cast<Gate*>(shared));
      static_cast<void>((*own)->try_acquire_for(std::chrono::milliseconds(50)));
    };
    check(cudaLaunchHostFunc(nullptr, wait, new Gate(gate_)), "holding the stream");
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { gate_->release(); }

 private:
  using Gate = std::shared_ptr<std::binary_semaphore>;  // shared with the callback, which outlives this
  Gate gate_ = std::make_shared<std::binary_semaphore>(0);
};

}  // namespace

Timed time_burst(const std::function<void()>& call, int count) {
  const Event start;
  const Event end;
  double host_us = std::numeric_limits<double>::infinity();
  {
    const Hold hold;
    if (count > 1) call();
    start.record();
    for (int i = 0; i < count; ++i) {
      const double before = steady_now_us();
      call();
      host_us = std::min(host_us, steady_now_us() - before);
    }
    end.record();
  }
  synchronize();
  return {std::max(end.us_since(start) / count, 0.1), host_us};
}

}  // namespace gemmshim::calibrate
