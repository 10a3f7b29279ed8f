#include "lib/codecs/labels/drawing_files.hpp"

#include <map>

#include "lib/codecs/image/image_file.hpp"
#include "lib/codecs/labels/coco_file.hpp"
#include "lib/codecs/labels/json_scan.hpp"
#include "lib/codecs/labels/labelme_shape.hpp"

namespace tensorprep {
namespace {

struct DrawingKeys {
  std::string_view width;
  std::string_view height;
  std::string_view list;
};

using ShapeObject = simdjson::ondemand::object;

/// Calls `read_shape(object, id)` for each shape.
template <class ReadShape>
void read_drawing(const DrawingKeys& keys, LabelSet& labels, const ReadShape& read_shape) {
  LabelledImage& image = labels.images.emplace_back();
  labels.has_image_table = true;
  bool has_list = false;
  const auto has_size = [&] { return image.width > 0 && image.height > 0; };
  const auto read_list = [&](JsonValue& list) {
    require(first_letter(list) == '[', "its {} are not a list", keys.list);
    std::size_t number = 0;
    for (JsonValue entry : list.get_array()) {
      require(first_letter(entry) == '{', "entry {} of its {} is not an object", ++number, keys.list);
      read_shape(entry.get_object().value(), std::to_string(number));
    }
    has_list = true;
  };
  read_json_text(trimmed(without_bom(labels.text.text())), labels.text.text().data(), [&](auto& document) {
    std::string_view embedded_text;
    read_members(document.get_object(), 1, [&](std::string_view key, JsonValue& value) {
      if (key == keys.list) read_list(value);
      if (key == keys.width) image.width = parse_integer(scalar_text(value)).value_or(0);
      if (key == keys.height) image.height = parse_integer(scalar_text(value)).value_or(0);
      if (key == "imageData" && first_letter(value) == '"') embedded_text = value.raw_json_token();
      return key == keys.list;
    });
    // The files of early versions of labelme state no size, but hold their picture.
    if (has_size() || embedded_text.size() <= 2) return;
    const Size size = explained("its imageData", [&] {
      return read_image_header(bytes_of_base64(embedded_text), {.apply_exif = true}).size();
    });
    image.width = size.width;
    image.height = size.height;
  });
  require(has_list, "it has no list of {}", keys.list);
}

OutlineNotes add_cityscapes_polygon(std::string_view text, Size image, Shapes& shapes) {
  require(text.starts_with('['), "it has no polygon");
  const std::vector<double> points = read_outline_text(
      text, "its polygon", [](auto& document) { return read_point_pairs(document.get_array()); });
  require(points.size() >= 4, "its polygon has {}", counted(points.size() / 2, "point"));
  shapes.add_ring(points);
  shapes.end_object(image);
  return {.drawn = true};
}

}  // namespace

LabelSet read_labelme(const Bytes& file) {
  LabelSet labels{.format = LabelFormat::labelme, .text = file};
  std::map<std::pair<LabelId, LabelId>, std::size_t> groups;
  read_drawing({"imageWidth", "imageHeight", "shapes"}, labels, [&](ShapeObject shape, LabelId id) {
    LabelledObject object{.id = std::move(id), .outline = {shape.raw_json().value(), add_labelme_shape}};
    LabelId group;
    std::ignore = shape.reset().value();
    read_members(shape, kEntryDepth, [&](std::string_view key, JsonValue& value) {
      if (key == "label") object.category = text_of(value);
      if (key == "group_id") group = normalised_id(text_of(value));
      // The points are checked when the shape is drawn, and are most of the file.
      return key == "label" || key == "group_id" || key == "points";
    });
    require(!object.category.empty(), "shape {} has no label", object.id);
    const std::size_t next = labels.annotations.size();
    const std::size_t first =
        group.empty() ? next : groups.try_emplace({object.category, group}, next).first->second;
    if (first == next) {
      labels.annotations.push_back(std::move(object));
    } else {
      labels.annotations[first].later_outlines.push_back(object.outline);
    }
  });
  return labels;
}

LabelSet read_cityscapes(const Bytes& file) {
  LabelSet labels{.format = LabelFormat::cityscapes, .text = file};
  read_drawing({"imgWidth", "imgHeight", "objects"}, labels, [&](ShapeObject shape, LabelId id) {
    LabelledObject object{.id = std::move(id), .outline = {.read = add_cityscapes_polygon}};
    bool is_deleted = false;
    read_members(shape, kEntryDepth, [&](std::string_view key, JsonValue& value) {
      if (key == "label") object.category = text_of(value);
      if (key == "polygon") object.outline.text = raw_text_of(value);
      if (key == "deleted") is_deleted = truth_of(value);
      return key == "label" || key == "polygon";
    });
    if (is_deleted) return;
    require(!object.category.empty(), "object {} has no label", object.id);
    labels.annotations.push_back(std::move(object));
  });
  return labels;
}

}  // namespace tensorprep
