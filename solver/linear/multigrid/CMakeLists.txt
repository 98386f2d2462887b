add_library(septa_multigrid)
septa_host_sources(septa_multigrid UNIT host hierarchy.cpp multigrid.cpp placement.cpp plan.cpp
  sharing.cpp)
septa_portable_sources(septa_multigrid UNIT set_up
  coarsening.cpp finest.cpp grading.cpp line_weights.cpp point_weights.cpp survey.cpp drift.cpp
  unsymmetric.cpp)
septa_portable_sources(septa_multigrid UNIT cycles line_cycle.cpp point_cycle.cpp
  OPTIONS ${septa_short_loops})
target_link_libraries(septa_multigrid PUBLIC septa_kernels)
