#include "kernels/voxel/segmentation.hpp"
#include "lib/common/require.hpp"
#include "lib/recipes/voxel/cloud_task.hpp"
#include "lib/recipes/voxel/planner.hpp"

namespace tensorprep {

double CloudTask::gpu_saving(const TaskTimes& times) const {
  // Points and voxels each cross memory once more, at about the rate at which the file was read.
  const auto points = static_cast<double>(read_count() * plan_.point_values * sizeof(float) + 1);
  return times.run - kGpuSecondsPerTask -
         times.load * (1 + static_cast<double>(result.arrays[0].info.bytes()) / points);
}

void CloudTask::run_on_gpu(std::span<CloudTask* const> tasks, const GpuBatch& batch) {
  Workspace& workspace = batch.workspace;
  const VoxelPlan& plan = tasks.front()->plan_;
  std::vector<CloudWork> clouds;
  std::vector<std::uint32_t*> read_numbers;
  std::size_t max_rows = 0;
  std::size_t points = 0;
  for (const CloudTask* task : tasks) {
    read_numbers.push_back(
        workspace.allocate<std::uint32_t>(task->needs_read_numbers() ? task->read_count() : 0));
    CloudWork cloud = task->cloud_on_gpu(read_numbers.back(), workspace);
    cloud.number_offset = task->room.sample_number - static_cast<std::int32_t>(clouds.size());
    clouds.push_back(cloud);
    max_rows += plan.features == VoxelFeatures::dynamic ? cloud.capacity : task->max_rows_;
    points += cloud.capacity;
  }
  require<DeviceMemoryError>(std::max(points, max_rows) <= INT32_MAX,
                             "the batch has too many points for one launch");
  const VoxelCapacity sizes = capacity_of(plan, max_rows, clouds.size());
  const VoxelBuffers device{{workspace.allocate<std::byte>(sizes.voxels), sizes.voxels},
                            {workspace.allocate<std::int32_t>(sizes.coords), sizes.coords},
                            {workspace.allocate<std::int32_t>(sizes.num_points), sizes.num_points},
                            {workspace.allocate<VoxelCounts>(sizes.counts), sizes.counts}};
  voxelize_cuda(clouds, plan, device, workspace);
  const std::vector<VoxelCounts> counts = batch.download<VoxelCounts>(device.counts);
  for (std::size_t index = 0, row = 0; index < counts.size(); ++index) {
    CloudTask& task = *tasks[index];
    task.take_rows(device, row, counts[index]);
    if (task.recipe_.segments()) {
      const std::span coords = device.coords.subspan(row * plan.coord_columns());
      task.segment_on_gpu(clouds[index], coords, counts[index], read_numbers[index], workspace);
    }
    // Under `dynamic`, the GPU leaves a row for each point that was read.
    row += plan.features == VoxelFeatures::dynamic ? clouds[index].capacity : plan.rows_of(counts[index]);
  }
}

CloudWork CloudTask::cloud_on_gpu(std::uint32_t* read_numbers, Workspace& workspace) const {
  const Scan& scan = points_.scan;
  std::vector<std::span<const std::byte>> files;
  files.reserve(scan.values.size());
  for (const Bytes& values : scan.values) files.push_back(values.as<const std::byte>());
  const std::vector<std::byte*> uploaded = workspace.upload_each(files);
  std::vector<SweepWork> sweeps = scan.sweeps;
  for (std::size_t at = 0; at < sweeps.size(); ++at)
    sweeps[at].points = reinterpret_cast<float*>(uploaded[at]);
  CloudWork cloud = settings_.filters_points()
                        ? merge_sweeps_cuda(sweeps, scan.merge_plan, read_numbers, workspace)
                        : CloudWork{sweeps.front().points, sweeps.front().count};
  cloud.grid = grid_;
  return cloud;
}

void CloudTask::take_rows(const VoxelBuffers& device, std::size_t row, const VoxelCounts& counts) {
  const std::size_t rows = plan_.rows_of(counts);
  result.arrays = recipe_.arrays(rows, read_count());
  device_arrays = {
      device.voxels.subspan(row * plan_.row_bytes(), rows * plan_.row_bytes()),
      std::as_bytes(device.coords.subspan(row * plan_.coord_columns(), rows * plan_.coord_columns()))};
  if (plan_.features != VoxelFeatures::dynamic)
    device_arrays.push_back(std::as_bytes(device.num_points.subspan(row, rows)));
  report(counts);
}

void CloudTask::segment_on_gpu(const CloudWork& cloud, std::span<const std::int32_t> coords,
                               const VoxelCounts& counts, const std::uint32_t* read_numbers,
                               Workspace& workspace) {
  SegmentationWork work{static_cast<std::uint32_t>(read_count()), read_numbers};
  if (settings_.labelling.adds_point_index) {
    work.point_index = workspace.allocate<std::int64_t>(work.read_points);
    device_arrays.push_back(std::as_bytes(std::span(work.point_index, work.read_points)));
  }
  if (settings_.has_labels()) {
    const std::size_t rows = plan_.rows_of(counts);
    work.labels = workspace.upload(points_.scan.labels.as<const std::int32_t>()).data();
    work.voxel_labels = workspace.allocate_zeroed<std::int32_t>(rows);
    device_arrays.push_back(std::as_bytes(std::span(work.voxel_labels, rows)));
  }
  segment_cuda(cloud, plan_, coords.first(std::size_t{1} * counts.voxels * plan_.coord_columns()), work,
               workspace);
}

}  // namespace tensorprep
