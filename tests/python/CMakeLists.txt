# These share the harness of the end-to-end tests.
set(path ${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/app)
add_test(NAME python COMMAND ${SEPTA_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES
  ENVIRONMENT "SEPTA_PROGRAM=$<TARGET_FILE:septa>;PYTHONPATH=${path}")
