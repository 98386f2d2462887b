# How a source file is compiled: by which compilers, and together with which others.
#
# Each function takes (TARGET [UNIT NAME] FILE... [OPTIONS FLAG...]). Most of a compiler's time goes
# into headers and the templates that every file uses, so under SEPTA_UNITY the files of a UNIT are
# compiled as one. OPTIONS are for the C++ compiler.

# Adds the files to the target, as one source or several, and lists those in `added`. A .cpp file
# reaches nvcc through a .cu file that includes it.
function(septa_add_sources added extension target)
  cmake_parse_arguments(ARG "" UNIT OPTIONS ${ARGN})
  set(sources "")
  foreach(file IN LISTS ARG_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file OUTPUT_VARIABLE path)
    if(SEPTA_UNITY AND ARG_UNIT)
      set(source ${CMAKE_CURRENT_BINARY_DIR}/units/${ARG_UNIT}.${extension})
    elseif(NOT file MATCHES "\\.${extension}$")
      set(source ${CMAKE_CURRENT_BINARY_DIR}/units/${file}.${extension})
    else()
      list(APPEND sources ${path})
      continue()
    endif()
    list(APPEND sources ${source})
    string(MAKE_C_IDENTIFIER ${source} key)
    string(APPEND includes_${key} "#include \"${path}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES sources)
  foreach(source IN LISTS sources)
    string(MAKE_C_IDENTIFIER ${source} key)
    if(includes_${key})
      file(CONFIGURE OUTPUT ${source} CONTENT "${includes_${key}}")
    endif()
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  if(extension STREQUAL "cpp")
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${ARG_OPTIONS})
  endif()
  set(${added} ${sources} PARENT_SCOPE)
endfunction()

# Files that know of no back end.
function(septa_sources)
  septa_add_sources(added cpp ${ARGV})
endfunction()

# Files that name the back ends but launch no kernel. Only these see SEPTA_HAS_CUDA; the rest
# compile to the same object with and without CUDA.
function(septa_host_sources)
  septa_add_sources(added cpp ${ARGV})
  if(SEPTA_HAS_CUDA)
    set_property(SOURCE ${added} APPEND PROPERTY COMPILE_DEFINITIONS SEPTA_HAS_CUDA)
  endif()
endfunction()

# Files with kernels, which are compiled twice: by the C++ compiler, where CompiledBackend is Cpu,
# and by nvcc, where it is Cuda. One pass through nvcc would do, but it hides host lambdas behind a
# function pointer, and the CPU loops would not vectorise.
function(septa_portable_sources)
  septa_add_sources(added cpp ${ARGV})
  if(SEPTA_HAS_CUDA)
    septa_add_sources(added cu ${ARGV})
  endif()
endfunction()

# Files that only the CUDA back end needs: all .cu, or all .cpp.
function(septa_cuda_sources)
  if(SEPTA_HAS_CUDA AND ARGV MATCHES "\\.cu(;|$)")
    septa_add_sources(added cu ${ARGV})
  elseif(SEPTA_HAS_CUDA)
    septa_add_sources(added cpp ${ARGV})
  endif()
endfunction()

# septa_library_subdirectory(FOLDER) adds code that also goes into a shared library, unexported.
function(septa_library_subdirectory folder)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  add_subdirectory(${folder})
endfunction()
