# These objects define every symbol of the CUDA files, so the linker takes none of those from the kernels' archive.
add_library(tensorprep_host_device OBJECT kernels.cpp runtime.cpp "${PROJECT_SOURCE_DIR}/kernels/runtime/download_ring.cpp")
target_link_libraries(tensorprep_host_device PUBLIC tensorprep_codecs)
if(TENSORPREP_SANITIZE STREQUAL "thread")
  target_sources(tensorprep_host_device PRIVATE "${PROJECT_SOURCE_DIR}/lib/common/plain_threads.cpp")
endif()

add_executable(tensorprep_host_device_tests
  ../engine/device_picker_test.cpp
  ../engine/ledger_test.cpp
  ../engine/pipeline_test.cpp
  ../engine/schedule_test.cpp
  orchestration_test.cpp)
target_link_libraries(tensorprep_host_device_tests PRIVATE tensorprep_engine_tests tensorprep_host_device)
# The prefix keeps a case that is named CUDA from passing for one that ran on a GPU.
gtest_discover_tests(tensorprep_host_device_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX OnHostDevice/)

add_executable(tensorprep_on_host_device "${PROJECT_SOURCE_DIR}/app/main.cpp")
target_link_libraries(tensorprep_on_host_device PRIVATE tensorprep_commands tensorprep_host_device)
tensorprep_compile_quickly(tensorprep_host_device tensorprep_host_device_tests tensorprep_on_host_device)
tensorprep_precompile_headers(tensorprep_host_device_tests ALSO <gmock/gmock.h>)
add_test(NAME host_device/test_commands.py
         COMMAND "${TENSORPREP_PYTHON}" -m pytest --quiet "${CMAKE_CURRENT_SOURCE_DIR}/test_commands.py")
set_tests_properties(host_device/test_commands.py PROPERTIES COST 60
  ENVIRONMENT "TENSORPREP=$<TARGET_FILE:tensorprep_on_host_device>")

if(TENSORPREP_PYTHON_MODULE)
  tensorprep_python_package(tensorprep_python_on_host_device "${CMAKE_CURRENT_BINARY_DIR}" $<TARGET_OBJECTS:tensorprep_python>)
  target_link_libraries(tensorprep_python_on_host_device PRIVATE tensorprep_host_device)
  add_test(NAME host_device/test_python.py COMMAND "${TENSORPREP_PYTHON}" -m pytest --quiet "${CMAKE_CURRENT_SOURCE_DIR}/test_python.py")
  set_tests_properties(host_device/test_python.py PROPERTIES ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}")
endif()
