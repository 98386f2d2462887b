add_library(septa_kernels cpu/backend.cpp cpu/transforms.cpp csr_pattern.cpp split.cpp halo_plan.cpp redistribution.cpp stencil_shapes.cpp)
septa_portable_sources(septa_kernels
  block_factor.cpp block_matrix.cpp csr_matrix.cpp fsai.cpp stencil_matrix.cpp 
  triangular.cpp tridiagonal_arrays.cpp)
septa_portable_sources(septa_kernels halos.cpp parcels.cpp split_lines.cpp)
septa_cuda_sources(septa_kernels cuda/backend.cu cuda/transforms.cpp)
target_sources(septa_kernels PRIVATE shape_tuner.cpp)
septa_cuda_sources(septa_kernels cuda/graph.cpp cuda/tuned_launch.cpp)
target_sources(septa_kernels PRIVATE cpu/block_stencil.cpp cpu/tridiagonal_batch.cpp block_stencil.cpp)
septa_portable_sources(septa_kernels tridiagonal_batch.cpp)
septa_cuda_sources(septa_kernels cuda/block_stencil.cu cuda/tridiagonal_batch.cu)
target_sources(septa_kernels PRIVATE fsai_choice.cpp)
septa_portable_sources(septa_kernels fsai_csr.cpp fsai_pattern.cpp sparse_rows.cpp star_factor.cpp)
target_link_libraries(septa_kernels PUBLIC septa_options fmt::fmt
                                    PRIVATE PkgConfig::FFTW PkgConfig::OPENBLAS)
if(SEPTA_HAS_CUDA)
  target_link_libraries(septa_kernels PUBLIC CUDA::cudart_static PRIVATE CUDA::cublas CUDA::cufft)
endif()
