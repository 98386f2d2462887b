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

# Kernels and solvers are tested on each back end. CTest shows the GPU's tests as skipped where
# there is no GPU.
add_executable(test-numerics)
septa_host_sources(test-numerics
  support/backend_main.cpp
  kernels/block_test.cpp kernels/factor_test.cpp kernels/product_test.cpp kernels/tridiagonal_test.cpp
  solver/linear/gmres_test.cpp solver/linear/multigrid_test.cpp
  solver/linear/separable_solver_test.cpp solver/linear/stencil_solver_test.cpp
  solver/physics/flow_control_test.cpp solver/physics/flow_test.cpp
  solver/physics/steady_diffusion_test.cpp solver/physics/stokes_test.cpp
  solver/physics/transient_diffusion_test.cpp solver/physics/transport_test.cpp)
target_link_libraries(test-numerics PRIVATE doctest::doctest septa_inputs septa_physics)
target_compile_options(test-numerics PRIVATE -O0)
add_test(NAME numerics-cpu COMMAND test-numerics)
add_test(NAME numerics-gpu COMMAND test-numerics --gpu)
set_tests_properties(numerics-gpu PROPERTIES SKIP_RETURN_CODE 77)

# Only the benchmarks' own checks of their answers count here, never their times.
add_test(NAME bench-checks COMMAND septa-bench product tridiagonal triangular cg poisson log-normal adi
         taylor-green channel --edge 32)

foreach(part inputs fuzz outputs app)
  add_subdirectory(${part})
endforeach()
