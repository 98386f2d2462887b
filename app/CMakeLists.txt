find_package(CLI11 REQUIRED)
add_subdirectory(verify)

# The parts of the driver that need no simulation.
add_library(septa_driver)
septa_sources(septa_driver UNIT driver
  console.cpp duration.cpp pacer.cpp progress.cpp schedule.cpp stop_signal.cpp
  OPTIONS ${septa_cold})
target_link_libraries(septa_driver PUBLIC septa_options PRIVATE fmt::fmt)

# Runs cases, for the program and for Python.
add_library(septa_runs)
septa_sources(septa_runs UNIT runs
  case_commands.cpp converge.cpp failure.cpp failure_meeting.cpp force_record.cpp
  gradient_request.cpp launch.cpp oscillation.cpp
  results.cpp richardson.cpp run.cpp session.cpp stocktaking.cpp
  OPTIONS ${septa_cold})
septa_host_sources(septa_runs gpu_choice.cpp)
target_link_libraries(septa_runs
  PUBLIC septa_driver septa_inputs septa_outputs septa_physics septa_mpi fmt::fmt)
target_compile_definitions(septa_runs PUBLIC SEPTA_VERSION="${PROJECT_VERSION}")

add_executable(septa)
septa_sources(septa UNIT commands main.cpp solve.cpp OPTIONS ${septa_cold})
# CLI11 runs once, and takes four times as long to compile when optimised.
septa_sources(septa command_line.cpp OPTIONS ${septa_unoptimised})
target_link_libraries(septa PRIVATE septa_runs septa_verify CLI11::CLI11)
