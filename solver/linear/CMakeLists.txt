add_library(septa_linear axis_modes.cpp strategy.cpp)
septa_host_sources(septa_linear factorisations.cpp stencil_solver.cpp)
septa_portable_sources(septa_linear bicgstab.cpp cg.cpp relaxation.cpp separable_solver.cpp vectors.cpp)
target_link_libraries(septa_linear PUBLIC septa_kernels PRIVATE PkgConfig::OPENBLAS PkgConfig::LAPACKE)
