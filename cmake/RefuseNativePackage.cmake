# cpack runs this first. Code for this processor alone would crash on an older one.

if(CPACK_SEPTA_IS_NATIVE)
  if(NOT SEPTA_PACKAGE_NATIVE)
    message(FATAL_ERROR
      "This build is for this machine's processor (-march=native), and may crash on another. "
      "For a package that others can use, run: cmake --preset package && "
      "cmake --build --preset package. For machines like this one: "
      "cpack -D SEPTA_PACKAGE_NATIVE=ON")
  endif()
  set(CPACK_DEBIAN_PACKAGE_VERSION ${CPACK_PACKAGE_VERSION}+native)
endif()
