#include "lib/recipes/voxel/cloud_checks.hpp"

#include "lib/recipes/voxel/presets.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

void check_intensity(std::span<const float> values, const VoxelRecipeSettings& settings, Warnings& warnings) {
  const std::vector<std::string>& fields = settings.reading.fields;
  const std::size_t column = intensity_column(fields);
  if (column >= fields.size() || !lower_case(fields[column]).ends_with("intensity")) return;
  // A few thousand points show the scale, and a pass over all of them would cost as much as their checksum.
  constexpr std::size_t kSampledPoints = 4096;
  const std::size_t step = std::max<std::size_t>(1, values.size() / fields.size() / kSampledPoints) | 1;
  ValueRange range;
  for (std::size_t at = column; at < values.size(); at += step * fields.size()) range.include(values[at]);
  constexpr double kIntegerBits = 1e-37;  // Integers that are read as floats lie below this.
  if (range.max > 0 && range.max < kIntegerBits) {
    warn(warnings,
         "its intensities reach only {:g}, so they seem to be integers that were read as floats; save them "
         "as floats",
         range.max);
    return;
  }
  if (settings.full_intensity == 0) return;
  // A dark scene may have only the whole values 0 and 1, so it takes a fraction to show the smaller scale.
  const auto has_fraction = [&] {
    for (std::size_t at = column; at < values.size(); at += step * fields.size()) {
      if (values[at] > 0 && values[at] < 1) return true;
    }
    return false;
  };
  constexpr double kSlack = 1.01;
  const bool is_too_small = settings.full_intensity > 1 && range.max <= 1 && has_fraction();
  if (range.max <= kSlack * settings.full_intensity && !is_too_small) return;
  hint(warnings,
       "its intensities reach {:g}, and those of the preset's data set go from 0 to {}; `intensity-scale` "
       "converts them, as in {}",
       range.max, settings.full_intensity, is_too_small ? "255" : "1/255");
}

void check_fits_f16(const CloudWork& cloud, const VoxelPlan& plan, const VoxelRecipeSettings& settings,
                    Warnings& warnings) {
  const std::vector<std::string>& fields = settings.reading.fields;
  std::vector<ValueRange> ranges(fields.size());
  for (std::size_t index = 0; index < cloud.capacity; ++index) {
    const float* const point = cloud.points + index * fields.size();
    if (plan.features != VoxelFeatures::dynamic && cell_by_rule(plan, cloud.grid, point)[0] < 0) continue;
    for (std::size_t column = 0; column < fields.size(); ++column)
      ranges[column].include_unless_zero(point[column]);
  }
  for (std::size_t column = 0; column < fields.size(); ++column) {
    // Coordinates may well lie close together, as on flat ground, so of those only the size is judged.
    const double largest = std::max(-ranges[column].min, ranges[column].max);
    warn_if_type_loses(column < 3 && largest > 0 ? ValueRange{largest, largest} : ranges[column],
                       Element::f16, fields[column], warnings);
  }
}

void check_voxel_counts(const CloudReport& cloud, const VoxelGrid& grid, const VoxelRecipeSettings& settings,
                        Warnings& warnings) {
  const VoxelCounts& counts = cloud.counts;
  if (counts.points == 0 && cloud.cropped.value_or(0) != 0) {
    warn(warnings, "all of its {} points are cropped", cloud.cropped.value_or(0));
  } else if (counts.points == 0) {
    warn(warnings, "it has no points");
  } else if (!settings.grid_was_chosen && counts.outside > counts.points / 4) {
    const Names<VoxelPreset>& presets = voxel_presets();
    warn(warnings,
         "{} of {} points lie outside the default grid, {}; for a raw KITTI scan give `kitti-calib` and "
         "`kitti-images`, and otherwise choose `range` auto, a `range`, or a `preset` from {}",
         counts.outside, counts.points, presets.front().name, list_names(presets));
  } else if (counts.kept == 0) {
    warn(warnings, "none of its {} points lies inside the grid", counts.points);
  }

  for (int axis = 0; axis < 3; ++axis) {
    constexpr float kFarInCells = 1 << 19;  // From here on, f32 has fewer than 16 steps to a cell.
    if (std::abs(grid.min[axis]) < kFarInCells * grid.size[axis]) continue;
    warn(warnings,
         "at {} = {:.0f}, f32 is too coarse for cells of {}; `origin` shifts points before they are rounded",
         "xyz"[axis], grid.min[axis], grid.size[axis]);
    break;
  }
  if (counts.over_max_voxels != 0) {
    warn(warnings, "{} points, all from late in the file, are lost to `max-voxels` {}",
         counts.over_max_voxels, settings.voxel.max_voxels);
  }
}

}  // namespace tensorprep
