# Also a project of its own, as yours would be: cmake -S examples -B example-build
cmake_minimum_required(VERSION 3.25)
project(tensorprep_examples LANGUAGES CXX)

if(NOT TARGET tensorprep::tensorprep)
  find_package(tensorprep 1 REQUIRED)
endif()
foreach(job letterbox normalize voxelize masks)
  add_executable(example_${job} ${job}.cpp)
  target_link_libraries(example_${job} PRIVATE tensorprep::tensorprep)
endforeach()

# Only this one needs CUDA's headers, for its own memory and stream.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND AND NOT TENSORPREP_SANITIZE)
  add_executable(example_on_gpu on_gpu.cpp)
  target_link_libraries(example_on_gpu PRIVATE tensorprep::tensorprep CUDA::cudart_static)
endif()
