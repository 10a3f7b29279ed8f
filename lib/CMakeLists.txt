# The layers, from the bottom up. Each folder may include itself and what is listed; docs/architecture.md explains the order.
set(base lib/common tensorprep)
set(formats ${base} lib/text lib/codecs)
tensorprep_may_include(lib/include tensorprep)
tensorprep_may_include(lib/common tensorprep/error)
tensorprep_may_include(lib/text ${base})
tensorprep_may_include(lib/files ${base} lib/text)
tensorprep_may_include(lib/codecs ${formats} lib/files/descriptor lib/files/module lib/modules/interface
  kernels/common kernels/image/yuv kernels/jpeg/plan kernels/mask/pillow_shapes kernels/mask/runs kernels/mask/shapes)
tensorprep_may_include(lib/recipes ${formats} lib/files/read_file kernels)
tensorprep_may_include(lib/engine ${base} lib/recipes/recipe lib/recipes/result kernels/common kernels/runtime)
tensorprep_may_include(lib/sources ${formats} lib/files)
tensorprep_may_include(lib/sinks ${formats} lib/files lib/recipes kernels/common lib/engine/sink lib/sources/feed lib/sources/listing
  lib/sources/find_inputs)
tensorprep_may_include(lib/runs ${formats} lib/files/paths lib/files/read_file lib/recipes lib/engine lib/sources lib/sinks)
tensorprep_may_include(lib/calls ${formats} lib/files/paths lib/recipes lib/engine lib/sources lib/sinks/manifest lib/sinks/report_json lib/runs kernels/runtime)
tensorprep_may_include(lib/inspect ${formats} lib/files lib/recipes lib/sources lib/sinks kernels)
tensorprep_names_no_flags(lib)

# The calls that take pixels, points and polygons. They need no library of any file format.
add_library(tensorprep_core STATIC
  codecs/cloud/transforms.cpp
  common/message.cpp
  common/parallel.cpp
  recipes/image/filters.cpp
  recipes/image/geometry.cpp
  recipes/image/planner.cpp
  recipes/image/preprocess.cpp
  recipes/image/presets.cpp
  recipes/image/renderer.cpp
  recipes/image/restore.cpp
  recipes/image/settings.cpp
  recipes/image/tables.cpp
  recipes/image/yuv_planes.cpp
  recipes/mask/targets.cpp
  recipes/voxel/merging.cpp
  recipes/voxel/planner.cpp
  recipes/voxel/presets.cpp
  recipes/voxel/voxelize.cpp)
target_include_directories(tensorprep_core PUBLIC include)
target_link_libraries(tensorprep_core PUBLIC tensorprep_kernels PRIVATE TBB::tbb)

