#include "lib/recipes/voxel/presets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tensorprep {

const Names<VoxelPreset>& voxel_presets() {
  static const std::vector<std::string> kitti{"x", "y", "z", "intensity"};
  static const std::vector<std::string> nuscenes{"x", "y", "z", "intensity", "time_lag"};
  static const std::vector<std::string> waymo{"x", "y", "z", "intensity", "elongation"};
  static const std::vector<std::string> timed{"x", "y", "z", "time_lag"};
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
        waymo}},
      {"mmdet3d-nuscenes-pillars",
       {.description = "mmdet3d's PointPillars on nuScenes, with its sweeps",
        .settings = {{-50, -50, -5, 50, 50, 3}, {0.25F, 0.25F, 8}, 64, 40000, 4},
        .fields = timed,
        .sweep_rule = SweepRule::mmdet3d_plain,
        .sweep_count = 11}},
      {"autoware-centerpoint",
       {"The input of Autoware's CenterPoint",
        {{-76.8F, -76.8F, -4, 76.8F, 76.8F, 6}, {0.32F, 0.32F, 10}, 32, 40000, 4, VoxelFeatures::pillar_xy},
        timed}},
      {"torchsparse",
       {.description = "The first point of each cube of 0.05, sorted by x, y and z",
        .settings = {{}, {0.05F, 0.05F, 0.05F}, kNoCap, kNoCap, 4, VoxelFeatures::first},
        .fields = kitti,
        .reference = "torchsparse's sparse_quantize",
        .cell_rule = CellRule::torchsparse}}};
  return presets;
}

std::string describe_voxel_presets() {
  const auto row = [](const auto&... columns) {
    return fmt::format("  {:<26}{:<33}{:<17}{:<8}{:<8}{}\n", columns...);
  };
  const auto listed = [](const auto& values) { return fmt::format("{}", fmt::join(values, ",")); };
  const auto cap = [](int value) { return value == kNoCap ? "none" : std::to_string(value); };
  std::string table = "Presets:\n" + row("", "Range", "Voxel size", "Points", "Voxels", "Fields");
  for (const auto& [name, preset] : voxel_presets()) {
    const VoxelSettings& grid = preset.settings;
    table +=
        row(name, preset.cell_rule == CellRule::spconv ? listed(grid.range) : "none", listed(grid.voxel_size),
            cap(grid.max_points_per_voxel), cap(grid.max_voxels), listed(preset.fields));
  }
  return table;
}

VoxelSettings voxel_preset(std::string_view name) {
  return blamed_as<SettingError>([&] {
    const VoxelPreset& preset = value_named(voxel_presets(), name);
    require(preset.cell_rule == CellRule::spconv,
            "{} fits a grid to each cloud, which only the recipes of make_recipe do", name);
    return preset.settings;
  });
}

}  // namespace tensorprep
