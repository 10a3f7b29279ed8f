# These libraries take the place of NVIDIA's, so that the real CUDA runtime and NVTX can be tested without a GPU.
add_library(tensorprep_old_driver MODULE old_driver.cpp)
set_target_properties(tensorprep_old_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
add_library(tensorprep_profiler MODULE profiler.cpp)
target_include_directories(tensorprep_profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_test(NAME stand_ins/test_nvidia_libraries.py
         COMMAND "${TENSORPREP_PYTHON}" -m pytest --quiet "${CMAKE_CURRENT_SOURCE_DIR}/test_nvidia_libraries.py")
set_tests_properties(stand_ins/test_nvidia_libraries.py PROPERTIES ENVIRONMENT "${environment}")
