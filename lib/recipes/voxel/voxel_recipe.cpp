#include "lib/recipes/voxel/voxel_recipe.hpp"

#include <mutex>

#include "kernels/voxel/segmentation.hpp"
#include "lib/common/limits.hpp"
#include "lib/recipes/voxel/cloud_checks.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "lib/recipes/voxel/scan.hpp"
#include "lib/recipes/voxel/voxel_arrays.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kCoordsArray = 1;

/// Up to this many bytes, room is made for as many voxels as there could be. Past it they are counted first.
constexpr double kMaxUncountedBytes = 1 << 28;

class VoxelRecipe : public Recipe {
 public:
  explicit VoxelRecipe(VoxelRecipeSettings given)
      : settings(std::move(given)), voxel_plan(voxel_plan_of(settings)) {
    for (const Array& array : arrays(0, 0)) layout.arrays.push_back(array.info.name);
    if (voxel_plan.rows == VoxelRows::indexed) layout.numbered_array = kCoordsArray;
  }

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const override;

  [[nodiscard]] std::vector<Array> arrays(std::size_t rows, std::size_t read_points) const {
    return voxel_arrays(settings, voxel_plan, rows, read_points);
  }

  [[nodiscard]] double bytes_of(std::size_t rows) const {
    return static_cast<double>(rows) * static_cast<double>(voxel_plan.row_bytes());
  }

  [[nodiscard]] bool segments() const { return settings.labelling.adds_point_index || settings.has_labels(); }

  VoxelRecipeSettings settings;
  VoxelPlan voxel_plan;
  /// Held while a plan has to read a large cloud, for which no memory has been reserved yet.
  mutable std::mutex counting_mutex;
};

class CloudTask : public Task {
 public:
  CloudTask(const VoxelRecipe& recipe, const Sample& sample, const Planning& planning)
      : recipe_(recipe),
        settings_(recipe.settings),
        plan_(recipe.voxel_plan),
        reader_(sample, recipe.settings),
        defers_values_(planning.may_defer_values && plan_.slots() > 1) {
    require(sample.regions.empty(), "a point cloud has no regions");
    if (reader_.file_bytes() > planning.max_eager_bytes) {
      max_points_ = reader_.max_points();
      if (planning.needs_shapes) plan_rows();
    } else if (planning.needs_shapes) {
      read_points();
    }
  }

  [[nodiscard]] std::uint64_t memory() const override {
    // Beside the file there are its points as floats, and the tables that group them. A compressed file is
    // smaller than its points.
    const std::uint64_t bytes =
        std::max<std::uint64_t>(reader_.file_bytes(), max_points_.value_or(0) * 3 * sizeof(float));
    const double voxels = recipe_.bytes_of(plan_.max_rows(bytes / (3 * sizeof(float))));
    return 5 * bytes + static_cast<std::uint64_t>(std::min<double>(voxels, kMaxResultBytes));
  }

  void load() override {
    if (!points_.scan.sweeps.empty()) return;
    const bool was_planned = !result.arrays.empty();
    const std::size_t planned_rows = max_rows_;
    read_points();
    require(!was_planned || (max_rows_ <= planned_rows && read_count() <= max_points_),
            "it changed during the run");
  }

  void run() override {
    const CloudWork cloud = cloud_on_host();
    const std::shared_ptr<VoxelGroups> groups = groups_on_host();
    points_.groups.reset();
    std::vector<Array>& arrays = result.arrays = recipe_.arrays(plan_.rows_of(groups->counts), read_count());
    for (Array& array : std::span(arrays).subspan(defers_values_ ? 1 : 0)) array = allocate_array(array.info);
    if (recipe_.segments()) segment_on_host(*groups);
    VoxelCounts counts;
    const VoxelBuffers out{arrays[0].data.as<std::byte>(),
                           values_named<std::int32_t>(arrays, kCoords),
                           values_named<std::int32_t>(arrays, kNumPoints),
                           {&counts, 1}};
    if (defers_values_) {
      write_voxel_indices_cpu(cloud, *groups, plan_, 0, 0, out);
      arrays[0].data = points_.merged;
      arrays[0].expand = [&plan = plan_, cloud, groups](const Bytes& /*points*/, const PieceSink& take) {
        stream_voxel_values_cpu(cloud, *groups, plan, take);
      };
    } else {
      write_voxels_cpu(cloud, *groups, plan_, 0, 0, out);
    }
    if (recipe_.layout.numbered_array && room.sample_number != 0)
      set_first_column(arrays[kCoordsArray], room.sample_number);
    report(counts);
  }

