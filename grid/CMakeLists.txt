# The description of a grid and its data, which the readers need without any back end.
add_library(septa_grid_description grid.cpp origin.cpp field_value.cpp)
target_link_libraries(septa_grid_description PUBLIC septa_options)
