#pragma once

// What an OpenPCDet model does to a cloud at test time, as the settings of `voxelize`.

#include "lib/recipes/setting.hpp"

namespace tensorprep {

struct OpenPcdetModel {
  SettingTexts settings;
  Warnings omissions;            ///< A hint for each step that no setting performs.
  bool crops_to_camera = false;  ///< It needs a calibration, which the file does not name.
  bool merges_sweeps = false;    ///< It needs a list of them.
  float full_intensity = 0;      ///< As a preset's.
};

/// `config` has its bases merged in, and is a model's or a data set's.
/// @throws InputError if it is neither, or if the model takes no voxels of points.
OpenPcdetModel translate_openpcdet(const nlohmann::json& config);

}  // namespace tensorprep
