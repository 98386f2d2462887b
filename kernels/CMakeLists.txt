# Apart, since code without a back end has views too.
add_library(septa_bounds cpu/bounds.cpp)
target_link_libraries(septa_bounds PUBLIC septa_options PRIVATE fmt::fmt)

add_library(septa_kernels)
septa_sources(septa_kernels UNIT host
  block_stencil.cpp csr_pattern.cpp fsai_choice.cpp halo_plan.cpp redistribution.cpp
  shape_tuner.cpp split.cpp stencil_shapes.cpp cpu/backend.cpp cpu/threads.cpp cpu/transforms.cpp)
# These loops gain from the versions that -O3 makes for unit strides.
septa_sources(septa_kernels UNIT hand_written cpu/block_stencil.cpp cpu/tridiagonal_batch.cpp
  OPTIONS $<$<CONFIG:Release>:-O3> ${septa_short_loops})
septa_portable_sources(septa_kernels UNIT portable
  block_factor.cpp block_matrix.cpp csr_matrix.cpp factored_lines.cpp fsai.cpp fsai_csr.cpp
  fsai_pattern.cpp halos.cpp transfers.cpp sparse_rows.cpp split_lines.cpp star_factor.cpp
  stencil_matrix.cpp triangular.cpp tridiagonal_arrays.cpp tridiagonal_batch.cpp)
septa_cuda_sources(septa_kernels UNIT device
  cuda/backend.cu cuda/block_stencil.cu cuda/shifted_lines.cu cuda/small_product.cu
  cuda/tridiagonal_batch.cu)
septa_cuda_sources(septa_kernels UNIT runtime
  cuda/graph.cpp cuda/launch_queue.cpp cuda/libraries.cpp cuda/mail.cpp cuda/transforms.cpp
  cuda/tuned_launch.cpp)
target_link_libraries(septa_kernels PUBLIC septa_bounds fmt::fmt
                                    PRIVATE PkgConfig::FFTW PkgConfig::OPENBLAS)
if(SEPTA_HAS_CUDA)
  target_link_libraries(septa_kernels PUBLIC CUDA::cudart_static)
  # Their headers alone: see cuda/libraries.hpp.
  target_include_directories(septa_kernels SYSTEM PRIVATE
    $<TARGET_PROPERTY:CUDA::cublas,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
