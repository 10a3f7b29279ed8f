#include "lib/recipes/image/side_arrays.hpp"

#include "lib/recipes/image/geometry.hpp"

namespace tensorprep {

/// One group of rows, which to a model is one picture.
struct SideArraySubject {
  const ImageRecipeSettings& settings;
  const RowGroup& group;
  std::int64_t values;  ///< That the tensor has room for.

  [[nodiscard]] const Placement& placement() const { return group.rows.front().region.placement; }
  [[nodiscard]] std::int64_t rows() const { return std::ssize(group.rows); }
  [[nodiscard]] std::int64_t room_for(Size part) const { return values / values_of(settings, part); }

  [[nodiscard]] PatchLayout patches() const { return patch_layout_of(settings.patches); }
  [[nodiscard]] std::int64_t patch_room() const { return room_for({patches().size, patches().size}); }
  [[nodiscard]] Size grid() const {
    return {placement().canvas.width / patches().size, placement().canvas.height / patches().size};
  }
};

/// Appends whole numbers to an array of i64, i32 or f32.
class ValueWriter {
 public:
  explicit ValueWriter(const Array& array) : element_(array.info.element), next_(array.data.data()) {}

  void repeat(std::int64_t value, std::int64_t count) {
    if (element_ == Element::i64) append(value, count);
    if (element_ == Element::i32) append(static_cast<std::int32_t>(value), count);
    if (element_ == Element::f32) append(static_cast<float>(value), count);
  }

  void add(std::initializer_list<std::int64_t> values) {
    for (const std::int64_t value : values) repeat(value, 1);
  }

 private:
  template <class Value>
  void append(Value value, std::int64_t count) {
    next_ = std::fill_n(static_cast<Value*>(next_), count, value);
  }

  Element element_;
  void* next_;
};

namespace {

using Subject = const SideArraySubject&;

template <std::int64_t... kLengths>
Shape one_row_of(Subject /*subject*/) {
  return {1, kLengths...};
}

Shape pixel_mask_shape(Subject subject) {
  const Size canvas = subject.placement().canvas;
  Shape shape{subject.room_for(canvas), canvas.height, canvas.width};
  if (subject.settings.nests) shape.insert(shape.begin(), 1);
  return shape;
}

/// Sets 1 where a row has the picture, and 0 where a letterbox has padded it.
void fill_pixel_mask(Subject subject, ValueWriter& out) {
  const Size canvas = subject.placement().canvas;
  for (const Step& row : subject.group.rows) {
    const Placement& place = row.region.placement;
    const auto visible = [&](int offset, int length, int limit) {
      if (subject.settings.image.framing == Framing::normalize) return std::pair(0, limit);
      return std::pair(std::max(offset, 0), std::min(offset + length, limit));
    };
    const auto [top, bottom] = visible(place.top, place.resized.height, canvas.height);
    const auto [left, right] =
        visible(row.region.flip ? canvas.width - place.left - place.resized.width : place.left,
                place.resized.width, canvas.width);
    out.repeat(0, std::int64_t{top} * canvas.width);
    for (int y = top; y < bottom; ++y) {
      out.repeat(0, left);
      out.repeat(1, right - left);
      out.repeat(0, canvas.width - right);
    }
    out.repeat(0, std::int64_t{canvas.height - bottom} * canvas.width);
  }
  out.repeat(0, (subject.room_for(canvas) - subject.rows()) * pixel_count(canvas));
}

Shape patch_mask_shape(Subject subject) { return {1, subject.patch_room()}; }

void fill_patch_mask(Subject subject, ValueWriter& out) {
  out.repeat(1, pixel_count(subject.grid()));
  out.repeat(0, subject.patch_room() - pixel_count(subject.grid()));
}

Shape positions_shape(Subject subject) { return {1, subject.patch_room(), 2}; }

void fill_positions(Subject subject, ValueWriter& out) {
  const Size grid = subject.grid();
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) out.add({x, y});
  }
  out.repeat(-1, 2 * (subject.patch_room() - pixel_count(grid)));
}

void add_size(Size size, ValueWriter& out) { out.add({size.height, size.width}); }

