// Defines each function that is only logged, with the signature in NVIDIA's header, for each major version of cuBLAS.
#include "shim/cublas/all_headers.h"
// The rest, after it.
#include "shim/abi/define_function.h"
#include "shim/abi/legacy.h"

namespace gemmshim {
namespace {

template <class T>
constexpr bool kIsHandle = std::is_same_v<T, cublasHandle_t> || std::is_same_v<T, cublasLtHandle_t> ||
                           std::is_same_v<T, cublasXtHandle_t> || std::is_same_v<T, cudaStream_t>;

// Pointers to data are all passed alike. Without their types, a routine's S, D, C and Z forms share their code.
template <class Parameter>
auto erased(Parameter given) {
  if constexpr (std::is_pointer_v<Parameter> && !kIsHandle<Parameter>) {
    return static_cast<const void*>(given);
  } else {
    return given;
  }
}

template <class Result, class... Parameters>
[[gnu::noinline]] Result pass_through(Site site, Parameters... given) noexcept {
  OtherArguments arguments;
  (arguments.take(given), ...);
  const auto never_replayed = [](const Delivery& /*delivery*/) { return CUBLAS_STATUS_NOT_SUPPORTED; };
  const auto send = [&](const Delivery& delivery) { return delivery.call<Result>(given...); };
  if constexpr (std::is_same_v<Result, Status>) {
    return intercept(site, arguments, send);
  } else if constexpr (std::is_void_v<Result>) {
    family::intercept_legacy(site, arguments, send, never_replayed);
  } else {
    Result result{};
    const auto send_and_keep = [&](const Delivery& delivery) { result = send(delivery); };
    family::intercept_legacy(site, arguments, send_and_keep, never_replayed);
    return result;
  }
}

template <class Result, class... Parameters>
[[gnu::always_inline]] inline Result enter(const Site& site, Parameters... given) {
  void* const function = unobserved_function(site.symbol, site.major).load(std::memory_order_acquire);
  return function != nullptr ? Delivery{function}.call<Result>(given...) : pass_through<Result>(site, given...);
}

}  // namespace
}  // namespace gemmshim

#define EXPORT_FOR(major, library, symbol)                                                           \
  GEMMSHIM_DEFINE_FUNCTION(                                                                          \
      gemmshim_##symbol##_##major, decltype(symbol),                                                 \
      return gemmshim::enter<Result>({gemmshim::Symbol::symbol, major, __builtin_return_address(0)}, \
                                     gemmshim::erased(arguments)...))                                \
  __asm__(".symver gemmshim_" #symbol "_" #major ", " #symbol "@" library ".so." #major);

#define EXPORT(symbol) EXPORT_FOR(12, "libcublas", symbol) EXPORT_FOR(13, "libcublas", symbol)
#define EXPORT_LT(symbol) EXPORT_FOR(12, "libcublasLt", symbol) EXPORT_FOR(13, "libcublasLt", symbol)

GEMMSHIM_OTHER_CUBLAS_FUNCTIONS(EXPORT)
GEMMSHIM_OTHER_LT_FUNCTIONS(EXPORT_LT)
