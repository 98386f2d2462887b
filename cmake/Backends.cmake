# Compilers, their flags, and the rule that builds one source file for both back ends.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(OpenMP REQUIRED COMPONENTS CXX)

set(SEPTA_HAS_CUDA OFF)
if(SEPTA_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    find_package(CUDAToolkit 12 QUIET)
    if(CUDAToolkit_FOUND)
      set(SEPTA_HAS_CUDA ON)
    endif()
  endif()
elseif(SEPTA_CUDA)
  set(SEPTA_HAS_CUDA ON)
endif()
message(STATUS "Septa's CUDA back end: ${SEPTA_HAS_CUDA}")

if(SEPTA_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # The card in this machine if there is one, otherwise an H100.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capability ERROR_QUIET)
    if(capability MATCHES "^([0-9]+)\\.([0-9])")
      set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    else()
      set(CMAKE_CUDA_ARCHITECTURES 90)
    endif()
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  # CMake before 3.25.2 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG") # host code only: device code is always optimised
endif()

add_library(septa_options INTERFACE)
target_include_directories(septa_options INTERFACE ${PROJECT_SOURCE_DIR})
set(cxx_flags -Wall -Wextra -Wpedantic -Wshadow -fno-math-errno -fno-trapping-math)
set(cuda_flags --extended-lambda --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Tests for optional fields must leave a kernel's loop. Left inside, they become masked loads
  # through a null pointer, which some processors take a hundred cycles to ignore.
  list(APPEND cxx_flags --param=max-unswitch-insns=500)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND cxx_flags --param=max-unswitch-level=4)
  endif()
endif()
if(SEPTA_CPU_ARCH)
  list(APPEND cxx_flags -march=${SEPTA_CPU_ARCH})
endif()
if(SEPTA_WERROR)
  list(APPEND cxx_flags -Werror)
  list(APPEND cuda_flags --Werror=all-warnings -Xcompiler=-Werror)
endif()
target_compile_options(septa_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_link_libraries(septa_options INTERFACE OpenMP::OpenMP_CXX)

# septa_cuda_unit(TARGET NAME FILE...) adds NAME.cu, which only includes the files.
function(septa_cuda_unit target name)
  set(includes "")
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    string(APPEND includes "#include \"${path}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${includes}")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
endfunction()

# septa_portable_sources(TARGET [UNIT NAME] FILE...) compiles each file twice: by the C++ compiler,
# where CompiledBackend is Cpu, and by nvcc, where it is Cuda. One pass through nvcc would do, but it
# hides host lambdas behind a function pointer, and the CPU loops would not vectorise.
# nvcc spends half of its time on headers, so it takes the files of a UNIT together.
function(septa_portable_sources target)
  cmake_parse_arguments(ARG "" UNIT "" ${ARGN})
  target_sources(${target} PRIVATE ${ARG_UNPARSED_ARGUMENTS})
  if(SEPTA_HAS_CUDA AND SEPTA_UNITY AND ARG_UNIT)
    septa_cuda_unit(${target} ${ARG_UNIT} ${ARG_UNPARSED_ARGUMENTS})
  elseif(SEPTA_HAS_CUDA)
    foreach(source IN LISTS ARG_UNPARSED_ARGUMENTS)
      septa_cuda_unit(${target} ${source} ${source})
    endforeach()
  endif()
endfunction()

# septa_cuda_sources(TARGET FILE...) adds files that only the CUDA back end needs.
function(septa_cuda_sources target)
  if(SEPTA_HAS_CUDA)
    target_sources(${target} PRIVATE ${ARGN})
  endif()
endfunction()

# septa_host_sources(TARGET FILE...) adds files that name the back ends but launch no kernel. Only
# these see SEPTA_HAS_CUDA; the rest compile to the same object with and without CUDA.
function(septa_host_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  if(SEPTA_HAS_CUDA)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_DEFINITIONS SEPTA_HAS_CUDA)
  endif()
endfunction()

# septa_library_subdirectory(FOLDER) adds code that also goes into the shared library, unexported.
function(septa_library_subdirectory folder)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  add_subdirectory(${folder})
endfunction()
