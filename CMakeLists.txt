cmake_minimum_required(VERSION 3.22) project(Septa VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION
                                             "Flow and heat on structured grids")

    set(SEPTA_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF or AUTO") set(
        SEPTA_CPU_ARCH native CACHE STRING "Value of -march; empty for the compiler's default")
        option(SEPTA_WERROR "Treat warnings as errors" OFF) option(SEPTA_TESTS "Build the tests" ON)
            option(SEPTA_FUZZ
                   "Build septa-fuzz, the libFuzzer driver of the parsers; needs Clang" OFF)
                option(SEPTA_UNITY "Compile the readers and their tests as single units" ON)

                    if (NOT CMAKE_BUILD_TYPE) set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
                        endif() set(CMAKE_EXPORT_COMPILE_COMMANDS ON) set(
                            CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} / bin)

                            include(cmake / Backends.cmake) find_package(fmt REQUIRED)
                                find_package(PkgConfig REQUIRED) pkg_check_modules(
                                    FFTW REQUIRED IMPORTED_TARGET fftw3)
                                    pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
                                        pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)

                                            septa_library_subdirectory(kernels) add_subdirectory(
                                                grid) septa_library_subdirectory(solver / linear)
                                                add_subdirectory(solver /
                                                                 physics) add_subdirectory(inputs)
                                                    add_subdirectory(outputs) add_subdirectory(app)
                                                        add_subdirectory(bench) if (SEPTA_TESTS)
                                                            enable_testing() add_subdirectory(tests)
                                                                endif()
