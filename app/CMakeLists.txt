add_library(tensorprep_commands STATIC
  command.cpp
  compare_command.cpp
  console.cpp
  digest_command.cpp
  inspect_command.cpp
  job_command.cpp
  match_command.cpp
  merge_command.cpp
  presets_command.cpp
  preview_command.cpp
  process.cpp
  reporter.cpp
  result_flags.cpp
  signals.cpp
  warning_printer.cpp)
target_compile_definitions(tensorprep_commands INTERFACE "TENSORPREP_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(tensorprep_commands PUBLIC tensorprep_inspect PRIVATE CLI11::CLI11 TBB::tbb)
# The program reaches jobs only through their tables and `Run`, so it can hold none of their logic.
tensorprep_may_include(app lib/common lib/text lib/files lib/runs/run lib/runs/config_file lib/inspect lib/recipes/catalogue lib/recipes/setting lib/recipes/setting_kinds
  lib/recipes/image/image_table lib/recipes/image/presets lib/recipes/voxel/point_settings lib/recipes/voxel/voxel_table lib/sinks/shards lib/sinks/tensor_writer
  lib/codecs/image/image_file lib/codecs/image/png_writer kernels/runtime/device)

add_executable(tensorprep_cli main.cpp)
set_target_properties(tensorprep_cli PROPERTIES OUTPUT_NAME tensorprep)
target_link_libraries(tensorprep_cli PRIVATE tensorprep_commands)
install(TARGETS tensorprep_cli)

# The manual page and the completions come from the flags' declarations.
add_executable(tensorprep_manual manual/completions.cpp manual/main.cpp manual/man_page.cpp)
target_link_libraries(tensorprep_manual PRIVATE tensorprep_commands)
tensorprep_compile_quickly(tensorprep_commands tensorprep_cli tensorprep_manual)
tensorprep_compile_by_folder(tensorprep_commands)
set(share "${PROJECT_BINARY_DIR}/share")
add_custom_command(TARGET tensorprep_manual POST_BUILD COMMAND tensorprep_manual "${share}")
install(DIRECTORY "${share}/man/" TYPE MAN)
install(DIRECTORY "${share}/bash-completion" "${share}/fish" "${share}/zsh" TYPE DATA)
