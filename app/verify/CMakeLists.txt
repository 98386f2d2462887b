add_library(septa_verify STATIC
  benchmark.cpp curve.cpp outcomes.cpp solution.cpp verify.cpp
  conduction.cpp convection.cpp convergence.cpp cylinder.cpp electrode.cpp exact_flows.cpp
  groundwater.cpp lid_cavity.cpp mantle.cpp nonlinear.cpp solids.cpp sphere.cpp stokes.cpp
  grid_turbulence.cpp rotation.cpp tensor.cpp transport.cpp turbulence.cpp two_phase.cpp
  water_table.cpp)
target_link_libraries(septa_verify PUBLIC septa_problem
                      PRIVATE septa_inputs septa_lapacke septa_outputs septa_physics fmt::fmt
                              PkgConfig::FFTW)
# The time goes into the simulations, not into this code.
target_compile_options(septa_verify PRIVATE ${septa_unoptimised})
set_target_properties(septa_verify PROPERTIES UNITY_BUILD ${SEPTA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
