# The target septa_python leaves the package in build/python.

set(package ${PROJECT_BINARY_DIR}/python/septa)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/septa
     septa/*.py septa/*.pyi septa/py.typed)
set(copies "")
foreach(module IN LISTS modules)
  add_custom_command(OUTPUT ${package}/${module} DEPENDS septa/${module}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/septa/${module} ${package}/${module})
  list(APPEND copies ${package}/${module})
endforeach()
add_custom_target(septa_python ALL DEPENDS ${copies})

if(NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${SEPTA_PYTHON})
endif()
find_package(Python 3.9 COMPONENTS Interpreter Development.Module QUIET)
if(Python_FOUND)
  find_package(pybind11 2.9 CONFIG QUIET)
endif()
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT pybind11_FOUND OR NOT DLPACK_INCLUDE_DIR)
  set(lack "the headers of Python, pybind11 and DLPack are not all there; see docs/python.md")
  if(SKBUILD)
    message(FATAL_ERROR "The Python package cannot be built: ${lack}.")
  endif()
  message(NOTICE "Septa builds for no Python: ${lack}.")
  return()
endif()

Python_add_library(septa_python_core MODULE WITH_SOABI)
septa_sources(septa_python_core UNIT core core/dlpack.cpp core/module.cpp core/turn.cpp
  OPTIONS ${septa_cold})
target_include_directories(septa_python_core SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(septa_python_core PRIVATE septa_runs pybind11::headers)
set_target_properties(septa_python_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(septa_python septa_python_core septa)
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ../../../bin/septa ${package}/bin/septa SYMBOLIC)

if(SKBUILD)
  install(TARGETS septa_python_core LIBRARY DESTINATION septa COMPONENT python)
  install(TARGETS septa RUNTIME DESTINATION septa/bin COMPONENT python)
endif()
