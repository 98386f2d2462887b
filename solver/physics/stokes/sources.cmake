septa_host_sources(septa_physics stokes/stokes_model.cpp stokes/stokes_solver.cpp)
septa_portable_sources(septa_physics UNIT stokes
  stokes/block_preconditioner.cpp stokes/body_force.cpp stokes/null_spaces.cpp stokes/stacks.cpp
  stokes/stokes_operator.cpp stokes/viscosity.cpp stokes/viscous_solver.cpp)
