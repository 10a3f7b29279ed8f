#include "lib/sinks/report_json.hpp"

#include "lib/recipes/mask/class_table.hpp"

namespace tensorprep {
namespace {

std::array<int, 2> pair_of(Size size) { return {size.width, size.height}; }

JsonObject placement_json(const Placement& placement) {
  return JsonObject()
      .add("resized", pair_of(placement.resized))
      .add("offset", std::array{placement.left, placement.top});
}

JsonObject members_of(std::monostate /*none*/) { return {}; }

Json region_json(const PlacedRegion& region, bool may_be_flipped) {
  const Rect& crop = region.crop;
  JsonObject members;
  members.add("box", std::array{crop.left, crop.top, crop.left + crop.width, crop.top + crop.height});
  if (may_be_flipped) members.add("flip", region.flip);
  return members.add_all(placement_json(region.placement))
      .add("to_source", region.placement.to_source)
      .json();
}

/// A picture that is one row of its whole needs no list.
template <class PictureReport>
JsonObject regions_json(const PictureReport& report) {
  if (!report.was_cut && !report.was_augmented && report.regions.size() <= 1) return {};
  const auto describe = [&](const PlacedRegion& region) { return region_json(region, report.was_augmented); };
  return JsonObject().add("regions", to_json(report.regions, describe));
}

JsonObject members_of(const ImageReport& image) {
  JsonObject members;
  members.add("source_size", pair_of(image.size));
  if (!image.regions.empty()) members.add_all(placement_json(image.regions.front().placement));
  members.add("orientation", image.orientation);
  if (!image.regions.empty()) members.add("to_source", image.regions.front().placement.to_source);
  return members.add_all(regions_json(image));
}

JsonObject members_of(const CloudReport& cloud) {
  const VoxelCounts& counts = cloud.counts;
  JsonObject members;
  members.add("points", counts.points + cloud.cropped.value_or(0));
  if (cloud.cropped) members.add("cropped", *cloud.cropped);
  members.add("non_finite", counts.non_finite).add("outside", counts.outside);
  members.add("over_max_points", counts.over_max_points).add("over_max_voxels", counts.over_max_voxels);
  members.add("kept", counts.kept).add("voxels", counts.voxels);
  if (cloud.origin) members.add("origin", *cloud.origin);
  if (!cloud.fitted_grid) return members;
  const VoxelGrid& grid = *cloud.fitted_grid;
  std::array<float, 6> range{};
  for (int axis = 0; axis < 3; ++axis) {
    range[axis] = grid.min[axis];
    range[3 + axis] = grid.min[axis] + static_cast<float>(grid.cells[axis]) * grid.size[axis];
  }
  return members.add("range", range).add("grid", grid.cells);
}

Json instance_json(const Instance& instance, int number) {
  const Json null{"null"};
  const MaskClass* known = instance.mask_class;
  const LabelId& category = known != nullptr ? known->id : instance.category_id;
  const Bounds& box = instance.extent.box;
  return JsonObject()
      .add("number", number)
      .add("annotation_id", id_json(instance.annotation_id))
      .add("category_id", known == nullptr && category.empty() ? null : id_json(category))
      .add("class", known != nullptr ? to_json(known->name) : null)
      .add("value", known != nullptr ? value_json(*known) : null)
      .add("box", std::array{box.left, box.top, box.right, box.bottom})
      .add("area", instance.extent.area)
      .json();
}

JsonObject members_of(const MaskReport& mask) {
  JsonObject members;
  members.add("image_id", id_json(mask.image_id)).add("source_size", pair_of(mask.size));
  members.add("objects", mask.objects).add("skipped", mask.skipped).add("hidden", mask.hidden);
  if (!mask.picture.empty()) members.add_path("picture", mask.picture).add("orientation", mask.orientation);
  if (!mask.regions.empty()) {
    const Placement& placement = mask.regions.front().placement;
    members.add_all(placement_json(placement)).add("to_source", placement.to_source);
  }
  members.add_all(regions_json(mask));
  int number = 0;
  if (mask.instances)
    members.add("instances", to_json(*mask.instances, [&](const Instance& instance) {
                  return instance_json(instance, ++number);
                }));
  return members;
}

}  // namespace

JsonObject report_json(const Report& report) {
  return std::visit([](const auto& kind) { return members_of(kind); }, report);
}

}  // namespace tensorprep
