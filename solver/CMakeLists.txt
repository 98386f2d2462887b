# The description of a problem, which readers and writers need without any back end.
add_library(septa_problem)
septa_sources(septa_problem UNIT problem
  problem/archive.cpp problem/field_list.cpp problem/problem.cpp problem/refusals.cpp
  OPTIONS ${septa_cold})
target_link_libraries(septa_problem PUBLIC septa_grid_description PRIVATE fmt::fmt)

add_library(septa_physics)
septa_host_sources(septa_physics UNIT equations
  nonlinear/newton.cpp nonlinear/picard.cpp
  time/forcing.cpp time/sdirk.cpp time/stability.cpp time/stage_limits.cpp time/step_controller.cpp
  finite_volume/diffusion/diffusion_solver.cpp finite_volume/equation_set.cpp
  finite_volume/implicit_integrator.cpp finite_volume/source_bounds.cpp
  OPTIONS ${septa_cold})
septa_host_sources(septa_physics UNIT staged
  physics/navier_stokes/mean_loads.cpp physics/navier_stokes/navier_stokes.cpp
  physics/navier_stokes/stored_pressure.cpp physics/navier_stokes/viscous_terms.cpp
  physics/navier_stokes/wall_loads.cpp physics/transport/scalar_copies.cpp
  physics/transport/staged_scalar.cpp simulation/staged_coupling.cpp
  OPTIONS ${septa_cold})
septa_host_sources(septa_physics UNIT models
  physics/porous/darcy_flow.cpp
  simulation/device_choice.cpp simulation/grid_simulation.cpp simulation/implicit_coupling.cpp
  simulation/memory_estimate.cpp simulation/resuming.cpp simulation/simulation.cpp
  simulation/state.cpp simulation/steady_flow.cpp
  simulation/particle_tracking.cpp simulation/steady_state.cpp
  OPTIONS ${septa_cold})
septa_host_sources(septa_physics UNIT adjoint
  finite_volume/adjoint/adjoint.cpp finite_volume/adjoint/readings.cpp
  finite_volume/ground/pseudo_time.cpp OPTIONS ${septa_cold})
septa_sources(septa_physics UNIT singularity
  finite_volume/diffusion/singularity.cpp nonlinear/differences.cpp)
septa_portable_sources(septa_physics UNIT points
  finite_volume/adjoint/lagrangian.cpp finite_volume/diffusion/point_sources.cpp)
septa_sources(septa_physics UNIT particles physics/particles/pollock.cpp physics/particles/swarm_paths.cpp)
septa_host_sources(septa_physics UNIT set_up
  finite_volume/diffusion/connectivity.cpp finite_volume/diffusion/uniform_medium.cpp
  finite_volume/wells/connection_layout.cpp finite_volume/wells/slanted_radius.cpp)
septa_portable_sources(septa_physics UNIT diffusion
  finite_volume/diffusion/adi_stepper.cpp finite_volume/diffusion/cross_limiter.cpp
  finite_volume/diffusion/cross_terms.cpp finite_volume/diffusion/diffusion_output.cpp
  finite_volume/diffusion/explicit_stepper.cpp finite_volume/diffusion/floating_regions.cpp
  finite_volume/diffusion/closed_regions.cpp finite_volume/diffusion/undershoot.cpp
  finite_volume/field_output.cpp finite_volume/reactions.cpp)
septa_portable_sources(septa_physics UNIT ground
  finite_volume/ground/barriers.cpp finite_volume/ground/damping.cpp finite_volume/ground/wetting.cpp
  finite_volume/ground/columns.cpp finite_volume/ground/dry_part.cpp
  finite_volume/ground/evaporation.cpp finite_volume/ground/full_level.cpp
  finite_volume/ground/modflow_storage.cpp finite_volume/ground/table_storage.cpp
  finite_volume/ground/zone_budgets.cpp finite_volume/wells/bores.cpp
  finite_volume/wells/connections.cpp)
