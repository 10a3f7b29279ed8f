#include "lib/codecs/labels/coco_file.hpp"

#include <cmath>

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/labels/json_pieces.hpp"
#include "lib/codecs/labels/json_scan.hpp"
#include "lib/codecs/labels/segmentation.hpp"
#include "lib/common/parallel.hpp"

namespace tensorprep {
namespace {

namespace ondemand = simdjson::ondemand;

LabelId id_of(JsonValue& value) { return normalised_id(text_of(value)); }

std::optional<ExactCorners> box_of(JsonValue& value) {
  if (first_letter(value) != '[') return std::nullopt;
  std::array<double, 4> box{};
  std::size_t count = 0;
  bool usable = true;
  for (JsonValue element : value.get_array()) {
    const double number = number_of(element).value_or(NAN);
    skip_value(element, kEntryDepth + 1);
    usable = usable && count < box.size() && std::abs(number) <= kMaxCoordinate;
    if (usable) box[count++] = number;
  }
  if (!usable || count != box.size()) return std::nullopt;
  return ExactCorners{box[0], box[1], box[0] + box[2], box[1] + box[3]};
}

ondemand::object entry_of(JsonValue& value, const char* list) {
  if (first_letter(value) != '{') {
    skip_value(value, 1);
    fail("it is not a COCO file: an entry of its {} is not an object", list);
  }
  return value.get_object().value();
}

LabelledImage read_image(JsonValue entry) {
  LabelledImage image;
  std::string url;
  bool is_lvis = false;
  read_members(entry_of(entry, "images"), kEntryDepth, [&](std::string_view key, JsonValue& value) {
    is_lvis |= key == "neg_category_ids";
    if (key == "id" || (key == "image_id" && image.id.empty())) {
      image.id = id_of(value);
    } else if (key == "file_name" || key == "coco_url") {
      (key == "coco_url" ? url : image.file_name) = text_of(value);
    } else if (key == "width" || key == "height") {
      (key == "width" ? image.width : image.height) = parse_integer(text_of(value)).value_or(0);
    } else {
      return false;
    }
    return true;
  });
  // LVIS has no file names, or those of an older COCO release than the one it is used with.
  if (!url.empty() && (is_lvis || image.file_name.empty())) image.file_name = url.substr(url.rfind('/') + 1);
  return image;
}

Category read_category(JsonValue entry) {
  Category category;
  read_members(entry_of(entry, "categories"), kEntryDepth, [&](std::string_view key, JsonValue& value) {
    if (key == "id") category.id = id_of(value);
    if (key == "name") category.name = text_of(value);
    return key == "id" || key == "name";
  });
  return category;
}

/// Returns whether `key` is one that annotations have.
bool read_annotation_member(std::string_view key, JsonValue& value, LabelledObject& annotation) {
  if (key == "segmentation") {
    annotation.outline.text = raw_text_of(value);
  } else if (key == "id") {
    annotation.id = id_of(value);
  } else if (key == "image_id") {
    annotation.image = id_of(value);
  } else if (key == "category_id") {
    annotation.category = id_of(value);
  } else if (key == "bbox" && first_letter(value) == '[') {
    annotation.box = box_of(value);
  } else {
    if (key == "iscrowd") annotation.is_crowd = truth_of(value);
    if (key == "score") {
      annotation.score = number_of(value).value_or(NAN);
      annotation.has_score = !std::isnan(annotation.score);
    }
    return false;
  }
  return true;
}

/// What a document, or a piece of one, holds.
struct Contents {
  LabelSet coco;
  bool one_image = false;
  bool has_annotations = false;
  std::optional<LabelFormat> other_format;  // What the keys of the top object suggest.
};

/// A panoptic annotation is one image's list of segments, each of which becomes an object.
void read_segments(JsonValue& list, std::vector<LabelledObject>& segments) {
  require(first_letter(list) == '[', "it is not a COCO file: a segments_info is not a list");
  for (JsonValue entry : list.get_array()) {
    LabelledObject& segment = segments.emplace_back();
    read_members(entry_of(entry, "segments_info"), kEntryDepth + 2,
                 [&](std::string_view key, JsonValue& value) {
                   return key != "segmentation" && read_annotation_member(key, value, segment);
                 });
    require(!segment.id.empty(), "an entry of a segments_info has no id");
  }
}

void read_annotations(ondemand::array list, Contents& contents) {
  LabelSet& coco = contents.coco;
  contents.has_annotations = true;
  for (JsonValue entry : list) {
    LabelledObject annotation{.outline = {.read = add_segmentation}};
    std::optional<std::vector<LabelledObject>> segments;
    std::string segment_file;
    bool has_label_studio_key = false;
    read_members(entry_of(entry, "annotations"), kEntryDepth, [&](std::string_view key, JsonValue& value) {
      has_label_studio_key |=
          key == "annotations" || key == "completions" || key == "rectanglelabels" || key == "annotator";
      if (key == "segments_info") read_segments(value, segments.emplace());
      if (key == "file_name") segment_file = text_of(value);
      return key == "segments_info" || key == "file_name" || read_annotation_member(key, value, annotation);
    });
    require(!has_label_studio_key || !annotation.image.empty() || !annotation.outline.text.empty(),
            "it is Label Studio's own JSON; in Label Studio choose Export, then COCO");
    if (!segments) {
      coco.annotations.push_back(std::move(annotation));
      continue;
    }
    for (LabelledObject& segment : *segments)
      coco.annotations.emplace_back(std::move(segment)).image = annotation.image;
    coco.segment_files.emplace_back(annotation.image, segment_file);
  }
}

void read_dataset(ondemand::object top, Contents& contents) {
  LabelSet& coco = contents.coco;
  read_members(top, 1, [&](std::string_view key, JsonValue& value) {
    if (key == "imagePath" || key == "shapes") contents.other_format = LabelFormat::labelme;
    if (key == "imgWidth") contents.other_format = LabelFormat::cityscapes;
    if (key == "image" && first_letter(value) == '{') {
      coco.images.push_back(read_image(value));
      contents.one_image = true;
      return coco.has_image_table = true;
    }
    if ((key != "images" && key != "categories" && key != "annotations") || first_letter(value) == 'n')
      return false;
    require(first_letter(value) == '[', "it is not a COCO file: its {} are not a list", key);
    if (key == "annotations") {
      read_annotations(value.get_array(), contents);
    } else if (key == "images") {
      for (JsonValue entry : value.get_array()) coco.images.push_back(read_image(entry));
      coco.has_image_table = true;
    } else {
      for (JsonValue entry : value.get_array()) coco.categories.push_back(read_category(entry));
    }
    return true;
  });
}

/// `text` is padded. Lines in messages count from `file_start`.
Contents read_document(std::string_view text, const char* file_start) {
  Contents contents;
  read_json_text(text, file_start, [&](ondemand::document& document) {
    if (text.starts_with('[')) {
      read_annotations(document.get_array(), contents);
    } else {
      read_dataset(document.get_object(), contents);
    }
  });
  return contents;
}

Contents read_piece(const JsonPiece& piece) {
  std::string text;
  const std::size_t size = piece.opening.size() + piece.text.size() + piece.closing.size();
  text.reserve(size + kReadPadding);
  text.append(piece.opening).append(piece.text).append(piece.closing).append(kReadPadding, '\0');
  Contents contents = read_document({text.data(), size}, text.data());
  for (LabelledObject& annotation : contents.coco.annotations) {
    std::string_view& place = annotation.outline.text;
    if (!place.empty())
      place = piece.text.substr(place.data() - text.data() - piece.opening.size(), place.size());
  }
  return contents;
}

template <class Entry>
std::vector<Entry> joined(std::vector<Contents>& parts, std::vector<Entry> LabelSet::*list) {
  std::vector<std::size_t> starts{0};
  for (const Contents& part : parts) starts.push_back(starts.back() + (part.coco.*list).size());
  std::vector<Entry> all(starts.back());
  for_each_index(parts.size(), [&](std::size_t index) {
    std::vector<Entry> entries = std::move(parts[index].coco.*list);
    std::move(entries.begin(), entries.end(), all.data() + starts[index]);
  });
  return all;
}

/// None if there is one piece, or a fault: only the whole text can say where that lies.
std::optional<Contents> read_pieces(std::span<const JsonPiece> pieces) {
  if (pieces.size() == 1) return std::nullopt;
  std::vector<Contents> parts(pieces.size());
  try {
    for_each_index(pieces.size(), [&](std::size_t index) { parts[index] = read_piece(pieces[index]); });
  } catch (const Error&) {
    return std::nullopt;
  }
  Contents all;
  for (const Contents& part : parts) {
    all.coco.has_image_table |= part.coco.has_image_table;
    all.one_image |= part.one_image;
    all.has_annotations |= part.has_annotations;
    if (part.other_format) all.other_format = part.other_format;
  }
  all.coco.images = joined(parts, &LabelSet::images);
  all.coco.categories = joined(parts, &LabelSet::categories);
  all.coco.annotations = joined(parts, &LabelSet::annotations);
  all.coco.segment_files = joined(parts, &LabelSet::segment_files);
  return all;
}

}  // namespace

LabelId normalised_id(std::string text) {
  // Only a whole number with a zero fraction is respelled: "007" and "1e5" may be names.
  const std::size_t dot = text.find('.');
  if (dot != std::string::npos && text.find_first_not_of('0', dot + 1) == std::string::npos &&
      parse_integer(text))
    text.resize(dot);
  return text;
}

void check_start_of_coco(std::string_view start) {
  const std::string_view text = trimmed(without_bom(start));
  if (text.starts_with('{') || text.starts_with('[')) return;
  const std::string_view description = recognise(text).description;
  fail("it is {}, not a COCO file", description.empty() ? "something other than JSON" : description);
}

LabelSet read_coco(const Bytes& file, std::size_t piece_bytes) {
  check_start_of_coco(file.text());
  const std::string_view text = trimmed(without_bom(file.text()));
  std::optional<Contents> contents = read_pieces(cut_into_pieces(text, piece_bytes));
  if (!contents) contents = read_document(text, file.text().data());
  LabelSet& coco = contents->coco;
  if (!coco.has_image_table && !contents->has_annotations) {
    if (!contents->other_format) fail("it is not a COCO file: it has neither images nor annotations");
    return {.format = *contents->other_format};
  }
  if (!coco.segment_files.empty()) coco.format = LabelFormat::panoptic;
  coco.text = file;
  for (std::size_t index = 0; index < coco.annotations.size(); ++index) {
    LabelledObject& annotation = coco.annotations[index];
    if (annotation.id.empty()) annotation.id = std::to_string(index + 1);  // As pycocotools numbers results.
    if (contents->one_image) annotation.image = coco.images.front().id;
  }
  return std::move(coco);
}

}  // namespace tensorprep
