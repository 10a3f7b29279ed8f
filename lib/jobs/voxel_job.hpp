#pragma once

#include "lib/batch/destination.hpp"
#include "lib/codecs/cloud/cloud_file.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

struct VoxelJobSettings {
  VoxelSettings voxel;  ///< Its `rows` is `packed` or `padded`; a stack's are indexed by the job.
  CloudReading reading;
  bool fits_range = false;
  bool grid_was_chosen = false;
  float full_intensity = 0;  ///< As in `VoxelPreset`; 0 if the run follows no preset.
};

/// The job of `voxelize`, with its inputs found.
std::unique_ptr<Job> make_voxel_job(const VoxelJobSettings& settings, const RunOptions& options,
                                    const Destination& destination);

}  // namespace tensorprep
