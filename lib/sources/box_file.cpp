#include "lib/sources/box_file.hpp"

#include <cmath>
#include <unordered_map>

#include "lib/codecs/labels/coco_file.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sources/input_stamp.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr const char* kExample = R"({"input": "a.jpg", "boxes": [[x0, y0, x1, y1]]})";

bool has_key(std::string_view json, std::string_view key) {
  const std::string quoted = fmt::format("\"{}\"", key);
  for (std::size_t at = json.find(quoted); at != std::string_view::npos; at = json.find(quoted, at + 1)) {
    if (trimmed(json.substr(at + quoted.size(), 16)).starts_with(':')) return true;
  }
  return false;
}

/// The first line of a COCO file is either the whole file, or no JSON by itself.
bool is_json_lines(std::string_view text) {
  text = trimmed(text);
  const std::string_view line = trimmed(take_until(text, '\n'));
  return !has_key(line, "images") &&
         (has_key(line, "input") || (line.starts_with('{') && line.ends_with('}')));
}

ExactCorners corners_of(const nlohmann::json& box) {
  const auto is_coordinate = [](const nlohmann::json& value) {
    return value.is_number() && std::abs(value.get<double>()) <= kMaxCoordinate;
  };
  if (!box.is_array() || box.size() != 4 || !std::ranges::all_of(box, is_coordinate))
    fail("{} is not a box of four numbers, [x0, y0, x1, y1]", excerpt(box.dump()));
  return box.get<ExactCorners>();
}

/// The place that a line names, in the words of the manifest's records.
Within place_in(const nlohmann::json& line) {
  const nlohmann::json member = line.value("member", nlohmann::json(""));
  const nlohmann::json frame = line.value("frame", nlohmann::json(0U));
  require(member.is_string() && frame.is_number_unsigned(),
          "its member must be a name, and its frame a number from 0");
  return {.member = member, .frame = line.contains("frame") ? frame.get<std::int64_t>() : -1};
}

}  // namespace

std::vector<Region> regions_of_boxes(std::span<const ExactCorners> boxes, double margin) {
  check_region_limit(boxes.size());
  std::vector<Region> regions;
  for (const auto& [x0, y0, x1, y1] : boxes) {
    require(x0 < x1 && y0 < y1, "box {}, [{}, {}, {}, {}], is empty", regions.size(), x0, y0, x1, y1);
    require(std::isfinite((x1 - x0) * (y1 - y0)), "box {} has no finite size", regions.size());
    // A margin could take a corner past what an int holds. It would be clipped anyway.
    const auto pixel = [](double corner) { return static_cast<int>(std::clamp(corner, -0x1p29, 0x1p29)); };
    const int left = pixel(std::floor(x0 - margin * (x1 - x0)));
    const int top = pixel(std::floor(y0 - margin * (y1 - y0)));
    regions.push_back({Rect{left, top, pixel(std::ceil(x1 + margin * (x1 - x0))) - left,
                            pixel(std::ceil(y1 + margin * (y1 - y0))) - top}});
  }
  return regions;
}

BoxFile::BoxFile(std::string path, double margin) : path_(std::move(path)), margin_(margin) {
  explained(path_, [&] {
    const Bytes file = read_file(path_, kMaxJsonBytes);
    const std::string_view text = without_bom(file.text());
    is_coco_ = !is_json_lines(text);
    is_coco_ ? read_coco_boxes(file) : read_lines(text);
  });
}

void BoxFile::read_lines(std::string_view text) {
  check_line_ends(text);
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line_text = trimmed(take_until(text, '\n'));
    if (line_text.empty()) continue;
    explained(fmt::format("line {}", number), [&] {
      const nlohmann::json line = parse_json_document(line_text);
      require(line.contains("input") && line["input"].is_string() && line.contains("boxes") &&
                  line["boxes"].is_array(),
              "it is not like {}", kExample);
      // A detector may write a line for each box.
      Boxes& boxes = boxes_[key_of(line["input"], place_in(line))];
      for (const nlohmann::json& box : line["boxes"]) boxes.corners.push_back(corners_of(box));
    });
  }
}

