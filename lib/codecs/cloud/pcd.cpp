#include <lzf.h>

#include <map>

#include "lib/codecs/cloud/formats.hpp"
#include "lib/codecs/cloud/text_rows.hpp"
#include "lib/codecs/file_kind.hpp"
#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::int64_t kMaxFieldCount = 1 << 20;
constexpr std::size_t kMaxFields = 1 << 12;

class PcdHeader {
 public:
  /// Takes the header's lines off `text`.
  explicit PcdHeader(std::string_view& text) {
    while (!entries_.contains("data")) {
      require(!text.empty(), "it is cut short or is no PCD file: its header has no DATA line");
      std::vector<std::string_view> words = split_words(take_until(text, '\n'));
      ++lines_;
      if (words.empty() || words[0].starts_with('#')) continue;
      std::string key = lower_case(words[0]);
      if (key == "columns") key = "fields";
      constexpr std::array kKeys{"version", "fields", "size",      "type",   "count",
                                 "width",   "height", "viewpoint", "points", "data"};
      require(std::find(kKeys.begin(), kKeys.end(), key) != kKeys.end(),
              "line {}: '{}' does not belong in a PCD header", lines_, excerpt(words[0]));
      entries_[key].assign(words.begin() + 1, words.end());
    }
  }

  [[nodiscard]] std::size_t lines() const { return lines_; }
  [[nodiscard]] std::string encoding() const { return lower_case(word("data", 0, "")); }

  [[nodiscard]] std::vector<Field> fields() const {
    require(entries_.contains("fields"), "its PCD header has no FIELDS line");
    const std::vector<std::string_view>& names = entries_.at("fields");
    require(names.size() <= kMaxFields, "it has more than {} fields", kMaxFields);
    for (const char* key : {"size", "type", "count"}) {
      require(!entries_.contains(key) || entries_.at(key).size() == names.size(),
              "its PCD header does not give a {} for each of its {} fields", key, names.size());
    }
    std::vector<Field> fields;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const std::string type = lower_case(word("type", index, "f"));
      const std::int64_t bytes = number("size", index, "4");
      const std::int64_t count = number("count", index, "1");
      const std::optional<Element> element = element_of_kind(type[0], bytes);
      require(type.size() == 1 && type != "b" && element && count <= kMaxFieldCount,
              "field '{}' has an unknown type, size or count: {}, {}, {}", excerpt(names[index]),
              excerpt(type), bytes, count);
      fields.push_back({std::string(names[index]), *element, static_cast<std::size_t>(count)});
    }
    return fields;
  }

  [[nodiscard]] std::size_t points() const {
    const std::int64_t height = number("height", 0, "1");
    const std::int64_t width = number("width", 0, "0");
    if (!entries_.contains("points")) {
      require(entries_.contains("width"), "its PCD header has neither POINTS nor WIDTH");
      check_point_limit(std::max(width, height));
      return width * height;
    }
    const std::int64_t points = number("points", 0, "");
    check_point_limit(points);
    const double cells = static_cast<double>(width) * static_cast<double>(height);
    require(cells == 0 || cells == static_cast<double>(points),
            "its POINTS of {} is not WIDTH {} times HEIGHT {}", points, width, height);
    return points;
  }

 private:
  [[nodiscard]] std::string_view word(const std::string& key, std::size_t index,
                                      std::string_view absent) const {
    const auto entry = entries_.find(key);
    return entry != entries_.end() && index < entry->second.size() ? entry->second[index] : absent;
  }

  [[nodiscard]] std::int64_t number(const std::string& key, std::size_t index,
                                    std::string_view absent) const {
    const std::optional<std::int64_t> value = parse_integer(word(key, index, absent));
    require(value && *value >= 0, "its PCD header has '{}' for a {}", excerpt(word(key, index, absent)), key);
    return *value;
  }

  std::map<std::string, std::vector<std::string_view>> entries_;
  std::size_t lines_ = 0;
};

