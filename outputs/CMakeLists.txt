find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel IOXML)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(Threads REQUIRED)

add_library(septa_outputs
  background_queue.cpp collection.cpp csv.cpp final_state.cpp frame_writer.cpp history.cpp
  markup.cpp output_file.cpp result_folder.cpp summary.cpp vtk_frame.cpp
  report/bitmap.cpp report/colour_map.cpp report/field_views.cpp report/frame.cpp
  report/page.cpp report/picture.cpp report/plot.cpp report/run_report.cpp report/scale.cpp
  report/timeline.cpp report/trace.cpp)
target_link_libraries(septa_outputs
  PUBLIC septa_problem Threads::Threads
  PRIVATE VTK::CommonCore VTK::CommonDataModel VTK::IOXML HDF5::HDF5 PNG::PNG
          nlohmann_json::nlohmann_json fmt::fmt)

if(HDF5_IS_PARALLEL) # its header includes mpi.h
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(septa_outputs PRIVATE MPI::MPI_C)
  target_compile_definitions(septa_outputs PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

# Written once a run, and three times as slow to compile when optimised.
set_source_files_properties(summary.cpp PROPERTIES COMPILE_OPTIONS -O0)
