# Also a project of its own, as yours would be: cmake -S examples -B example-build
cmake_minimum_required(VERSION 3.25)
project(tensorprep_examples LANGUAGES CXX)

if(NOT TARGET tensorprep::tensorprep)
  find_package(tensorprep 1 REQUIRED)
endif()
function(add_example name)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE tensorprep::tensorprep ${ARGN})
endfunction()

foreach(job letterbox normalize voxelize masks)
  add_example(${job})
endforeach()

# A library that was built without TENSORPREP_ENGINE has no decoders.
get_target_property(has_engine tensorprep::tensorprep TENSORPREP_ENGINE)
if(has_engine)
  add_example(regions)
endif()

# Only these need CUDA's headers, for their own memory and streams.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND AND NOT TENSORPREP_SANITIZE)
  add_example(on_gpu CUDA::cudart_static)
  if(has_engine)
    add_example(regions_on_gpu CUDA::cudart_static)
  endif()
endif()
