find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(tensorprep_tests
  parity/image_test.cpp
  parity/mask_test.cpp
  parity/voxel_test.cpp
  support/backend.cpp
  support/plain_image.cpp
  support/plain_masks.cpp
  support/plain_voxels.cpp)
target_link_libraries(tensorprep_tests PRIVATE tensorprep_batch GTest::gmock GTest::gtest_main)
gtest_discover_tests(tensorprep_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(TENSORPREP_HAS_CUDA)
  target_sources(tensorprep_tests PRIVATE parity/runtime_test.cpp)
  add_executable(tensorprep_gpu_bench bench/gpu_kernels.cpp)
  target_link_libraries(tensorprep_gpu_bench PRIVATE tensorprep_batch)
endif()
