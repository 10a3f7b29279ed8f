#include "lib/codecs/labels/labelme_shape.hpp"

#include <cmath>

#include "kernels/mask/pillow_shapes.hpp"
#include "kernels/mask/runs.hpp"
#include "lib/codecs/image/png.hpp"
#include "lib/common/named.hpp"

namespace tensorprep {
namespace {

constexpr int kLineWidth = 10;
constexpr double kPointRadius = 5;

struct LabelmeShape {
  std::string type = "polygon";
  std::vector<double> points;
  std::string_view bitmap;  // The JSON string of a PNG file, for the type `mask`.
};

using Spans = std::vector<RowSpan>;

void draw_disc(double x, double y, double radius, Size image, Spans& spans) {
  pillow_ellipse({x - radius, y - radius, x + radius, y + radius}, image, spans);
}

void draw_circle(const LabelmeShape& shape, Size image, Spans& spans) {
  const double across = shape.points[0] - shape.points[2];
  const double down = shape.points[1] - shape.points[3];
  draw_disc(shape.points[0], shape.points[1], std::sqrt(across * across + down * down), image, spans);
}

void draw_point(const LabelmeShape& shape, Size image, Spans& spans) {
  draw_disc(shape.points[0], shape.points[1], kPointRadius, image, spans);
}

void draw_rectangle(const LabelmeShape& shape, Size image, Spans& spans) {
  const auto [left, right] = std::minmax(shape.points[0], shape.points[2]);
  const auto [top, bottom] = std::minmax(shape.points[1], shape.points[3]);
  pillow_rectangle({left, top, right, bottom}, image, spans);
}

void draw_line(const LabelmeShape& shape, Size image, Spans& spans) {
  pillow_line(shape.points, kLineWidth, image, spans);
}

/// A bitmap lies at its first corner. Whole corners also crop it, and fractional ones do not.
void draw_bitmap(const LabelmeShape& shape, Size image, Spans& spans) {
  require(!shape.bitmap.empty(), "it has the type mask, and no mask");
  const Array bitmap = explained("its mask", [&] {
    // A patch may overhang its image, but one that is far larger would get round the limit on pixels.
    constexpr std::int64_t kSparePixels = 1 << 20;
    const Bytes file = bytes_of_base64(shape.bitmap);
    const PngHeader header = read_png_header(file);
    require(header.width * header.height <= std::int64_t{4} * image.width * image.height + kSparePixels,
            "{}x{} is far larger than the image", header.width, header.height);
    return read_png_values(file);
  });
  require(bitmap.info.shape.size() == 2 && bitmap.info.element == Element::u8,
          "its mask is not a grey picture of up to 8 bits");
  const auto corner = [&](int index) { return static_cast<int>(std::nearbyint(shape.points[index])); };
  const Size stored{static_cast<int>(bitmap.info.shape[1]), static_cast<int>(bitmap.info.shape[0])};
  const bool is_cropped = std::ranges::all_of(shape.points, [](double at) { return at == std::trunc(at); });
  const Size size = is_cropped ? Size{corner(2) - corner(0) + 1, corner(3) - corner(1) + 1} : stored;
  const int first_column = std::max(-corner(0), 0);
  const int first_row = std::max(-corner(1), 0);
  const int end_column = std::min(size.width, image.width - corner(0));
  const int end_row = std::min(size.height, image.height - corner(1));
  if (first_column >= end_column || first_row >= end_row) return;
  require(end_column <= stored.width && end_row <= stored.height,
          "its mask is {}x{}, and its corners span {}x{}", stored.width, stored.height, size.width,
          size.height);
  for (int y = first_row; y < end_row; ++y) {
    const std::uint8_t* const row = bitmap.data.data() + static_cast<std::size_t>(y) * stored.width;
    for (int x = first_column; x < end_column; ++x) {
      if (row[x] == 0) continue;
      if (x == first_column || row[x - 1] == 0) spans.push_back({corner(1) + y, corner(0) + x, 0});
      spans.back().end = corner(0) + x + 1;
    }
  }
}

struct ShapeType {
  std::size_t points;
  bool may_have_more;
  void (*draw)(const LabelmeShape&, Size, Spans&);  // Null for a ring.
};

const Names<ShapeType>& shape_types() {
  static const Names<ShapeType> types{
      {"polygon", {3, true, nullptr}},           {"oriented_rectangle", {4, false, nullptr}},
      {"rectangle", {2, false, draw_rectangle}}, {"circle", {2, false, draw_circle}},
      {"line", {2, false, draw_line}},           {"linestrip", {1, true, draw_line}},
      {"point", {1, false, draw_point}},         {"mask", {2, false, draw_bitmap}}};
  return types;
}

LabelmeShape read_labelme_members(simdjson::ondemand::object entry) {
  LabelmeShape shape;
  read_members(entry, kEntryDepth, [&](std::string_view key, JsonValue& value) {
    if (key == "points") shape.points = read_point_pairs(value.get_array());
    if (key == "shape_type" && first_letter(value) == '"' && !scalar_text(value).empty())
      shape.type = scalar_text(value);
    if (key == "mask" && first_letter(value) == '"') shape.bitmap = value.raw_json_token();
    return key == "points";
  });
  return shape;
}

}  // namespace

std::vector<double> read_point_pairs(simdjson::ondemand::array points) {
  std::vector<double> coordinates;
  for (JsonValue point : points) {
    const std::size_t before = coordinates.size();
    require(first_letter(point) == '[', "its points are not pairs such as [10, 20]");
    for (JsonValue coordinate : point.get_array()) coordinates.push_back(coordinate_of(coordinate));
    require(coordinates.size() == before + 2, "it has a point of {} numbers", coordinates.size() - before);
  }
  return coordinates;
}

Bytes bytes_of_base64(std::string_view json_string) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const Bytes bytes(json_string.size() + kReadPadding);
  std::fill_n(bytes.data(), bytes.size(), 0);
  std::size_t size = 0;
  std::uint32_t bits = 0;
  int held = 0;
  for (std::size_t at = 0; at < json_string.size(); ++at) {
    // Of JSON's escapes, only `\/` stands for a letter of the alphabet.
    if (at > 0 && json_string[at - 1] == '\\' && json_string[at] != '/') continue;
    const std::size_t digit = kAlphabet.find(json_string[at]);
    if (digit == std::string_view::npos) continue;
    bits = (bits << 6 | digit) & 0xffffU;
    held += 6;
    if (held >= 8) bytes.data()[size++] = static_cast<std::uint8_t>(bits >> (held -= 8));
  }
  return bytes.slice(0, size);
}

OutlineNotes add_labelme_shape(std::string_view text, Size image, Shapes& shapes) {
  const LabelmeShape shape = read_outline_text(
      text, "its list of points", [](auto& document) { return read_labelme_members(document.get_object()); });
  const ShapeType type =
      explained("its shape_type", [&] { return value_named(shape_types(), excerpt(shape.type)); });
  const std::size_t points = shape.points.size() / 2;
  require(points == type.points || (type.may_have_more && points > type.points),
          "it has {}, and the type {} needs {}{}", counted(points, "point"), shape.type, type.points,
          type.may_have_more ? " or more" : "");
  if (type.draw == nullptr) {
    shapes.add_ring(shape.points);
  } else {
    Spans spans;
    type.draw(shape, image, spans);
    add_runs(spans, image, shapes);
  }
  shapes.end_object(image);
  return {.drawn = true};
}

}  // namespace tensorprep
