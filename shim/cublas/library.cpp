#include "shim/cublas/library.h"

#include <dlfcn.h>

#include <atomic>
#include <new>

#include "shim/base/kept_errno.h"
#include "shim/cublas/loader.h"

namespace gemmshim {
namespace {

constinit AddressTable cublas_addresses{};
constinit AddressTable next_addresses{};

using Search = void*(Symbol, int major);

// A failure is not remembered: the library may yet be loaded.
[[gnu::noinline]] void* search_into(std::atomic<void*>& slot, Symbol symbol, int major, Search* search) noexcept {
  const KeptErrno kept;
  void* address = nullptr;
  try {
    address = search(symbol, major);
  } catch (const std::bad_alloc&) {
    address = nullptr;
  }
  dlerror();  // our failed look-ups are not the application's
  slot.store(address, std::memory_order_release);
  return address;
}

void* remembered(AddressTable& table, Symbol symbol, int major, Search* search) noexcept {
  std::atomic<void*>& slot = table[index_of_major(major)][static_cast<std::size_t>(symbol)];
  void* address = slot.load(std::memory_order_acquire);
  return address != nullptr ? address : search_into(slot, symbol, major, search);
}

void* find_in(const char* path, Symbol symbol, int major) {
  LoadedLibrary library(path);
  void* address = library.find(name(symbol), soname(symbol, major));
  if (address == nullptr || object_at(address) == shim_object()) return nullptr;
  library.pin();
  return address;
}

// Only cuBLAS both gives a name that version and makes it the default. A second copy of the shim does not.
void* find_in_global_scope(Symbol symbol, int major) {
  const link_map* object = object_at(dlvsym(RTLD_NEXT, name(symbol), soname(symbol, major)));
  if (object == nullptr || object_at(LoadedLibrary(object->l_name).find(name(symbol))) != object) return nullptr;
  return find_in(object->l_name, symbol, major);
}

// Wheels rename the libraries that they bundle, as libcublas-1a2b3c.so.12, but the versions keep their names.
void* find_renamed(Symbol symbol, int major) {
  for (const std::string& path : loaded_libraries()) {
    if (path.find("cublas", path.rfind('/') + 1) == std::string::npos) continue;
    if (void* address = find_in(path.c_str(), symbol, major)) return address;
  }
  return nullptr;
}

void* search_cublas(Symbol symbol, int major) {
  if (void* address = find_in_global_scope(symbol, major)) return address;
  if (void* address = find_in(soname(symbol, major), symbol, major)) return address;
  return find_renamed(symbol, major);
}

// Whether it is the definition of some cuBLAS, of any major, and not of an interposer, which has no version.
bool has_cublas_version(void* address, Symbol symbol) {
  const std::string_view current = soname(symbol, kCublasMajors.front());
  const std::string stem(current.substr(0, current.rfind('.') + 1));
  constexpr int kOldest = 10;
  constexpr int kFarAhead = 30;
  for (int major = kOldest; major <= kFarAhead; ++major) {
    if (dlvsym(RTLD_NEXT, name(symbol), (stem + std::to_string(major)).c_str()) == address) return true;
  }
  return false;
}

void* search_next(Symbol symbol, int major) {
  void* cublas = cublas_address(symbol, major);
  void* next = loader_dlsym(RTLD_NEXT, name(symbol));
  if (next == nullptr || next == cublas || has_cublas_version(next, symbol)) return cublas;
  if (const link_map* object = object_at(next)) LoadedLibrary(object->l_name).pin();
  return next;
}

}  // namespace

void* cublas_address(Symbol symbol, int major) noexcept {
  return remembered(cublas_addresses, symbol, major, search_cublas);
}

void* next_address(Symbol symbol, int major) noexcept { return remembered(next_addresses, symbol, major, search_next); }

int cublas_release(int major, bool lt) noexcept {
  static constinit std::array<std::atomic<int>, kCublasMajors.size()> releases{};
  std::atomic<int>& slot = releases[index_of_major(major)];
  int release = slot.load(std::memory_order_relaxed);
  if (release != 0) return release;
  int minor = 0;  // stays so if the library does not answer
  const auto get_property =
      lt ? GEMMSHIM_CUBLAS(cublasLtGetProperty, major) : GEMMSHIM_CUBLAS(cublasGetProperty, major);
  get_property(MINOR_VERSION, &minor);
  release = 100 * major + minor;
  slot.store(release, std::memory_order_relaxed);
  return release;
}

}  // namespace gemmshim
