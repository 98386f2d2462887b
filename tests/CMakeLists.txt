find_package(doctest REQUIRED)

add_library(septa_test_main STATIC support/main.cpp)
target_link_libraries(septa_test_main PUBLIC doctest::doctest septa_options)
# Test bodies are cold code, and optimising them would double the build.
target_compile_options(septa_test_main PUBLIC ${septa_unoptimised})

# septa_test(NAME SOURCES FILE... LIBRARIES TARGET...) builds the doctest program test-NAME.
function(septa_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test-${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE septa_test_main ${ARG_LIBRARIES})
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

add_library(septa_backend_test_main STATIC)
septa_host_sources(septa_backend_test_main support/backend_main.cpp)
target_link_libraries(septa_backend_test_main PUBLIC doctest::doctest septa_kernels)
target_compile_options(septa_backend_test_main PUBLIC ${septa_unoptimised})

# septa_backend_test(NAME SOURCES FILE... LIBRARIES TARGET...) builds test-NAME, which runs on each
# back end. CTest shows the GPU's tests as skipped where there is no GPU.
function(septa_backend_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test-${name})
  septa_host_sources(test-${name} UNIT ${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE septa_backend_test_main ${ARG_LIBRARIES})
  add_test(NAME ${name}-cpu COMMAND test-${name})
  add_test(NAME ${name}-gpu COMMAND test-${name} --gpu)
  set_tests_properties(${name}-gpu PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

file(GLOB kernel_tests CONFIGURE_DEPENDS kernels/*_test.cpp solver/linear/*_test.cpp)
septa_backend_test(kernels SOURCES ${kernel_tests} LIBRARIES septa_grid septa_linear)
file(GLOB physics_tests CONFIGURE_DEPENDS solver/physics/*_test.cpp)
septa_backend_test(physics SOURCES ${physics_tests} LIBRARIES septa_inputs septa_physics)

# Only the benchmarks' own checks of their answers count here, never their times.
add_test(NAME bench-checks COMMAND septa-bench product tridiagonal triangular cg poisson log-normal adi
         taylor-green channel fsai fsai-choice bicgstab blocks tridiagonal-variants tridiagonal-long
         workloads --edge 32)

foreach(part inputs fuzz outputs app python ranks)
  add_subdirectory(${part})
endforeach()
