septa_host_sources(septa_physics stokes/stokes_model.cpp)
