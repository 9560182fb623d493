#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "shim/base/text.h"
#include "tools/gemmshim/explain/described_call.h"
#include "tools/gemmshim/explain/explanation.h"
#include "tools/gemmshim/frame/command.h"
#include "tools/gemmshim/frame/terminal.h"

namespace gemmshim::explain {
namespace {

class Explain final : public Command {
  struct Setting {
    const char* option;
    const char* variable;
    std::string value;
  };

  void declare(Arguments& arguments) override {
    call_.declare(arguments);
    arguments.option("--gpu", gpu_, "h100, h200, sm_NN or a full name; default: the policy's, a calibrated one, h100")
        .value_name("GPU");
    for (Setting& setting : settings_) {
      const Variable& variable = *find_variable(setting.variable);
      arguments.option(setting.option, setting.value, fmt::format("{}: {}", variable.name, variable.help))
          .value_name(std::string(variable.values));
    }
    arguments.flag("--json", json_, "Print one JSON object");
    arguments.footer(
        "GEMMSHIM_* variables count, as they do for the shim. With no shape, it only checks the policy file.\n"
        "Example: gemmshim explain 4096x4096x1024 --transa T --math-mode tf32_tensor_op\n"
        "Example: gemmshim explain 50257x4096x768 --transa T --type bf16\n"
        "Example: gemmshim explain 8192x512 --op trsm --type c32 --side L --uplo U --transa C");
  }

  int run() override {
    const Options options = read_options();
    const ParsedPolicy parsed = options.policy.empty() ? ParsedPolicy{} : load_policy(options.policy);
    if (!parsed.error.empty()) throw BadInput(parsed.error);
    const Policy& policy = parsed.policy;
    if (!call_.given() && !options.policy.empty()) {
      print(format_policy(policy));
      return kExitFine;
    }

    const AssumedGpu gpu = assume_gpu(gpu_.empty() ? policy.gpu : gpu_, options);
    const bool suits = suits_gpu(policy, gpu.name);
    if (!suits) warn(fmt::format("{} was tuned on {}, so it is ignored on {}", options.policy, policy.gpu, gpu.name));
    const Circumstances given{options, suits ? &policy : nullptr, read_vendor_environment()};
    const Explanation explanation =
        std::visit([&](const auto& call) { return explain_call(call, gpu, given); }, call_.call());
    print(json_ ? explanation.json() : explanation.text());
    return kExitFine;
  }

  [[nodiscard]] Options read_options() const {
    for (const Setting& setting : settings_) {
      if (!setting.value.empty()) setenv(setting.variable, setting.value.c_str(), 1);
    }
    const auto [options, problems] = parse_options(environ);
    for (const std::string& problem : problems) {
      // The shim too only warns of a name that it does not know.
      if (options.strict || !problem.starts_with("unknown variable")) throw BadInput(problem);
      warn(problem);
    }
    return options;
  }

  DescribedCall call_;
  std::string gpu_;
  std::array<Setting, 6> settings_{{{"--mode", "GEMMSHIM_MODE"},
                                    {"--precision", "GEMMSHIM_PRECISION"},
                                    {"--policy", "GEMMSHIM_POLICY"},
                                    {"--gpu-profile", "GEMMSHIM_GPU_PROFILE"},
                                    {"--kernel", "GEMMSHIM_KERNEL"},
                                    {"--scratch-mb", "GEMMSHIM_SCRATCH_MB"}}};
  bool json_ = false;
};

const Subcommand<Explain> kExplain("explain", "Show which route and kernel a call would get, and why; needs no GPU");

}  // namespace
}  // namespace gemmshim::explain
