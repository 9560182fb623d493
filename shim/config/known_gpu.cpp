#include "shim/config/known_gpu.h"

#include <dirent.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <functional>

#include "shim/base/kept_errno.h"
#include "shim/base/text.h"
#include "shim/base/warn.h"
#include "shim/config/file_text.h"

namespace gemmshim {
namespace {

constexpr std::string_view kExtension = ".toml";

// Such as "nvidia-l4-58sm-". The kernel set follows, so that two installations can share a folder.
std::string start_of_file_name(const GpuFacts& gpu, const Options& options) {
  std::string name = lowercase(gpu.name);
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  std::ranges::replace_if(name, std::not_fn(is_plain), '-');
  return name + (options.portable ? "-portable-" : "-") + std::to_string(gpu.sm_count) + "sm-";
}

std::string in_words(std::string_view name, const DeviceInfo& device, bool portable) {
  return std::string(name) + " (sm_" + std::to_string(device.compute_capability) + ", " +
         std::to_string(device.sm_count) + " SMs" + (portable ? ", GEMMSHIM_PORTABLE=1)" : ")");
}

KnownGpu from_file(const std::string& path, const GpuFacts& gpu, const Options& options) {
  // A pipe or a terminal could hold up the application's first call for ever, or give us the application's input.
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    throw FileMistake{0, "it is not a regular file"};
  const auto saved = std::make_shared<const SavedProfile>(load_profile(path));
  const std::string made_on = in_words(saved->gpu.name, device_of(saved->gpu), saved->portable);
  const std::string used_on = in_words(trimmed(gpu.name), unmeasured(gpu, options), options.portable);
  if (lowercase(made_on) != lowercase(used_on))
    throw FileMistake{0, "it is for another GPU, " + made_on + ", not " + used_on};
  return {device_of(saved->gpu), path, saved};
}

struct Remembered {
  GpuFacts gpu;
  KnownGpu known;
  bool strict = false;
  std::atomic_flag warned;
  Remembered* older = nullptr;
};

// A list with no lock, which a fork could leave held.
constinit std::atomic<Remembered*> g_newest{nullptr};

Remembered& remembered(const GpuFacts& gpu) {
  std::unique_ptr<Remembered> added;
  for (Remembered* newest = g_newest.load();;) {
    for (Remembered* entry = newest; entry != nullptr; entry = entry->older) {
      if (entry->gpu == gpu) return *entry;
    }
    if (added == nullptr) {
      const KeptErrno kept;
      // Whoever set the environment of a setuid process must not choose files for it to open.
      const Options options = getauxval(AT_SECURE) != 0 ? Options{.gpu_profile = std::string(kNoProfileFiles)}
                                                        : parse_options(environ).options;
      added = std::make_unique<Remembered>();
      added->gpu = gpu;
      added->known = look_up_gpu(gpu, options);
      added->strict = options.strict;
    }
    added->older = newest;
    if (g_newest.compare_exchange_strong(newest, added.get())) return *added.release();
  }
}

}  // namespace

DeviceInfo unmeasured(const GpuFacts& gpu, const Options& options) {
  return options.portable ? describe_as_portable(gpu.compute_capability, gpu.sm_count)
                          : describe_device("", gpu.compute_capability, gpu.sm_count);
}

std::string profile_place(const Options& options) {
  if (!options.gpu_profile.empty()) return options.gpu_profile == kNoProfileFiles ? "" : options.gpu_profile;
  for (const auto& [variable, folder] : {std::pair("XDG_CONFIG_HOME", "/gemmshim"), {"HOME", "/.config/gemmshim"}}) {
    if (const char* base = std::getenv(variable); base != nullptr && base[0] == '/') return std::string(base) + folder;
  }
  return {};
}

bool is_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::string profile_file_name(const GpuFacts& gpu, const Options& options) {
  return (start_of_file_name(gpu, options) + kernel_set_name()).append(kExtension);
}

std::vector<std::string> profiles_in(const std::string& folder, std::string_view start) {
  std::vector<std::string> paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name.starts_with(start) && name.ends_with(kExtension)) paths.push_back((folder + "/").append(name));
  }
  std::ranges::sort(paths);
  return paths;
}

KnownGpu look_up_gpu(const GpuFacts& gpu, const Options& options) {
  const DeviceInfo built_in =
      options.portable ? unmeasured(gpu, options) : describe_device(gpu.name, gpu.compute_capability, gpu.sm_count);
  std::string path = profile_place(options);
  if (path.empty()) return {built_in};
  const bool named = !options.gpu_profile.empty();
  try {
    if (named && !is_folder(path)) return from_file(path, gpu, options);
    const std::string own = path + "/" + profile_file_name(gpu, options);
    if (access(own.c_str(), F_OK) == 0) return from_file(path = own, gpu, options);
    if (built_in.profile != nullptr) return {built_in};
    const std::vector<std::string> of_other_builds = profiles_in(path, start_of_file_name(gpu, options));
    if (!of_other_builds.empty()) return from_file(path = of_other_builds.back(), gpu, options);
    if (named) throw FileMistake{0, "the folder has no " + profile_file_name(gpu, options)};
    return {built_in};
  } catch (const StaleProfile& stale) {
    DeviceInfo info = unmeasured(gpu, options);
    if (lowercase(stale.gpu) == lowercase(trimmed(gpu.name))) info.left_out = stale.not_passed;
    return {.info = info, .problem = "GPU profile " + stale.in(path)};
  } catch (const FileMistake& mistake) {
    return {.info = unmeasured(gpu, options), .problem = "GPU profile " + mistake.in(path)};
  }
}

const KnownGpu& known_gpu(const GpuFacts& gpu) { return remembered(gpu).known; }

void warn_of_problem(const GpuFacts& gpu) {
  Remembered& entry = remembered(gpu);
  if (entry.known.problem.empty() || entry.warned.test_and_set()) return;
  if (entry.strict) stop_process({entry.known.problem, " [GEMMSHIM_STRICT: stopping]"});
  warn({entry.known.problem, "; auto forwards to cuBLAS until 'gemmshim calibrate' has made a new one"});
}

}  // namespace gemmshim
