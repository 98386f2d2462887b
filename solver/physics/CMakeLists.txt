# The description of a problem, which readers and writers need without any back end.
add_library(septa_problem field_list.cpp)
target_link_libraries(septa_problem PUBLIC septa_grid_description)
