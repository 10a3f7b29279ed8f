#pragma once

#include "kernels/voxel/voxelize.hpp"
#include "lib/jobs/voxel_job.hpp"

namespace tensorprep {

/// Warns of fields that the result's type cannot hold, and hints of an intensity on another scale than the
/// preset's data set has.
void check_cloud_values(const CloudWork& cloud, const VoxelJobSettings& settings, Warnings& warnings);

}  // namespace tensorprep
