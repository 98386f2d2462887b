find_package(yaml-cpp REQUIRED)
find_package(muparser REQUIRED)
find_package(ZLIB REQUIRED)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(MPI REQUIRED COMPONENTS C) # parallel HDF5's header includes mpi.h

# The shipped cases are built in, so that `septa new` and `septa verify` work from any folder.
file(GLOB case_files CONFIGURE_DEPENDS cases/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${case_files})
list(TRANSFORM case_files REPLACE "^.*/(.*)\\.yaml$" "\\1" OUTPUT_VARIABLE case_names)
list(SORT case_names)
set(case_entries "")
foreach(name IN LISTS case_names)
  file(READ cases/${name}.yaml text)
  if(NOT text MATCHES "^# ([^\n]+)")
    message(FATAL_ERROR "inputs/cases/${name}.yaml must start with a comment that sums it up")
  endif()
  string(APPEND case_entries
         "      {\"${name}\", R\"yaml(${CMAKE_MATCH_1})yaml\", R\"yaml(${text})yaml\"},\n")
endforeach()
configure_file(shipped_cases.cpp.in shipped_cases.cpp @ONLY)

add_library(septa_inputs STATIC
  case.cpp words.cpp ${CMAKE_CURRENT_BINARY_DIR}/shipped_cases.cpp
  files/field_file.cpp files/hdf5_field.cpp files/number_table.cpp files/text_field.cpp
  files/text_file.cpp
  sections/boundaries.cpp sections/diffusion.cpp sections/flow.cpp sections/grid.cpp
  sections/names.cpp sections/output.cpp sections/scalar.cpp sections/settings.cpp
  sections/wells.cpp
  values/expression.cpp values/program.cpp values/series_file.cpp values/value_reader.cpp
  yaml/document.cpp yaml/entry.cpp yaml/override.cpp)
target_link_libraries(septa_inputs
  PUBLIC septa_problem
  PRIVATE fmt::fmt muparser::muparser ZLIB::ZLIB HDF5::HDF5 MPI::MPI_C
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_definitions(septa_inputs PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# Only the loops over a file's values gain from optimisation. The rest is compiled unoptimised and
# as one unit, in a third of the time.
set_target_properties(septa_inputs PROPERTIES UNITY_BUILD ${SEPTA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(septa_inputs PRIVATE -O0)
set_source_files_properties(
  words.cpp files/field_file.cpp files/number_table.cpp files/text_field.cpp files/text_file.cpp
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2> SKIP_UNITY_BUILD_INCLUSION ON)
