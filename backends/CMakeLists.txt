find_package(hwy REQUIRED)
find_path(ACT_LBFGSPP_INCLUDE LBFGS.h REQUIRED)
find_path(ACT_OPENBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas openblas-pthread REQUIRED)
find_library(ACT_OPENBLAS_LIBRARY openblas REQUIRED)

target_sources(act PRIVATE
  blas/blas_backend.cpp
  blas/lbfgspp_climb.cpp
  cpu/cpu_backend.cpp
  cpu/grid_kernels.cpp
  cpu/grid_search.cpp
  cpu/fourier_kernels.cpp
  cpu/fourier_search.cpp
  cpu/vector_kernels.cpp
  host/host_backend.cpp
  host/host_views.cpp
  host/machine.cpp
  host/searcher_backend.cpp
  host/user_backend.cpp
  registry.cpp
  sparse/choice.cpp
  sparse/csr.cpp
  sparse/csr_kernels.cpp
  sparse/sparse_backend.cpp
  sparse/sparse_coder.cpp
)
target_include_directories(act SYSTEM PRIVATE ${ACT_LBFGSPP_INCLUDE} ${ACT_OPENBLAS_INCLUDE})
target_link_libraries(act PRIVATE hwy::hwy ${CMAKE_DL_LIBS})
target_compile_options(act PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
# The kernels keep vectors in arrays, which scalable ones do not allow; the other targets left out add nothing.
target_compile_definitions(act PRIVATE
  ACT_OPENBLAS_PATH="${ACT_OPENBLAS_LIBRARY}"
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
)
# GCC would put off each addition until its result is needed, and spill the terms meanwhile.
set_source_files_properties(cpu/vector_kernels.cpp TARGET_DIRECTORY act
  PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)

if(ACT_CUDA)
  target_sources(act PRIVATE
    cublas/cublas_backend.cu
    cuda/cuda_backend.cu
    cuda/device_views.cu
    cuda/fit_double.cu
    cuda/fit_single.cu
    cuda/grid_search.cu
    cuda/runtime.cu
    cuda/fourier_search.cu
    cuda/views_double.cu
    cuda/views_single.cu
  )
  target_link_libraries(act PRIVATE CUDA::cudart_static)
  target_compile_definitions(act PRIVATE ACT_CUBLAS_PATH="${CUDA_cublas_LIBRARY}")
else()
  target_sources(act PRIVATE cuda/no_cuda.cpp)
endif()
# Refinement's steps need no correctly rounded division, which costs several times as much.
set_source_files_properties(cuda/fit_single.cu cuda/fourier_search.cu cuda/views_single.cu TARGET_DIRECTORY act
  PROPERTIES COMPILE_OPTIONS --use_fast_math)

add_subdirectory(mlx)
add_subdirectory(cuda_sparse)
