find_package(doctest REQUIRED)

add_library(septa_test_main STATIC support/main.cpp)
target_link_libraries(septa_test_main PUBLIC doctest::doctest septa_options)

# septa_test(NAME SOURCES FILE... LIBRARIES TARGET...) builds the doctest program test-NAME.
function(septa_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test-${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE septa_test_main ${ARG_LIBRARIES})
  # Test bodies are cold code, and optimising them would double the build.
  target_compile_options(test-${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

foreach(part inputs outputs app)
  add_subdirectory(${part})
endforeach()
