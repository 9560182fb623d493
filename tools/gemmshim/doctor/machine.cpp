#include "tools/gemmshim/doctor/machine.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "kernels/launch.h"
#include "shim/config/kernel_names.h"
#include "shim/config/known_gpu.h"
#include "shim/config/log_destination.h"
#include "shim/config/options.h"
#include "shim/cuda/driver.h"
#include "shim/device/context.h"
#include "shim/policy/policy_file.h"
#include "shim/policy/vendor_environment.h"
#include "tools/gemmshim/frame/files.h"

namespace gemmshim::doctor {
namespace {

constexpr int kOldestCapability = 75;

Finding check_gpu(int device, std::vector<std::string>& names) {
  const GpuFacts facts = facts_of_gpu(device).value_or(GpuFacts{});
  const KnownGpu& known = known_gpu(facts);
  const DeviceInfo& info = known.info;
  names.push_back(facts.name);
  const std::string topic = fmt::format("GPU {}", device);
  const std::string gpu = fmt::format("{}, sm_{}, {} SMs", facts.name, info.compute_capability, info.sm_count);
  if (info.compute_capability < kOldestCapability) {
    return {Severity::note, topic, gpu + ": too old for the kernels",
            "Calls are still logged and timed, and all go to cuBLAS."};
  }
  const char* remedy = "Run `gemmshim calibrate` on it, which takes about a minute.";
  if (!known.problem.empty()) return {Severity::problem, topic, gpu + ": " + known.problem, remedy};
  if (info.profile == nullptr)
    return {Severity::note, topic, gpu + ": no profile, so auto forwards every call", remedy};
  if (known.saved == nullptr) return {Severity::fine, topic, gpu + ": the built-in rules cover it"};
  std::vector<std::string_view> left_out = kernel_names();
  std::erase_if(left_out, [&](std::string_view name) { return (info.left_out & kernel_bit(name)) == 0; });
  return {Severity::fine, topic,
          fmt::format("{}: calibrated against cuBLAS {} in {}{}{}", gpu, known.saved->cublas_version, known.path,
                      left_out.empty() ? "" : ", without ", fmt::join(left_out, ", "))};
}

void check_driver(Findings& findings, std::vector<std::string>& gpu_names) {
  if (const std::string problem = start_driver(); !problem.empty()) {
    findings.push_back(
        {Severity::problem, "driver", problem,
         "Check that nvidia-smi works and that CUDA_VISIBLE_DEVICES hides nothing. A container needs its "
         "GPUs passed in: docker --gpus all, apptainer --nv."});
    return;
  }
  const int major = driver()->version / 1000;
  Finding finding{Severity::fine, "driver", fmt::format("serves CUDA {}.{}", major, driver()->version % 1000 / 10)};
  if (major < CUDA_VERSION / 1000) {
    finding.severity = Severity::problem;
    finding.what += fmt::format(", but the kernels were built with CUDA {}", CUDA_VERSION / 1000);
    finding.remedy =
        fmt::format("Update the driver, or build gemmshim with a CUDA {} toolkit. Logging works as it is.", major);
  }
  findings.push_back(finding);
  int count = 0;
  driver()->device_get_count(&count);
  for (int device = 0; device < count; ++device) findings.push_back(check_gpu(device, gpu_names));
}

Finding check_shim() {
  const std::string path = beside_command(kShimLibraryFile);
  if (access(path.c_str(), R_OK) != 0)
    return {Severity::problem, "shim", path + " is missing", "Copy it beside the command."};
  if (path.find_first_of(" :") != std::string::npos) {
    return {Severity::note, "shim", path + " has a space or a colon, at which LD_PRELOAD splits",
            "Move gemmshim, or preload a link to it."};
  }
  return {Severity::fine, "shim", path};
}

Finding check_kernel_library() {
  const std::string path = beside_command(kKernelLibraryFile);
  const char* remedy = "Put the one from the same build beside the shim. Until then every call goes to cuBLAS.";
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {Severity::problem, "kernels", dlerror(), remedy};
  auto* interface = reinterpret_cast<int (*)()>(dlsym(library, "gemmshim_kernels_interface"));
  if (interface == nullptr || interface() != kKernelInterface)
    return {Severity::problem, "kernels", path + " is from another release", remedy};
  return {Severity::fine, "kernels", path};
}

void check_policy(const std::string& path, const std::vector<std::string>& gpu_names, Findings& findings) {
  const ParsedPolicy parsed = load_policy(path);
  const auto suits = [&](const std::string& gpu) { return suits_gpu(parsed.policy, gpu); };
  if (!parsed.error.empty()) {
    findings.push_back({Severity::problem, "policy", parsed.error, "Mend it. Until then every call goes to cuBLAS."});
  } else if (!std::ranges::all_of(gpu_names, suits)) {
    findings.push_back({Severity::note, "policy",
                        fmt::format("{} was tuned on {}, and is ignored on other GPUs", path, parsed.policy.gpu),
                        "Run `gemmshim tune` here."});
  } else {
    findings.push_back({Severity::fine, "policy", fmt::format("{}, rules: {}", path, parsed.policy.rules.size())});
  }
}

void check_log(const std::string& pattern, Findings& findings) {
  const std::string path = expand_log_path(pattern, this_process());
  const std::size_t slash = path.rfind('/');
  const std::string target = access(path.c_str(), F_OK) == 0 ? path
                             : slash == std::string::npos    ? "."
                                                             : path.substr(0, slash + 1);
  if (access(target.c_str(), W_OK) != 0) {
    findings.push_back(
        {Severity::problem, "log", "cannot write to " + target, "Make the folder, or change GEMMSHIM_LOG."});
  }
}

void check_settings(const std::vector<std::string>& gpu_names, Findings& findings) {
  const auto [options, problems] = parse_options(environ);
  for (const std::string& problem : problems)
    findings.push_back({Severity::problem, "settings", problem, "Mend it or unset it."});
  if (!options.policy.empty()) check_policy(options.policy, gpu_names, findings);
  if (!options.log.empty() && options.log != kLogToStderr) check_log(options.log, findings);
  if (read_vendor_environment().tf32_override == true) {
    findings.push_back({Severity::note, "settings", "NVIDIA_TF32_OVERRIDE=1 makes cuBLAS run FP32 products in TF32",
                        "Unset it for FP32 accuracy."});
  }
  const char* preload = std::getenv("LD_PRELOAD");
  for (std::string_view rest = preload != nullptr ? preload : ""; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find_first_of(" :"));
    rest.remove_prefix(std::min(rest.size(), entry.size() + 1));
    if (entry.ends_with(kShimLibraryFile) && entry.find('/') != std::string_view::npos && entry[0] != '/') {
      findings.push_back({Severity::note, "settings", fmt::format("LD_PRELOAD has the relative path {}", entry),
                          "Make it absolute, or a program started after a cd runs without the shim."});
    }
  }
}

}  // namespace

std::string start_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library == nullptr) return std::string("there is no NVIDIA driver: ") + dlerror();
  auto* initialise = reinterpret_cast<CUresult (*)(unsigned)>(dlsym(library, "cuInit"));
  const CUresult result = initialise != nullptr ? initialise(0) : CUDA_ERROR_NOT_FOUND;
  if (result == CUDA_ERROR_NO_DEVICE) return "the driver finds no GPU";
  if (result != CUDA_SUCCESS) return fmt::format("the driver does not start: CUDA error {}", static_cast<int>(result));
  return driver() == nullptr ? "the driver is older than CUDA 12" : "";
}

Findings check_machine() {
  Findings findings;
  std::vector<std::string> gpu_names;
  check_driver(findings, gpu_names);
  findings.push_back(check_shim());
  findings.push_back(check_kernel_library());
  check_settings(gpu_names, findings);
  return findings;
}

}  // namespace gemmshim::doctor
