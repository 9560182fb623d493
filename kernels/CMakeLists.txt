file(GLOB_RECURSE shared_sources CONFIGURE_DEPENDS *.h *.cuh *.cu *.cpp)
# A GPU profile holds the hash too, and its hurdles are in the order of these rules' classes.
list(APPEND shared_sources ${PROJECT_SOURCE_DIR}/shim/policy/builtin_rules.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_sources})
set(interface_hash "")
foreach(source IN LISTS shared_sources)
  file(READ ${source} content)
  string(SHA1 interface_hash "${interface_hash}${content}")
endforeach()
string(SUBSTRING ${interface_hash} 0 7 interface_hash)
set_source_files_properties(interface_number.cpp PROPERTIES COMPILE_DEFINITIONS GEMMSHIM_INTERFACE_NUMBER=0x${interface_hash})

add_library(gemmshim_registry STATIC registry.cpp gpus/profile.cpp level3/plan.cpp interface_number.cpp)

add_library(gemmshim_kernels SHARED interface.cpp enqueue.cpp)
target_link_libraries(gemmshim_kernels PRIVATE gemmshim_registry CUDA::cudart_static ${CMAKE_DL_LIBS})
target_link_options(gemmshim_kernels PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--gc-sections
                    LINKER:-z,defs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# Adds device code to libgemmshim_kernels.so. A register spill in it is a warning, which fails CI's build.
# It is built for every GPU from Turing on, unless HOPPER or FROM_AMPERE comes before its files.
function(gemmshim_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOPPER;FROM_AMPERE" "" "")
  add_library(${name} OBJECT ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(${name} PRIVATE --expt-relaxed-constexpr -Xfatbin=-compress-all
                         -Xptxas=--warn-on-spills $<$<BOOL:${GEMMSHIM_WERROR}>:-Xptxas=--warning-as-error>)
  if(arg_HOPPER)
    set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES OFF)
    target_compile_options(${name} PRIVATE -gencode=arch=compute_90a,code=sm_90a)
  elseif(arg_FROM_AMPERE)
    set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${GEMMSHIM_FROM_AMPERE}")
  endif()
  target_sources(gemmshim_kernels PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# The same for sources that are built both ways: see twin.h.
function(gemmshim_add_twin_kernels name)
  gemmshim_add_kernels(${name} HOPPER ${ARGN})
  gemmshim_add_kernels(${name}_twin FROM_AMPERE ${ARGN})
  target_compile_definitions(${name}_twin PRIVATE GEMMSHIM_PORTABLE_TWIN)
endfunction()

add_subdirectory(gemm)
add_subdirectory(level3)
add_subdirectory(activation)
add_subdirectory(reduce)
add_subdirectory(turns)
add_subdirectory(compare)
