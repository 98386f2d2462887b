find_package(yaml-cpp REQUIRED)
find_package(muparser REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(ZLIB REQUIRED)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(MPI REQUIRED COMPONENTS C) # parallel HDF5's header includes mpi.h
find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel CommonExecutionModel
                                       IOGeometry IOXML)
pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET minizip)
# NetCDF must use the same HDF5 as Septa. Debian's plain one is built on the serial HDF5.
pkg_search_module(NETCDF REQUIRED IMPORTED_TARGET netcdf-mpi netcdf)
find_path(NETCDF_INCLUDE_DIR netcdf.h HINTS ${NETCDF_PREFIX}/include REQUIRED)
find_package(TIFF 4.1 REQUIRED)
find_path(GEOTIFF_INCLUDE_DIR geotiffio.h PATH_SUFFIXES geotiff libgeotiff REQUIRED)
find_library(GEOTIFF_LIBRARY geotiff REQUIRED)

install(FILES case.schema.json DESTINATION share/septa)

# Formats that a library parses. They stand apart so that the tests can put the parsers below,
# which are Septa's own, under sanitizers without compiling these again.
add_library(septa_library_formats OBJECT
  files/geotiff_field.cpp files/hdf5_field.cpp files/netcdf_field.cpp files/stl_file.cpp
  files/vtk_field.cpp)
target_include_directories(septa_library_formats SYSTEM
  PRIVATE ${GEOTIFF_INCLUDE_DIR} ${NETCDF_INCLUDE_DIR})
target_link_libraries(septa_library_formats
  PUBLIC septa_problem
  PRIVATE fmt::fmt HDF5::HDF5 MPI::MPI_C PkgConfig::NETCDF
          TIFF::TIFF ${GEOTIFF_LIBRARY} VTK::CommonCore VTK::CommonDataModel VTK::IOXML
          VTK::CommonExecutionModel ${CMAKE_DL_LIBS})
target_compile_definitions(septa_library_formats PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX
  SEPTA_VTK_GEOMETRY_LIBRARY="$<TARGET_SONAME_FILE_NAME:VTK::IOGeometry>")
# The sanitizer's check of virtual calls would need the STL reader at link time.
target_compile_options(septa_library_formats
  PRIVATE ${septa_unoptimised} $<$<CONFIG:Debug>:-fno-sanitize=vptr>)

add_library(septa_files STATIC
  words.cpp
  files/byte_source.cpp files/column_names.cpp files/esri_field.cpp files/field_file.cpp
  files/field_format.cpp
  files/matrix_market.cpp files/number_table.cpp files/numpy_field.cpp files/placement.cpp
  files/face_velocity.cpp files/regridding.cpp
  files/table_lines.cpp files/text_field.cpp
  files/text_file.cpp files/row_places.cpp files/stored_array.cpp
  files/eclipse/deck_field.cpp files/eclipse/keywords.cpp
  files/eclipse/parser.cpp files/eclipse/records.cpp files/eclipse/tokens.cpp)
target_link_libraries(septa_files
  PUBLIC septa_problem fmt::fmt PRIVATE septa_library_formats ICU::uc PkgConfig::MINIZIP ZLIB::ZLIB
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_options(septa_files PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)

add_library(septa_inputs STATIC
  case.cpp
  sections/boundaries.cpp sections/conductors.cpp sections/diffusion.cpp sections/flow.cpp
  sections/grid.cpp sections/names.cpp sections/navier_stokes.cpp sections/output.cpp
  sections/scalar.cpp sections/statistics.cpp
  sections/cell_lists.cpp sections/ground.cpp sections/layers.cpp sections/particles.cpp
  sections/settings.cpp sections/solids.cpp sections/wells.cpp case_edits.cpp
  sections/reservoir_wells.cpp sections/saturation_curves.cpp sections/two_phase.cpp
  values/expression.cpp values/jumps.cpp values/pose.cpp values/series_file.cpp
  values/stl_shape.cpp values/value_reader.cpp
  yaml/document.cpp yaml/entry.cpp yaml/override.cpp)
septa_embed_cases(septa_inputs cases shipped_cases inputs/case.hpp)
target_link_libraries(septa_inputs
  PUBLIC septa_files
  PRIVATE fmt::fmt muparser::muparser ZLIB::ZLIB
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
# Only the loops over a file's values gain from optimisation. Unoptimised and as one unit, the rest
# compiles in a third of the time.
target_compile_options(septa_inputs PRIVATE ${septa_unoptimised})
set_target_properties(septa_library_formats septa_files septa_inputs
  PROPERTIES UNITY_BUILD ${SEPTA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
