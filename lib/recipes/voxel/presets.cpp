#include "lib/recipes/voxel/presets.hpp"

namespace tensorprep {

const Names<VoxelPreset>& voxel_presets() {
  static const std::vector<std::string> kitti{"x", "y", "z", "intensity"};
  static const std::vector<std::string> nuscenes{"x", "y", "z", "intensity", "time_lag"};
  static const std::vector<std::string> waymo{"x", "y", "z", "intensity", "elongation"};
  static const Names<VoxelPreset> presets{
      {"kitti-pillars",
       {"OpenPCDet's grid for PointPillars on KITTI",
        {{0, -39.68F, -3, 69.12F, 39.68F, 1}, {0.16F, 0.16F, 4}, 32, 40000, 4},
        kitti,
        1}},
      {"kitti-second",
       {"OpenPCDet's grid for SECOND on KITTI",
        {{0, -40, -3, 70.4F, 40, 1}, {0.05F, 0.05F, 0.1F}, 5, 40000, 4},
        kitti,
        1}},
      {"nuscenes-pillars",
       {"OpenPCDet's grid for PointPillars on nuScenes",
        {{-51.2F, -51.2F, -5, 51.2F, 51.2F, 3}, {0.2F, 0.2F, 8}, 20, 30000, 5},
        nuscenes,
        255}},
      {"nuscenes-centerpoint",
       {"OpenPCDet's grid for CenterPoint on nuScenes",
        {{-54, -54, -5, 54, 54, 3}, {0.075F, 0.075F, 0.2F}, 10, 160000, 5},
        nuscenes,
        255}},
      {"waymo-pillars",
       {"OpenPCDet's grid for PointPillars on Waymo",
        {{-74.88F, -74.88F, -2, 74.88F, 74.88F, 4}, {0.32F, 0.32F, 6}, 20, 150000, 5},
        waymo}},
      {"waymo-voxels",
       {"OpenPCDet's grid for voxel models on Waymo",
        {{-75.2F, -75.2F, -2, 75.2F, 75.2F, 4}, {0.1F, 0.1F, 0.15F}, 5, 150000, 5},
        waymo}}};
  return presets;
}

VoxelSettings voxel_preset(std::string_view name) {
  return blamed_as<SettingError>([&] { return value_named(voxel_presets(), name).settings; });
}

}  // namespace tensorprep