void BoxFile::read_coco_boxes(const Bytes& file) {
  const LabelSet labels = read_coco(file);
  require(labels.has_image_table, "it lists no images by name; give a whole COCO file, or lines like {}",
          kExample);
  std::unordered_map<std::string_view, Boxes*> by_id;
  for (const LabelledImage& image : labels.images) {
    const auto [entry, is_new] = boxes_.try_emplace(safe_relative_path(image.file_name));
    Boxes* const known = by_id.try_emplace(image.id, is_new ? &entry->second : nullptr).first->second;
    require(known == &entry->second, "two of its images have the name '{}' or the id {}", image.file_name,
            image.id);
  }
  for (const LabelledImage& image : labels.images) {
    const auto side = [](std::int64_t length) {
      return static_cast<int>(std::clamp<std::int64_t>(length, 0, INT32_MAX));
    };
    if (image.width > 0 && image.height > 0)
      by_id[image.id]->picture = {side(image.width), side(image.height)};
  }
  for (const LabelledObject& annotation : labels.annotations) {
    const auto image = by_id.find(annotation.image);
    require(image != by_id.end(), "annotation {} names the image {}, which the file does not list",
            annotation.id, annotation.image);
    if (!annotation.box) fail("annotation {} has no bbox of four numbers", annotation.id);
    image->second->corners.push_back(*annotation.box);
  }
}

/// `./a.jpg`, `a.jpg` and the absolute path give the same key.
std::string BoxFile::key_of(const std::string& input, const Within& within) const {
  return fmt::format("{}\n{}\n{}", (here_ / input).lexically_normal().native(),
                     safe_relative_path(within.member), within.frame);
}

const BoxFile::Boxes* BoxFile::find(const Item& item) const {
  const auto lookup = [&](std::string_view key) {
    const auto found = boxes_.find(key);
    return found == boxes_.end() ? nullptr : &found->second;
  };
  if (!is_coco_) {
    // A line without a frame holds for every frame, as the regions of a fixed camera do.
    const Boxes* const own = lookup(key_of(item.input, item.within));
    return own != nullptr || !item.within.is_frame() ? own : lookup(key_of(item.input, {}));
  }
  // A `file_name` is the end of its picture's path. The longest that fits wins.
  const std::string& member = item.within.member;
  const std::string path =
      safe_relative_path(member.empty() ? (here_ / item.input).lexically_normal().native() : member);
  for (std::string_view end = path; !end.empty(); take_until(end, '/')) {
    if (const Boxes* const boxes = lookup(end)) return boxes;
  }
  return nullptr;
}

Warnings BoxFile::remarks() const {
  double largest = 0;
  for (const auto& [key, boxes] : boxes_) {
    for (const ExactCorners& box : boxes.corners) largest = std::max(largest, std::ranges::max(box));
  }
  Warnings hints;
  if (largest > 0 && largest <= 1)
    hint(hints, "no corner in {} is past 1; boxes are in pixels, and not in shares of the picture", path_);
  return hints;
}

void BoxFile::add_to(Entry& entry) const {
  const Boxes* const boxes = find(entry.item);
  if (boxes == nullptr)
    fail("{} does not mention it{}", path_,
         is_coco_ ? "" : "; a picture without boxes needs a line with an empty list");
  if (boxes->picture != Size{})
    entry.sample.labels = std::make_shared<Labels>(Labels{.size = boxes->picture});
  entry.sample.regions = regions_of_boxes(boxes->corners, margin_);
}

std::string BoxFile::checksum_of(const Item& item) const {
  const Boxes* const boxes = find(item);
  return boxes == nullptr
             ? ""
             : tensorprep::checksum_of(Bytes::borrowed(std::as_bytes(std::span(boxes->corners))).text());
}

}  // namespace tensorprep
