#include "lib/jobs/voxel_job.hpp"

#include "kernels/voxel/voxelize.hpp"
#include "lib/batch/inputs.hpp"
#include "lib/common/limits.hpp"
#include "lib/files/read_file.hpp"
#include "lib/jobs/cloud_checks.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "lib/recipes/voxel/presets.hpp"

namespace tensorprep {
namespace {

constexpr std::array<std::string_view, 6> kExtensions{".bin", ".npy", ".pcd", ".ply", ".las", ".laz"};
constexpr auto kUnreadExtensions = std::to_array<std::string_view>(
    {".bag", ".mcap", ".db3", ".pcap", ".e57", ".xyz", ".xyzn", ".xyzrgb", ".pts", ".ptx", ".drc", ".obj",
     ".stl", ".off", ".h5", ".feather", ".tfrecord"});

/// Up to this, room is made for as many voxels as there could be; past it they are counted first.
constexpr double kRoomOnTrust = 1 << 28;

class VoxelJob : public Job {
 public:
  VoxelJob(VoxelJobSettings job_settings, const RunOptions& options, const Destination& destination)
      : settings(std::move(job_settings)),
        plan(plan_voxels(settings.voxel)),
        writes_folder(destination.is_folder),
        streams_values(writes_folder && plan.slots() > 1) {
    require<SettingError>(
        !settings.fits_range || !destination.is_stack,
        "`range` auto gives each cloud its own grid, so clouds cannot be stacked; write to a folder");
    if (destination.is_stack && plan.rows == VoxelRows::packed) plan.rows = VoxelRows::indexed;
    items = find_inputs(options, {kExtensions, kUnreadExtensions}, destination, remarks);
    traits.noun = "cloud";
    for (const ArrayInfo& array : arrays(0)) traits.arrays.push_back(array.name);
  }

  [[nodiscard]] std::unique_ptr<Task> open(std::size_t index) const override;
  void run_on_gpu(const GpuBatch& batch) const override;

  void place_in_stack(Result& result, std::size_t row) const override {
    const std::span<std::int32_t> coords = result.arrays[1].data.as<std::int32_t>();
    for (std::size_t at = 0; plan.rows == VoxelRows::indexed && at < coords.size(); at += 4)
      coords[at] = static_cast<std::int32_t>(row);
  }

  [[nodiscard]] std::string describe_tally(Tally tally) const override {
    return fmt::format("{} of {} points kept", tally[0], tally[1]);
  }

  /// One cloud's arrays: those of `VoxelBuffers`, then any others.
  [[nodiscard]] std::vector<ArrayInfo> arrays(std::int64_t rows) const {
    const bool dynamic = plan.features == VoxelFeatures::dynamic;
    std::vector<ArrayInfo> infos{
        {dynamic ? "points" : "voxels", element_of(plan.dtype), {rows, plan.slots(), plan.columns()}},
        {"coords", Element::i32, {rows, plan.coord_columns()}}};
    if (dynamic || plan.features == VoxelFeatures::mean) infos[0].shape = {rows, plan.columns()};
    if (!dynamic) infos.push_back({"num_points", Element::i32, {rows}});
    if (plan.rows != VoxelRows::padded) return infos;
    for (ArrayInfo& info : infos) info.shape.insert(info.shape.begin(), 1);
    infos.push_back({"num_voxels", Element::i32, {1}});
    return infos;
  }

  [[nodiscard]] double bytes_of(std::size_t rows) const {
    return static_cast<double>(rows) * static_cast<double>(plan.row_bytes());
  }

  VoxelJobSettings settings;
  VoxelPlan plan;
  bool writes_folder;
  bool streams_values;
};

class CloudTask : public Task {
 public:
  CloudTask(const VoxelJob& job, const std::string& path) : job_(job), path_(path) {}

  [[nodiscard]] std::uint64_t memory() const override {
    // Beside the file: its points as floats, and the tables that group them.
    const std::uint64_t bytes = status_of(path_).value_or(FileStatus{}).size;
    const double voxels = job_.bytes_of(job_.plan.max_rows(bytes / (3 * sizeof(float))));
    return 5 * bytes + static_cast<std::uint64_t>(std::min<double>(voxels, kMaxResultBytes));
  }

