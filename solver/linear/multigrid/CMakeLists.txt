add_library(septa_multigrid hierarchy.cpp plan.cpp sharing.cpp)
septa_host_sources(septa_multigrid multigrid.cpp)
septa_portable_sources(septa_multigrid
  coarsening.cpp finest.cpp line_cycle.cpp line_weights.cpp point_cycle.cpp survey.cpp)
target_link_libraries(septa_multigrid PUBLIC septa_kernels)
