# The kernels for calls that allow TF32, and for FP16 and BF16 matrices.
gemmshim_add_gpu_test(reduced_gpu_test SHARDS 3 ENVIRONMENT OPENBLAS_NUM_THREADS=2
                      SOURCES families_test.cpp guard_test.cpp sweep_test.cpp
                      LIBRARIES accuracy_checks DEPENDS gemmshim_kernels)

gemmshim_add_gpu_test(reduced_graphs_gpu_test PRELOAD SOURCES graphs_test.cpp LIBRARIES accuracy_checks contract_support
                      DEPENDS gemmshim_preload gemmshim_kernels)
