// What the stages of a calibration share: the card, the profile so far, and the time.
#pragma once

#include <functional>
#include <type_traits>

#include "shim/config/scratch_cap.h"
#include "shim/operations/operations.h"
#include "tools/gemmshim/calibrate/calibration.h"
#include "tools/gemmshim/calibrate/draws.h"

namespace gemmshim::calibrate {

// The first entry is cuBLAS.
template <class Problem>
struct Timing {
  Problem problem;
  std::vector<Entry<Problem>> entries;
  std::vector<Timed> times;
};

class Session {
 public:
  Session(Card& card, const Request& request, Calibration& result) : card_(card), request_(request), result_(result) {}

  [[nodiscard]] GpuProfile& profile() const { return result_.profile; }
  [[nodiscard]] DeviceInfo device() const { return device_of(result_.profile); }

  void announce(std::string_view stage) {
    stage_ = stage;
    if (request_.progress) request_.progress(done_, stage_);
  }

  // Gives `use` calls that were never drawn before, for that share of the request's time.
  template <class Problem>
  void for_a_while(double share, Draw<Problem> draw,
                   const std::type_identity_t<std::function<void(const Drawn<Problem>&, const Random&)>>& use) {
    // That ends a stage that finds nothing to time.
    constexpr double kMostDrawsInASecond = std::is_same_v<Problem, GemmProblem> ? 30'000 : 5000;
    const double seconds = share * request_.seconds;
    const double start = card_.now_seconds();
    const Random draws = Random(request_.seed)[stages_++];
    double part = 0;
    for (std::int64_t i = 0; part < 1; ++i) {
      if (const Drawn<Problem> drawn = draw(draws[i][0]); is_affordable(drawn.problem)) use(drawn, draws[i][1]);
      part = std::max(card_.now_seconds() - start, static_cast<double>(i) / kMostDrawsInASecond) / seconds;
      if (request_.progress) request_.progress(done_ + share * std::min(part, 1.0), stage_);
    }
    done_ += share;
  }

  // Card::time, which also leaves out a kernel that goes wrong. Nothing comes back then.
  template <class Problem>
  std::vector<Timed> time(const Problem& problem, const std::vector<Entry<Problem>>& entries) {
    std::vector<Timed> times = card_.time(problem, entries, device());
    bool right = true;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (times[i].fault.empty()) continue;
      if (entries[i].kernel != nullptr) leave_out(entries[i].kernel->name, times[i].fault);
      right = false;
    }
    return right ? times : std::vector<Timed>{};
  }

  // What was timed for the models tells of the hurdles too.
  std::vector<Timing<GemmProblem>> fitted_products;
  std::vector<Timing<Level3Problem>> fitted_level3;

  void leave_out(std::string_view kernel, const std::string& why) {
    profile().left_out |= kernel_bit(kernel);
    result_.left_out.emplace(kernel, why);
  }

 private:
  static Work work_of(const GemmProblem& problem) { return GemmCall{.problem = problem}.work(); }
  static Work work_of(const Level3Problem& problem) { return Level3Call{.problem = problem}.work(); }
  static Work work_of(const ReductionProblem& problem) { return ReductionCall{.problem = problem}.work(); }

  // A slow or small card is measured on smaller calls, and so on about as many.
  [[nodiscard]] bool is_affordable(const auto& problem) const {
    const double longest_us = is_single(problem.type) ? 4000 : 8000;  // residues gain only on long calls
    const Rates& rates = result_.rates;
    const Work work = work_of(problem);
    const double flops_per_us = is_single(problem.type) ? rates.fp32_flops_per_us : rates.fp64_flops_per_us;
    return work.bytes < rates.free_bytes / 4 &&
           work.flops / flops_per_us + 4 * work.bytes / rates.memory_bytes_per_us < longest_us;
  }

  Card& card_;
  const Request& request_;
  Calibration& result_;
  std::string stage_;
  std::int64_t stages_ = 0;
  double done_ = 0;
};

// The stages, in order. Their shares of the time add up to 1.
std::vector<ModelFit> fit_models(Session& session);
void set_hurdles(Session& session);
std::vector<GroupGain> measure_gains(Session& session);

}  // namespace gemmshim::calibrate
