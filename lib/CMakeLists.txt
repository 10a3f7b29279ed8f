# The library: settings, plans and the public calls. It knows no files.
add_library(tensorprep_core STATIC
  common/parallel.cpp
  image/geometry.cpp
  image/planner.cpp
  image/preprocess.cpp
  image/presets.cpp
  image/renderer.cpp
  image/settings.cpp
  image/tables.cpp
  mask/targets.cpp
  voxel/planner.cpp
  voxel/presets.cpp
  voxel/voxelize.cpp)
target_include_directories(tensorprep_core PUBLIC include)
target_link_libraries(tensorprep_core PUBLIC tensorprep_kernels TBB::tbb)
foreach(job image voxel mask)
  tensorprep_may_include(lib/${job} lib/common kernels tensorprep)
endforeach()
