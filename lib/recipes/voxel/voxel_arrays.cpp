#include "lib/recipes/voxel/voxel_arrays.hpp"

namespace tensorprep {

std::vector<Array> voxel_arrays(const VoxelRecipeSettings& settings, const VoxelPlan& plan, std::size_t rows,
                                std::size_t read_points) {
  const bool is_dynamic = plan.features == VoxelFeatures::dynamic;
  const bool is_padded = plan.rows == VoxelRows::padded;
  std::vector<Array> arrays;
  const auto add = [&](std::string_view name, Element element, Shape shape) {
    arrays.push_back({{std::string(name), element, std::move(shape)}});
  };
  const auto add_rows = [&](std::string_view name, Element element, Shape row_shape) {
    row_shape.insert(row_shape.begin(), static_cast<std::int64_t>(rows));
    if (is_padded) row_shape.insert(row_shape.begin(), 1);
    add(name, element, std::move(row_shape));
  };
  const bool has_slots = plan.features == VoxelFeatures::raw || plan.is_pillar();
  add_rows(is_dynamic ? "points" : "voxels", element_of(plan.dtype),
           has_slots ? Shape{plan.slots(), plan.columns()} : Shape{plan.columns()});
  add_rows(kCoords, Element::i32, {plan.coord_columns()});
  if (!is_dynamic) add_rows(kNumPoints, Element::i32, {});
  if (settings.labelling.adds_point_index)
    add(kPointIndex, Element::i64, {static_cast<std::int64_t>(read_points)});
  if (settings.has_labels()) add_rows(kVoxelLabels, Element::i32, {});
  if (is_padded) add(kNumVoxels, Element::i32, {1});
  return arrays;
}

}  // namespace tensorprep
