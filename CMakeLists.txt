cmake_minimum_required(VERSION 3.25)
project(tensorprep VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Exact preprocessing of images, point clouds and polygons, on GPU and CPU")

option(TENSORPREP_CUDA "Build the CUDA back end if nvcc is found" ON)
option(TENSORPREP_MODULES "Build the OpenCV and PCL modules if those libraries are found" ON)
option(TENSORPREP_TESTS "Build the tests and benchmarks" OFF)
option(TENSORPREP_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compilers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(kernels)
add_subdirectory(lib)
add_subdirectory(app)
if(TENSORPREP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
