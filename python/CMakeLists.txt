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
