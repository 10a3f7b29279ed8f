# The library: settings, plans and the public calls. It knows no files.
add_library(tensorprep_core STATIC
  common/parallel.cpp
  image/geometry.cpp
  image/hugging_face.cpp
  image/level_expander.cpp
  image/planner.cpp
  image/preprocess.cpp
  image/presets.cpp
  image/renderer.cpp
  image/settings.cpp
  image/tables.cpp
  mask/letterbox_mask.cpp
  mask/targets.cpp
  voxel/planner.cpp
  voxel/presets.cpp
  voxel/voxelize.cpp)
add_library(tensorprep::tensorprep ALIAS tensorprep_core)
target_compile_features(tensorprep_core PUBLIC cxx_std_20)
target_include_directories(tensorprep_core PUBLIC include)
target_link_libraries(tensorprep_core PUBLIC tensorprep_kernels PRIVATE nlohmann_json::nlohmann_json TBB::tbb)
foreach(job image voxel mask)
  tensorprep_may_include(lib/${job} lib/common kernels tensorprep)
endforeach()

# File formats. They know no jobs.
add_library(tensorprep_io STATIC
  io/cloud/cloud_file.cpp
  io/cloud/columns.cpp
  io/cloud/pcd.cpp
  io/cloud/ply.cpp
  io/coco/coco_file.cpp
  io/coco/json_pieces.cpp
  io/coco/segmentation.cpp
  io/file/atomic_file.cpp
  io/file/descriptor.cpp
  io/file/file_kind.cpp
  io/file/module.cpp
  io/file/read_file.cpp
  io/file/spool.cpp
  io/image/array_image.cpp
  io/image/deflate_block.cpp
  io/image/image_file.cpp
  io/image/jpeg.cpp
  io/image/jpeg_decoder.cpp
  io/image/jpeg_plan.cpp
  io/image/orientation.cpp
  io/image/png.cpp
  io/image/png_writer.cpp
  io/image/pnm.cpp
  io/image/run_deflate.cpp
  io/image/stb.cpp
  io/image/through_opencv.cpp
  io/image/tiff_tags.cpp
  io/tensor/array.cpp
  io/tensor/container.cpp
  io/tensor/npy.cpp
  io/tensor/npz_container.cpp
  io/tensor/safetensors_container.cpp
  io/tensor/tensor_writer.cpp
  io/text/json_document.cpp
  io/text/json_writer.cpp
  io/text/text.cpp)
target_link_libraries(tensorprep_io
  PUBLIC tensorprep_core FastFloat::fast_float nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::deflate
  PRIVATE JPEG::JPEG PkgConfig::lzf PkgConfig::spng PkgConfig::stb ZLIB::ZLIB ${CMAKE_DL_LIBS})
tensorprep_may_include(lib/io lib/common lib/modules/interface kernels/common kernels/jpeg/plan kernels/mask/shapes tensorprep)

# The one pipeline, and the jobs that run in it.
add_library(tensorprep_batch STATIC
  batch/destination.cpp
  batch/device_picker.cpp
  batch/folder_output.cpp
  batch/gpu_lanes.cpp
  batch/inputs.cpp
  batch/job.cpp
  batch/known_records.cpp
  batch/ledger.cpp
  batch/ledger_files.cpp
  batch/manifest.cpp
  batch/pipeline.cpp
  batch/run.cpp
  batch/schedule.cpp
  batch/shards.cpp
  batch/signals.cpp
  batch/stack_output.cpp
  jobs/annotation_job.cpp
  jobs/annotation_source.cpp
  jobs/class_table.cpp
  jobs/image_job.cpp
  jobs/mask_job.cpp
  jobs/target_job.cpp
  jobs/voxel_job.cpp)
target_link_libraries(tensorprep_batch PUBLIC tensorprep_io)
tensorprep_may_include(lib/batch lib/common lib/io kernels/runtime)
tensorprep_may_include(lib/jobs lib kernels tensorprep)

# Modules lie at the same place relative to the program in the build tree and once installed.
set(TENSORPREP_MODULE_DESTINATION "${CMAKE_INSTALL_LIBDIR}/tensorprep" CACHE INTERNAL "")
set_source_files_properties(io/file/module.cpp PROPERTIES
  COMPILE_DEFINITIONS "TENSORPREP_MODULE_FOLDER=\"../${TENSORPREP_MODULE_DESTINATION}\"")
if(TENSORPREP_MODULES)
  add_subdirectory(modules)
endif()
