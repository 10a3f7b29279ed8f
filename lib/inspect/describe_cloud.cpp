#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/voxel/cell.hpp"
#include "kernels/voxel/voxelize.hpp"
#include "lib/codecs/cloud/las_header.hpp"
#include "lib/codecs/file_kind.hpp"
#include "lib/inspect/describe.hpp"
#include "lib/inspect/difference.hpp"
#include "lib/sources/file_part.hpp"

namespace tensorprep {
namespace {

void add_las_header(const LasHeader& header, Description& description) {
  std::array<double, 3> scale{};
  std::array<double, 3> offset{};
  std::ranges::transform(header.axes, scale.begin(), &Decoding::scale);
  std::ranges::transform(header.axes, offset.begin(), &Decoding::offset);
  description.lines.push_back(
      fmt::format("LAS 1.{}{}, point format {}, scale {}, offset {}", header.minor_version,
                  header.is_compressed ? " compressed as LAZ" : "", header.point_format,
                  fmt::join(scale, ","), fmt::join(offset, ",")));
  description.facts.add("las", JsonObject()
                                   .add("version", fmt::format("1.{}", header.minor_version))
                                   .add("point_format", header.point_format)
                                   .add("compressed", header.is_compressed)
                                   .add("scale", scale)
                                   .add("offset", offset)
                                   .json());
}

void add_fields(FileKind kind, const CloudReading& reading, std::span<const StoredField> fields,
                Description& description) {
  const bool has_names = kind == FileKind::pcd || kind == FileKind::ply || kind == FileKind::las;
  const std::string named_by =
      reading.point_fields.empty() ? message("`preset` or `point-values`") : message("`point-fields`");
  description.lines.push_back(has_names ? "fields:" : fmt::format("fields, by {}:", named_by));
  description.facts.add("fields", to_json(fields, [&](const StoredField& stored) {
                          const Field& field = stored.field;
                          const Element element = field.decoding.is_scaled ? Element::f64 : field.element;
                          const std::string_view type =
                              field.count == Field::kList ? "list" : info_of(element).name;
                          const std::size_t count = field.count == Field::kList ? 1 : field.count;
                          const bool has_range = !stored.range.empty() && field.count != Field::kList;
                          const Json min{has_range ? value_text(stored.range.min, element) : "null"};
                          const Json max{has_range ? value_text(stored.range.max, element) : "null"};
                          description.lines.push_back(fmt::format(
                              "  {} ({}{}){}", field.name, count == 1 ? "" : fmt::format("{} of ", count),
                              type, has_range ? fmt::format(" from {} to {}", min.text, max.text) : ""));
                          return JsonObject()
                              .add("name", field.name)
                              .add("dtype", type)
                              .add("count", count)
                              .add("min", min)
                              .add("max", max)
                              .json();
                        }));
}

void add_extent(std::span<const float> values, std::size_t point_values, Description& description) {
  std::array<float, 6> extent{INFINITY, INFINITY, INFINITY, -INFINITY, -INFINITY, -INFINITY};
  for (std::size_t at = 0; at < values.size(); at += point_values) {
    if (!has_finite_position(&values[at])) continue;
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

Description describe_cloud(const std::string& path, const VoxelRecipeSettings& settings) {
  const FilePart part(path);
  const FileView file(part);
  max_points_of(file, path, settings.reading);  // It refuses what it can before the file is read.
  const FileKind kind = recognise(file.start().text()).kind;
  Warnings warnings;
  std::vector<StoredField> fields;
  CloudReading reading = settings.reading;
  reading.stored_fields = &fields;
  const Cloud read = read_cloud(part, path, reading, warnings);
  const std::span<const float> values = read.values.as<const float>();
  VoxelPlan plan = voxel_plan_of(settings);
  plan.max_points = plan.max_voxels = INT32_MAX;
  const CloudWork cloud{values.data(), static_cast<std::uint32_t>(values.size() / plan.point_values), nullptr,
                        grid_for(values, settings)};
  const VoxelGroups groups = group_points_cpu(cloud, plan);
  const VoxelCounts& counts = groups.counts;
  std::int32_t fullest = 1;
  for (const FoundVoxel& voxel : groups.voxels) fullest = std::max(fullest, voxel.points);
  const std::int32_t voxels = std::max(counts.voxels, 1);

  Description description{
      .lines = {fmt::format("point cloud of {} points, {} not finite", counts.points, counts.non_finite)}};
  description.facts.add("kind", "cloud").add("points", counts.points).add("non_finite", counts.non_finite);
  if (kind == FileKind::las) add_las_header(read_las_header(file), description);
  add_fields(kind, reading, fields, description);
  if (read.found_origin) {
    description.facts.add("origin", *read.found_origin);
    description.lines.push_back(
        fmt::format("relative to the origin {}:", fmt::join(*read.found_origin, ",")));
  }
  add_extent(values, plan.point_values, description);
  description.facts.add("outside", counts.outside)
      .add("max_points_per_voxel", fullest)
      .add("max_voxels", voxels);
  if (settings.cell_rule == CellRule::spconv)
    description.lines.push_back(fmt::format("{} lie outside the grid of {} cells of {}", counts.outside,
                                            fmt::join(cloud.grid.cells, "x"),
                                            fmt::join(cloud.grid.size, ",")));
  description.lines.push_back(
      message("the rest are all kept by `max-points-per-voxel` {} `max-voxels` {}", fullest, voxels));
  description.add_warnings(warnings);
  return description;
}

}  // namespace tensorprep
