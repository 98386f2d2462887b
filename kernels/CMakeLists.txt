add_library(septa_kernels cpu/backend.cpp csr_pattern.cpp stencil_shapes.cpp)
septa_portable_sources(septa_kernels
  csr_matrix.cpp fsai.cpp stencil_matrix.cpp subdomain.cpp triangular.cpp tridiagonal_arrays.cpp)
septa_cuda_sources(septa_kernels cuda/backend.cu)
target_link_libraries(septa_kernels PUBLIC septa_options fmt::fmt)
if(SEPTA_HAS_CUDA)
  target_link_libraries(septa_kernels PUBLIC CUDA::cudart_static)
endif()
