add_executable(tensorprep_cli
  command.cpp
  config_file.cpp
  console.cpp
  flag_kinds.cpp
  geometry_flags.cpp
  image_command.cpp
  job_command.cpp
  main.cpp
  masks_command.cpp
  merge_command.cpp
  reporter.cpp
  voxelize_command.cpp)
set_target_properties(tensorprep_cli PROPERTIES OUTPUT_NAME tensorprep)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS "TENSORPREP_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(tensorprep_cli PRIVATE tensorprep_batch CLI11::CLI11 PkgConfig::toml)
