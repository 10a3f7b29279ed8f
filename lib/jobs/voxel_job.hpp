#pragma once

#include "lib/batch/destination.hpp"
#include "lib/io/cloud/cloud_file.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

struct VoxelJobSettings {
  VoxelSettings voxel;  ///< Its `rows` is `packed` or `padded`; a stack's are indexed by the job.
  CloudReading reading;
  bool fits_range = false;
  bool grid_was_chosen = false;
};

/// The job of `voxelize`, with its inputs found.
std::unique_ptr<Job> make_voxel_job(const VoxelJobSettings& settings, const RunOptions& options,
                                    const Destination& destination);

}  // namespace tensorprep
