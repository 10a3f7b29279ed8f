# The library: settings, plans and the public calls. It knows no files.
add_library(tensorprep_core STATIC
  common/parallel.cpp
  image/geometry.cpp
  image/level_expander.cpp
  image/planner.cpp
  image/preprocess.cpp
  image/presets.cpp
  image/renderer.cpp
  image/restore.cpp
  image/settings.cpp
  image/tables.cpp
  mask/letterbox_mask.cpp
  mask/targets.cpp
  voxel/planner.cpp
  voxel/presets.cpp
  voxel/voxelize.cpp)
target_include_directories(tensorprep_core PUBLIC include)
target_link_libraries(tensorprep_core PUBLIC tensorprep_kernels PRIVATE TBB::tbb)
tensorprep_may_include(lib/include tensorprep)
tensorprep_may_include(lib/common tensorprep/error)
foreach(job image voxel mask)
  tensorprep_may_include(lib/${job} lib/common kernels tensorprep)
endforeach()

# What other programs link. It holds the CUDA runtime and names its own dependencies, so they need neither's headers.
add_library(tensorprep SHARED $<TARGET_OBJECTS:tensorprep_core>)
add_library(tensorprep::tensorprep ALIAS tensorprep)
target_compile_features(tensorprep PUBLIC cxx_std_20)
target_include_directories(tensorprep INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/kernels/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(tensorprep PRIVATE tensorprep_kernels TBB::tbb)
target_link_options(tensorprep PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/public_symbols.map")
set_target_properties(tensorprep PROPERTIES LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT TENSORPREP_PROGRAM)
  return()
endif()

# File formats. They know no jobs.
add_library(tensorprep_io STATIC
  io/cloud/cloud_file.cpp
  io/cloud/columns.cpp
  io/cloud/pcd.cpp
  io/cloud/ply.cpp
  io/cloud/point_layout.cpp
  io/cloud/value_range.cpp
  io/coco/coco_file.cpp
  io/coco/json_pieces.cpp
  io/coco/segmentation.cpp
  io/file/atomic_file.cpp
  io/file/descriptor.cpp
  io/file/file_kind.cpp
  io/file/module.cpp
  io/file/read_file.cpp
  io/file/spool.cpp
  io/file/walk_folder.cpp
  io/image/array_image.cpp
  io/image/bmp.cpp
  io/image/bmp_runs.cpp
  io/image/deflate_block.cpp
  io/image/exif.cpp
  io/image/gif.cpp
  io/image/gif_lzw.cpp
  io/image/image_file.cpp
  io/image/jpeg.cpp
  io/image/jpeg_decoder.cpp
  io/image/jpeg_plan.cpp
  io/image/orientation.cpp
  io/image/png.cpp
  io/image/png_chunks.cpp
  io/image/png_writer.cpp
  io/image/pnm.cpp
  io/image/run_deflate.cpp
  io/image/tga.cpp
  io/image/tiff.cpp
  io/image/tiff_decoder.cpp
  io/image/tiff_samples.cpp
  io/image/tiff_tags.cpp
  io/image/webp.cpp
  io/tensor/array.cpp
  io/tensor/container.cpp
  io/tensor/npy.cpp
  io/tensor/npz_container.cpp
  io/tensor/npz_reader.cpp
  io/tensor/safetensors_container.cpp
  io/tensor/safetensors_reader.cpp
  io/tensor/stored_array.cpp
  io/tensor/tensor_writer.cpp
  io/text/json_document.cpp
  io/text/json_writer.cpp
  io/text/text.cpp)
target_link_libraries(tensorprep_io
  PUBLIC tensorprep_core FastFloat::fast_float nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::deflate
  PRIVATE JPEG::JPEG PkgConfig::lzf PkgConfig::spng PkgConfig::stb PkgConfig::tiff PkgConfig::webp
          ZLIB::ZLIB ${CMAKE_DL_LIBS})
tensorprep_may_include(lib/io lib/common lib/modules/interface kernels/common kernels/jpeg/plan kernels/mask/shapes tensorprep)

# The one pipeline, and the jobs that run in it.
add_library(tensorprep_batch STATIC
  batch/destination.cpp
  batch/device_picker.cpp
  batch/folder_output.cpp
  batch/gpu_lanes.cpp
  batch/input_stamp.cpp
  batch/inputs.cpp
  batch/known_records.cpp
  batch/ledger.cpp
  batch/ledger_files.cpp
  batch/manifest.cpp
  batch/path_sets.cpp
  batch/picture_guard.cpp
  batch/pipeline.cpp
  batch/run.cpp
  batch/schedule.cpp
  batch/shards.cpp
  batch/signals.cpp
  batch/stack_output.cpp
  jobs/annotation_job.cpp
  jobs/annotation_source.cpp
  jobs/class_table.cpp
  jobs/cloud_checks.cpp
  jobs/hugging_face.cpp
  jobs/image_job.cpp
  jobs/mask_job.cpp
  jobs/polygon_extent.cpp
  jobs/target_job.cpp
  jobs/voxel_job.cpp)
target_link_libraries(tensorprep_batch PUBLIC tensorprep_io)
tensorprep_may_include(lib/batch lib/common lib/io kernels/runtime)
tensorprep_may_include(lib/jobs lib/batch lib/common lib/image lib/io lib/mask lib/voxel kernels tensorprep)

# Looking at results.
add_library(tensorprep_inspect STATIC
  inspect/causes.cpp
  inspect/compare.cpp
  inspect/contact_sheet.cpp
  inspect/describe.cpp
  inspect/describe_annotations.cpp
  inspect/describe_cloud.cpp
  inspect/difference.cpp
  inspect/difference_picture.cpp
  inspect/digest.cpp
  inspect/manifest_index.cpp
  inspect/match.cpp
  inspect/match_geometry.cpp
  inspect/match_values.cpp
  inspect/planes.cpp
  inspect/preview.cpp
  inspect/result_file.cpp
  inspect/row_order.cpp
  inspect/statistics.cpp
  inspect/voxel_picture.cpp)
target_link_libraries(tensorprep_inspect PUBLIC tensorprep_batch PRIVATE PkgConfig::nettle)
tensorprep_compile_quickly(tensorprep_batch tensorprep_inspect)
tensorprep_may_include(lib/inspect lib kernels tensorprep)

# Modules lie at the same place relative to the program in the build tree and once installed.
file(RELATIVE_PATH module_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/tensorprep")
set_source_files_properties(io/file/module.cpp PROPERTIES COMPILE_DEFINITIONS "TENSORPREP_MODULE_FOLDER=\"${module_folder}\"")
if(TENSORPREP_MODULES)
  add_subdirectory(modules)
endif()
