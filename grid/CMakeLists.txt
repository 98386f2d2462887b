# The description of a grid and its data, which the readers need without any back end.
add_library(septa_grid_description field_value.cpp grid.cpp origin.cpp solid.cpp)
target_link_libraries(septa_grid_description PUBLIC septa_options)

add_library(septa_grid bad_values.cpp)
septa_host_sources(septa_grid mesh.cpp)
septa_portable_sources(septa_grid sampler.cpp)
target_link_libraries(septa_grid PUBLIC septa_grid_description septa_kernels)
