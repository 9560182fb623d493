# A kernel is built for Hopper alone unless it is named here.
set(from_turing common/mirror.cu fma_tiled/kernel.cu fp64_shallow/kernel.cu)
file(GLOB from_ampere CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     split_mma/*.cu split_direct_mma/*.cu fp32_*/*.cu fp64_tiled/*.cu residues/*.cu residue_mma/*.cu)
file(GLOB hopper CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cu)
list(REMOVE_ITEM hopper ${from_turing} ${from_ampere})
gemmshim_add_kernels(gemmshim_portable_gemm ${from_turing})
gemmshim_add_kernels(gemmshim_hopper_gemm HOPPER ${hopper})
if(from_ampere)
  gemmshim_add_kernels(gemmshim_ampere_gemm FROM_AMPERE ${from_ampere})
endif()
