cmake_minimum_required(VERSION 3.22)
project(SeptaExamples LANGUAGES CXX)

find_package(Septa 0.1 REQUIRED)
add_executable(poisson poisson.cpp)
target_link_libraries(poisson PRIVATE Septa::septa)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(poisson_gpu poisson_gpu.cu)
  target_link_libraries(poisson_gpu PRIVATE Septa::septa)
endif()
