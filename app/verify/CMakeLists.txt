add_library(septa_verify STATIC verify.cpp)
target_link_libraries(septa_verify PUBLIC septa_problem)
