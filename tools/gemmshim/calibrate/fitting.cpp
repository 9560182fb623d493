// Times cuBLAS and the kernels' plans on seeded calls, and fits every cost model to those times.
#include <array>
#include <map>

#include "reference/product_kinds.h"
#include "tools/gemmshim/calibrate/plans.h"
#include "tools/gemmshim/calibrate/session.h"
#include "tools/measure/alternate.h"

namespace gemmshim::calibrate {
namespace {

// Which plans are worth their time, by the models so far.
struct Breadth {
  std::size_t best_plans;  // of each kernel; one more is drawn from the rest
  double hopeless;         // times the best estimate of all
  double always_us;        // a kernel's best plan is timed if it is this quick, since its model may be far off
};

constexpr Breadth kExploring{1, 4, 200};
constexpr Breadth kRefining{3, 1.8, 0};
constexpr Breadth kSparing{1, 2, 0};  // for long calls

double vendor_estimate(const GemmProblem& problem, const DeviceInfo& device) {
  return vendor_us(models_of(device), problem, device);
}

double vendor_estimate(const Level3Problem& problem, const DeviceInfo& device) {
  return vendor_us(models_of(device).level3_vendor, problem, device);
}

// A kernel that takes plain floats has its model fitted on those alone.
bool is_fitted_on(const GemmProblem& problem, const GemmKernel& kernel) {
  const bool takes_floats = contains(kernel.types, Type::f32) && kernel.arithmetic != Arithmetic::one_piece;
  return !takes_floats || kind_of(problem).name == "f32";
}

// Whether some kernel's route goes by cuBLAS's estimate. The plain kernels for doubles have ranges instead.
bool needs_vendor_model(const GemmProblem& problem, const DeviceInfo& device) {
  return std::ranges::any_of(kernels_for<GemmProblem>(), [&](const GemmKernel& kernel) {
    return (is_single(problem.type) || kernel.arithmetic == Arithmetic::residues) &&
           kernel.fit(problem, device, kDefaultScratchCap).accepted();
  });
}

std::vector<Entry<GemmProblem>> promising_plans(const GemmProblem& problem, const DeviceInfo& device,
                                                const Breadth& breadth, const Random& draw) {
  std::vector<std::vector<Entry<GemmProblem>>> of_kernels;
  double best_us = Costed<int>::kNever;
  for (const Planner& planner : planners()) {
    const GemmKernel* kernel = find_kernel<GemmProblem>(planner.kernel);
    if (kernel == nullptr || !is_fitted_on(problem, *kernel)) continue;
    const Fit fit = kernel->fit(problem, device, kDefaultScratchCap);
    if (!fit.accepted()) continue;
    of_kernels.push_back(planner.plans(*kernel, problem, device));
    best_us = std::min(best_us, fit.estimated_us);
  }
  std::vector<Entry<GemmProblem>> chosen;
  for (auto& plans : of_kernels) {
    std::size_t count = 0;
    while (count < plans.size() && plans[count].estimated_us < breadth.hopeless * best_us) ++count;
    if (count == 0 && !plans.empty() && plans.front().estimated_us < breadth.always_us) count = 1;
    if (count > breadth.best_plans) {
      const auto first = static_cast<std::int64_t>(breadth.best_plans);
      plans[first] = plans[draw[std::ssize(chosen)].between(first, static_cast<std::int64_t>(count) - 1)];
    }
    std::copy_n(plans.begin(), std::min(count, breadth.best_plans + 1), std::back_inserter(chosen));
  }
  return chosen;
}

class Fitter {
 public:
  explicit Fitter(Session& session) : session_(session) {}

  void time_products(double share, Draw<GemmProblem> source, const Breadth& breadth) {
    session_.for_a_while(share, source, [&](const Drawn<GemmProblem>& drawn, const Random& draw) {
      if (needs_vendor_model(drawn.problem, session_.device()))
        time_product(drawn.problem, promising_plans(drawn.problem, session_.device(), breadth, draw));
    });
  }

  void time_level3(double share, Draw<Level3Problem> source) {
    session_.for_a_while(share, source,
                         [&](const Drawn<Level3Problem>& drawn, const Random&) { time_call(drawn.problem); });
  }

  // The models whose times have grown since their last fit.
  void fit() {
    for (const auto& [model, times] : observations_) {
      if (fits_[model].times != times.size()) fits_[model] = fit_model(model, times, session_.profile());
    }
  }

