# What the shim costs the host. LD_LIBRARY_PATH=build/fakes runs overhead_flood on the fake cuBLAS.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_executable(overhead_startup startup.cpp)
add_executable(overhead_calls calls.cpp)
add_executable(overhead_flood flood.cpp)
foreach(target overhead_startup overhead_calls overhead_flood)
  target_link_libraries(${target} PRIVATE fmt::fmt-header-only gemmshim_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(${target} gemmshim_preload)
endforeach()
target_link_libraries(overhead_flood PRIVATE gemmshim_logs)

add_executable(overhead_choice choice.cpp)
target_link_libraries(overhead_choice PRIVATE gemmshim_bench_parts gemmshim_policy)
