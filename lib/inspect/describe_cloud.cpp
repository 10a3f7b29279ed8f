#include <fmt/format.h>

#include "kernels/voxel/voxelize.hpp"
#include "lib/inspect/describe.hpp"
#include "lib/io/cloud/columns.hpp"
#include "lib/io/file/file_kind.hpp"
#include "lib/io/file/read_file.hpp"
#include "lib/voxel/planner.hpp"

namespace tensorprep {
namespace {

void add_fields(const Bytes& file, const CloudReading& reading, Description& description) {
  const FileKind kind = recognise(file.text()).kind;
  std::vector<Field> fields;
  if (kind == FileKind::pcd || kind == FileKind::ply) {
    fields = kind == FileKind::pcd ? pcd_fields(file) : ply_fields(file);
  } else {
    for (const std::string& name : reading.fields) fields.push_back({name, reading.headerless_element});
  }
  std::vector<std::string> names;
  description.facts.add(
      "fields", to_json(fields, [&](const Field& field) {
        const std::string_view type = field.count == Field::kList ? "list" : info_of(field.element).name;
        const std::size_t count = field.count == Field::kList ? 1 : field.count;
        names.push_back(
            fmt::format("{} ({}{})", field.name, count == 1 ? "" : fmt::format("{} of ", count), type));
        return JsonObject().add("name", field.name).add("dtype", type).add("count", count).json();
      }));
  description.lines.push_back(fmt::format(
      "fields{}: {}", kind == FileKind::pcd || kind == FileKind::ply ? "" : ", by --preset or --point-values",
      fmt::join(names, ", ")));
}

void add_extent(std::span<const float> values, std::size_t point_values, Description& description) {
  std::array<float, 6> extent{INFINITY, INFINITY, INFINITY, -INFINITY, -INFINITY, -INFINITY};
  for (std::size_t at = 0; at < values.size(); at += point_values) {
    if (!is_finite(values[at]) || !is_finite(values[at + 1]) || !is_finite(values[at + 2])) continue;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      extent[axis] = std::min(extent[axis], values[at + axis]);
      extent[3 + axis] = std::max(extent[3 + axis], values[at + axis]);
    }
  }
  description.facts.add("extent", is_finite(extent[0]) ? to_json(extent) : Json{"null"});
  if (is_finite(extent[0]))
    description.lines.push_back(fmt::format("x from {} to {}, y from {} to {}, z from {} to {}", extent[0],
                                            extent[3], extent[1], extent[4], extent[2], extent[5]));
}

}  // namespace

Description describe_cloud(const std::string& path, const VoxelJobSettings& settings) {
  const Bytes file = read_file(path);
  Warnings warnings;
  const Bytes rows = read_cloud(file, path, settings.reading, warnings);
  const std::span<const float> values = rows.as<const float>();
  VoxelPlan plan = plan_voxels(settings.voxel);
  plan.max_points = plan.max_voxels = INT32_MAX;
  const CloudWork cloud{values.data(), static_cast<std::uint32_t>(values.size() / plan.point_values), nullptr,
                        settings.fits_range ? grid_around(values, settings.voxel) : grid_of(settings.voxel)};
  const VoxelGroups groups = group_points_cpu(cloud, plan);
  const VoxelCounts& counts = groups.counts;
  std::int32_t fullest = 1;
  for (const FoundVoxel& voxel : groups.voxels) fullest = std::max(fullest, voxel.points);
  const std::int32_t voxels = std::max(counts.voxels, 1);

  Description description{
      .lines = {fmt::format("point cloud of {} points, {} not finite", counts.points, counts.non_finite)}};
  description.facts.add("kind", "cloud").add("points", counts.points).add("non_finite", counts.non_finite);
  add_fields(file, settings.reading, description);
  add_extent(values, plan.point_values, description);
  description.facts.add("outside", counts.outside)
      .add("max_points_per_voxel", fullest)
      .add("max_voxels", voxels);
  description.facts.add("warnings", to_json(warnings, [](const Warning& warning) { return warning.text; }));
  description.lines.push_back(fmt::format("{} lie outside the grid of {} cells of {}", counts.outside,
                                          fmt::join(cloud.grid.cells, "x"), fmt::join(cloud.grid.size, ",")));
  description.lines.push_back(
      fmt::format("the rest are all kept by --max-points-per-voxel {} --max-voxels {}", fullest, voxels));
  for (const Warning& warning : warnings) description.lines.push_back("warning: " + warning.text);
  return description;
}

}  // namespace tensorprep
