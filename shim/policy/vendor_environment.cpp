#include "shim/policy/vendor_environment.h"

#include <atomic>
#include <cstdlib>
#include <string_view>

namespace gemmshim {
namespace {

std::optional<bool> read_switch(const char* variable) {
  const char* text = secure_getenv(variable);
  if (text == nullptr || (text[0] != '0' && text[0] != '1')) return std::nullopt;
  return text[0] == '1';
}

// As cuBLAS reads it: in a privileged process too, and only if it is one digit.
std::optional<bool> read_tf32_override() {
  const char* text = std::getenv("NVIDIA_TF32_OVERRIDE");
  const std::string_view value = text == nullptr ? "" : text;
  return value == "0" || value == "1" ? std::optional(value == "1") : std::nullopt;
}

unsigned bit_of(std::optional<bool> value) { return !value ? 1 : *value ? 2 : 4; }

constinit std::atomic<unsigned> tf32_overrides_of_handles{0};  // a bit for each value seen

// In decimal or hexadecimal.
bool has_flags(const char* variable) {
  const char* text = secure_getenv(variable);
  return text != nullptr && std::string_view(text).find_first_not_of("0xX") != std::string_view::npos;
}

}  // namespace

VendorEnvironment read_vendor_environment() {
  return {read_tf32_override(), read_switch("CUBLAS_EMULATE_SINGLE_PRECISION"),
          read_switch("CUBLAS_EMULATE_DOUBLE_PRECISION"), has_flags("CUBLAS_BATCH_INVARIANCE_FLAGS")};
}

// Threads that race here store the same value.
VendorEnvironment vendor_environment() {
  static constinit std::atomic<bool> known{false};
  static constinit std::atomic<VendorEnvironment> environment{};
  if (!known.load(std::memory_order_acquire)) {
    environment.store(read_vendor_environment(), std::memory_order_relaxed);
    known.store(true, std::memory_order_release);
  }
  VendorEnvironment read = environment.load(std::memory_order_relaxed);
  read.tf32_override_changed =
      (tf32_overrides_of_handles.load(std::memory_order_relaxed) & ~bit_of(read.tf32_override)) != 0;
  return read;
}

void note_environment_of_new_handle() { tf32_overrides_of_handles |= bit_of(read_tf32_override()); }

}  // namespace gemmshim
