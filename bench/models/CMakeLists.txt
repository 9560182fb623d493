# The two programs that fit the cost models.
add_executable(time_plans time_plans.cpp)
target_link_libraries(time_plans PRIVATE gemmshim_planners gemmshim_bench_parts CLI11::CLI11)

find_path(CMINPACK_INCLUDE_DIR cminpack.h PATH_SUFFIXES cminpack-1)
find_library(CMINPACK_LIBRARY cminpack)
if(CMINPACK_INCLUDE_DIR AND CMINPACK_LIBRARY)
  add_executable(fit_models fit_models.cpp)
  target_include_directories(fit_models SYSTEM PRIVATE ${CMINPACK_INCLUDE_DIR})
  target_link_libraries(fit_models PRIVATE gemmshim_planners gemmshim_bench_parts CLI11::CLI11 ${CMINPACK_LIBRARY})
else()
  message(STATUS "CMinpack was not found, so fit_models is not built")
endif()
