add_library(septa_verify STATIC benchmark.cpp solution.cpp verify.cpp
                                conduction.cpp convergence.cpp electrode.cpp tensor.cpp)
target_link_libraries(septa_verify PUBLIC septa_problem PRIVATE septa_inputs septa_physics fmt::fmt)
# The time goes into the simulations, not into this code.
target_compile_options(septa_verify PRIVATE -O0)
