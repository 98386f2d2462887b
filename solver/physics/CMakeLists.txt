# The description of a problem, which readers and writers need without any back end.
add_library(septa_problem archive.cpp field_list.cpp problem.cpp)
target_link_libraries(septa_problem PUBLIC septa_grid_description PRIVATE fmt::fmt)

add_library(septa_physics
  clock.cpp memory_estimate.cpp resuming.cpp text.cpp
  diffusion/connectivity.cpp diffusion/uniform_medium.cpp
  flow/step_limits.cpp)
septa_host_sources(septa_physics
  coupled_model.cpp grid_simulation.cpp simulation.cpp
  diffusion/connection_layout.cpp diffusion/darcy_model.cpp
  diffusion/diffusion_model.cpp diffusion/implicit_system.cpp
  flow/carried_scalar.cpp flow/flow_model.cpp flow/navier_stokes.cpp flow/obstacles.cpp
  flow/prescribed_flow.cpp
  transport/prescribed_carrier.cpp transport/scalar_set.cpp
  transport/transport_stepper.cpp)
septa_portable_sources(septa_physics UNIT readers field_reader.cpp plane_averages.cpp)
septa_portable_sources(septa_physics UNIT diffusion
  diffusion/adi_stepper.cpp diffusion/connections.cpp diffusion/cross_terms.cpp
  diffusion/diffusion_operator.cpp
  diffusion/diffusion_output.cpp diffusion/explicit_stepper.cpp diffusion/floating_regions.cpp
  diffusion/implicit_stepper.cpp diffusion/medium.cpp diffusion/reactions.cpp
  diffusion/scalar_boundaries.cpp)
septa_portable_sources(septa_physics UNIT flow
  flow/bulk_flow.cpp flow/flow_measures.cpp flow/momentum.cpp flow/projection.cpp
  flow/transport_kernels.cpp flow/velocity_boundaries.cpp)
septa_portable_sources(septa_physics UNIT transport
  transport/advection_terms.cpp transport/cross_limiter.cpp transport/flux_correction.cpp
  transport/injection.cpp transport/reaction_amounts.cpp
  transport/steady_transport.cpp transport/transport_operator.cpp
  transport/transport_system.cpp)
include(stokes/sources.cmake)
target_link_libraries(septa_physics PUBLIC septa_problem septa_grid septa_linear)
