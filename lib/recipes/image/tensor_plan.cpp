#include "lib/recipes/image/tensor_plan.hpp"

#include "lib/common/limits.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {
namespace {

int number_or_1(const RuleCall& call, std::string_view key) {
  return call.numbers.contains(key) ? call.whole(key) : 1;
}

Shape patch_shape(const ImageRecipeSettings& settings, const RowPlan& plan,
                  std::vector<std::int64_t>& group_values) {
  const PatchLayout layout = patch_layout_of(settings.patches);
  const Size patch{layout.size, layout.size};
  const std::int64_t patch_values = values_of(settings, patch);
  const int block = layout.size * layout.merge;
  const bool is_padded = settings.patches.numbers.contains("count");
  std::int64_t total = 0;
  for (const RowGroup& group : plan.groups) {
    const Size canvas = group.rows.front().region.placement.canvas;
    require(canvas.width % block == 0 && canvas.height % block == 0,
            "{}x{} cannot be cut into `patches`, which need multiples of {}", canvas.width, canvas.height,
            block);
    const std::int64_t count = pixel_count(canvas) / pixel_count(patch);
    const std::int64_t room = is_padded ? settings.patches.whole("count") : count;
    require(count <= room, "{}x{} gives {} `patches`, and there is room for {}", canvas.width, canvas.height,
            count, room);
    total += room;
    check_result_limit(static_cast<double>(total) * static_cast<double>(patch_values));
    group_values.push_back(room * patch_values);
  }
  if (is_padded) return {std::ssize(plan.groups), settings.patches.whole("count"), patch_values};
  if (settings.patches.name == "rows") return {total, patch_values};
  const std::int64_t planes = patch_values / pixel_count(patch);
  if (settings.image.layout == Layout::nhwc) return {total, layout.size, layout.size, planes};
  return {total, planes, layout.size, layout.size};
}

/// For rows of any sizes, one after another.
Shape flat_shape(const ImageRecipeSettings& settings, const RowPlan& plan,
                 std::vector<std::int64_t>& group_values) {
  std::int64_t total = 0;
  for (const RowGroup& group : plan.groups) {
    std::int64_t& values = group_values.emplace_back();
    for (const Step& row : group.rows) values += values_of(settings, row.region.placement.canvas);
    total += values;
  }
  return {total};
}

}  // namespace

const Names<std::string_view>& patch_shapes() {
  static const Names<std::string_view> shapes{{"rows", "size=14,merge=1,frames=1"},
                                              {"planes", "size=14,frames=1"},
                                              {"padded", "size=16,count=256,pool=1"}};
  return shapes;
}

PatchLayout patch_layout_of(const RuleCall& patches) {
  return {patches.whole("size"), number_or_1(patches, "merge"), number_or_1(patches, "frames")};
}

TensorPlan plan_tensor(const ImageRecipeSettings& settings, const RowPlan& plan, std::int64_t min_rows) {
  TensorPlan tensor;
  if (settings.patches) {
    tensor.shape = patch_shape(settings, plan, tensor.group_values);
    return tensor;
  }
  if (settings.makes_pictures) {
    tensor.shape = flat_shape(settings, plan, tensor.group_values);
    return tensor;
  }
  const Size canvas = plan.groups.front().rows.front().region.placement.canvas;
  std::int64_t total = 0;
  for (const RowGroup& group : plan.groups) min_rows = std::max(min_rows, std::ssize(group.rows));
  for (const RowGroup& group : plan.groups) {
    const std::int64_t rows = settings.nests ? min_rows : std::ssize(group.rows);
    total += rows;
    check_result_limit(static_cast<double>(total) *
                       static_cast<double>(values_of(settings, canvas) * size_of(settings.image.dtype)));
    tensor.group_values.push_back(rows * values_of(settings, canvas));
  }
  const auto shape = tensor_shape(settings.image, canvas, settings.nests ? min_rows : total);
  tensor.shape = {shape.begin(), shape.end()};
  if (settings.nests) tensor.shape.insert(tensor.shape.begin(), std::ssize(plan.groups));
  return tensor;
}

std::int64_t values_of(const ImageRecipeSettings& settings, Size canvas) {
  return pixel_count(canvas) * channel_count(settings.image) * number_or_1(settings.patches, "frames");
}

Size canvas_of(const Shape& shape, Layout layout) {
  const std::size_t width_axis = shape.size() - (layout == Layout::nhwc ? 2 : 1);
  return {static_cast<int>(shape[width_axis]), static_cast<int>(shape[width_axis - 1])};
}

}  // namespace tensorprep
