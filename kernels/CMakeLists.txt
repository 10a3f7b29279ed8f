add_library(tensorprep_kernels STATIC
  common/strided_cpu.cpp
  image/mirror_cpu.cpp
  image/render_cpu.cpp
  image/restore_cpu.cpp
  jpeg/decode_cpu.cpp
  mask/bit_rows.cpp
  mask/masks_cpu.cpp
  mask/pillow_ring.cpp
  mask/pillow_shapes.cpp
  mask/rasterizer.cpp
  mask/row_filler.cpp
  mask/runs.cpp
  mask/shapes.cpp
  voxel/group_cpu.cpp
  voxel/merge_cpu.cpp
  voxel/segmentation_cpu.cpp
  voxel/sort_cpu.cpp
  voxel/write_cpu.cpp)
# The flag changes no value. Without it, GCC does not vectorise the filters' comparisons.
set_source_files_properties(voxel/merge_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
if(TENSORPREP_SANITIZE)
  # With a check on every pointer of these inlined loops, compiling takes many minutes.
  set_source_files_properties(image/render_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow,null,alignment,fuzzer-no-link)
  set_source_files_properties(jpeg/decode_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow,null,alignment)
endif()
target_include_directories(tensorprep_kernels PUBLIC include "${PROJECT_SOURCE_DIR}")
target_link_libraries(tensorprep_kernels PUBLIC fmt::fmt hwy::hwy)
tensorprep_may_include(kernels tensorprep/dtype tensorprep/error tensorprep/rect tensorprep/stream tensorprep/views)

if(TENSORPREP_HAS_CUDA)
  target_sources(tensorprep_kernels PRIVATE
    common/strided_cuda.cu
    image/mirror_cuda.cu
    image/render_cuda.cu
    image/restore_cuda.cu
    jpeg/decode_cuda.cu
    jpeg/find_blocks_cuda.cu
    mask/paint_cuda.cu
    mask/targets_cuda.cu
    runtime/device.cpp
    runtime/download_ring.cpp
    runtime/pinned.cpp
    runtime/profiler_range.cpp
    runtime/small_copy.cu
    runtime/workspace.cpp
    voxel/group_hash_cuda.cu
    voxel/group_sort_cuda.cu
    voxel/merge_cuda.cu
    voxel/segmentation_cuda.cu
    voxel/write_cuda.cu)
  target_link_libraries(tensorprep_kernels PUBLIC CUDA::cudart_static)
else()
  target_sources(tensorprep_kernels PRIVATE runtime/without_cuda.cpp)
endif()
