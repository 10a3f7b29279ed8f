#include "lib/jobs/cloud_checks.hpp"

#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

void check_intensity(std::span<const float> values, const VoxelJobSettings& settings, Warnings& warnings) {
  const std::vector<std::string>& fields = settings.reading.fields;
  const std::size_t column = intensity_column(fields);
  if (settings.full_intensity == 0 || column >= fields.size() ||
      !lower_case(fields[column]).ends_with("intensity"))
    return;
  // A few thousand points show the scale, and a pass over all of them would cost as much as their checksum.
  constexpr std::size_t kSampledPoints = 4096;
  const std::size_t step = std::max<std::size_t>(1, values.size() / fields.size() / kSampledPoints) | 1;
  ValueRange range;
  for (std::size_t at = column; at < values.size(); at += step * fields.size()) range.include(values[at]);
  constexpr double kSlack = 1.01;
  const bool is_too_small =
      settings.full_intensity > 1 && range.max <= 1 && range.max != std::floor(range.max);
  if (range.max <= kSlack * settings.full_intensity && !is_too_small) return;
  hint(warnings,
       "its intensities reach {:g}, and those of the preset's data set go from 0 to {}; `intensity-scale` "
       "converts them, as in {}",
       range.max, settings.full_intensity, is_too_small ? "255" : "1/255");
}

void check_fits_f16(std::span<const float> values, const VoxelGrid& grid, const VoxelJobSettings& settings,
                    Warnings& warnings) {
  const std::vector<std::string>& fields = settings.reading.fields;
  const bool keeps_all = settings.voxel.features == VoxelFeatures::dynamic;
  std::vector<ValueRange> ranges(fields.size());
  for (std::size_t at = 0; at < values.size(); at += fields.size()) {
    bool is_inside = true;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const float offset = values[at + axis] - grid.min[axis];
      is_inside &= offset >= 0 && offset < static_cast<float>(grid.cells[axis]) * grid.size[axis];
    }
    for (std::size_t column = 0; (is_inside || keeps_all) && column < fields.size(); ++column)
      ranges[column].include_unless_zero(values[at + column]);
  }
  for (std::size_t column = 0; column < fields.size(); ++column) {
    // Coordinates may well lie close together, as on flat ground, so of those only the size is judged.
    const double largest = std::max(-ranges[column].min, ranges[column].max);
    warn_if_type_loses(column < 3 && largest > 0 ? ValueRange{largest, largest} : ranges[column],
                       Element::f16, fields[column], warnings);
  }
}

}  // namespace

void check_cloud_values(const CloudWork& cloud, const VoxelJobSettings& settings, Warnings& warnings) {
  const std::span values(cloud.points, cloud.capacity * settings.reading.fields.size());
  check_intensity(values, settings, warnings);
  if (settings.voxel.dtype == DType::f16) check_fits_f16(values, cloud.grid, settings, warnings);
}

}  // namespace tensorprep
