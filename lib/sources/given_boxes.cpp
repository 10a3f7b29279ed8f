#include "lib/sources/given_boxes.hpp"

#include <cmath>
#include <unordered_map>

#include "lib/codecs/labels/coco_file.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::pair<LabelId, BoxCorners> read_box_entry(const nlohmann::json& entry) {
  require(entry.contains("annotation_id") && entry.contains("box") && entry["box"].is_array() &&
              entry["box"].size() == 4,
          R"(it is not like {{"annotation_id": 1, "box": [x0, y0, x1, y1]}})");
  const auto text = [](const nlohmann::json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  BoxCorners box{};
  for (std::size_t corner = 0; corner < box.size(); ++corner) {
    const double number = parse_real<double>(text(entry["box"][corner])).value_or(NAN);
    require(std::abs(number) <= kMaxCoordinate, "its box has {} for a coordinate",
            excerpt(entry["box"][corner].dump()));
    box[corner] = static_cast<float>(number);
  }
  return {normalised_id(text(entry["annotation_id"])), box};
}

/// Fills in the numbers of the annotations that have each id.
void find_objects(std::unordered_map<LabelId, std::vector<std::int32_t>>& numbers,
                  AnnotationListing& listing) {
  for (std::size_t file = 0; file < listing.files().size(); ++file) {
    if (listing.files()[file].objects.value_or(0) == 0) continue;
    auto number = static_cast<std::int32_t>(listing.files()[file].first_object);
    const auto handle = listing.open_file(file);
    for (const LabelledObject& annotation : handle->get().labels.annotations) {
      if (const auto wanted = numbers.find(annotation.id); wanted != numbers.end())
        wanted->second.push_back(number);
      ++number;
    }
  }
}

std::vector<GivenBox> read_boxes(const std::string& path, AnnotationListing& listing) {
  const nlohmann::json list = parse_json_document(read_file(path, kMaxJsonBytes).text());
  require(list.is_array(), "it is not a JSON list of boxes");
  std::vector<std::pair<LabelId, BoxCorners>> entries;
  std::unordered_map<LabelId, std::vector<std::int32_t>> numbers;
  for (const nlohmann::json& entry : list) {
    entries.push_back(
        explained(fmt::format("entry {}", entries.size()), [&] { return read_box_entry(entry); }));
    numbers.try_emplace(entries.back().first);
  }
  find_objects(numbers, listing);
  std::vector<GivenBox> boxes;
  for (const auto& [id, box] : entries) {
    const std::vector<std::int32_t>& found = numbers[id];
    require(!found.empty(), "entry {}: there is no annotation {}", boxes.size(), id);
    require(found.size() == 1, "entry {}: more than one annotation has the id {}", boxes.size(), id);
    boxes.push_back({found.front(), box});
  }
  return boxes;
}

}  // namespace

std::vector<GivenBox> read_given_boxes(const std::string& path, AnnotationListing& listing) {
  return explained(path, [&] { return read_boxes(path, listing); });
}

}  // namespace tensorprep
