#pragma once

#include "kernels/voxel/plan.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

constexpr int kMaxPointValues = 1 << 16;
constexpr int kMaxPointsPerVoxel = 1 << 28;

/// @throws Error naming the setting that is out of range.
VoxelPlan plan_voxels(const VoxelSettings& settings);

/// The grid of the settings' range. @throws Error if it has no cells or too many.
VoxelGrid grid_of(const VoxelSettings& settings);

/// The grid that starts at the least finite coordinates and holds every finite point.
VoxelGrid grid_around(std::span<const float> values, const VoxelSettings& settings);

/// The same under torchsparse's rule. @throws InputError if the cloud spans too many cells.
VoxelGrid torchsparse_grid_around(std::span<const float> values, const VoxelPlan& plan);

/// The sizes that `rows` rows of `clouds` clouds need.
VoxelCapacity capacity_of(const VoxelPlan& plan, std::size_t rows, std::size_t clouds);

}  // namespace tensorprep
