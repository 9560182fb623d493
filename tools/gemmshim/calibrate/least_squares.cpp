#include "tools/gemmshim/calibrate/least_squares.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <unsupported/Eigen/LevenbergMarquardt>

#include "tools/measure/alternate.h"

namespace gemmshim::calibrate {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

std::vector<double> built_in_constants(std::string_view name) {
  std::vector<double> constants;
  for_each_model(gpu_profiles().front().models, [&](std::string_view each, const auto& model) {
    if (each == name) constants = constants_of(model);
  });
  return constants;
}

void set_model(GpuProfile& profile, std::string_view name, std::span<const double> constants) {
  for_each_model(profile.models, [&]<class Model>(std::string_view each, Model& model) {
    if (each == name) model = model_of<Model>(constants);
  });
}

// The unknowns are the logarithms of the factors by which the constants move, so none changes its sign.
class Residuals : public Eigen::DenseFunctor<double> {
 public:
  Residuals(std::string_view name, const std::vector<Observation>& times, const GpuProfile& profile)
      : name_(name), times_(times), profile_(profile), start_(built_in_constants(name)) {}

  [[nodiscard]] Index inputs() const { return std::ssize(start_); }
  [[nodiscard]] Index values() const { return std::ssize(times_) + inputs(); }

  // On a card like the built-in ones, they stay as they are.
  void scale_start() {
    const VectorXd errors = log_errors(VectorXd::Zero(inputs()));
    const double usual = spread_of({errors.begin(), errors.end()}).median;
    if (std::abs(usual) > std::log(1.3)) start_ = constants_at(VectorXd::Constant(inputs(), -usual));
  }

  [[nodiscard]] std::vector<double> constants_at(const VectorXd& moves) const {
    std::vector<double> constants = start_;
    for (Index i = 0; i < inputs(); ++i) constants[i] *= std::exp(std::clamp(moves[i], -8.0, 8.0));
    return constants;
  }

  [[nodiscard]] VectorXd log_errors(const VectorXd& moves) const {
    GpuProfile tried = profile_;
    set_model(tried, name_, constants_at(moves));
    const DeviceInfo device = device_of(tried);
    VectorXd errors(std::ssize(times_));
    for (Index i = 0; i < errors.size(); ++i)
      errors[i] = std::log(std::max(times_[i].estimated_us(device), 1e-3) / times_[i].us);
    return errors;
  }

  // Errors above a tenth count less than their square, and a weak pull holds each constant near its start. For
  // cuBLAS it pulls lower, so that an estimate on which few times bear errs on the safe side.
  int operator()(const VectorXd& moves, VectorXd& residuals) const {
    constexpr double kUsualError = 0.1;
    constexpr double kPull = 0.1;
    constexpr double kHopefulMove = -0.7;
    const bool hopeful = name_.ends_with("vendor");
    const auto tamed = [&](double error) {
      const double weighted = hopeful && error > 0 ? 3 * error : error;
      return weighted / std::sqrt(std::hypot(1.0, weighted / kUsualError));
    };
    residuals.resize(values());
    residuals << log_errors(moves).unaryExpr(tamed), kPull * (moves.array() - (hopeful ? kHopefulMove : 0)).matrix();
    return 0;
  }

  // The Jacobian, with a thread for each column.
  int df(const VectorXd& moves, Eigen::MatrixXd& slopes) const {
    constexpr double kStep = 1e-3;
    VectorXd here;
    (*this)(moves, here);
    const auto find_column = [&](Index i) {
      VectorXd there;
      (*this)(moves + kStep * VectorXd::Unit(inputs(), i), there);
      slopes.col(i) = (there - here) / kStep;
    };
    std::vector<std::future<void>> columns;
    for (Index i = 0; i < inputs(); ++i) columns.push_back(std::async(find_column, i));
    for (std::future<void>& column : columns) column.get();
    return 0;
  }

 private:
  std::string_view name_;
  const std::vector<Observation>& times_;
  const GpuProfile& profile_;
  std::vector<double> start_;
};

}  // namespace

double rounded(double number) { return std::stod(fmt::format("{:.4g}", number)); }

ModelFit fit_model(std::string_view name, const std::vector<Observation>& times, GpuProfile& profile) {
  constexpr int kMostSteps = 30;
  Residuals residuals(name, times, profile);
  VectorXd moves = VectorXd::Zero(residuals.inputs());
  const auto rms_error = [&] { return residuals.log_errors(moves).norm() / std::sqrt(times.size()); };
  ModelFit fit{name, times.size(), rms_error(), 0};
  residuals.scale_start();

  Eigen::LevenbergMarquardt solver(residuals);
  solver.setFtol(1e-4);
  solver.setMaxfev(kMostSteps);
  // Steps are measured in the logarithms themselves. By default a constant that hardly shows may leap any distance.
  solver.setExternalScaling(true);
  solver.diag().setOnes(residuals.inputs());
  solver.setFactor(1);
  solver.minimize(moves);

  fit.error = rms_error();
  std::vector<double> constants = residuals.constants_at(moves);
  std::ranges::transform(constants, constants.begin(), rounded);
  set_model(profile, name, constants);
  return fit;
}

}  // namespace gemmshim::calibrate
