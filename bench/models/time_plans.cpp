// time_plans: checks and times cuBLAS and every promising plan of every kernel on seeded shapes, for fit_models.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <semaphore>

#include "bench/models/planners.h"
#include "bench/shapes.h"
#include "bench/tool.h"
#include "tools/measure/cublas.h"
#include "tools/measure/device_reference.h"
#include "tools/measure/operands.h"

namespace gemmshim {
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

// The stream is held until all calls are enqueued, so that the host's speed does not show.
double gpu_us(const std::function<void()>& call, int count) {
  // Shared with the callback, which may outlive an exception here.
  struct Hold {
    std::binary_semaphore enqueued{0};
    std::atomic<bool> held = false;
  };
  using SharedHold = std::shared_ptr<Hold>;
  const auto hold = std::make_shared<Hold>();
  const auto wait = [](void* shared) {
    const std::unique_ptr<SharedHold> own(static_cast<SharedHold*>(shared));
    (*own)->held = (*own)->enqueued.try_acquire_for(std::chrono::seconds(5));
  };
  const Event start;
  const Event end;
  check(cudaLaunchHostFunc(nullptr, wait, new SharedHold(hold)), "holding the stream");
  call();
  start.record();
  for (int i = 0; i < count; ++i) call();
  end.record();
  hold->enqueued.release();
  synchronize();
  if (!hold->held) throw std::runtime_error("a call waited for the GPU, so the host's time would show in its own");
  return end.us_since(start) / count;
}

struct Contender {
  std::string_view planner;
  std::size_t index;
  double estimated_us;
  Candidate candidate;
};

// cuBLAS, and of each kernel the best few plans that have a chance.
std::vector<Contender> contenders(const GemmProblem& problem, const DeviceInfo& device) {
  constexpr std::size_t kMostPlans = 10;
  constexpr double kHopeless = 1.8;  // times the best estimate
  std::vector<Contender> all;
  double best_us = 1e300;
  for (const Planner& planner : planners()) {
    if (is_complex(problem.type) && !is_vendor(planner.name)) continue;
    std::vector<Contender> own;
    for (const Candidate& candidate : planner.candidates(problem, device))
      own.push_back({planner.name, own.size(), candidate.estimated_us(planner.constants), candidate});
    std::ranges::stable_sort(own, {}, &Contender::estimated_us);
    if (!own.empty() && !is_vendor(planner.name)) best_us = std::min(best_us, own.front().estimated_us);
    std::copy_n(own.begin(), std::min(own.size(), kMostPlans), std::back_inserter(all));
  }
  std::erase_if(
      all, [&](const Contender& one) { return !is_vendor(one.planner) && one.estimated_us > kHopeless * best_us; });
  return all;
}

// False if some result was wrong.
bool time_shapes(const std::vector<Shape>& shapes, Family family) {
  constexpr double kBurstUs = 200;
  const PlanRunner runner;
  Cublas cublas(Door::vendor);
  bool all_right = true;
  for (const Shape& shape : shapes) {
    GemmOperands operands({shape.problem}, {.family = family});
    const GemmProblem& problem = operands.problem();
    const DeviceReference reference(operands.plain(), Coverage::sample);
    for (const Contender& contender : contenders(problem, runner.device())) {
      const auto call =
          contender.candidate.run ? runner.prepare(contender.candidate, problem) : cublas.prepare(problem);
      operands.restore_output();
      call();
      const Errors errors = reference.errors();
      const int count = std::clamp(static_cast<int>(kBurstUs / contender.estimated_us), 2, 16);
      const PlanTime time{runner.device(),     problem,     std::string(contender.planner), contender.index,
                          gpu_us(call, count), errors.rms()};
      std::cout << time;
      if (errors.misplaced == 0 && errors.largest <= static_cast<double>(problem.k + 8)) continue;
      std::cerr << "wrong result: " << time;
      all_right = false;
    }
  }
  return all_right;
}

struct Options {
  std::int64_t count = 1000;
  std::uint64_t seed = 1;
  std::string family = "normal";
  bool c32 = false;
  std::vector<std::string> given;
};

void add_options(CLI::App& app, Options& options) {
  app.add_option("SHAPE", options.given, "[TN:]MxNxK[xBATCH], in place of drawn shapes");
  app.add_option("--count", options.count, "Of shapes to draw")->check(CLI::Range(1, 100000))->capture_default_str();
  app.add_option("--seed", options.seed)->capture_default_str();
  app.add_flag("--c32", options.c32, "Time only cuBLAS's CGEMM: our kernels' models serve for complex products too");
  app.add_option("--family", options.family, "Of the data")
      ->check([](const std::string& name) { return find_family(name) != nullptr ? "" : "no such family"; })
      ->capture_default_str();
}

int run(const Options& options) {
  std::vector<Shape> shapes = tuning_shapes(options.given.empty() ? options.count : 0, options.seed);
  std::ranges::transform(options.given, std::back_inserter(shapes), parse_shape);
  for (Shape& shape : shapes) shape.problem = in_type(options.c32 ? Type::c32 : Type::f32, shape.problem);
  return time_shapes(shapes, find_family(options.family)->family) ? 0 : 1;
}

}  // namespace
}  // namespace gemmshim

int main(int argc, char** argv) {
  gemmshim::Options options;
  return gemmshim::run_tool(
      "time_plans", "Times the kernels' plans and cuBLAS, and writes lines for fit_models to standard output.", argc,
      argv, [&](CLI::App& app) { add_options(app, options); }, [&] { return run(options); });
}
