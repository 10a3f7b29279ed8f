#include "lib/codecs/labels/segmentation.hpp"

#include "lib/codecs/labels/json_scan.hpp"
#include "lib/common/bytes.hpp"

namespace tensorprep {
namespace {

namespace ondemand = simdjson::ondemand;

/// Rings in any of the nestings that tools write: [[x,y,...]], [x,y,...], [[x,y],...] and [[[x,y],...]].
class PolygonReader {
 public:
  explicit PolygonReader(Shapes& shapes) : shapes_(shapes), first_(shapes.coordinates.size()) {}

  OutlineNotes read(ondemand::array top) {
    std::vector<std::size_t> lengths;
    bool flat = false;
    for (JsonValue part : top) {
      const std::size_t before = shapes_.coordinates.size();
      require(first_letter(part) != '{', "its segmentation is a list of RLEs; merge them into one");
      flat |= first_letter(part) != '[';
      add_numbers(part, 2);
      lengths.push_back(shapes_.coordinates.size() - before);
    }
    const std::size_t total = shapes_.coordinates.size() - first_;
    require(!flat || total == lengths.size(), "its segmentation mixes numbers and lists");
    if (flat || std::all_of(lengths.begin(), lengths.end(), [](std::size_t length) { return length == 2; }))
      lengths = {total};
    return keep_rings(lengths);
  }

 private:
  void add_numbers(JsonValue& value, int lists_allowed) {  // NOLINT(misc-no-recursion)
    if (lists_allowed > 0 && first_letter(value) == '[') {
      const std::size_t before = shapes_.coordinates.size();
      for (JsonValue element : value.get_array()) add_numbers(element, lists_allowed - 1);
      const std::size_t count = shapes_.coordinates.size() - before;
      require(lists_allowed > 1 || count == 2, "its polygon has a point of {} numbers", count);
      return;
    }
    shapes_.coordinates.push_back(coordinate_of(value));
  }

  /// Drops an odd last number, as pycocotools does, and rings that enclose nothing.
  OutlineNotes keep_rings(const std::vector<std::size_t>& lengths) {
    OutlineNotes notes;
    std::vector<double>& numbers = shapes_.coordinates;
    std::size_t from = first_;
    std::size_t to = first_;
    for (const std::size_t length : lengths) {
      if (length >= 6) {
        std::memmove(&numbers[to], &numbers[from], length / 2 * 2 * sizeof(double));
        to += length / 2 * 2;
        shapes_.ring_starts.push_back(static_cast<std::uint32_t>(to / 2));
      } else if (length != 0) {
        ++notes.short_rings;
      }
      from += length;
    }
    numbers.resize(to);
    notes.drawn = to != first_;
    return notes;
  }

  Shapes& shapes_;
  std::size_t first_;
};

/// Turns run lengths, which start with background, into the pixels where the value changes.
class RunReader {
 public:
  RunReader(Size image, std::vector<std::uint32_t>& toggles)
      : pixels_(std::int64_t{image.width} * image.height), toggles_(toggles), first_(toggles.size()) {}

  void add(std::int64_t length) {
    require(length >= 0, "its RLE has a negative count");
    require(length <= pixels_ - covered_, "its RLE counts add up to more than its {} pixels", pixels_);
    if (std::exchange(inside_, !inside_) && length != 0) {
      const bool continues = toggles_.size() > first_ && toggles_.back() == covered_;
      if (!continues) toggles_.insert(toggles_.end(), 2, static_cast<std::uint32_t>(covered_));
      toggles_.back() = static_cast<std::uint32_t>(covered_ + length);
    }
    covered_ += length;
  }

  /// Five bits a letter, lowest first; from the fourth count on, each is relative to the one two before.
  void add_compressed(std::string_view letters) {
    std::array<std::int64_t, 2> earlier{};
    for (std::size_t at = 0, index = 0; at < letters.size(); ++index) {
      std::int64_t count = 0;
      for (int shift = 0, code = 0x20; (code & 0x20) != 0; shift += 5) {
        code = at < letters.size() ? letters[at++] - '0' : -1;
        require(code >= 0 && code < 64 && shift < 50, "its compressed RLE is damaged");
        count |= std::int64_t{code & 0x1f} << shift;
        if ((code & 0x30) == 0x10) count -= std::int64_t{1} << (shift + 5);
      }
      if (index > 2) count += earlier[index % 2];
      add(earlier[index % 2] = count);
    }
  }

  void finish() const {
    require(covered_ == pixels_, "its RLE counts add up to {}, not its {} pixels", covered_, pixels_);
  }

 private:
  std::int64_t pixels_;
  std::vector<std::uint32_t>& toggles_;
  std::size_t first_;
  std::int64_t covered_ = 0;
  bool inside_ = false;
};

std::int64_t whole_number(JsonValue& value) {
  const std::optional<std::int64_t> number = parse_integer(scalar_text(value));
  if (!number) fail("its RLE has '{}' for a whole number", excerpt(scalar_text(value)));
  return *number;
}

/// After any error but a missing key, simdjson's document must not be touched again.
bool find_member(ondemand::object& object, std::string_view key, JsonValue& value) {
  const simdjson::error_code error = object[key].get(value);
  if (error != simdjson::SUCCESS && error != simdjson::NO_SUCH_FIELD) throw simdjson::simdjson_error(error);
  return error == simdjson::SUCCESS;
}

std::optional<Size> stated_size(ondemand::object& rle) {
  JsonValue size;
  if (!find_member(rle, "size", size)) return std::nullopt;
  std::vector<std::int64_t> sides;
  for (JsonValue side : size.get_array()) sides.push_back(whole_number(side));
  require(sides.size() == 2 && std::min(sides[0], sides[1]) > 0 && std::max(sides[0], sides[1]) <= INT32_MAX,
          "its RLE size is not [height, width]");
  return Size{static_cast<int>(sides[1]), static_cast<int>(sides[0])};
}

OutlineNotes read_rle(ondemand::object rle, Size image, Shapes& shapes) {
  if (rle.is_empty()) return {};
  const Size size = stated_size(rle).value_or(image);
  require(size == image, "its RLE is {}x{}, and the image is {}x{}", size.width, size.height, image.width,
          image.height);
  JsonValue counts;
  require(find_member(rle, "counts", counts), "its RLE has no counts");
  RunReader runs(image, shapes.toggles);
  if (first_letter(counts) == '"') {
    runs.add_compressed(counts.get_string());
  } else {
    for (JsonValue count : counts.get_array()) runs.add(whole_number(count));
  }
  runs.finish();
  return {.drawn = true};
}

}  // namespace

OutlineNotes add_segmentation(std::string_view text, Size image, Shapes& shapes) {
  if (text.empty() || text == "null" || text == "\"\"") return {};
  if (text.front() != '[' && text.front() != '{')
    fail("its segmentation is {}, not polygons or an RLE", excerpt(text));
  const OutlineNotes notes = read_outline_text(text, "its segmentation", [&](ondemand::document& document) {
    return text.front() == '[' ? PolygonReader(shapes).read(document.get_array())
                               : read_rle(document.get_object(), image, shapes);
  });
  if (notes.drawn) shapes.end_object(image);
  return notes;
}

std::optional<Size> size_of_rle(std::string_view text) {
  if (!text.starts_with('{')) return std::nullopt;
  return read_outline_text(text, "its segmentation", [](ondemand::document& document) {
    ondemand::object rle = document.get_object();
    return stated_size(rle);
  });
}

}  // namespace tensorprep
