add_library(tensorprep_commands STATIC
  cloud_flags.cpp
  command.cpp
  compare_command.cpp
  config_file.cpp
  console.cpp
  digest_command.cpp
  flag_kinds.cpp
  geometry_flags.cpp
  image_command.cpp
  image_flags.cpp
  inspect_command.cpp
  job_command.cpp
  masks_command.cpp
  match_command.cpp
  merge_command.cpp
  preview_command.cpp
  process.cpp
  reporter.cpp
  result_flags.cpp
  voxelize_command.cpp
  warning_printer.cpp)
target_compile_definitions(tensorprep_commands INTERFACE "TENSORPREP_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(tensorprep_commands PUBLIC tensorprep_inspect PRIVATE CLI11::CLI11 PkgConfig::toml)

add_executable(tensorprep_cli main.cpp)
set_target_properties(tensorprep_cli PROPERTIES OUTPUT_NAME tensorprep)
target_link_libraries(tensorprep_cli PRIVATE tensorprep_commands)
install(TARGETS tensorprep_cli)

# The manual page and the completions come from the flags' declarations.
add_executable(tensorprep_manual manual/completions.cpp manual/main.cpp manual/man_page.cpp)
target_link_libraries(tensorprep_manual PRIVATE tensorprep_commands)
tensorprep_compile_quickly(tensorprep_commands tensorprep_cli tensorprep_manual)
set(share "${PROJECT_BINARY_DIR}/share")
add_custom_command(TARGET tensorprep_manual POST_BUILD COMMAND tensorprep_manual "${share}")
install(DIRECTORY "${share}/man/" TYPE MAN)
install(DIRECTORY "${share}/bash-completion" "${share}/fish" "${share}/zsh" TYPE DATA)
