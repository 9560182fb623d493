# A driver and a kernel library that work in host memory. They are test doubles, and are never installed.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes)
find_package(Threads REQUIRED)

file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
add_library(fake_cuda SHARED ${cuda_sources})
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default)
target_link_libraries(fake_cuda PUBLIC gemmshim_cuda_headers PRIVATE Threads::Threads)

# The fake exports a launcher for every GEMM row of the registry.
set(registry ${PROJECT_SOURCE_DIR}/kernels/registry.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry})
file(READ ${registry} registry_text)
string(REGEX REPLACE ",[ \n]+MODELLED\\(([a-z0-9_]+)" " gemmshim_launch_\\1" registry_text "${registry_text}")
string(REGEX MATCHALL "gemmshim_launch_[a-z0-9_]+" launchers "${registry_text}")
list(FILTER launchers EXCLUDE REGEX "^gemmshim_launch_(reduce|level3)")
list(REMOVE_DUPLICATES launchers)
list(TRANSFORM launchers REPLACE "(.+)" "FAKE_GEMM_LAUNCHER(\\1)")
list(JOIN launchers "\n" launchers)
file(CONFIGURE OUTPUT gemm_launchers.inc CONTENT "${launchers}\n")

file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.cpp)
add_library(fake_kernels SHARED ${kernel_sources} ${PROJECT_SOURCE_DIR}/kernels/interface.cpp
            ${PROJECT_SOURCE_DIR}/kernels/level3/launcher.cpp)
set_target_properties(fake_kernels PROPERTIES OUTPUT_NAME gemmshim_kernels)
target_include_directories(fake_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fake_kernels PRIVATE fake_cuda gemmshim_registry)
