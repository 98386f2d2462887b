septa_test(driver SOURCES driver_test.cpp LIBRARIES septa_driver)
septa_test(outcomes SOURCES outcomes_test.cpp LIBRARIES septa_verify)

# For test_partial_reads.py.
add_executable(read-box read_box.cpp)
target_link_libraries(read-box PRIVATE septa_inputs)
target_compile_options(read-box PRIVATE ${septa_unoptimised})

# For test_nothing_lost.py. Fortified headers would define read() themselves.
add_library(mount-stand-in MODULE mount_stand_in.cpp)
target_compile_options(mount-stand-in PRIVATE -U_FORTIFY_SOURCE)
set_target_properties(mount-stand-in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Each test_NAME.py is the CTest test app.NAME.
file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS test_files)
  string(REGEX REPLACE ".*/test_(.*)\\.py$" "app.\\1" name ${file})
  add_test(NAME ${name} COMMAND ${SEPTA_PYTHON} -B -m pytest -q ${file})
  # conftest.py exits with 77 when it has skipped every test.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "SEPTA_PROGRAM=$<TARGET_FILE:septa>;PYTHONPATH=${PROJECT_BINARY_DIR}/python"
    SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(app.verify PROPERTIES COST 1000) # the longest starts first