  void load() override {
    const VoxelJobSettings& settings = job_.settings;
    values_ = read_points();
    const std::span<const float> values = values_.as<const float>();
    cloud_ = {values.data(), static_cast<std::uint32_t>(values.size() / job_.plan.point_values), nullptr,
              settings.fits_range ? grid_around(values, settings.voxel) : grid_of(settings.voxel)};
    check_cloud_values(cloud_, settings, result.warnings);
    max_rows_ = job_.plan.max_rows(cloud_.capacity);
    if (job_.bytes_of(max_rows_) > kRoomOnTrust)
      max_rows_ = job_.plan.rows_of(group_points_cpu(cloud_, job_.plan).counts);
    check_result_limit(job_.bytes_of(max_rows_));
  }

  void run() override {
    const VoxelPlan& plan = job_.plan;
    const auto groups = std::make_shared<const VoxelGroups>(group_points_cpu(cloud_, plan));
    VoxelCounts counts;
    const VoxelBuffers out = allocate(plan.rows_of(groups->counts), counts);
    if (job_.streams_values) {
      write_voxel_indices_cpu(cloud_, *groups, plan, 0, 0, out);
      result.arrays[0].data = values_;
      result.arrays[0].expand = [&plan, cloud = cloud_, groups](const Bytes& /*points*/,
                                                                const PieceSink& take) {
        stream_voxel_values_cpu(cloud, *groups, plan, take);
      };
    } else {
      write_voxels_cpu(cloud_, *groups, plan, 0, 0, out);
    }
    describe(counts);
  }

  [[nodiscard]] double gpu_saving(const TaskTimes& times) const override {
    // Points and voxels each cross memory once more, at about the rate at which the file was read.
    const auto points = static_cast<double>(values_.size() + 1);
    return times.run - kGpuSecondsPerTask -
           times.load * (1 + static_cast<double>(result.arrays[0].info.bytes()) / points);
  }

  /// Takes the result whose rows begin at `row` of a batch's, and returns their number.
  std::size_t take_rows(const VoxelBuffers& device, std::size_t row, const VoxelCounts& counts) {
    const VoxelPlan& plan = job_.plan;
    const std::size_t rows = plan.rows_of(counts);
    for (ArrayInfo& info : job_.arrays(static_cast<std::int64_t>(rows)))
      result.arrays.push_back({std::move(info), {}});
    device_arrays = {
        device.voxels.subspan(row * plan.row_bytes(), rows * plan.row_bytes()),
        std::as_bytes(device.coords.subspan(row * plan.coord_columns(), rows * plan.coord_columns()))};
    if (result.arrays.size() > 2)
      device_arrays.push_back(std::as_bytes(device.num_points.subspan(row, rows)));
    describe(counts);
    return rows;
  }

  [[nodiscard]] const CloudWork& cloud() const { return cloud_; }
  [[nodiscard]] std::size_t max_rows() const { return max_rows_; }

 private:
  Bytes read_points() {
    const Bytes file = read_file(path_);
    if (job_.writes_folder) result.input_checksum = checksum_of(file.text());
    return read_cloud(file, path_, job_.settings.reading, result.warnings);
  }

  VoxelBuffers allocate(std::size_t rows, VoxelCounts& counts) {
    std::vector<Array>& arrays = result.arrays;
    for (ArrayInfo& info : job_.arrays(static_cast<std::int64_t>(rows)))
      arrays.push_back(arrays.empty() && job_.streams_values ? Array{std::move(info)}
                                                             : allocate_array(std::move(info)));
    return {arrays[0].data.as<std::byte>(),
            arrays[1].data.as<std::int32_t>(),
            arrays.size() > 2 ? arrays[2].data.as<std::int32_t>() : std::span<std::int32_t>(),
            {&counts, 1}};
  }

  void describe(const VoxelCounts& counts) {
    if (job_.plan.rows == VoxelRows::padded)
      result.arrays.back().data = Bytes::copy_of(std::span(&counts.voxels, 1));
    JsonObject& facts = result.facts;
    facts.add("points", counts.points).add("non_finite", counts.non_finite).add("outside", counts.outside);
    facts.add("over_max_points", counts.over_max_points).add("over_max_voxels", counts.over_max_voxels);
    facts.add("kept", counts.kept).add("voxels", counts.voxels);
    if (job_.settings.fits_range) describe_grid();
    result.tally = {counts.kept, counts.points};
    add_warnings(counts);
  }

