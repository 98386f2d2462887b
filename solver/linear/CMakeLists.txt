add_library(septa_linear strategy.cpp)
septa_host_sources(septa_linear factorisations.cpp stencil_solver.cpp)
septa_portable_sources(septa_linear bicgstab.cpp cg.cpp relaxation.cpp vectors.cpp)
target_link_libraries(septa_linear PUBLIC septa_kernels)
