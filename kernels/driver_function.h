// Finds a function in the driver that the application has loaded.
#pragma once

#include <dlfcn.h>

namespace gemmshim {

// Null if there is none.
template <class Function>
Function* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(driver != nullptr ? dlsym(driver, name) : nullptr);
}

}  // namespace gemmshim
