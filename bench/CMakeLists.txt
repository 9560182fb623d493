if(NOT GEMMSHIM_BUILD_BENCH)
  return()
endif()

find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

file(READ shapes.csv shapes_csv)
file(READ layers.csv layers_csv)
file(READ wide_shapes.csv wide_csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shapes.csv layers.csv wide_shapes.csv)
configure_file(shape_files.h.in shape_files.h @ONLY)

add_library(gemmshim_bench_parts STATIC level3_shapes.cpp shapes.cpp table.cpp)
target_include_directories(gemmshim_bench_parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gemmshim_bench_parts PUBLIC gemmshim_measure fmt::fmt-header-only)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "/(level3_shapes|shapes|table)\\.cpp$")
add_executable(gemmshim_bench ${sources})
target_link_libraries(gemmshim_bench PRIVATE gemmshim_bench_parts gemmshim_reference gemmshim_policy benchmark::benchmark CLI11::CLI11)
add_dependencies(gemmshim_bench gemmshim_preload)
set_source_files_properties(bench_options.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Copies of OpenBLAS and Google Benchmark beside the program come before the system's.
set_target_properties(gemmshim_bench PROPERTIES BUILD_RPATH "$ORIGIN")

get_target_property(benchmark_type benchmark::benchmark TYPE)
if(benchmark_type STREQUAL SHARED_LIBRARY)
  add_custom_command(TARGET gemmshim_bench POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_SONAME_FILE:benchmark::benchmark> ${PROJECT_BINARY_DIR})
endif()

file(GLOB other_benchmarks CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${other_benchmarks})
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
