set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(MPI REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)

septa_test(inputs
  SOURCES support.cpp case_test.cpp column_test.cpp document_test.cpp eclipse_test.cpp
          equation_keys_test.cpp expression_test.cpp field_file_test.cpp matrix_market_test.cpp
          physics_keys_test.cpp reference_data_test.cpp solid_keys_test.cpp stl_test.cpp
          stretch_test.cpp
  LIBRARIES septa_inputs HDF5::HDF5 MPI::MPI_C ZLIB::ZLIB)
target_compile_definitions(test-inputs PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# One unit compiles faster. The file that needs HDF5 stays apart, so that clang-tidy finds its flags.
set_target_properties(test-inputs PROPERTIES UNITY_BUILD ${SEPTA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(field_file_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Tests of public data sets run apart, so that CTest can report them as skipped.
add_test(NAME inputs-reference-data COMMAND test-inputs --no-skip --test-suite=reference-data)
set_tests_properties(inputs-reference-data PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")

# The shipped cases against theory.
septa_test(verify SOURCES verify_test.cpp LIBRARIES septa_verify)