septa_portable_sources(septa_physics UNIT coefficients
  finite_volume/diffusion/conductance_loan.cpp
  finite_volume/diffusion/contacts.cpp finite_volume/initial_values.cpp
  finite_volume/diffusion/diffusion_operator.cpp finite_volume/diffusion/kirchhoff.cpp
  finite_volume/diffusion/medium.cpp finite_volume/diffusion/scalar_boundaries.cpp
  finite_volume/diffusion/thin_zones.cpp finite_volume/property.cpp finite_volume/storage.cpp)
septa_portable_sources(septa_physics UNIT system
  finite_volume/advection/advection_terms.cpp finite_volume/advection/flux_correction.cpp
  finite_volume/advection/reaction_amounts.cpp finite_volume/assembly.cpp
  finite_volume/equation_system.cpp finite_volume/scalar_equation.cpp finite_volume/stage_solver.cpp
  finite_volume/failure_message.cpp
  finite_volume/face_fields.cpp finite_volume/poles.cpp finite_volume/wells/injection.cpp)
septa_portable_sources(septa_physics UNIT flow
  finite_volume/precision.cpp finite_volume/staggered/ambient_fluid.cpp
  finite_volume/staggered/flow_measures.cpp finite_volume/staggered/velocity_boundaries.cpp
  physics/navier_stokes/bulk_flow.cpp
  physics/navier_stokes/projection.cpp physics/transport/prescribed_flow.cpp
  simulation/field_reader.cpp)
septa_portable_sources(septa_physics UNIT statistics
  simulation/statistics/field_means.cpp simulation/statistics/field_source.cpp
  simulation/statistics/fourier_series.cpp simulation/statistics/plane_averages.cpp
  simulation/statistics/power_spectrum.cpp simulation/statistics/volume_integrals.cpp)
septa_host_sources(septa_physics UNIT averages
  simulation/statistics/statistics.cpp simulation/statistics/time_average.cpp OPTIONS ${septa_cold})
septa_portable_sources(septa_physics UNIT momentum physics/navier_stokes/momentum.cpp)
septa_portable_sources(septa_physics UNIT carried physics/transport/staged_kernels.cpp)
septa_portable_sources(septa_physics UNIT turbulence
  finite_volume/staggered/strain_rate.cpp physics/navier_stokes/body_forces.cpp
  physics/navier_stokes/eddy_viscosity.cpp physics/navier_stokes/varying_viscosity.cpp
  physics/navier_stokes/wall_model.cpp physics/transport/wall_transfer.cpp)
septa_portable_sources(septa_physics UNIT walls
  finite_volume/staggered/obstacles.cpp finite_volume/staggered/velocity_output.cpp
  physics/navier_stokes/wall_momentum.cpp)
septa_portable_sources(septa_physics UNIT stokes
  physics/stokes/body_force.cpp physics/stokes/null_spaces.cpp physics/stokes/open_sides.cpp
  physics/stokes/stokes_operator.cpp physics/stokes/viscosity.cpp)
septa_portable_sources(septa_physics UNIT viscous_multigrid
  physics/stokes/block_preconditioner.cpp physics/stokes/rigid_modes.cpp physics/stokes/stiff_bodies.cpp
  physics/stokes/component_cycles.cpp physics/stokes/viscous_coefficients.cpp
  physics/stokes/viscous_multigrid.cpp)
septa_portable_sources(septa_physics UNIT two_phase
  physics/two_phase/reservoir_sides.cpp physics/two_phase/rock.cpp
  physics/two_phase/two_phase_system.cpp physics/two_phase/wells.cpp
  OPTIONS ${septa_short_loops})
septa_host_sources(septa_physics UNIT two_phase_model
  physics/two_phase/bore.cpp physics/two_phase/equilibrium.cpp
  physics/two_phase/production.cpp physics/two_phase/two_phase_flow.cpp)
septa_host_sources(septa_physics UNIT stokes_model
  physics/stokes/stokes_model.cpp physics/stokes/stokes_solver.cpp
  physics/stokes/viscosity_iteration.cpp physics/stokes/viscous_levels.cpp
  OPTIONS ${septa_cold})
target_link_libraries(septa_physics PUBLIC septa_problem septa_grid septa_linear)