# What other programs link. It holds the CUDA runtime and names its own dependencies, so they need neither's headers.
add_library(tensorprep SHARED $<TARGET_OBJECTS:tensorprep_core>)
add_library(tensorprep::tensorprep ALIAS tensorprep)
target_compile_features(tensorprep PUBLIC cxx_std_20)
target_include_directories(tensorprep INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/kernels/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(tensorprep PRIVATE tensorprep_kernels TBB::tbb)
target_link_options(tensorprep PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/public_symbols.map")
set_target_properties(tensorprep PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/public_symbols.map")
set_target_properties(tensorprep PROPERTIES LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(tensorprep PROPERTIES TENSORPREP_ENGINE ${TENSORPREP_ENGINE} EXPORT_PROPERTIES TENSORPREP_ENGINE)
if(NOT TENSORPREP_ENGINE)
  return()
endif()

# File formats, and the plumbing of files and text.
add_library(tensorprep_codecs STATIC
  codecs/cloud/cloud_file.cpp
  codecs/cloud/columns.cpp
  codecs/cloud/intensity.cpp
  codecs/cloud/kitti_calibration.cpp
  codecs/cloud/label_map.cpp
  codecs/cloud/las.cpp
  codecs/cloud/las_header.cpp
  codecs/cloud/las_record.cpp
  codecs/cloud/laz.cpp
  codecs/cloud/nuscenes.cpp
  codecs/cloud/pcd.cpp
  codecs/cloud/picks.cpp
  codecs/cloud/plain_rows.cpp
  codecs/cloud/ply.cpp
  codecs/cloud/point_labels.cpp
  codecs/cloud/point_layout.cpp
  codecs/cloud/point_rows.cpp
  codecs/cloud/sweep_lines.cpp
  codecs/cloud/text_rows.cpp
  codecs/cloud/value_range.cpp
  codecs/file_buffer.cpp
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
  codecs/image/jpeg_progressive.cpp
  codecs/image/jpeg_scans.cpp
  codecs/image/jpeg_unstuff.cpp
  codecs/image/orientation.cpp
  codecs/image/png.cpp
  codecs/image/png_chunks.cpp
  codecs/image/png_pixels.cpp
  codecs/image/png_unfilter.cpp
  codecs/image/png_writer.cpp
  codecs/image/pnm.cpp
  codecs/image/run_deflate.cpp
  codecs/image/tga.cpp
  codecs/image/tiff.cpp
  codecs/image/tiff_decoder.cpp
  codecs/image/tiff_samples.cpp
  codecs/image/tiff_tags.cpp
  codecs/image/video_frame.cpp
  codecs/image/webp.cpp
  codecs/labels/class_names.cpp
  codecs/labels/coco_file.cpp
  codecs/labels/drawing_files.cpp
  codecs/labels/json_pieces.cpp
  codecs/labels/json_rows.cpp
  codecs/labels/json_scan.cpp
  codecs/labels/label_file.cpp
  codecs/labels/labelme_shape.cpp
  codecs/labels/segment_picture.cpp
  codecs/labels/segmentation.cpp
  codecs/labels/yolo_file.cpp
  codecs/tensor/array.cpp
  codecs/tensor/container.cpp
  codecs/tensor/npy.cpp
  codecs/tensor/npz_container.cpp
  codecs/tensor/safetensors_container.cpp
  files/atomic_file.cpp
  files/descriptor.cpp
  files/input_stream.cpp
  files/module.cpp
  files/module_program.cpp
  files/paths.cpp
  files/read_file.cpp
  files/spool.cpp
  files/tar.cpp
  files/walk_folder.cpp
  text/json_document.cpp
  text/json_writer.cpp
  text/text.cpp
  text/yaml_document.cpp)
target_link_libraries(tensorprep_codecs
  PUBLIC tensorprep_core FastFloat::fast_float nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::deflate PkgConfig::isal
  PRIVATE JPEG::JPEG PkgConfig::lzf PkgConfig::spng PkgConfig::yaml ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(tensorprep_codecs SYSTEM PRIVATE ${archive_INCLUDE_DIRS} ${stb_INCLUDE_DIRS} ${tiff_INCLUDE_DIRS} ${webp_INCLUDE_DIRS})

# The engine, with the sources and recipes that it runs.
add_library(tensorprep_engine STATIC
  common/machine.cpp
  engine/batch_maker.cpp
  engine/batch_sink.cpp
  engine/device_picker.cpp
  engine/engine.cpp
  engine/gpu_lanes.cpp
  engine/padding.cpp
  engine/pipeline.cpp
  engine/room.cpp
  engine/route_race.cpp
  engine/schedule.cpp
  engine/tensor_pool.cpp
  engine/workers.cpp
  recipes/array_part.cpp
  recipes/catalogue.cpp
  recipes/image/array_picture.cpp
  recipes/image/augmentation.cpp
  recipes/image/frame_table.cpp
  recipes/image/geometry_table.cpp
  recipes/image/image_recipe.cpp
  recipes/image/image_table.cpp
  recipes/image/level_expander.cpp
  recipes/image/plan_renderer.cpp
  recipes/image/recipe_settings.cpp
  recipes/image/regions.cpp
  recipes/image/row_maker.cpp
  recipes/image/row_table.cpp
  recipes/image/side_arrays.cpp
  recipes/image/size_rules.cpp
  recipes/image/slices.cpp
  recipes/image/starting_points.cpp
  recipes/image/tensor_plan.cpp
  recipes/image/tile_grids.cpp
  recipes/image/views.cpp
  recipes/mask/class_table.cpp
  recipes/mask/class_values.cpp
  recipes/mask/geometry_settings.cpp
  recipes/mask/mask_recipe.cpp
  recipes/mask/mask_rows.cpp
  recipes/mask/mask_table.cpp
  recipes/mask/mask_task.cpp
  recipes/mask/object_files.cpp
  recipes/mask/object_picker.cpp
  recipes/mask/paired_picture.cpp
  recipes/mask/polygon_extent.cpp
  recipes/mask/scene_painter.cpp
  recipes/mask/scene_task.cpp
  recipes/mask/target_recipes.cpp
  recipes/mask/ultralytics_masks.cpp
  recipes/model/class_steps.cpp
  recipes/model/hugging_face.cpp
  recipes/model/model_files.cpp
  recipes/model/openpcdet.cpp
  recipes/model/openpcdet_files.cpp
  recipes/model/processor_classes.cpp
  recipes/model/processor_steps.cpp
  recipes/model/timm.cpp
  recipes/model/translation.cpp
  recipes/model/vision_classes.cpp
  recipes/model/vision_language_classes.cpp
  recipes/rule_call.cpp
  recipes/setting.cpp
  recipes/setting_kinds.cpp
  recipes/voxel/cloud_checks.cpp
  recipes/voxel/cloud_task.cpp
  recipes/voxel/cloud_task_gpu.cpp
  recipes/voxel/model_setting.cpp
  recipes/voxel/point_settings.cpp
  recipes/voxel/scan.cpp
  recipes/voxel/scan_settings.cpp
  recipes/voxel/voxel_arrays.cpp
  recipes/voxel/voxel_recipe.cpp
  recipes/voxel/voxel_table.cpp
  sources/annotation_file.cpp
  sources/annotation_listing.cpp
  sources/archive_members.cpp
  sources/box_file.cpp
  sources/class_numbers.cpp
  sources/feed.cpp
  sources/file_listing.cpp
  sources/file_part.cpp
  sources/find_inputs.cpp
  sources/frames.cpp
  sources/given_boxes.cpp
  sources/input_stamp.cpp
  sources/item.cpp
  sources/label_survey.cpp
  sources/list_source.cpp
  sources/memory_part.cpp
  sources/picture_finder.cpp
  sources/picture_pairing.cpp
  sources/scan_pairing.cpp
  sources/sweep_listing.cpp)
target_link_libraries(tensorprep_engine PUBLIC tensorprep_codecs Threads::Threads)
target_sources(tensorprep PRIVATE $<TARGET_OBJECTS:tensorprep_engine>)
target_link_libraries(tensorprep PRIVATE tensorprep_codecs)

# Modules lie at the same place relative to the program and the library, in the build tree and once installed.
file(RELATIVE_PATH module_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/tensorprep")
set_source_files_properties(files/module.cpp PROPERTIES COMPILE_DEFINITIONS "TENSORPREP_MODULE_FOLDER=\"${module_folder}\"")
# The flag changes no value. Without it, GCC does not vectorise the loops that choose between two weights.
set_source_files_properties(recipes/image/tables.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
add_subdirectory(modules)
set_target_properties(tensorprep PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${module_folder}/..")
if(NOT TENSORPREP_PROGRAM)
  return()
endif()

# Runs from files to files.
add_library(tensorprep_runs STATIC
  runs/config_file.cpp
  runs/image_corrections.cpp
  runs/image_job.cpp
  runs/mask_job.cpp
  runs/mask_work.cpp
  runs/padded_shape.cpp
  runs/run.cpp
  runs/target_rows.cpp
  runs/target_stack.cpp
  runs/totals.cpp
  runs/voxel_job.cpp
  sinks/archive_sink.cpp
  sinks/archive_writer.cpp
  sinks/destination.cpp
  sinks/folder_sink.cpp
  sinks/known_records.cpp
  sinks/ledger.cpp
  sinks/ledger_files.cpp
  sinks/manifest.cpp
  sinks/older_frames.cpp
  sinks/output_guard.cpp
  sinks/output_names.cpp
  sinks/pack_sink.cpp
  sinks/path_sets.cpp
  sinks/picture_guard.cpp
  sinks/report_json.cpp
  sinks/resuming.cpp
  sinks/shards.cpp
  sinks/stack_sink.cpp
  sinks/stored_settings.cpp
  sinks/tensor_writer.cpp)
target_link_libraries(tensorprep_runs PUBLIC tensorprep_engine PRIVATE PkgConfig::toml)

# Calls from paths and memory to tensors in memory. Only the Python module makes them.
add_library(tensorprep_calls STATIC EXCLUDE_FROM_ALL
  calls/call.cpp
  calls/data_set.cpp
  calls/paired_masks.cpp
  calls/settled_job.cpp)
target_link_libraries(tensorprep_calls PUBLIC tensorprep_runs)

# Looking at results.
add_library(tensorprep_inspect STATIC
  inspect/causes.cpp
  inspect/class_counts.cpp
  inspect/cloud_picture.cpp
  inspect/compare.cpp
  inspect/contact_sheet.cpp
  inspect/describe.cpp
  inspect/describe_annotations.cpp
  inspect/describe_classes.cpp
  inspect/describe_cloud.cpp
  inspect/difference.cpp
  inspect/difference_picture.cpp
  inspect/digest.cpp
  inspect/distinct_colours.cpp
  inspect/drawing.cpp
  inspect/lettering.cpp
  inspect/manifest_index.cpp
  inspect/mask_file.cpp
  inspect/mask_painter.cpp
  inspect/mask_placement.cpp
  inspect/match.cpp
  inspect/match_geometry.cpp
  inspect/match_layouts.cpp
  inspect/match_settings.cpp
  inspect/match_values.cpp
  inspect/overlay.cpp
  inspect/picture_set.cpp
  inspect/placement_judge.cpp
  inspect/planes.cpp
  inspect/preview.cpp
  inspect/readers/archive_reader.cpp
  inspect/readers/npz_reader.cpp
  inspect/readers/safetensors_reader.cpp
  inspect/readers/stored_array.cpp
  inspect/region_picture.cpp
  inspect/result_file.cpp
  inspect/rgb_picture.cpp
  inspect/row_order.cpp
  inspect/statistics.cpp
  inspect/voxel_picture.cpp)
target_include_directories(tensorprep_inspect SYSTEM PRIVATE ${stb_INCLUDE_DIRS})
target_link_libraries(tensorprep_inspect PUBLIC tensorprep_runs PRIVATE PkgConfig::nettle ZLIB::ZLIB)
tensorprep_compile_quickly(tensorprep_engine tensorprep_runs tensorprep_inspect)
tensorprep_precompile_headers(tensorprep_core tensorprep_codecs)
tensorprep_compile_by_folder(tensorprep_codecs tensorprep_engine tensorprep_runs tensorprep_inspect)
