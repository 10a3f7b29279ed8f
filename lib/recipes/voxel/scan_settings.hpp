#pragma once

// The settings for what goes with a scan: a camera, older sweeps and labels.

#include "lib/recipes/setting.hpp"
#include "lib/recipes/voxel/voxel_settings.hpp"

namespace tensorprep {

/// What the files of sweeps are taken to hold, unless another setting names their columns.
std::vector<std::string> nuscenes_columns();

std::vector<Setting> camera_settings(CameraChoice& camera);
std::vector<Setting> sweep_settings(SweepChoice& sweeps, CloudReading& reading);
/// `side_inputs` gets the file of the label map.
std::vector<Setting> label_settings(Labelling& labelling, std::vector<std::string>& side_inputs);

std::vector<IdleSettings> idle_scan_settings(const VoxelRecipeSettings& settings);

/// @throws Error if the settings contradict each other.
void settle_scan_settings(VoxelRecipeSettings& settings);

}  // namespace tensorprep
