# The programs that the preload tests start. They are linked against the fakes but do not remember where those are,
# so LD_LIBRARY_PATH decides whether they run on the fakes or on the toolkit's cuBLAS and a GPU.
find_package(Threads REQUIRED)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN ${CUDAToolkit_LIBRARY_DIR})
add_compile_options($<$<CONFIG:Release>:-O1>)
add_link_options(LINKER:--enable-new-dtags)
set(cublas fake_cublas_${CUDAToolkit_VERSION_MAJOR})

add_library(preload_steps_library SHARED steps.cpp)
target_link_libraries(preload_steps_library PRIVATE ${cublas} Threads::Threads)
add_executable(preload_steps steps_main.cpp)
target_link_libraries(preload_steps PRIVATE preload_steps_library)
target_link_options(preload_steps PRIVATE LINKER:-rpath-link,${PROJECT_BINARY_DIR}/fakes)

add_executable(preload_differential differential.cpp product_case.cpp random_level3.cpp random_products.cpp
                                    random_reductions.cpp)
target_link_libraries(preload_differential PRIVATE ${cublas} PkgConfig::OpenBLAS ${CMAKE_DL_LIBS})

add_executable(preload_half_products half_products.cpp)
target_link_libraries(preload_half_products PRIVATE ${cublas} PkgConfig::OpenBLAS)

add_library(preload_blas_adapter MODULE blas_adapter.cpp)
target_link_libraries(preload_blas_adapter PRIVATE ${cublas})

# The rest run only on the fakes.
add_executable(preload_aux_epilogue aux_epilogue.cpp)
target_link_libraries(preload_aux_epilogue PRIVATE ${cublas})

add_executable(preload_traced traced.cpp)
target_link_libraries(preload_traced PRIVATE fake_cublas_13 Threads::Threads ${CMAKE_DL_LIBS})
add_library(preload_profiler MODULE profiler.cpp)
target_link_libraries(preload_profiler PRIVATE fake_cupti ${CMAKE_DL_LIBS})
add_dependencies(preload_traced preload_profiler)

add_executable(preload_loader loader.cpp)
add_library(preload_interposer MODULE interposer.cpp)
foreach(target preload_loader preload_interposer)
  target_link_libraries(${target} PRIVATE gemmshim_cuda_headers ${CMAKE_DL_LIBS})
endforeach()
foreach(flavour 12 13 renamed)
  add_library(preload_plugin_${flavour} MODULE plugin.cpp)
  target_link_libraries(preload_plugin_${flavour} PRIVATE fake_cublas_${flavour} ${CMAKE_DL_LIBS})
  add_dependencies(preload_loader preload_plugin_${flavour})
endforeach()

add_executable(preload_every_entry every_entry.cpp)
target_link_libraries(preload_every_entry PRIVATE gemmshim_cuda_headers ${CMAKE_DL_LIBS})
add_library(preload_spy MODULE spy.cpp)
target_link_libraries(preload_spy PRIVATE gemmshim_cuda_headers)
# Each has hundreds of functions that run once.
set_source_files_properties(every_entry.cpp spy.cpp PROPERTIES COMPILE_OPTIONS -O0)