/// PCL pads a binary file to whole pages with zeros, and other writers end it with a newline. Anything more
/// is another file, or points that a recorder added without updating the header.
void warn_of_unread_bytes(std::string_view rest, std::size_t points, Warnings& warnings) {
  const std::size_t first = rest.find_first_not_of(std::string_view("\0\r\n", 3));
  if (first == std::string_view::npos) return;
  if (recognise(rest.substr(first)).kind == FileKind::pcd) {
    warn(warnings, "another PCD file follows its points, and is not read");
  } else {
    warn(warnings, "its header counts {}, and the {} bytes that follow them are not read",
         counted(points, "point"), rest.size());
  }
}

Bytes decompress(std::string_view body) {
  constexpr std::uint64_t kBestRatio = 88;  // LZF's longest match, 264 bytes, takes 3.
  require(body.size() >= 8 && load<std::uint32_t>(body.data()) <= body.size() - 8,
          "it is cut short within its compressed points");
  const auto packed = load<std::uint32_t>(body.data());
  const auto size = load<std::uint32_t>(body.data() + 4);
  require(packed != 0 && size <= packed * kBestRatio, "its compressed points are damaged");
  Bytes plain(size);
  require(lzf_decompress(body.data() + 8, packed, plain.data(), size) == size,
          "its compressed points are damaged");
  return plain;
}

/// Compressed files store a field at a time. PCL leaves out padding fields; other writers keep them.
std::vector<StoredColumn> field_columns(const Bytes& plain, std::span<const Field> fields,
                                        std::size_t points) {
  const bool has_padding = plain.size() == record_bytes(fields) * points;
  std::vector<StoredColumn> columns;
  std::size_t offset = 0;
  for (const Field& field : fields) {
    const std::size_t stride = field.name == "_" && !has_padding ? 0 : field.bytes();
    columns.push_back({plain.data() + std::min(offset, plain.size() - 1), stride,
                       stride == 0 ? Element::u8 : field.element, stride != 0});
    offset += stride * points;
  }
  require(offset == plain.size(), "its compressed points take {} bytes, and its header describes {}",
          plain.size(), offset);
  return columns;
}

}  // namespace

std::size_t pcd_point_count(const Bytes& file) {
  std::string_view text = without_bom(file.text());
  return PcdHeader(text).points();
}

Cloud read_pcd(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  std::string_view body = without_bom(file.text());
  const PcdHeader header(body);
  const std::vector<Field> fields = header.fields();
  const std::size_t points = header.points();
  const std::string encoding = header.encoding();
  require(encoding == "ascii" || encoding == "binary" || encoding == "binary_compressed",
          "its DATA is '{}', not ascii, binary or binary_compressed", excerpt(encoding));
  const Picks picks = pick_fields(fields, reading, warnings);
  if (encoding == "ascii") {
    check_room_for_rows(body, points);
    Cloud cloud = read_text_rows(body, header.lines(), fields, {points, picks, reading, warnings});
    warn_of_unread_rows(body, points, warnings);
    return cloud;
  }
  if (points == 0) return {};
  if (encoding == "binary") {
    require(body.size() / record_bytes(fields) >= points, "it is cut short: it ends after {} of {} points",
            body.size() / record_bytes(fields), points);
    warn_of_unread_bytes(body.substr(points * record_bytes(fields)), points, warnings);
    return PointRows(points, picks, reading, warnings)
        .from_columns(record_columns(reinterpret_cast<const std::uint8_t*>(body.data()), fields));
  }
  const Bytes plain = decompress(body);
  require(plain.size() != 0, "its compressed points are damaged");
  warn_of_unread_bytes(body.substr(8 + load<std::uint32_t>(body.data())), points, warnings);
  const std::vector<StoredColumn> columns = field_columns(plain, fields, points);
  return PointRows(points, picks, reading, warnings).from_columns(columns);
}

}  // namespace tensorprep
