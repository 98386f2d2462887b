find_package(VTK 9 REQUIRED COMPONENTS vtksys)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "Septa needs the MPI build of HDF5, such as Debian's libhdf5-openmpi-dev")
endif()
find_package(nlohmann_json REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(Threads REQUIRED)

add_library(septa_outputs)
septa_sources(septa_outputs UNIT arrays
  hdf5_handle.cpp hdf5_writer.cpp inline_binary.cpp vtk_frame.cpp)
septa_sources(septa_outputs UNIT files
  background_queue.cpp checkpoint_file.cpp checkpoints.cpp collection.cpp csv.cpp final_state.cpp
  folder_lease.cpp frame_writer.cpp history.cpp markup.cpp matrix_export.cpp
  output_file.cpp result_folder.cpp run_inputs.cpp shared_folder.cpp
  OPTIONS ${septa_cold})
septa_sources(septa_outputs UNIT pictures
  report/bitmap.cpp report/canvas.cpp report/colour_map.cpp report/field_style.cpp
  report/field_views.cpp report/film.cpp report/focus.cpp report/overlays.cpp report/picture.cpp
  report/shown_cells.cpp report/streamlines.cpp report/timeline.cpp report/trace.cpp
  OPTIONS ${septa_cold})
# Written once a run, and three times as slow to compile when optimised.
septa_sources(septa_outputs UNIT texts
  summary.cpp report/frame.cpp report/page.cpp report/plot.cpp report/run_report.cpp
  report/scale.cpp
  OPTIONS ${septa_unoptimised})
target_link_libraries(septa_outputs
  PUBLIC septa_problem Threads::Threads
  PRIVATE septa_mpi VTK::vtksys HDF5::HDF5 PNG::PNG
          nlohmann_json::nlohmann_json fmt::fmt)
