# The description of a problem, which readers and writers need without any back end.
add_library(septa_problem field_list.cpp)
target_link_libraries(septa_problem PUBLIC septa_grid_description)

add_library(septa_physics
  clock.cpp connectivity.cpp memory_estimate.cpp text.cpp uniform_medium.cpp)
septa_host_sources(septa_physics
  darcy_model.cpp diffusion_model.cpp grid_simulation.cpp implicit_system.cpp simulation.cpp)
septa_portable_sources(septa_physics
  adi_stepper.cpp cross_terms.cpp diffusion_operator.cpp diffusion_output.cpp
  explicit_stepper.cpp field_reader.cpp floating_regions.cpp implicit_stepper.cpp medium.cpp
  plane_averages.cpp scalar_boundaries.cpp)
target_link_libraries(septa_physics PUBLIC septa_problem septa_grid septa_linear)
