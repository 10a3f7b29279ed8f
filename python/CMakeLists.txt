tensorprep_may_include(python lib/calls lib/common lib/recipes/array_part lib/recipes/setting_kinds)

set(package "${CMAKE_CURRENT_BINARY_DIR}/tensorprep")
tensorprep_python_package(tensorprep_python "${CMAKE_CURRENT_BINARY_DIR}"
  native/arrays.cpp native/module.cpp native/process.cpp "${PROJECT_SOURCE_DIR}/lib/common/plain_threads.cpp")
target_compile_definitions(tensorprep_python PRIVATE "TENSORPREP_VERSION=\"${PROJECT_VERSION}\"")

# The types of the keywords come from the jobs' tables of settings.
add_custom_command(OUTPUT "${package}/_keywords.pyi" "${package}/_native.pyi"
  COMMAND "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/make_stubs.py" "${package}"
  DEPENDS tensorprep_python make_stubs.py)
add_custom_target(tensorprep_stubs ALL DEPENDS "${package}/_keywords.pyi")

if(SKBUILD)
  install(TARGETS tensorprep_python DESTINATION . COMPONENT wheel)
  install(FILES "${package}/_keywords.pyi" "${package}/_native.pyi" DESTINATION . COMPONENT wheel)
  install(TARGETS tensorprep_cli COMPONENT wheel)
  install(FILES _tensorprep_program.py DESTINATION "${SKBUILD_PLATLIB_DIR}" COMPONENT wheel)
endif()
