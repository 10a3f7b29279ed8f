#pragma once

#include "kernels/voxel/merge.hpp"
#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/codecs/cloud/point_labels.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

/// The camera to whose view each scan is cropped. Each path names a file or a folder.
struct CameraChoice {
  std::optional<std::string> calibration;
  std::optional<std::string> pictures;
  std::optional<Size> picture_size;
  PointFilter rule = PointFilter::openpcdet_camera;
};

/// The sweeps that take the place of a run's inputs.
struct SweepChoice {
  std::optional<std::string> file;
  std::optional<std::string> nuscenes;
  int count = 10;
  SweepRule rule = SweepRule::openpcdet;
  bool lidar2sensor = false;  ///< The source changes each transform as mmdet3d does from 1.1 on.

  [[nodiscard]] bool is_on() const { return file || nuscenes; }
};

struct Labelling {
  std::optional<std::string> files;
  std::optional<std::string> map_file;
  std::optional<LabelMap> map;
  bool adds_point_index = false;
};

struct VoxelRecipeSettings {
  VoxelSettings voxel;
  CellRule cell_rule = CellRule::spconv;
  std::array<double, 3> exact_voxel_size{};  ///< torchsparse's rule divides by this.
  CloudReading reading;
  CameraChoice camera;
  SweepChoice sweeps;
  Labelling labelling;
  bool fits_range = false;  ///< Each cloud gets the grid that just holds it.
  bool grid_was_chosen = false;
  float full_intensity = 0;  ///< As in `VoxelPreset`; 0 if the settings follow no preset.

  [[nodiscard]] bool fits_grids() const { return fits_range || cell_rule == CellRule::torchsparse; }
  [[nodiscard]] bool filters_points() const { return camera.calibration || sweeps.is_on(); }
  [[nodiscard]] bool has_labels() const { return labelling.files || reading.label_field; }
};

}  // namespace tensorprep
