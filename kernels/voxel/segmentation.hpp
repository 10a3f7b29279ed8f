#pragma once

// What a segmentation model needs beside the voxels: the voxel of each point, and a label for each voxel.

#include "kernels/voxel/voxelize.hpp"

namespace tensorprep {

/// For one cloud. A point belongs to its voxel even if it is past that voxel's cap.
struct SegmentationWork {
  std::uint32_t read_points = 0;  ///< Before any filter.
  /// Each of the cloud's points' place among those that were read, or null if none was filtered out.
  const std::uint32_t* read_numbers = nullptr;
  const std::int32_t* labels = nullptr;  ///< One for each point that was read, or null.
  /// Gets the row of each point that was read, or -1. It may be null.
  std::int64_t* point_index = nullptr;
  /// If there are labels, this gets each voxel's most frequent one, and on a tie the smallest.
  std::int32_t* voxel_labels = nullptr;

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t read_number(std::uint32_t point) const {
    return read_numbers == nullptr ? point : read_numbers[point];
  }
};

/// `groups` must have been found without a cap on a voxel's points.
void segment_cpu(const VoxelGroups& groups, const SegmentationWork& work);

/// Gives groups that were found without that cap the result of grouping with it.
void cap_points_cpu(VoxelGroups& groups, std::int32_t max_points);

/// `coords` are those of the cloud's voxels, and all pointers are to device memory. Returns without waiting.
void segment_cuda(const CloudWork& cloud, const VoxelPlan& plan, std::span<const std::int32_t> coords,
                  const SegmentationWork& work, Workspace& workspace);

}  // namespace tensorprep
