# The description of a grid and its data, which the readers need without any back end.
add_library(septa_grid_description)
septa_sources(septa_grid_description UNIT description
  cell_window.cpp field_value.cpp grid.cpp layers.cpp origin.cpp program.cpp solid.cpp
  surface.cpp surface_mesh.cpp)
target_link_libraries(septa_grid_description PUBLIC septa_bounds PRIVATE fmt::fmt)

add_library(septa_grid)
septa_host_sources(septa_grid UNIT host bad_values.cpp mesh.cpp)
septa_sources(septa_grid UNIT walls conductors.cpp fins.cpp walls.cpp)
septa_portable_sources(septa_grid sampler.cpp)
septa_portable_sources(septa_grid UNIT cuts cut_cells.cpp cut_metric.cpp)
target_link_libraries(septa_grid PUBLIC septa_grid_description septa_kernels)

# Apart, so that the solvers need no MPI.
find_package(MPI REQUIRED COMPONENTS C)
add_library(septa_mpi mpi/mpi_communicator.cpp)
target_link_libraries(septa_mpi PUBLIC septa_options MPI::MPI_C)
target_compile_definitions(septa_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
