# FP64 products by residues.
gemmshim_add_gpu_test(residues_gpu_test SHARDS 3 SOURCES calls_test.cpp families_test.cpp LIBRARIES accuracy_checks
                      DEPENDS gemmshim_kernels)
