#include "tools/gemmshim/explain/explanation.h"

#include <fmt/core.h>

#include "kernels/activation/plan.h"
#include "kernels/gpus/profile.h"
#include "shim/base/text.h"
#include "shim/config/file_text.h"
#include "shim/config/known_gpu.h"
#include "shim/log/json_record.h"
#include "tools/gemmshim/frame/failure.h"
#include "tools/gemmshim/frame/terminal.h"

namespace gemmshim::explain {
namespace {

constexpr int kHopperSms = 132;
constexpr int kHopper = 90;

std::string answer_of(const Fit& fit, bool allow_split) {
  switch (fit.decline) {
    case Decline::arithmetic:
      return allow_split ? "barred: only for real products that allow TF32"
                         : "barred: pedantic calls and fma-only get only plain multiply-adds";
    case Decline::architecture:
      return "declines: not built for this GPU";
    case Decline::element_type:
      return "declines: not this type";
    case Decline::left_out:
      return "barred: it did not pass the checks when this GPU was calibrated";
    case Decline::too_small:
      return "declines: too small; if it is named, a substitute runs";
    case Decline::shape:
      return "declines: not this shape";
    case Decline::scratch_cap:
      return "declines: needs more scratch than GEMMSHIM_SCRATCH_MB";
    case Decline::none:
      break;
  }
  return fit.scratch_bytes == 0
             ? "fits"
             : fmt::format("fits, with {:.1f} MB of scratch", static_cast<double>(fit.scratch_bytes) / (1 << 20));
}

AssumedGpu described_gpu(const std::string& description) {
  const std::string word = lowercase(trimmed(description));
  std::string chips;
  for (const GpuProfile& gpu : gpu_profiles()) {
    const std::string name = word == lowercase(gpu.chip) ? gpu.name : description;
    const DeviceInfo info = describe_device(name, gpu.compute_capability, gpu.sm_count);
    if (info.profile == &gpu) return {name, info};
    chips += lowercase(gpu.chip) + ", ";
  }
  if (const auto capability = word.starts_with("sm_") ? parse_count(word.substr(3)) : std::nullopt;
      capability && *capability < 1000) {
    return {word, describe_device("", static_cast<int>(*capability), kHopperSms)};
  }
  if (word.find(' ') == std::string::npos) {
    throw BadInput("unknown GPU " + in_quotes(description) + "; give " + chips +
                   "an architecture such as sm_80, or the name that nvidia-smi -L shows");
  }
  constexpr int kAmpere = 80;  // stands for every GPU that runs only the portable kernels
  const bool hopper = word.find("h100") != std::string::npos || word.find("h200") != std::string::npos ||
                      word.find("h800") != std::string::npos;
  return {description, {hopper ? kHopper : kAmpere, kHopperSms}};
}

// The first that was made on a GPU of that name, or on any if there is no name. In a folder, one that the shim could
// not use is passed over.
std::optional<AssumedGpu> calibrated_gpu(const std::string& name, const Options& options) {
  const std::string place = profile_place(options);
  const bool one_file = !options.gpu_profile.empty() && !place.empty() && !is_folder(place);
  for (const std::string& path : one_file ? std::vector{place} : profiles_in(place)) {
    if (!one_file && !path.ends_with(kernel_set_name() + ".toml")) continue;
    try {
      const auto saved = std::make_shared<const SavedProfile>(load_profile(path));
      const bool suits =
          (name.empty() || lowercase(name) == lowercase(saved->gpu.name)) && saved->portable == options.portable;
      if (suits) return AssumedGpu{saved->gpu.name, device_of(saved->gpu), path, saved};
      if (!one_file) continue;
      if (saved->portable == options.portable)
        throw FileMistake{0, fmt::format("it is for {}, not {}", saved->gpu.name, name)};
      throw FileMistake{0, saved->portable ? "it needs GEMMSHIM_PORTABLE=1" : "it was made without GEMMSHIM_PORTABLE"};
    } catch (const FileMistake& mistake) {
      if (one_file) throw BadInput("GPU profile " + mistake.in(path));
      warn("GPU profile " + mistake.in(path));
    }
  }
  return std::nullopt;
}

}  // namespace

AssumedGpu assume_gpu(const std::string& description, const Options& options) {
  AssumedGpu gpu = described_gpu(description.empty() ? "h100" : description);
  if (auto calibrated = calibrated_gpu(description.empty() ? "" : gpu.name, options)) return *calibrated;
  if (options.portable) gpu.info = describe_as_portable(gpu.info.compute_capability, gpu.info.sm_count);
  return gpu;
}

template <class AnyCall>
Explanation explain_call(const AnyCall& call, const AssumedGpu& gpu, const Circumstances& given) {
  const auto decision = decide(call, gpu.info, given);
  const Outline outline = outline_of(call.problem);
  Line words;
  call.write_shape(words << outline.op << ' ' << name(outline.type) << ' ');
  Explanation explanation{.call = std::string(words.view()),
                          .gpu = gpu.name,
                          .profile = !gpu.path.empty()             ? gpu.path
                                     : gpu.info.profile != nullptr ? "built in"
                                                                   : "",
                          .verdict = decision,
                          .kernel = decision.kernel != nullptr ? decision.kernel->name : "",
                          .scratch_bytes = decision.fit.scratch_bytes};
  const bool allows_tf32 = decision.cause != PrecisionCause::none && !decision.overridden;
  if (decision.reason == Reason::policy_rule)
    explanation.rule_line = find_rule(*given.policy, call.problem, allows_tf32)->line;
  if (call.obstacle) return explanation;
  const bool allow_split = allows_split(given.options.precision, vendor_precision(call, given.environment).pedantic);
  for (const auto& kernel : kernels_for<decltype(call.problem)>()) {
    const Fit fit =
        fit_call(kernel, allowing_tf32(call.problem, allows_tf32), gpu.info, given.options.scratch_cap, allow_split);
    explanation.offers.push_back({kernel.name, answer_of(fit, allow_split)});
  }
  return explanation;
}

#define INSTANTIATE(Name) template Explanation explain_call(const Name##Call&, const AssumedGpu&, const Circumstances&);
GEMMSHIM_OPERATIONS(INSTANTIATE)

std::string Explanation::text() const {
  std::string out;
  const auto row = [&](std::string_view label, std::string_view value) {
    out += fmt::format("{:<11}{}\n", label, printable(value));
  };
  row("call", call);
  row("gpu", gpu + " (assumed; see --gpu)");
  row("profile", profile.empty() ? "none; gemmshim calibrate makes one" : profile);
  row("route", name(verdict.route));
  row("kernel", kernel.empty() ? "cuBLAS's own" : kernel);
  std::string precision(name(verdict.precision));
  if (verdict.cause != PrecisionCause::none) {
    precision += fmt::format(" ({} allows less than FP32{})", name(verdict.cause),
                             verdict.overridden ? "; GEMMSHIM_PRECISION overrides it" : "");
  }
  row("precision", precision);
  row("reason", fmt::format("{}: {}", name(verdict.reason), meaning(verdict.reason)));
  if (rule_line) row("rule", fmt::format("the one at line {} of the policy file", *rule_line));
  if (verdict.forced_kernel_declined) row("note", "the kernel that GEMMSHIM_KERNEL names cannot take this call");
  for (const Offer& offer : offers)
    row(&offer == &offers.front() ? "kernels" : "", fmt::format("{:<20}{}", offer.kernel, offer.answer));
  return out;
}

std::string Explanation::json() const {
  Line line;
  {
    JsonRecord object(line, "explanation");
    object.text("call", call);
    object.text("gpu", gpu);
    object.text("gpu_profile", profile);
    object.word("route", name(verdict.route));
    object.text("kernel", kernel);
    object.word("precision", name(verdict.precision));
    object.word("reason", name(verdict.reason));
    object.number("rule_line", rule_line);
    if (!kernel.empty()) object.number("scratch_bytes", scratch_bytes);
  }
  return std::string(line.view());
}

}  // namespace gemmshim::explain
