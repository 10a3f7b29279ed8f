#include "lib/recipes/voxel/voxel_recipe.hpp"

#include <mutex>
#include "kernels/voxel/voxelize.hpp"
#include "lib/common/limits.hpp"
#include "lib/recipes/voxel/cloud_checks.hpp"
#include "lib/recipes/voxel/planner.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kCoordsArray = 1;

/// Up to this many bytes, room is made for as many voxels as there could be. Past it they are counted first.
constexpr double kMaxUncountedBytes = 1 << 28;

class VoxelRecipe : public Recipe {
 public:
  explicit VoxelRecipe(VoxelRecipeSettings given)
      : settings(std::move(given)), voxel_plan(plan_voxels(settings.voxel)) {
    for (const Array& array : arrays(0)) layout.arrays.push_back(array.info.name);
    if (voxel_plan.rows == VoxelRows::indexed) layout.numbered_array = kCoordsArray;
  }

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const override;

  /// One cloud's arrays, without their values: those of `VoxelBuffers`, and then any others.
  [[nodiscard]] std::vector<Array> arrays(std::size_t row_count) const {
    const auto rows = static_cast<std::int64_t>(row_count);
    const VoxelPlan& voxels = voxel_plan;
    const bool dynamic = voxels.features == VoxelFeatures::dynamic;
    std::vector<Array> all{
        {{dynamic ? "points" : "voxels", element_of(voxels.dtype), {rows, voxels.slots(), voxels.columns()}}},
        {{"coords", Element::i32, {rows, voxels.coord_columns()}}}};
    if (dynamic || voxels.features == VoxelFeatures::mean) all[0].info.shape = {rows, voxels.columns()};
    if (!dynamic) all.push_back({{"num_points", Element::i32, {rows}}});
    if (voxels.rows != VoxelRows::padded) return all;
    for (Array& array : all) array.info.shape.insert(array.info.shape.begin(), 1);
    all.push_back({{"num_voxels", Element::i32, {1}}});
    return all;
  }

  [[nodiscard]] double bytes_of(std::size_t rows) const {
    return static_cast<double>(rows) * static_cast<double>(voxel_plan.row_bytes());
  }

  VoxelRecipeSettings settings;
  VoxelPlan voxel_plan;
  /// Held while a plan has to read a large cloud, for which no memory has been reserved yet.
  mutable std::mutex counting_mutex;
};

class CloudTask : public Task {
 public:
  CloudTask(const VoxelRecipe& recipe, const Sample& sample, const Planning& planning)
      : recipe_(recipe),
        plan_(recipe.voxel_plan),
        name_(sample.key),
        content_(content_of(sample)),
        file_bytes_(checked_size_of(*content_)),
        defers_values_(planning.may_defer_values && plan_.slots() > 1) {
    require(sample.regions.empty(), "a point cloud has no regions");
    if (file_bytes_ > planning.max_eager_bytes) {
      const std::optional<std::size_t> points =
          max_points_of(FileView(*content_), name_, recipe.settings.reading);
      if (planning.needs_shapes) plan_rows(points);
    } else if (planning.needs_shapes) {
      read_points();
    }
  }

  [[nodiscard]] std::uint64_t memory() const override {
    // Beside the file there are its points as floats, and the tables that group them.
    const double voxels = recipe_.bytes_of(plan_.max_rows(file_bytes_ / (3 * sizeof(float))));
    return 5 * file_bytes_ + static_cast<std::uint64_t>(std::min<double>(voxels, kMaxResultBytes));
  }

  void load() override {
    if (has_points_) return;
    const std::size_t planned_rows = result.arrays.empty() ? SIZE_MAX : max_rows_;
    read_points();
    require(max_rows_ <= planned_rows, "it changed during the run");
  }

  void run() override {
    const auto groups = std::make_shared<const VoxelGroups>(group_points_cpu(cloud_, plan_));
    VoxelCounts counts;
    const VoxelBuffers out = allocate(plan_.rows_of(groups->counts), counts);
    if (defers_values_) {
      write_voxel_indices_cpu(cloud_, *groups, plan_, 0, 0, out);
      result.arrays[0].data = values_;
      result.arrays[0].expand = [&plan = plan_, cloud = cloud_, groups](const Bytes& /*points*/,
                                                                        const PieceSink& take) {
        stream_voxel_values_cpu(cloud, *groups, plan, take);
      };
    } else {
      write_voxels_cpu(cloud_, *groups, plan_, 0, 0, out);
    }
    if (recipe_.layout.numbered_array && room.sample_number != 0)
      set_first_column(result.arrays[kCoordsArray], room.sample_number);
    report(counts);
  }

  void join(GpuBatch& batch) override { batch.add(*this); }

