// The cuBLAS that the application loaded. The shim never links or loads one of its own.
#pragma once

#include <cublasLt.h>

#include <array>
#include <atomic>

#include "shim/cublas/symbols.h"

namespace gemmshim {

using AddressTable = std::array<std::array<std::atomic<void*>, static_cast<std::size_t>(Symbol::count)>, 2>;
static_assert(std::tuple_size_v<AddressTable> == kCublasMajors.size());

// The definition in cuBLAS itself, or null if that major is not loaded or lacks it. Never the shim's own.
void* cublas_address(Symbol symbol, int major) noexcept;

// Where a call would have gone without the shim: to an interposer preloaded after it, else to cuBLAS.
void* next_address(Symbol symbol, int major) noexcept;

// The release of the loaded cuBLAS or cuBLASLt, as shim/cublas_release.h counts them.
int cublas_release(int major, bool lt) noexcept;

// Calls a function of that signature, if there is one.
template <class Function>
struct CublasFunction;

template <class... Parameters>
struct CublasFunction<cublasStatus_t(Parameters...)> {
  void* address;

  cublasStatus_t operator()(Parameters... arguments) const noexcept {
    if (address == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
    return reinterpret_cast<cublasStatus_t (*)(Parameters...)>(address)(arguments...);
  }
};

}  // namespace gemmshim

// GEMMSHIM_CUBLAS(cublasGetMathMode, major)(handle, &mode) calls cuBLAS itself, with its header's signature.
#define GEMMSHIM_CUBLAS(function, major) \
  (::gemmshim::CublasFunction<decltype(::function)>{::gemmshim::cublas_address(::gemmshim::Symbol::function, major)})
