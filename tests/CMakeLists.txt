find_package(GTest REQUIRED)
find_package(PNG REQUIRED)
include(GoogleTest)

set(TENSORPREP_PYTHON python3 CACHE STRING "A Python with the packages of tests/requirements.txt")

add_library(tensorprep_test_support STATIC
  engine/samples.cpp
  support/backend.cpp
  support/jpeg_files.cpp
  support/plain_fills.cpp
  support/plain_image.cpp
  support/plain_masks.cpp
  support/plain_resize.cpp
  support/plain_scans.cpp
  support/plain_voxels.cpp
  support/random_settings.cpp)
target_link_libraries(tensorprep_test_support PUBLIC tensorprep_runs GTest::gmock GTest::gtest_main JPEG::JPEG)
add_library(tensorprep_engine_tests OBJECT engine/engine_test.cpp engine/rows_test.cpp)
target_link_libraries(tensorprep_engine_tests PUBLIC tensorprep_test_support)
tensorprep_compile_quickly(tensorprep_test_support tensorprep_engine_tests)
add_subdirectory(host_device)
if(TENSORPREP_SANITIZE STREQUAL "thread")
  return()
endif()

add_library(tensorprep_parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(tensorprep_parsers PUBLIC tensorprep_inspect)
add_library(tensorprep_fuzzer_entry OBJECT fuzz/fuzzer.cpp)
target_link_libraries(tensorprep_fuzzer_entry PUBLIC tensorprep_runs)
if(TENSORPREP_SANITIZE)
  add_executable(tensorprep_fuzzer)
  target_link_libraries(tensorprep_fuzzer PRIVATE tensorprep_fuzzer_entry tensorprep_parsers -fsanitize=fuzzer)
endif()

set_source_files_properties(fuzz/regression_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "TENSORPREP_FUZZ_CASES=\"${CMAKE_CURRENT_SOURCE_DIR}/fuzz/cases\"")
add_executable(tensorprep_tests
  fuzz/regression_test.cpp
  parity/image_test.cpp
  parity/jpeg_test.cpp
  parity/mask_shapes_test.cpp
  parity/mask_test.cpp
  parity/restore_test.cpp
  parity/scan_test.cpp
  parity/voxel_test.cpp
  parity/yuv_test.cpp
  unit/float_bits_test.cpp
  unit/json_pieces_test.cpp
  unit/library_checks_test.cpp
  unit/png_pixels_test.cpp
  unit/png_writer_test.cpp)
target_link_libraries(tensorprep_tests PRIVATE tensorprep_parsers tensorprep_engine_tests PNG::PNG)
tensorprep_compile_quickly(tensorprep_tests)
tensorprep_precompile_headers(tensorprep_tests ALSO <gmock/gmock.h>)
gtest_discover_tests(tensorprep_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

set(environment "TENSORPREP=$<TARGET_FILE:tensorprep_cli>" "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
if(TENSORPREP_QUICK)
  list(APPEND environment TENSORPREP_QUICK=1)
endif()
file(GLOB suites RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS cli/test_*.py golden/test_*.py)
if(TENSORPREP_SANITIZE)
  # Their usual exit status, 1, is also that of a failed input.
  list(APPEND environment TENSORPREP_SANITIZED=1 ASAN_OPTIONS=exitcode=70 UBSAN_OPTIONS=exitcode=70)
  # These take minutes there. test_threads.py stresses the same pipeline, and a fuzz target reads models' files.
  list(REMOVE_ITEM suites cli/test_long_runs.py cli/test_models.py cli/test_shared_folders.py)
else()
  list(APPEND suites release/test_docs.py release/test_install.py slurm/test_submission.py)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME ${suite} COMMAND "${TENSORPREP_PYTHON}" -m pytest --quiet "${CMAKE_CURRENT_SOURCE_DIR}/${suite}")
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "${environment}" COST 60)
endforeach()
if(TENSORPREP_SANITIZE)
  return()
endif()

if(TENSORPREP_PYTHON_MODULE)
  file(GLOB suites RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS python/test_*.py)
  foreach(suite IN LISTS suites)
    add_test(NAME ${suite} COMMAND "${TENSORPREP_PYTHON}" -m pytest --quiet "${CMAKE_CURRENT_SOURCE_DIR}/${suite}")
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT "${environment}" COST 30)
  endforeach()
  set_tests_properties(python/test_cuda.py PROPERTIES SKIP_REGULAR_EXPRESSION "^s+ +\\[100%\\]")
endif()

add_test(NAME slurm/cluster_test.sh COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/slurm/cluster_test.sh" $<TARGET_FILE:tensorprep_cli>)
set_tests_properties(slurm/cluster_test.sh PROPERTIES SKIP_RETURN_CODE 77)

add_executable(tensorprep_cpu_bench bench/cpu_kernels.cpp)
target_link_libraries(tensorprep_cpu_bench PRIVATE tensorprep_runs)

add_executable(tensorprep_engine_bench bench/engine_rate.cpp)
target_link_libraries(tensorprep_engine_bench PRIVATE tensorprep_engine)

add_executable(tensorprep_ceiling bench/ceilings.cpp)
target_link_libraries(tensorprep_ceiling PRIVATE tensorprep_codecs JPEG::JPEG)

if(TENSORPREP_HAS_CUDA)
  target_sources(tensorprep_tests PRIVATE parity/capture_test.cpp parity/runtime_test.cpp)
  add_executable(tensorprep_gpu_bench bench/gpu_kernels.cpp support/plain_scans.cpp)
  # So that a build with CUDA also notices when the CPU-only one breaks.
  add_library(tensorprep_without_cuda OBJECT "${PROJECT_SOURCE_DIR}/kernels/runtime/without_cuda.cpp")
  target_link_libraries(tensorprep_without_cuda PRIVATE tensorprep_kernels)
  target_link_libraries(tensorprep_gpu_bench PRIVATE tensorprep_runs)
  add_subdirectory(stand_ins)
endif()

if(TARGET tensorprep_pcl)
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_library(TENSORPREP_pcl_io pcl_io REQUIRED)
  find_library(TENSORPREP_pcl_common pcl_common REQUIRED)
  add_library(pcl_oracle INTERFACE)
  target_include_directories(pcl_oracle SYSTEM INTERFACE "${TENSORPREP_pcl_INCLUDE}")
  target_link_libraries(pcl_oracle INTERFACE tensorprep_codecs Eigen3::Eigen "${TENSORPREP_pcl_io}" "${TENSORPREP_pcl_common}")
  add_executable(tensorprep_pcl_tests unit/pcd_against_pcl_test.cpp)
  target_link_libraries(tensorprep_pcl_tests PRIVATE pcl_oracle GTest::gtest_main)
  gtest_discover_tests(tensorprep_pcl_tests DISCOVERY_MODE PRE_TEST)
  add_executable(tensorprep_pcl_bench bench/pcl_reader.cpp)
  target_link_libraries(tensorprep_pcl_bench PRIVATE pcl_oracle)
endif()
