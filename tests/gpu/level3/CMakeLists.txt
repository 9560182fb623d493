# The routines of level 3 through the preloaded library. Pedantic calls, and those too small for the others, get level3_fma.
find_package(fmt REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gemmshim_add_gpu_test(level3_gpu_test PRELOAD SHARDS 6 SOURCES ${sources}
                      ENVIRONMENT GEMMSHIM_MODE=custom GEMMSHIM_KERNEL=level3_split OPENBLAS_NUM_THREADS=1
                      LIBRARIES contract_graphs gemmshim_measure gemmshim_reference gemmshim_test_json
                                fmt::fmt-header-only
                      DEPENDS gemmshim_preload gemmshim_kernels)
