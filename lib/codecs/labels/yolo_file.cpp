#include "lib/codecs/labels/yolo_file.hpp"

#include "lib/common/require.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// Removes and returns the first word, and the blanks after it.
std::string_view take_word(std::string_view& text) {
  const std::string_view word(text.begin(), std::ranges::find_if(text, is_blank));
  text = {std::find_if_not(word.end(), text.end(), is_blank), text.end()};
  return word;
}

bool has_more_words_than(std::string_view text, std::size_t count) {
  for (std::size_t word = 0; word < count; ++word) take_word(text);
  return !text.empty();
}

OutlineNotes add_yolo_polygon(std::string_view text, Size image, Shapes& shapes) {
  const std::vector<float> shares = yolo_coordinates(text);
  if (shares.size() == kYoloBoxValues) return {};
  for (std::size_t index = 0; index < shares.size(); ++index)
    shapes.coordinates.push_back(shares[index] *
                                 static_cast<float>(index % 2 == 0 ? image.width : image.height));
  shapes.ring_starts.push_back(static_cast<std::uint32_t>(shapes.coordinates.size() / 2));
  shapes.end_object(image);
  return {.drawn = true};
}

}  // namespace

bool looks_like_yolo(std::string_view start) {
  std::string_view text = trimmed(without_bom(start));
  std::string_view row = trimmed(take_until(text, '\n'));
  return parse_integer(take_word(row)) && parse_real<double>(take_word(row));
}

std::vector<float> yolo_coordinates(std::string_view outline) {
  // Ultralytics lets a rounded coordinate run this far over the edge.
  constexpr float kMinShare = -0.01F;
  constexpr float kMaxShare = 1.01F;
  std::vector<float> shares;
  shares.reserve(outline.size() / 8);
  while (!outline.empty()) {
    const std::string_view word = take_word(outline);
    const std::optional<double> number = parse_real<double>(word);
    if (!number) fail("it has '{}' for a coordinate", excerpt(word));
    const float share = shares.emplace_back(static_cast<float>(std::clamp(*number, -2.0, 2.0)));
    if (share >= kMinShare && share <= kMaxShare) continue;
    fail("it has the coordinate {}, and YOLO's are shares of the picture's sides, from 0 to 1",
         excerpt(word));
  }
  require(shares.size() >= kYoloBoxValues, "it has {} after its class, which is neither a box nor a polygon",
          counted(shares.size(), "number"));
  require(shares.size() % 2 == 0,
          "it has an odd count of {} coordinates; if the last is a confidence, save the labels without it",
          shares.size());
  return shares;
}

LabelSet read_yolo(const Bytes& file) {
  LabelSet labels{.format = LabelFormat::yolo, .text = file, .has_image_table = true, .images = {{}}};
  std::string_view text = without_bom(file.text());
  check_line_ends(text);
  bool has_polygon = false;
  for (std::size_t line = 1; !text.empty(); ++line) {
    std::string_view row = trimmed(take_until(text, '\n'));
    if (row.empty()) continue;
    const std::string_view word = take_word(row);
    const std::int64_t class_number = parse_integer(word).value_or(-1);
    if (class_number < 0 || class_number >= kHighestClassValue)
      fail("line {}: its class, '{}', is not a whole number from 0 to {}", line, excerpt(word),
           kHighestClassValue - 1);
    labels.annotations.push_back({.id = std::to_string(line),
                                  .category = std::to_string(class_number),
                                  .outline = {row, add_yolo_polygon}});
    has_polygon = has_polygon || has_more_words_than(row, kYoloBoxValues);
  }
  if (!has_polygon && !labels.annotations.empty())
    warn(labels.warnings,
         "every row of this file is a box, so its mask is blank; it may be for detection only");
  return labels;
}

}  // namespace tensorprep
