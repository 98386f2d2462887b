find_package(nlohmann_json REQUIRED)

add_library(septa_kernel_benchmarks serial.cpp)
septa_host_sources(septa_kernel_benchmarks harness.cpp)
target_link_libraries(septa_kernel_benchmarks PUBLIC septa_grid septa_linear)
if(SEPTA_HAS_CUDA)
  target_link_libraries(septa_kernel_benchmarks PRIVATE CUDA::cublas CUDA::cusparse)
endif()

septa_host_sources(septa_kernel_benchmarks line_errors.cpp lines.cpp products.cpp)
septa_portable_sources(septa_kernel_benchmarks device_problems.cpp)
target_link_libraries(septa_kernel_benchmarks PRIVATE PkgConfig::LAPACKE)
septa_cuda_sources(septa_kernel_benchmarks cusparse/lines.cpp cusparse/products.cpp)

target_sources(septa_kernel_benchmarks PRIVATE sample_matrices.cpp)
septa_host_sources(septa_kernel_benchmarks fsai.cpp fsai_choice.cpp triangular.cpp)
septa_cuda_sources(septa_kernel_benchmarks cusparse/triangular.cpp)

septa_host_sources(septa_kernel_benchmarks krylov.cpp)
septa_cuda_sources(septa_kernel_benchmarks cusparse/krylov.cu)

add_executable(septa-bench cases.cpp darcy_system.cpp elliptic.cpp flows.cpp hypre_peer.cpp
                           program.cpp ranks.cpp real_matrices.cpp)
septa_host_sources(septa-bench main.cpp)
target_link_libraries(septa-bench PRIVATE septa_kernel_benchmarks septa_inputs septa_physics
                                          nlohmann_json::nlohmann_json)
set_target_properties(septa-bench PROPERTIES UNITY_BUILD ${SEPTA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(septa-bench septa)

# hypre is a rival to time, if it is there. Only this program links it.
find_path(SEPTA_HYPRE_HEADERS HYPRE_struct_ls.h PATH_SUFFIXES hypre)
find_library(SEPTA_HYPRE_LIBRARY HYPRE)
if(SEPTA_HYPRE_HEADERS AND SEPTA_HYPRE_LIBRARY)
  find_package(MPI REQUIRED COMPONENTS C)
  target_include_directories(septa-bench SYSTEM PRIVATE ${SEPTA_HYPRE_HEADERS})
  target_link_libraries(septa-bench PRIVATE ${SEPTA_HYPRE_LIBRARY} MPI::MPI_C)
  set_property(SOURCE hypre_peer.cpp APPEND
               PROPERTY COMPILE_DEFINITIONS SEPTA_HAS_HYPRE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
