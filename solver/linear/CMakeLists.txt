add_subdirectory(multigrid)

add_library(septa_linear)
septa_host_sources(septa_linear UNIT host
  approximate_inverse.cpp axis_ladder.cpp axis_modes.cpp block_solver.cpp checked_solver.cpp csr_solver.cpp
  factorisations.cpp history.cpp iteration.cpp matrix_survey.cpp plain_solver.cpp sparse_solve.cpp
  sparse_structure.cpp stencil_solver.cpp strategy.cpp system_export.cpp)
septa_portable_sources(septa_linear UNIT portable
  bicgstab.cpp blend.cpp capacitance_solver.cpp cg.cpp gmres.cpp symmlq.cpp packing.cpp relaxation.cpp
  row_scales.cpp separable_solver.cpp vectors.cpp)
septa_portable_sources(septa_linear cpr.cpp)
# SuperLU's headers declare BLAS in their own way, and claim short names.
septa_sources(septa_linear sparse_lu.cpp)
# The superlu.pc of conda-forge names a library folder that does not exist.
find_path(SUPERLU_INCLUDE_DIR slu_ddefs.h PATH_SUFFIXES superlu SuperLU REQUIRED)
find_library(SUPERLU_LIBRARY superlu REQUIRED)
target_include_directories(septa_linear SYSTEM PRIVATE ${SUPERLU_INCLUDE_DIR})
target_link_libraries(septa_linear PRIVATE ${SUPERLU_LIBRARY})
target_link_libraries(septa_linear PUBLIC septa_kernels septa_multigrid PRIVATE septa_lapacke)