  void join(GpuBatch& batch) override { batch.add(*this); }

  [[nodiscard]] double gpu_saving(const TaskTimes& times) const override {
    // Points and voxels each cross memory once more, at about the rate at which the file was read.
    const auto points = static_cast<double>(read_count() * plan_.point_values * sizeof(float) + 1);
    return times.run - kGpuSecondsPerTask -
           times.load * (1 + static_cast<double>(result.arrays[0].info.bytes()) / points);
  }

  static void run_on_gpu(std::span<CloudTask* const> tasks, const GpuBatch& batch) {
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

 private:
  /// What the task holds from `load` on. The parts after `scan` are made when the host first needs them.
  struct Points {
    Scan scan;
    Bytes merged;
    std::optional<std::uint32_t> merged_count;
    Bytes read_numbers;
    std::shared_ptr<VoxelGroups> groups;
  };

  [[nodiscard]] std::size_t read_count() const { return points_of(points_.scan.sweeps); }
  [[nodiscard]] bool needs_read_numbers() const { return settings_.filters_points() && recipe_.segments(); }

  /// Gives the arrays the most rows that they could have, without keeping any points.
  void plan_rows() {
    if (max_points_ && recipe_.bytes_of(plan_.max_rows(*max_points_)) <= kMaxUncountedBytes) {
      max_rows_ = plan_.max_rows(*max_points_);
      result.arrays = recipe_.arrays(max_rows_, *max_points_);
      return;
    }
    const std::scoped_lock one_at_a_time(recipe_.counting_mutex);
    read_points();
    max_points_ = read_count();
    points_ = {};
    result.warnings.clear();
  }

  void read_points() {
    points_ = {reader_.read(result.warnings)};
    grid_ = settings_.fits_grids() ? grid_for(values_on_host(), settings_) : grid_of(settings_.voxel);
    check_intensity(points_.scan.values.front().as<const float>(), settings_, result.warnings);
    if (plan_.dtype == DType::f16) check_fits_f16(cloud_on_host(), plan_, settings_, result.warnings);
    max_rows_ = plan_.max_rows(read_count());
    if (recipe_.bytes_of(max_rows_) > kMaxUncountedBytes) max_rows_ = plan_.rows_of(groups_on_host()->counts);
    check_result_limit(recipe_.bytes_of(max_rows_));
    result.arrays = recipe_.arrays(max_rows_, read_count());
  }

  std::span<const float> values_on_host() {
    const Scan& scan = points_.scan;
    if (!settings_.filters_points()) {
      points_.merged = scan.values.front();
      points_.merged_count = scan.sweeps.front().count;
    } else if (!points_.merged_count) {
      points_.merged = Bytes(read_count() * plan_.point_values * sizeof(float));
      if (needs_read_numbers()) points_.read_numbers = Bytes(read_count() * sizeof(std::uint32_t));
      points_.merged_count = merge_sweeps_cpu(scan.sweeps, scan.merge_plan, points_.merged.as<float>().data(),
                                              points_.read_numbers.as<std::uint32_t>().data());
    }
    return points_.merged.as<const float>().first(std::size_t{*points_.merged_count} * plan_.point_values);
  }

  CloudWork cloud_on_host() {
    const std::span<const float> values = values_on_host();
    return {values.data(), static_cast<std::uint32_t>(values.size() / plan_.point_values), nullptr, grid_};
  }

  /// For segmentation they have no cap on a voxel's points yet.
  std::shared_ptr<VoxelGroups> groups_on_host() {
    if (points_.groups) return points_.groups;
    VoxelPlan plan = plan_;
    if (recipe_.segments()) plan.max_points = kNoCap;
    return points_.groups = std::make_shared<VoxelGroups>(group_points_cpu(cloud_on_host(), plan));
  }

  void segment_on_host(VoxelGroups& groups) {
    const std::span voxel_labels = values_named<std::int32_t>(result.arrays, kVoxelLabels);
    std::ranges::fill(voxel_labels, 0);  // Padded rows stay so.
    segment_cpu(groups,
                {static_cast<std::uint32_t>(read_count()), points_.read_numbers.as<std::uint32_t>().data(),
                 points_.scan.labels.as<std::int32_t>().data(),
                 values_named<std::int64_t>(result.arrays, kPointIndex).data(), voxel_labels.data()});
    cap_points_cpu(groups, plan_.max_points);
  }

  [[nodiscard]] CloudWork cloud_on_gpu(std::uint32_t* read_numbers, Workspace& workspace) const {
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

  /// Takes the result whose rows begin at `row` of a launch's.
  void take_rows(const VoxelBuffers& device, std::size_t row, const VoxelCounts& counts) {
    const std::size_t rows = plan_.rows_of(counts);
    result.arrays = recipe_.arrays(rows, read_count());
    device_arrays = {
        device.voxels.subspan(row * plan_.row_bytes(), rows * plan_.row_bytes()),
        std::as_bytes(device.coords.subspan(row * plan_.coord_columns(), rows * plan_.coord_columns()))};
    if (plan_.features != VoxelFeatures::dynamic)
      device_arrays.push_back(std::as_bytes(device.num_points.subspan(row, rows)));
    report(counts);
  }

  /// `coords` begin with the cloud's own.
  void segment_on_gpu(const CloudWork& cloud, std::span<const std::int32_t> coords, const VoxelCounts& counts,
                      const std::uint32_t* read_numbers, Workspace& workspace) {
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

  void report(const VoxelCounts& counts) {
    if (plan_.rows == VoxelRows::padded)
      result.arrays.back().data = Bytes::copy_of(std::span(&counts.voxels, 1));
    CloudReport cloud{{counts}};
    if (settings_.fits_range) cloud.fitted_grid = grid_;
    if (settings_.filters_points()) cloud.cropped = static_cast<std::int32_t>(read_count()) - counts.points;
    cloud.origin = points_.scan.found_origin;
    result.report = cloud;
    check_voxel_counts(cloud, grid_, settings_, result.warnings);
  }

  const VoxelRecipe& recipe_;
  const VoxelRecipeSettings& settings_;
  const VoxelPlan& plan_;
  CloudReader reader_;
  bool defers_values_;  // Voxels are mostly zeros, so they stay lists of points until they are written.
  std::optional<std::size_t> max_points_;  // Known only of large files, which are not read while planning.
  Points points_;
  VoxelGrid grid_;
  std::size_t max_rows_ = 0;
};

std::unique_ptr<Task> VoxelRecipe::plan(const Sample& sample, const Planning& planning) const {
  return std::make_unique<CloudTask>(*this, sample, planning);
}

}  // namespace

VoxelPlan voxel_plan_of(const VoxelRecipeSettings& settings) {
  VoxelPlan plan = plan_voxels(settings.voxel);
  plan.cell_rule = settings.cell_rule;
  plan.exact_size = settings.exact_voxel_size;
  return plan;
}

VoxelGrid grid_for(std::span<const float> values, const VoxelRecipeSettings& settings) {
  if (settings.cell_rule == CellRule::torchsparse)
    return torchsparse_grid_around(values, voxel_plan_of(settings));
  return settings.fits_range ? grid_around(values, settings.voxel) : grid_of(settings.voxel);
}

VoxelRecipeSettings for_shared_rows(VoxelRecipeSettings settings) {
  require<SettingError>(!settings.fits_range,
                        "`range` auto gives each cloud its own grid, so clouds cannot be stacked; give a "
                        "range, or give each its own output");
  if (settings.voxel.rows == VoxelRows::packed) settings.voxel.rows = VoxelRows::indexed;
  return settings;
}

std::shared_ptr<const Recipe> make_voxel_recipe(const VoxelRecipeSettings& settings) {
  return std::make_shared<VoxelRecipe>(settings);
}

}  // namespace tensorprep
