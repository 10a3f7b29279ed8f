# The library: settings, plans and the public calls. It knows no files.
add_library(tensorprep_core STATIC
  common/message.cpp
  common/parallel.cpp
  recipes/image/filters.cpp
  recipes/image/geometry.cpp
  recipes/image/level_expander.cpp
  recipes/image/planner.cpp
  recipes/image/preprocess.cpp
  recipes/image/presets.cpp
  recipes/image/regions.cpp
  recipes/image/renderer.cpp
  recipes/image/restore.cpp
  recipes/image/settings.cpp
  recipes/image/tables.cpp
  recipes/mask/letterbox_mask.cpp
  recipes/mask/targets.cpp
  recipes/voxel/planner.cpp
  recipes/voxel/presets.cpp
  recipes/voxel/voxelize.cpp)
target_include_directories(tensorprep_core PUBLIC include)
target_link_libraries(tensorprep_core PUBLIC tensorprep_kernels PRIVATE TBB::tbb)
tensorprep_may_include(lib/include tensorprep)
tensorprep_may_include(lib/common tensorprep/error)
tensorprep_may_include(lib/recipes lib/common kernels tensorprep)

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
  codecs/cloud/cloud_file.cpp
  codecs/cloud/columns.cpp
  codecs/cloud/pcd.cpp
  codecs/cloud/ply.cpp
  codecs/cloud/point_layout.cpp
  codecs/cloud/value_range.cpp
  codecs/file_kind.cpp
  codecs/file_view.cpp
  codecs/image/array_image.cpp
  codecs/image/bmp.cpp
  codecs/image/bmp_runs.cpp
  codecs/image/deflate_block.cpp
  codecs/image/exif.cpp
  codecs/image/gif.cpp
  codecs/image/gif_lzw.cpp
  codecs/image/image_file.cpp
  codecs/image/jpeg.cpp
  codecs/image/jpeg_decoder.cpp
  codecs/image/jpeg_plan.cpp
  codecs/image/orientation.cpp
  codecs/image/png.cpp
  codecs/image/png_chunks.cpp
  codecs/image/png_writer.cpp
  codecs/image/pnm.cpp
  codecs/image/run_deflate.cpp
  codecs/image/tga.cpp
  codecs/image/tiff.cpp
  codecs/image/tiff_decoder.cpp
  codecs/image/tiff_samples.cpp
  codecs/image/tiff_tags.cpp
  codecs/image/webp.cpp
  codecs/labels/coco_file.cpp
  codecs/labels/json_pieces.cpp
  codecs/labels/segmentation.cpp
  codecs/tensor/array.cpp
  codecs/tensor/container.cpp
  codecs/tensor/npy.cpp
  codecs/tensor/npz_container.cpp
  codecs/tensor/safetensors_container.cpp
  files/atomic_file.cpp
  files/descriptor.cpp
  files/module.cpp
  files/read_file.cpp
  files/spool.cpp
  files/walk_folder.cpp
  text/json_document.cpp
  text/json_writer.cpp
  text/text.cpp)
target_link_libraries(tensorprep_io
  PUBLIC tensorprep_core FastFloat::fast_float nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::deflate
  PRIVATE JPEG::JPEG PkgConfig::lzf PkgConfig::spng PkgConfig::stb PkgConfig::tiff PkgConfig::webp
          ZLIB::ZLIB ${CMAKE_DL_LIBS})
tensorprep_may_include(lib/codecs lib/common lib/text lib/files/descriptor lib/files/module lib/modules/interface kernels/common kernels/jpeg/plan kernels/mask/shapes tensorprep)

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
  jobs/voxel_job.cpp
  sinks/tensor_writer.cpp)
target_link_libraries(tensorprep_batch PUBLIC tensorprep_io)
tensorprep_may_include(lib/batch lib/common lib/codecs lib/files lib/text lib/sinks kernels/runtime)
tensorprep_may_include(lib/jobs lib/batch lib/common lib/codecs lib/files lib/text lib/recipes kernels tensorprep)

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
  inspect/readers/npz_reader.cpp
  inspect/readers/safetensors_reader.cpp
  inspect/readers/stored_array.cpp
  inspect/result_file.cpp
  inspect/row_order.cpp
  inspect/statistics.cpp
  inspect/voxel_picture.cpp)
target_link_libraries(tensorprep_inspect PUBLIC tensorprep_batch PRIVATE PkgConfig::nettle ZLIB::ZLIB)
tensorprep_compile_quickly(tensorprep_batch tensorprep_inspect)
tensorprep_may_include(lib/inspect lib kernels tensorprep)

# Modules lie at the same place relative to the program in the build tree and once installed.
file(RELATIVE_PATH module_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/tensorprep")
set_source_files_properties(files/module.cpp PROPERTIES COMPILE_DEFINITIONS "TENSORPREP_MODULE_FOLDER=\"${module_folder}\"")
if(TENSORPREP_MODULES)
  add_subdirectory(modules)
endif()
