// The GEMMSHIM_* environment variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shim/config/scratch_cap.h"

namespace gemmshim {

inline constexpr std::string_view kVariablePrefix = "GEMMSHIM_";

inline constexpr std::string_view kNoProfileFiles = "off";

enum class Mode : std::uint8_t { automatic, vendor, custom, compare };
enum class LogFormat : std::uint8_t { by_destination, jsonl, text };
enum class PrecisionPolicy : std::uint8_t { as_asked, no_tf32, fma_only };

// Which calls of a signature compare mode checks.
struct Sampling {
  std::uint64_t first = 10;
  std::uint64_t every = 100;  // 0: none after the first

  // `earlier` counts the signature's calls before this one.
  [[nodiscard]] constexpr bool takes(std::uint64_t earlier) const {
    return earlier < first || (every != 0 && (earlier - first + 1) % every == 0);
  }
};

// Values of `seq`, both ends included.
struct CallRange {
  std::uint64_t first = 0;
  std::uint64_t last = std::numeric_limits<std::uint64_t>::max();

  [[nodiscard]] constexpr bool contains(std::uint64_t seq) const { return first <= seq && seq <= last; }
  bool operator==(const CallRange&) const = default;
};

struct Options {
  Mode mode = Mode::automatic;
  PrecisionPolicy precision = PrecisionPolicy::as_asked;
  LogFormat log_format = LogFormat::by_destination;
  bool summary = false;
  bool strict = false;
  bool nvtx = false;
  bool frames = false;
  bool cupti = false;
  bool portable = false;
  std::size_t scratch_cap = kDefaultScratchCap;  // bytes
  Sampling sample;
  CallRange calls;
  std::string log;          // a path pattern, "stderr", or empty for no log
  std::string policy;       // a path, or empty
  std::string gpu_profile;  // a file, a folder, "off", or empty for the user's folder
  std::string kernel;       // a name in the registry, or empty

  // Whether anything consumes a record of each call.
  [[nodiscard]] bool observing() const { return summary || nvtx || !log.empty(); }
  [[nodiscard]] bool builtin_rules_decide() const {
    return mode == Mode::automatic && kernel.empty() && policy.empty();
  }
  [[nodiscard]] bool text_log() const;
};

struct Variable {
  std::string_view name;
  std::string_view values;
  std::string_view help;
  std::string (*read)(std::string_view value, Options&);  // returns what is wrong with the value, or nothing
  std::string (*show)(const Options&);                    // the value in force; empty if unset
};

std::span<const Variable> variables();

// Null if there is none of that name.
const Variable* find_variable(std::string_view name);

struct ParsedOptions {
  Options options;
  std::vector<std::string> problems;  // a line for each unknown name or bad value
};

// Reads NAME=value strings up to a null, as in `environ`. A bad mode gives Mode::vendor, any other bad value its
// default.
ParsedOptions parse_options(const char* const* environment);

std::string_view name_of(Mode mode);
std::string_view name_of(PrecisionPolicy precision);

}  // namespace gemmshim
