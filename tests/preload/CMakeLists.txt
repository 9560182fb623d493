# Real processes under the built shim. The tests in anywhere/ run on the fakes, and again on cuBLAS and a GPU.

find_path(NETLIB_TESTERS xblat3s PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas REQUIRED NO_DEFAULT_PATH
          DOC "The folder of Netlib's BLAS testers (Debian's libblas-test)")
set(testers xblat3s xblat3d xblat3c xblat3z xblat1s xblat1d xblat1c xblat1z)
list(TRANSFORM testers PREPEND ${NETLIB_TESTERS}/)
gemmshim_copy_to_build(netlib ${testers})

file(GLOB anywhere CONFIGURE_DEPENDS anywhere/*.cpp)
file(GLOB on_fakes CONFIGURE_DEPENDS on_fakes/*.cpp)
add_library(preload_anywhere OBJECT machine.cpp ${anywhere})
target_link_libraries(preload_anywhere PRIVATE gemmshim_cuda_headers GTest::gmock gemmshim_test_json)

set(programs preload_steps preload_differential preload_half_products preload_blas_adapter)
gemmshim_add_test(preload_test SOURCES fake_machine.cpp ${on_fakes} LIBRARIES preload_anywhere gemmshim_cuda_headers
                  DEPENDS fake_world ${programs} preload_loader preload_interposer preload_every_entry preload_spy
                          preload_aux_epilogue preload_traced)
find_path(CUBLAS_HEADERS cublas_api.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
set_property(SOURCE on_fakes/other_calls_test.cpp PROPERTY COMPILE_DEFINITIONS GEMMSHIM_CUBLAS_HEADERS="${CUBLAS_HEADERS}")
gemmshim_add_gpu_test(preload_gpu_test SOURCES gpu_machine.cpp LIBRARIES preload_anywhere
                      DEPENDS gemmshim_preload gemmshim_kernels ${programs} preload_steps_library SHARDS 4 NO_SANITIZER)

# They wait on other processes, and compile in half the time without optimisation.
set_source_files_properties(${anywhere} ${on_fakes} PROPERTIES COMPILE_OPTIONS -O0)
