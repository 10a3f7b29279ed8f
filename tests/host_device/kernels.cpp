// The host device's kernels. Each checks where its memory lies, and enqueues the CPU's kernel with copies of
// whatever a CUDA kernel would have uploaded.

#include "kernels/common/strided.hpp"
#include "kernels/image/mirror.hpp"
#include "kernels/image/render.hpp"
#include "kernels/image/restore.hpp"
#include "kernels/jpeg/decode.hpp"
#include "kernels/mask/masks.hpp"
#include "kernels/voxel/merge.hpp"
#include "kernels/voxel/segmentation.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "tests/host_device/host_device.hpp"

namespace tensorprep {

using test::expect_on_device;
using test::launch;

namespace {

template <class T>
void expect_on_device(std::span<T> values, Stream stream) {
  test::expect_on_device(values.data(), values.size_bytes(), stream);
}

void expect_on_device(const ShapesView& shapes, Stream stream) {
  expect_on_device(shapes.polygons.coordinates, stream);
  expect_on_device(shapes.polygons.ring_starts, stream);
  expect_on_device(shapes.polygons.object_starts, stream);
  expect_on_device(shapes.toggles, stream);
}

/// The CPU's decoder finishes whole MCUs, and a GPU only the pixels that are wanted.
void spoil_outside(const Rect& wanted, const ImageHeader& header, const Bytes& pixels) {
  const std::size_t pixel_bytes = pixels.size() / header.pixel_count();
  const std::size_t row_bytes = header.stored.width * pixel_bytes;
  std::uint8_t* spoilt_from = pixels.data();
  for (int y = wanted.top; y < wanted.top + wanted.height; ++y) {
    std::uint8_t* const kept = pixels.data() + y * row_bytes + wanted.left * pixel_bytes;
    std::fill(spoilt_from, kept, 0xcd);
    spoilt_from = kept + wanted.width * pixel_bytes;
  }
  std::fill(spoilt_from, pixels.data() + pixels.size(), 0xcd);
}

/// The cloud's points that are in use. Only a kernel may ask.
CloudWork counted(CloudWork cloud) {
  if (cloud.device_count != nullptr)
    cloud.capacity = std::min<std::uint32_t>(*cloud.device_count, cloud.capacity);
  return cloud;
}

}  // namespace

DecodedJpegs decode_jpegs_cuda(std::span<const JpegWork> batch, Workspace& workspace) {
  auto* declined = workspace.allocate<std::uint32_t>(batch.size());
  DecodedJpegs decoded{.declined = declined};
  for (const auto& [plan, wanted] : batch) {
    const bool is_gray = plan->frame.components == 1;
    const ImageHeader header{plan->frame.stored, plan->frame.orientation,
                             is_gray ? PixelFormat::gray : PixelFormat::rgba};
    const std::size_t bytes = header.pixel_count() * (is_gray ? 1 : 4);
    auto* pixels = workspace.allocate<std::uint8_t>(bytes);
    decoded.pictures.push_back({pixels, bytes, header.size(), header.format, 0, Memory::device});
    ++test::host_device().decoded_jpegs;
    launch(workspace.stream(), [jpeg = *plan, window = wanted, header, pixels, bytes, verdict = declined++] {
      const Bytes stored(bytes);
      *verdict = decode_jpeg_cpu(jpeg, stored.data(), window) ? 0 : 1;
      spoil_outside(window, header, stored);
      if (*verdict == 0) std::copy_n(upright_pixels(stored, header).data(), bytes, pixels);
    });
  }
  return decoded;
}

ImageLaunch prepare_images_cuda(std::span<const ImageWork> batch, const Encoding& encoding,
                                Workspace& workspace) {
  std::vector<std::pair<ImageWork, ImagePlan>> copies;
  for (const ImageWork& work : batch) {
    const std::size_t values =
        std::size_t{1} * work.plan->canvas.width * work.plan->canvas.height * encoding.channels;
    expect_on_device(work.source.data, work.source.bytes, workspace.stream());
    expect_on_device(work.out, values * size_of(encoding.dtype), workspace.stream());
    if (work.yuv) {
      for (const std::uint8_t* plane : {work.yuv->luma, work.yuv->u, work.yuv->v})
        expect_on_device(plane, 1, workspace.stream());
    }
    copies.emplace_back(work, *work.plan);
  }
  return [copies, encoding](Stream stream) {
    launch(stream, [copies, encoding] {
      for (const auto& [work, plan] : copies)
        render_image_cpu({work.source, &plan, work.out, work.yuv}, encoding);
    });
  };
}

void mirror_rows_cuda(std::span<const MirrorWork> batch, Workspace& workspace) {
  for (const MirrorWork& work : batch) {
    expect_on_device(work.data, work.rows * work.width * work.pixel_bytes, workspace.stream());
    launch(workspace.stream(), [work] { mirror_rows_cpu(work); });
  }
}

void pack_array_cuda(const StridedArray& array, std::uint8_t* out, Stream stream) {
  expect_on_device(array.data, array.element_bytes, stream);
  expect_on_device(out, array.lengths[0] * array.packed_row_bytes(), stream);
  launch(stream, [=] { pack_array_cpu(array, out); });
}

void restore_cuda(const RestorePlan& plan, Stream stream) {
  launch(stream, [plan] { restore_rows_cpu(plan, 0, plan.rows); });
}

void voxelize_cuda(std::span<const CloudWork> clouds, const VoxelPlan& plan, const VoxelBuffers& out,
                   Workspace& workspace) {
  for (const CloudWork& cloud : clouds)
    expect_on_device(std::span(cloud.points, std::size_t{cloud.capacity} * plan.point_values),
                     workspace.stream());
  expect_on_device(out.voxels, workspace.stream());
  expect_on_device(out.coords, workspace.stream());
  launch(workspace.stream(), [copies = std::vector(clouds.begin(), clouds.end()), plan, out] {
    std::size_t first_row = 0;
    for (int index = 0; const CloudWork& given : copies) {
      const CloudWork cloud = counted(given);
      const VoxelGroups groups = group_points_cpu(cloud, plan);
      const std::size_t rows = plan.rows_of(groups.counts);
      write_voxels_cpu(cloud, groups, plan, index++, first_row, out);
      for (std::size_t row = first_row; plan.rows == VoxelRows::indexed && row < first_row + rows; ++row)
        out.coords[row * plan.coord_columns()] += cloud.number_offset;
      first_row += plan.features == VoxelFeatures::dynamic ? given.capacity : rows;
    }
  });
}

CloudWork merge_sweeps_cuda(std::span<const SweepWork> sweeps, const MergePlan& plan,
                            std::uint32_t* read_numbers, Workspace& workspace) {
  const std::size_t points = points_of(sweeps);
  for (const SweepWork& sweep : sweeps)
    expect_on_device(std::span(sweep.points, std::size_t{sweep.count} * plan.sweep_values),
                     workspace.stream());
  expect_on_device(std::span(read_numbers, read_numbers == nullptr ? 0 : points), workspace.stream());
  auto* const merged = workspace.allocate<float>(points * plan.point_values);
  auto* const count = workspace.allocate<std::int32_t>(1);
  launch(workspace.stream(), [=, copies = std::vector(sweeps.begin(), sweeps.end())] {
    *count = static_cast<std::int32_t>(merge_sweeps_cpu(copies, plan, merged, read_numbers));
  });
  return {merged, static_cast<std::uint32_t>(points), count};
}

void voxelize_sweeps_cuda(std::span<const SweepWork> sweeps, const MergePlan& merge_plan,
                          const VoxelGrid& grid, const VoxelPlan& plan, const VoxelBuffers& out,
                          Workspace& workspace) {
  CloudWork cloud = merge_sweeps_cuda(sweeps, merge_plan, nullptr, workspace);
  cloud.grid = grid;
  voxelize_cuda({&cloud, 1}, plan, out, workspace);
}

void segment_cuda(const CloudWork& cloud, const VoxelPlan& plan, std::span<const std::int32_t> coords,
                  const SegmentationWork& work, Workspace& workspace) {
  const auto expect_if_given = [&](auto* values, std::size_t count) {
    expect_on_device(std::span(values, values == nullptr ? 0 : count), workspace.stream());
  };
  expect_on_device(coords, workspace.stream());
  expect_if_given(work.labels, work.read_points);
  expect_if_given(work.point_index, work.read_points);
  expect_if_given(work.voxel_labels, coords.size() / plan.coord_columns());
  launch(workspace.stream(), [cloud, uncapped = plan, work]() mutable {
    uncapped.max_points = kNoCap;
    segment_cpu(group_points_cpu(counted(cloud), uncapped), work);
  });
}

void paint_scenes_cuda(const ShapesView& shapes, std::span<const Layer> layers, std::span<const Scene> scenes,
                       const PaintPlan& plan, LayerResult* results, Workspace& workspace) {
  expect_on_device(shapes, workspace.stream());
  expect_on_device(std::span(results, layers.size()), workspace.stream());
  launch(workspace.stream(),
         [=, all_layers = workspace.upload(layers), all_scenes = workspace.upload(scenes)] {
           for (const Scene& scene : all_scenes)
             paint_scene_cpu(shapes, all_layers, scene, plan, {results, all_layers.size()});
         });
}

void draw_targets_cuda(const ShapesView& shapes, const BoxesView& boxes, const TargetPlan& plan, float* out,
                       Workspace& workspace) {
  const auto count = static_cast<std::uint32_t>(boxes.corners.size() / 4);
  expect_on_device(shapes, workspace.stream());
  expect_on_device(boxes.corners, workspace.stream());
  expect_on_device(std::span(out, std::size_t{count} * plan.size * plan.size), workspace.stream());
  launch(workspace.stream(), [=] { draw_targets_cpu(shapes, boxes, {0, count}, plan, out); });
}

}  // namespace tensorprep
