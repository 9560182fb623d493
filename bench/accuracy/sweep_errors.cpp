// sweep_errors: holds the kernels to the promise for ordinary and structured data on thousands of seeded shapes. How
// cuBLAS divides k, and so how little it errs, jumps from one shape to the next, so no short list of shapes can stand
// for the rest.
#include <algorithm>
#include <iostream>

#include "bench/accuracy/tally.h"
#include "bench/shapes.h"
#include "bench/tool.h"
#include "reference/random.h"
#include "shim/policy/builtin_rules.h"
#include "tools/measure/cublas.h"
#include "tools/measure/race.h"

namespace gemmshim {
namespace {

struct Options {
  std::vector<std::string> shapes;
  std::vector<std::string> kernels;
  std::vector<std::string> families;
  std::vector<ProductKind> kinds;
  std::int64_t count = 1000;
  std::int64_t draws = 1;
  std::uint64_t seed = 1;
  bool large = false;
  bool only_routed = false;
};

bool is_among(std::string_view name, const std::vector<std::string>& chosen) {
  return chosen.empty() || std::ranges::find(chosen, name) != chosen.end();
}

bool is_swept(const FamilyInfo& family, const std::vector<std::string>& words) {
  const auto selects = [&](const std::string& word) { return is_selected_by(family, word); };
  return has_tight_limit(family.kind) && (words.empty() || std::ranges::any_of(words, selects));
}

class Sweep {
 public:
  explicit Sweep(const Options& options) : options_(options), next_seed_(options.seed << 32) {}

  void check(const GemmProblem& shape) {
    const Choice<GemmProblem> choice = choose_kernel(shape, runner_.gpu().info, {.scratch_cap = kDefaultScratchCap});
    if (options_.only_routed && !choice.beats_vendor) return;
    GemmOperands operands({shape});
    std::vector<Contender> contenders =
        accepting_kernels(runner_, operands.problem(), options_.only_routed ? choice.kernel->name : "");
    std::erase_if(contenders, [&](const Contender& kernel) { return !is_among(kernel.name, options_.kernels); });
    if (contenders.empty()) return;
    contenders.push_back({"cuBLAS", cublas_.prepare(operands.problem())});
    for (const FamilyInfo& family : families()) {
      if (!is_swept(family, options_.families)) continue;
      for (std::int64_t draw = 0; draw < options_.draws; ++draw, ++next_seed_)
        check_draw(operands, contenders, {family.family, next_seed_, Random(next_seed_).one_in(2)});
    }
  }

  [[nodiscard]] const ErrorTally& tally() const { return tally_; }

 private:
  // The last contender is cuBLAS.
  void check_draw(GemmOperands& operands, const std::vector<Contender>& contenders, const Data& data) {
    constexpr double kWorthEveryEntry = 1.1;
    operands.fill(data);
    std::vector<Errors> errors = errors_of(contenders, operands, Coverage::glance);
    if (std::ranges::any_of(errors, [&](const Errors& one) {
          return rms_ratio(info(data.family).kind, one, errors.back()) > kWorthEveryEntry;
        }))
      errors = errors_of(contenders, operands, Coverage::every_entry);
    for (std::size_t i = 0; i + 1 < contenders.size(); ++i) {
      const auto breaches = tally_.add(contenders[i].name, data.family, operands.plain(), errors[i], errors.back());
      if (breaches.empty()) continue;
      std::cout << fmt::format("BROKEN {} | {} | {} seed {} | {}\n", contenders[i].name, shape_name(operands.plain()),
                               family_label(data), data.seed, describe(breaches));
    }
  }

  static std::vector<Errors> errors_of(const std::vector<Contender>& contenders, GemmOperands& operands,
                                       Coverage coverage) {
    const std::vector<PendingErrors> pending = judge_each(contenders, operands, coverage);
    std::vector<Errors> errors(pending.size());
    std::ranges::transform(pending, errors.begin(), &PendingErrors::wait);
    return errors;
  }

  const Options& options_;
  std::uint64_t next_seed_;
  KernelRunner runner_;
  Cublas cublas_{Door::vendor};
  ErrorTally tally_;
};

void add_options(CLI::App& app, Options& options) {
  app.footer(
      "Several kinds of product may be given; the default is --f32. Exit status: 1 if the promise was broken, 2 for "
      "bad usage or no GPU.");
  app.add_option("SHAPE", options.shapes, "[TN:]MxNxK[xBATCH], in place of drawn shapes");
  app.add_option("--count", options.count, "Of shapes to draw")->check(CLI::Range(1, 1000000))->capture_default_str();
  app.add_option("--draws", options.draws, "Of data, for each shape and family")
      ->check(CLI::Range(1, 1000000))
      ->capture_default_str();
  app.add_option("--seed", options.seed)->capture_default_str();
  for (const ProductKind& kind : kProductKinds) {
    app.add_flag_callback(
        "--" + std::string(kind.name), [&options, &kind] { options.kinds.push_back(kind); },
        std::string(kind.description));
  }
  app.add_flag("--large", options.large, "Draw the shapes of gemmshim_bench --random-large");
  app.add_flag("--auto", options.only_routed, "Only the shapes that the built-in rules route, each on its kernel");
  const auto add_list = [&](const char* name, std::vector<std::string>& values) {
    return app.add_option(name, values, "Only these")->type_name("NAME,...")->delimiter(',')->allow_extra_args(false);
  };
  add_list("--kernel", options.kernels)->check([](const std::string& name) {
    return find_kernel<GemmProblem>(name) != nullptr ? "" : "no GEMM kernel is named " + name;
  });
  add_list("--family", options.families)->check([](const std::string& name) {
    const auto is_named = [&](const FamilyInfo& family) { return is_swept(family, {name}); };
    return std::ranges::any_of(families(), is_named) ? "" : name + " is not an ordinary or structured family";
  });
}

int run(const Options& options) {
  std::vector<Shape> shapes =
      (options.large ? large_shapes : accuracy_shapes)(options.shapes.empty() ? options.count : 0, options.seed);
  std::ranges::transform(options.shapes, std::back_inserter(shapes), parse_shape);
  Sweep sweep(options);
  for (const Shape& shape : shapes) {
    for (const ProductKind& kind : options.kinds) sweep.check(kind.applied_to(shape.problem));
    if (options.kinds.empty()) sweep.check(shape.problem);
  }
  if (sweep.tally().empty()) throw std::invalid_argument("none of these kernels takes any of these shapes");
  std::cout << sweep.tally().table();
  return sweep.tally().all_kept() ? 0 : 1;
}

}  // namespace
}  // namespace gemmshim

int main(int argc, char** argv) {
  gemmshim::Options options;
  return gemmshim::run_tool(
      "sweep_errors",
      "Prints each kernel's highest rms error on ordinary and structured data, in times cuBLAS's, and its bias.", argc,
      argv, [&](CLI::App& app) { add_options(app, options); }, [&] { return run(options); });
}