  [[nodiscard]] double gpu_saving(const TaskTimes& times) const override {
    // Points and voxels each cross memory once more, at about the rate at which the file was read.
    const auto points = static_cast<double>(values_.size() + 1);
    return times.run - kGpuSecondsPerTask -
           times.load * (1 + static_cast<double>(result.arrays[0].info.bytes()) / points);
  }

  static void run_on_gpu(std::span<CloudTask* const> tasks, const GpuBatch& batch) {
    Workspace& workspace = batch.workspace;
    const VoxelPlan& plan = tasks.front()->plan_;
    std::vector<CloudWork> clouds;
    std::size_t max_rows = 0;
    std::size_t points = 0;
    for (const CloudTask* task : tasks) {
      CloudWork cloud = task->cloud_;
      cloud.points =
          workspace.upload(std::span(cloud.points, std::size_t{cloud.capacity} * plan.point_values)).data();
      cloud.number_offset = task->room.sample_number - static_cast<std::int32_t>(clouds.size());
      clouds.push_back(cloud);
      max_rows += task->max_rows_;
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
    for (std::size_t index = 0, row = 0; index < counts.size(); ++index)
      row += tasks[index]->take_rows(device, row, counts[index]);
  }

 private:
  /// Gives the arrays the most rows that they could have, without keeping any points.
  void plan_rows(std::optional<std::size_t> max_points) {
    if (max_points && recipe_.bytes_of(plan_.max_rows(*max_points)) <= kMaxUncountedBytes) {
      max_rows_ = plan_.max_rows(*max_points);
      result.arrays = recipe_.arrays(max_rows_);
      return;
    }
    const std::scoped_lock one_at_a_time(recipe_.counting_mutex);
    read_points();
    has_points_ = false;
    values_ = {};
    result.warnings.clear();
  }

  void read_points() {
    const VoxelRecipeSettings& settings = recipe_.settings;
    values_ = read_cloud(*content_, name_, settings.reading, result.warnings).values;
    const std::span<const float> values = values_.as<const float>();
    cloud_ = {values.data(), static_cast<std::uint32_t>(values.size() / plan_.point_values), nullptr,
              settings.fits_range ? grid_around(values, settings.voxel) : grid_of(settings.voxel)};
    check_cloud_values(cloud_, settings, result.warnings);
    max_rows_ = plan_.max_rows(cloud_.capacity);
    if (recipe_.bytes_of(max_rows_) > kMaxUncountedBytes)
      max_rows_ = plan_.rows_of(group_points_cpu(cloud_, plan_).counts);
    check_result_limit(recipe_.bytes_of(max_rows_));
    result.arrays = recipe_.arrays(max_rows_);
    has_points_ = true;
  }

  VoxelBuffers allocate(std::size_t rows, VoxelCounts& counts) {
    std::vector<Array>& arrays = result.arrays = recipe_.arrays(rows);
    for (Array& array : std::span(arrays).subspan(defers_values_ ? 1 : 0)) array = allocate_array(array.info);
    return {arrays[0].data.as<std::byte>(),
            arrays[kCoordsArray].data.as<std::int32_t>(),
            arrays.size() > 2 ? arrays[2].data.as<std::int32_t>() : std::span<std::int32_t>(),
            {&counts, 1}};
  }

  /// Takes the result whose rows begin at `row` of a launch's, and returns their number.
  std::size_t take_rows(const VoxelBuffers& device, std::size_t row, const VoxelCounts& counts) {
    const std::size_t rows = plan_.rows_of(counts);
    result.arrays = recipe_.arrays(rows);
    device_arrays = {
        device.voxels.subspan(row * plan_.row_bytes(), rows * plan_.row_bytes()),
        std::as_bytes(device.coords.subspan(row * plan_.coord_columns(), rows * plan_.coord_columns()))};
    if (result.arrays.size() > 2)
      device_arrays.push_back(std::as_bytes(device.num_points.subspan(row, rows)));
    report(counts);
    return rows;
  }

  void report(const VoxelCounts& counts) {
    if (plan_.rows == VoxelRows::padded)
      result.arrays.back().data = Bytes::copy_of(std::span(&counts.voxels, 1));
    result.report =
        CloudReport{{counts}, recipe_.settings.fits_range ? std::optional(cloud_.grid) : std::nullopt};
    check_voxel_counts(counts, cloud_.grid, recipe_.settings, result.warnings);
  }

  const VoxelRecipe& recipe_;
  const VoxelPlan& plan_;
  std::string name_;
  std::shared_ptr<const Part> content_;
  std::uint64_t file_bytes_;
  bool defers_values_;  // Voxels are mostly zeros, so they stay lists of points until they are written.
  bool has_points_ = false;
  Bytes values_;
  CloudWork cloud_;
  std::size_t max_rows_ = 0;
};

std::unique_ptr<Task> VoxelRecipe::plan(const Sample& sample, const Planning& planning) const {
  return std::make_unique<CloudTask>(*this, sample, planning);
}

}  // namespace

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