  // A slow host must not widen the routes, as the profile may go to a faster one.
  void set_launch_times() const {
    GpuProfile& profile = session_.profile();
    for (std::size_t i = 0; i < vendor_host_us_.size(); ++i) {
      if (vendor_host_us_[i].empty()) continue;
      profile.vendor_host_us[i] =
          std::clamp(rounded(spread_of(vendor_host_us_[i]).median), 0.1, profile.vendor_host_us[i]);
    }
    profile.turn_us = std::max(profile.turn_us, rounded(2 * shortest_kernel_us_.value_or(0)));
  }

  [[nodiscard]] std::vector<ModelFit> fits() const {
    std::vector<ModelFit> all;
    for (const auto& [model, fit] : fits_) all.push_back(fit);
    return all;
  }

 private:
  void time_product(const GemmProblem& problem, std::vector<Entry<GemmProblem>> entries) {
    entries.insert(entries.begin(), {.estimated_us = vendor_estimate(problem, session_.device())});
    const std::vector<Timed> times = session_.time(problem, entries);
    if (times.empty()) return;
    session_.fitted_products.push_back({problem, entries, times});
    observations_[vendor_model_of(problem)].push_back(
        {[=](const DeviceInfo& device) { return vendor_estimate(problem, device); }, times[0].gpu_us});
    if (kind_of(problem).name == "f32") vendor_host_us_[has_a_size_of_one(problem) ? 0 : 1].push_back(times[0].host_us);
    for (std::size_t i = 1; i < entries.size(); ++i) {
      const Planner* planner = find_planner(entries[i].kernel->name);
      observations_[planner->kernel].push_back({[=, plan = entries[i].plan](const DeviceInfo& device) {
                                                  return planner->estimated_us(problem, device, plan);
                                                },
                                                times[i].gpu_us});
      shortest_kernel_us_ = std::min(shortest_kernel_us_.value_or(times[i].gpu_us), times[i].gpu_us);
    }
  }

  // Our model of level 3 covers the host's time too, and cuBLAS's does not.
  void time_call(const Level3Problem& problem) {
    std::vector<Entry<Level3Problem>> entries{{.estimated_us = vendor_estimate(problem, session_.device())}};
    for (const Level3Kernel& kernel : kernels_for<Level3Problem>()) {
      const Fit fit = kernel.fit(problem, session_.device(), kDefaultScratchCap);
      if (!fit.accepted() || (entries.size() > 1 && fit.estimated_us >= entries[1].estimated_us)) continue;
      entries.resize(1);
      entries.push_back({&kernel, fit.plan, fit.estimated_us});
    }
    if (entries.size() == 1) return;
    const std::vector<Timed> times = session_.time(problem, entries);
    if (times.empty()) return;
    session_.fitted_level3.push_back({problem, entries, times});
    observations_["level3_vendor"].push_back(
        {[=](const DeviceInfo& device) { return vendor_estimate(problem, device); }, times[0].gpu_us});
    observations_["level3"].push_back({[=, kernel = entries[1].kernel](const DeviceInfo& device) {
                                         return kernel->fit(problem, device, kDefaultScratchCap).estimated_us;
                                       },
                                       times[1].eager_us()});
  }

  Session& session_;
  std::map<std::string_view, std::vector<Observation>> observations_;
  std::map<std::string_view, ModelFit> fits_;
  std::array<std::vector<double>, 2> vendor_host_us_;
  std::optional<double> shortest_kernel_us_;
};

}  // namespace

std::vector<ModelFit> fit_models(Session& session) {
  Fitter fitter(session);
  session.announce("timing the kernels");
  fitter.time_products(0.05, draw_real, kExploring);
  fitter.fit();
  fitter.time_products(0.14, draw_real, kRefining);
  fitter.time_products(0.03, draw_complex, kRefining);
  fitter.time_products(0.04, draw_tf32, kSparing);
  fitter.time_products(0.02, draw_half, kSparing);
  fitter.time_products(0.05, draw_large_doubles, kSparing);
  fitter.fit();
  fitter.set_launch_times();
  // Its steps are products, so it comes after their models are settled.
  session.announce("timing level 3");
  fitter.time_level3(0.06, draw_level3);
  fitter.time_level3(0.08, draw_double_level3);
  fitter.fit();
  return fitter.fits();
}

}  // namespace gemmshim::calibrate
