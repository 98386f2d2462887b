find_package(CLI11 REQUIRED)
add_subdirectory(verify)

# The parts of the driver that need no simulation.
add_library(septa_driver console.cpp duration.cpp pacer.cpp progress.cpp schedule.cpp stop_signal.cpp)
target_link_libraries(septa_driver PUBLIC septa_options PRIVATE fmt::fmt)

add_executable(septa case_commands.cpp command_line.cpp failure.cpp failure_meeting.cpp launch.cpp
                     main.cpp results.cpp run.cpp solve.cpp)
septa_host_sources(septa gpu_choice.cpp)
target_link_libraries(septa PRIVATE septa_driver septa_verify septa_inputs septa_outputs
                                    septa_physics septa_mpi CLI11::CLI11 fmt::fmt)
set_property(SOURCE command_line.cpp run.cpp
             APPEND PROPERTY COMPILE_DEFINITIONS SEPTA_VERSION="${PROJECT_VERSION}")
# CLI11 runs once, and takes four times as long to compile when optimised.
set_property(SOURCE command_line.cpp APPEND PROPERTY COMPILE_OPTIONS -O0)
