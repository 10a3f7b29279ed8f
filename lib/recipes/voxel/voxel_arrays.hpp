#pragma once

#include "lib/codecs/tensor/array.hpp"
#include "lib/recipes/voxel/voxel_settings.hpp"

namespace tensorprep {

constexpr std::string_view kCoords = "coords";
constexpr std::string_view kNumPoints = "num_points";
constexpr std::string_view kPointIndex = "point_index";
constexpr std::string_view kVoxelLabels = "voxel_labels";
constexpr std::string_view kNumVoxels = "num_voxels";

/// One cloud's arrays, without their values. The voxels come first. `num_voxels` comes last, since it alone
/// is made on the host under every device.
std::vector<Array> voxel_arrays(const VoxelRecipeSettings& settings, const VoxelPlan& plan, std::size_t rows,
                                std::size_t read_points);

/// The values of the array of that name. They are empty if there is none.
template <class T>
std::span<T> values_named(const std::vector<Array>& arrays, std::string_view name) {
  for (const Array& array : arrays) {
    if (array.info.name == name) return array.data.as<T>();
  }
  return {};
}

}  // namespace tensorprep