  void describe_grid() {
    const VoxelGrid& grid = cloud_.grid;
    std::array<float, 6> range{};
    for (int axis = 0; axis < 3; ++axis) {
      range[axis] = grid.min[axis];
      range[3 + axis] = grid.min[axis] + static_cast<float>(grid.cells[axis]) * grid.size[axis];
    }
    result.facts.add("range", range).add("grid", grid.cells);
  }

  void add_warnings(const VoxelCounts& counts) {
    Warnings& warnings = result.warnings;
    if (counts.points == 0) {
      warn(warnings, "it has no points");
    } else if (!job_.settings.grid_was_chosen && counts.outside > counts.points / 4) {
      const Names<VoxelPreset>& presets = voxel_presets();
      warn(warnings,
           "{} of {} points lie outside the default grid, {}; choose `range` auto, a `range`, or a `preset` "
           "from {}",
           counts.outside, counts.points, presets.front().name, list_names(presets));
    } else if (counts.kept == 0) {
      warn(warnings, "none of its {} points lies inside the grid", counts.points);
    }
    const VoxelGrid& grid = cloud_.grid;
    for (int axis = 0; axis < 3; ++axis) {
      constexpr float kFarInCells = 1 << 19;  // From here on, f32 has fewer than 16 steps to a cell.
      if (std::abs(grid.min[axis]) < kFarInCells * grid.size[axis]) continue;
      warn(
          warnings,
          "at {} = {:.0f}, f32 is too coarse for cells of {}; `origin` shifts points before they are rounded",
          "xyz"[axis], grid.min[axis], grid.size[axis]);
      break;
    }
    if (counts.over_max_voxels != 0) {
      warn(warnings, "{} points, all from late in the file, are lost to `max-voxels` {}",
           counts.over_max_voxels, job_.plan.max_voxels);
    }
  }

  const VoxelJob& job_;
  const std::string& path_;
  Bytes values_;
  CloudWork cloud_;
  std::size_t max_rows_ = 0;
};

std::unique_ptr<Task> VoxelJob::open(std::size_t index) const {
  return std::make_unique<CloudTask>(*this, items[index].input);
}

void VoxelJob::run_on_gpu(const GpuBatch& batch) const {
  Workspace& workspace = batch.workspace;
  std::vector<CloudWork> clouds;
  std::size_t max_rows = 0;
  std::size_t points = 0;
  for (const Task* task : batch.tasks) {
    CloudWork& cloud = clouds.emplace_back(static_cast<const CloudTask*>(task)->cloud());
    cloud.points =
        workspace.upload(std::span(cloud.points, std::size_t{cloud.capacity} * plan.point_values)).data();
    max_rows += static_cast<const CloudTask*>(task)->max_rows();
    points += cloud.capacity;
  }
  require<DeviceMemoryError>(std::max(points, max_rows) <= INT32_MAX,
                             "the batch has too many points for one launch");
  const VoxelCapacity room = capacity_of(plan, max_rows, clouds.size());
  const VoxelBuffers device{{workspace.allocate<std::byte>(room.voxels), room.voxels},
                            {workspace.allocate<std::int32_t>(room.coords), room.coords},
                            {workspace.allocate<std::int32_t>(room.num_points), room.num_points},
                            {workspace.allocate<VoxelCounts>(room.counts), room.counts}};
  voxelize_cuda(clouds, plan, device, workspace);
  const std::vector<VoxelCounts> counts = batch.download<VoxelCounts>(device.counts);
  for (std::size_t index = 0, row = 0; index < counts.size(); ++index)
    row += static_cast<CloudTask*>(batch.tasks[index])->take_rows(device, row, counts[index]);
}

}  // namespace

std::unique_ptr<Job> make_voxel_job(const VoxelJobSettings& settings, const RunOptions& options,
                                    const Destination& destination) {
  return std::make_unique<VoxelJob>(settings, options, destination);
}

}  // namespace tensorprep
