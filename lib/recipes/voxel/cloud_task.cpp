#include "lib/recipes/voxel/cloud_task.hpp"

#include "kernels/voxel/segmentation.hpp"
#include "lib/common/limits.hpp"
#include "lib/recipes/voxel/cloud_checks.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "lib/recipes/voxel/voxel_arrays.hpp"
#include "lib/recipes/voxel/voxel_recipe.hpp"

namespace tensorprep {
namespace {

/// Up to this many bytes, room is made for as many voxels as there could be. Past it they are counted first.
constexpr double kMaxUncountedBytes = 1 << 28;

}  // namespace

CloudTask::CloudTask(const VoxelRecipe& recipe, const Sample& sample, const Planning& planning)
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

std::uint64_t CloudTask::memory() const {
  // Beside the file there are its points as floats, and the tables that group them. A compressed file is
  // smaller than its points.
  const std::uint64_t bytes =
      std::max<std::uint64_t>(reader_.file_bytes(), max_points_.value_or(0) * 3 * sizeof(float));
  const double voxels = recipe_.bytes_of(plan_.max_rows(bytes / (3 * sizeof(float))));
  return 5 * bytes + static_cast<std::uint64_t>(std::min<double>(voxels, kMaxResultBytes));
}

void CloudTask::plan_rows() {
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

void CloudTask::read_points() {
  points_ = {reader_.read(result.warnings)};
  grid_ = settings_.fits_grids() ? grid_for(values_on_host(), settings_) : grid_of(settings_.voxel);
  check_intensity(points_.scan.values.front().as<const float>(), settings_, result.warnings);
  if (plan_.dtype == DType::f16) check_fits_f16(cloud_on_host(), plan_, settings_, result.warnings);
  max_rows_ = plan_.max_rows(read_count());
  if (recipe_.bytes_of(max_rows_) > kMaxUncountedBytes) max_rows_ = plan_.rows_of(groups_on_host()->counts);
  check_result_limit(recipe_.bytes_of(max_rows_));
  result.arrays = recipe_.arrays(max_rows_, read_count());
}

void CloudTask::load() {
  if (!points_.scan.sweeps.empty()) return;
  const bool was_planned = !result.arrays.empty();
  const std::size_t planned_rows = max_rows_;
  read_points();
  require(!was_planned || (max_rows_ <= planned_rows && read_count() <= max_points_),
          "it changed during the run");
}

void CloudTask::run() {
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
    set_first_column(arrays[*recipe_.layout.numbered_array], room.sample_number);
  report(counts);
}

std::span<const float> CloudTask::values_on_host() {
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

CloudWork CloudTask::cloud_on_host() {
  const std::span<const float> values = values_on_host();
  return {values.data(), static_cast<std::uint32_t>(values.size() / plan_.point_values), nullptr, grid_};
}

std::shared_ptr<VoxelGroups> CloudTask::groups_on_host() {
  if (points_.groups) return points_.groups;
  VoxelPlan plan = plan_;
  if (recipe_.segments()) plan.max_points = kNoCap;
  return points_.groups = std::make_shared<VoxelGroups>(group_points_cpu(cloud_on_host(), plan));
}

void CloudTask::segment_on_host(VoxelGroups& groups) {
  const std::span voxel_labels = values_named<std::int32_t>(result.arrays, kVoxelLabels);
  std::ranges::fill(voxel_labels, 0);  // Padded rows stay so.
  segment_cpu(groups,
              {static_cast<std::uint32_t>(read_count()), points_.read_numbers.as<std::uint32_t>().data(),
               points_.scan.labels.as<std::int32_t>().data(),
               values_named<std::int64_t>(result.arrays, kPointIndex).data(), voxel_labels.data()});
  cap_points_cpu(groups, plan_.max_points);
}

void CloudTask::report(const VoxelCounts& counts) {
  if (plan_.rows == VoxelRows::padded)
    result.arrays.back().data = Bytes::copy_of(std::span(&counts.voxels, 1));
  CloudReport cloud{{counts}};
  if (settings_.fits_range) cloud.fitted_grid = grid_;
  if (settings_.filters_points()) cloud.cropped = static_cast<std::int32_t>(read_count()) - counts.points;
  cloud.origin = points_.scan.found_origin;
  result.report = cloud;
  check_voxel_counts(cloud, grid_, settings_, result.warnings);
}

}  // namespace tensorprep
