#pragma once

#include "app/flag_kinds.hpp"
#include "lib/jobs/voxel_job.hpp"
#include "lib/recipes/voxel/presets.hpp"

namespace tensorprep {

/// The flags that say how a cloud is read and into which grid, and the settings that they fill in.
class CloudFlags {
 public:
  CloudFlags() { start_from(voxel_presets().front().value); }
  CloudFlags(const CloudFlags&) = delete;
  CloudFlags& operator=(const CloudFlags&) = delete;

  std::vector<Flag> grid_flags();
  std::vector<Flag> point_flags();

  /// Once every flag is applied. @throws Error if they contradict each other.
  void settle();

  VoxelJobSettings settings;

 private:
  void start_from(const VoxelPreset& preset);
  void set_point_values(std::string_view text);

  VoxelSettings& voxel_ = settings.voxel;
  CloudReading& reading_ = settings.reading;
};

}  // namespace tensorprep
