# Enables CUDA. CMake itself looks for nvcc only on the PATH, where NVIDIA's packages do not put it.

if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  find_program(CMAKE_CUDA_COMPILER nvcc
               HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
               PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda
                     ${PROJECT_SOURCE_DIR}/.toolkit/cuda-13 ${PROJECT_SOURCE_DIR}/.toolkit/cuda-12
               PATH_SUFFIXES bin)
  if(NOT CMAKE_CUDA_COMPILER)
    message(FATAL_ERROR "No nvcc was found. Install a CUDA 12 or 13 toolkit, or set CUDACXX to the path of its nvcc. "
                        "In a checkout, tools/run-demo fetches one into .toolkit/.")
  endif()
endif()
enable_language(CUDA)
