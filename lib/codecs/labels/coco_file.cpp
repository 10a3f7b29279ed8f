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

static_assert(kReadPadding >= simdjson::SIMDJSON_PADDING);

constexpr int kEntryDepth = 3;  // Of a member of an entry of a list in the top object.

/// A string, or a number as its digits; empty for anything else.
std::string text_of(JsonValue& value) {
  const char letter = first_letter(value);
  if (letter == '"') return std::string(value.get_string().value());
  skip_value(value, kEntryDepth);
  return letter == '-' || (letter >= '0' && letter <= '9') ? std::string(scalar_text(value)) : "";
}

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

std::string_view raw_text_of(JsonValue& value) {
  if (first_letter(value) == '[') return value.get_array().value().raw_json().value();
  if (first_letter(value) == '{') return value.get_object().value().raw_json().value();
  return trimmed(value.raw_json_token());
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
    if (key == "iscrowd")
      annotation.is_crowd = lower_case(scalar_text(value)) == "true" || number_of(value).value_or(0) != 0;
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
};

void read_annotations(ondemand::array list, Contents& contents) {
  LabelSet& coco = contents.coco;
  contents.has_annotations = true;
  for (JsonValue entry : list) {
    LabelledObject& annotation = coco.annotations.emplace_back();
    annotation.outline.read = add_segmentation;
    bool has_label_studio_key = false;
    read_members(entry_of(entry, "annotations"), kEntryDepth, [&](std::string_view key, JsonValue& value) {
      has_label_studio_key |=
          key == "annotations" || key == "completions" || key == "rectanglelabels" || key == "annotator";
      require(key != "segments_info", "it is in COCO's panoptic layout, whose masks are PNG files already");
      return read_annotation_member(key, value, annotation);
    });
    require(!has_label_studio_key || !annotation.image.empty() || !annotation.outline.text.empty(),
            "it is Label Studio's own JSON; in Label Studio choose Export, then COCO");
  }
}

void read_dataset(ondemand::object top, Contents& contents) {
  LabelSet& coco = contents.coco;
  read_members(top, 1, [&](std::string_view key, JsonValue& value) {
    require(key != "imagePath", "it is labelme's own JSON; convert the folder with labelme2coco");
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
  ondemand::parser parser;
  ondemand::document document;
  bool started = false;
  try {
    document = parser.iterate(text.data(), text.size(), text.size() + kReadPadding);
    started = true;
    if (text.starts_with('[')) {
      read_annotations(document.get_array(), contents);
    } else {
      read_dataset(document.get_object(), contents);
    }
    require(document.current_location().error() == simdjson::OUT_OF_BOUNDS,
            "it is not valid JSON: more follows the end of the document");
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    require(error.error() != simdjson::UTF8_ERROR, "it is not UTF-8 text; save it as UTF-8");
    const char* place = text.data();
    if (started && document.current_location().get(place) != simdjson::SUCCESS) place = text.data();
    require(place != text.data(), "it is truncated or is not valid JSON: {}", error.what());
    const std::string_view before(file_start, place);
    fail("it is truncated or is not valid JSON near line {}, column {}",
         std::count(before.begin(), before.end(), '\n') + 1, before.size() - before.rfind('\n'));
  }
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
  }
  all.coco.images = joined(parts, &LabelSet::images);
  all.coco.categories = joined(parts, &LabelSet::categories);
  all.coco.annotations = joined(parts, &LabelSet::annotations);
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
  require(coco.has_image_table || contents->has_annotations,
          "it is not a COCO file: it has neither images nor annotations");
  coco.text = file;
  for (std::size_t index = 0; index < coco.annotations.size(); ++index) {
    LabelledObject& annotation = coco.annotations[index];
    if (annotation.id.empty()) annotation.id = std::to_string(index + 1);  // As pycocotools numbers results.
    if (contents->one_image) annotation.image = coco.images.front().id;
  }
  return std::move(coco);
}

}  // namespace tensorprep
