// fit_models: fits each cost model's constants to what time_plans measured, and prints them in the model's order.
#include <cminpack.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "bench/models/planners.h"
#include "bench/tool.h"

namespace gemmshim {
namespace {

struct Sample {
  const Planner* planner;
  Candidate candidate;
  double us;
  std::size_t shape;  // counts runs of lines, each begun by cuBLAS
};

Sample sample_of(const std::string& line, std::size_t& shapes) {
  PlanTime time;
  std::istringstream fields(line);
  const auto planner = fields >> time ? std::ranges::find(planners(), time.planner, &Planner::name) : planners().end();
  const GemmProblem& problem = time.problem;
  if (planner == planners().end() || !(time.us > 0) || std::min({problem.m, problem.n, problem.k, problem.batch}) < 1)
    throw std::invalid_argument("not a line of time_plans");
  const std::vector<Candidate> candidates = planner->candidates(problem, time.device);
  if (time.candidate >= candidates.size()) throw std::invalid_argument("this build has no such plan");
  shapes += is_vendor(planner->name) ? 1 : 0;
  return {&*planner, candidates[time.candidate], time.us, shapes};
}

std::vector<Sample> read_samples(const std::vector<std::string>& paths) {
  std::vector<Sample> samples;
  std::size_t shapes = 0;
  for (const std::string& path : paths) {
    std::ifstream file(path);
    int line_number = 0;
    for (std::string line; std::getline(file, line);) {
      ++line_number;
      try {
        samples.push_back(sample_of(line, shapes));
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(fmt::format("{}:{}: {}", path, line_number, error.what()));
      }
    }
  }
  return samples;
}

double log_error(const Sample& sample, std::span<const double> constants) {
  return std::log(sample.candidate.estimated_us(constants) / sample.us);
}

std::vector<double> exponentials(std::span<const double> logarithms) {
  std::vector<double> values(logarithms.size());
  std::ranges::transform(logarithms, values.begin(), [](double logarithm) { return std::exp(logarithm); });
  return values;
}

// Works on the constants' logarithms, which keeps them positive. Errors above a tenth count less than their square,
// and a weak pull keeps a constant where it was if no sample depends on it.
std::vector<double> fitted(const Planner& planner, const std::vector<Sample>& samples) {
  std::vector<double> logarithms(planner.constants.size());
  std::ranges::transform(planner.constants, logarithms.begin(), [](double constant) { return std::log(constant); });
  auto residuals_at = [&, start = logarithms](std::span<const double> at, double* residuals) {
    constexpr double kUsualError = 0.1;
    constexpr double kPull = 0.05;
    const std::vector<double> constants = exponentials(at);
    for (const Sample& sample : samples) {
      const double error = log_error(sample, constants);
      const double weighted = is_vendor(planner.name) && error > 0 ? 3 * error : error;
      *residuals++ = weighted / std::sqrt(std::hypot(1.0, weighted / kUsualError));
    }
    for (std::size_t i = 0; i < at.size(); ++i) *residuals++ = kPull * (at[i] - start[i]);
  };
  const auto callback = [](void* context, int /*residual_count*/, int count, const double* at, double* residuals,
                           int /*flag*/) {
    (*static_cast<decltype(residuals_at)*>(context))({at, static_cast<std::size_t>(count)}, residuals);
    return 0;
  };
  const std::size_t count = logarithms.size();
  std::vector<double> residuals(samples.size() + count);
  std::vector<int> pivots(count);
  std::vector<double> work((residuals.size() + 5) * (count + 1));
  if (lmdif1(callback, &residuals_at, static_cast<int>(residuals.size()), static_cast<int>(count), logarithms.data(),
             residuals.data(), 1e-7, pivots.data(), work.data(), static_cast<int>(work.size())) <= 0) {
    throw std::runtime_error("the fit of " + std::string(planner.name) + " failed");
  }
  return exponentials(logarithms);
}

double rms_percent(const std::vector<Sample>& samples, std::span<const double> constants) {
  double squares = 0;
  for (const Sample& sample : samples) squares += std::pow(log_error(sample, constants), 2);
  return 100 * std::sqrt(squares / static_cast<double>(samples.size()));
}

// Adds up how much slower each shape's plan with the lowest estimate was than its fastest.
class Regret {
 public:
  void add(const Sample& sample, double estimated_us) {
    Best& best = shapes_[sample.shape];
    if (estimated_us < best.estimated_us) best = {estimated_us, sample.us, best.fastest_us};
    best.fastest_us = std::min(best.fastest_us, sample.us);
  }

  [[nodiscard]] double mean_percent() const {
    double sum = 0;
    for (const auto& [shape, best] : shapes_) sum += std::log(best.chosen_us / best.fastest_us);
    return 100 * std::expm1(sum / static_cast<double>(std::max<std::size_t>(shapes_.size(), 1)));
  }

 private:
  struct Best {
    double estimated_us = 1e300;
    double chosen_us = 1e300;
    double fastest_us = 1e300;
  };
  std::map<std::size_t, Best> shapes_;
};

void fit_all(const std::vector<Sample>& all) {
  if (all.empty()) throw std::invalid_argument("there are no times to fit");
  Regret before;
  Regret after;
  for (const Planner& planner : planners()) {
    std::vector<Sample> samples;
    std::ranges::copy_if(all, std::back_inserter(samples), [&](const Sample& one) { return one.planner == &planner; });
    if (samples.empty()) continue;
    const std::vector<double> constants = fitted(planner, samples);
    fmt::print("{}: {} times, rms error {:.1f}% as built and {:.1f}% with\n{{{:.3g}}}\n", planner.name, samples.size(),
               rms_percent(samples, planner.constants), rms_percent(samples, constants), fmt::join(constants, ", "));
    if (is_vendor(planner.name)) continue;
    for (const Sample& sample : samples) {
      before.add(sample, sample.candidate.estimated_us(planner.constants));
      after.add(sample, sample.candidate.estimated_us(constants));
    }
  }
  fmt::print("The chosen plan is {:.1f}% slower than the fastest as built, and {:.1f}% with these.\n",
             before.mean_percent(), after.mean_percent());
}

}  // namespace
}  // namespace gemmshim

int main(int argc, char** argv) {
  std::vector<std::string> paths;
  return gemmshim::run_tool(
      "fit_models", "Fits the cost models to the output of this build's time_plans. Needs no GPU.", argc, argv,
      [&](CLI::App& app) { app.add_option("FILE", paths)->required()->check(CLI::ExistingFile); },
      [&] {
        gemmshim::fit_all(gemmshim::read_samples(paths));
        return 0;
      });
}