void fill_source_size(Subject subject, ValueWriter& out) { add_size(subject.group.source, out); }
void fill_resized_size(Subject subject, ValueWriter& out) { add_size(subject.placement().resized, out); }
void fill_grid_hw(Subject subject, ValueWriter& out) { add_size(subject.grid(), out); }
void fill_grid_thw(Subject subject, ValueWriter& out) {
  out.add({1, subject.grid().height, subject.grid().width});
}
void fill_merge(Subject subject, ValueWriter& out) { out.add({subject.patches().merge}); }
void fill_row_count(Subject subject, ValueWriter& out) { out.add({subject.rows()}); }
void fill_crop_count(Subject subject, ValueWriter& out) { out.add({subject.rows() - 1}); }
void fill_tile_rows(Subject subject, ValueWriter& out) { out.add({subject.group.tiles.height}); }
void fill_tile_columns(Subject subject, ValueWriter& out) { out.add({subject.group.tiles.width}); }
void fill_one(Subject /*subject*/, ValueWriter& out) { out.add({1}); }

void fill_tile_grid(Subject subject, ValueWriter& out) {
  add_size(subject.group.tiles == Size{} ? Size{1, 1} : subject.group.tiles, out);
}

void fill_token_count(Subject subject, ValueWriter& out) {
  const RuleCall& patches = subject.settings.patches;
  const std::int64_t pool =
      patches.numbers.contains("pool") ? patches.whole("pool") : subject.patches().merge;
  out.add({pixel_count(subject.grid()) / (pool * pool)});
}

}  // namespace

const Names<SideArrayKind>& side_array_kinds() {
  static const Names<SideArrayKind> kinds{
      {"pixel-mask", {Needs::canvas, pixel_mask_shape, fill_pixel_mask}},
      {"source-size", {Needs::nothing, one_row_of<2>, fill_source_size}},
      {"resized-size", {Needs::nothing, one_row_of<2>, fill_resized_size}},
      {"row-count", {Needs::nothing, one_row_of<>, fill_row_count}},
      {"crop-count", {Needs::nothing, one_row_of<>, fill_crop_count}},
      {"tile-grid", {Needs::nothing, one_row_of<2>, fill_tile_grid}},
      {"tile-rows", {Needs::nothing, one_row_of<1>, fill_tile_rows}},
      {"tile-columns", {Needs::nothing, one_row_of<1>, fill_tile_columns}},
      {"one", {Needs::nothing, one_row_of<>, fill_one}},
      {"patch-mask", {Needs::patches, patch_mask_shape, fill_patch_mask}},
      {"positions", {Needs::patches, positions_shape, fill_positions}},
      {"grid-hw", {Needs::patches, one_row_of<2>, fill_grid_hw}},
      {"grid-thw", {Needs::patches, one_row_of<3>, fill_grid_thw}},
      {"token-count", {Needs::patches, one_row_of<>, fill_token_count}},
      {"merge", {Needs::patches, one_row_of<>, fill_merge}}};
  return kinds;
}

ArrayInfo describe_side_array(const SideArray& array, const ImageRecipeSettings& settings,
                              const RowPlan& plan, const TensorPlan& tensor) {
  const SideArrayKind& kind = value_named(side_array_kinds(), array.kind);
  Shape total;
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    Shape shape = kind.shape({settings, plan.groups[group], tensor.group_values[group]});
    require(group == 0 || std::equal(shape.begin() + 1, shape.end(), total.begin() + 1),
            "its regions give {} different shapes", array.name);
    shape[0] += group == 0 ? 0 : total[0];
    total = shape;
  }
  return {array.name, array.element, total};
}

Array make_side_array(const SideArray& array, const ImageRecipeSettings& settings, const RowPlan& plan,
                      const TensorPlan& tensor) {
  Array made = allocate_array(describe_side_array(array, settings, plan, tensor));
  ValueWriter out(made);
  for (std::size_t group = 0; group < plan.groups.size(); ++group)
    value_named(side_array_kinds(), array.kind)
        .fill({settings, plan.groups[group], tensor.group_values[group]}, out);
  return made;
}

}  // namespace tensorprep
