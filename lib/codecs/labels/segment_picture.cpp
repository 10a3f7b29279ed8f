#include "lib/codecs/labels/segment_picture.hpp"

#include <bit>
#include <map>
#include <numeric>
#include <unordered_map>

#include "lib/codecs/image/png.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// A pixel whose value differs from that of the pixel above it, or that lies in the top row.
struct ValueChange {
  std::uint32_t column;
  std::uint32_t row;
  std::uint32_t value;
};

/// The first place from `at` on where two rows differ, or `end`.
std::size_t first_difference(const std::uint8_t* here, const std::uint8_t* above, std::size_t at,
                             std::size_t end) {
  const auto differing = [&](std::size_t word) {
    return load<std::uint64_t>(here + at + 8 * word) ^ load<std::uint64_t>(above + at + 8 * word);
  };
  for (; at + 32 <= end; at += 32) {
    if (const std::uint64_t bits = differing(0); bits != 0) return at + std::countr_zero(bits) / 8;
    if ((differing(1) | differing(2) | differing(3)) != 0) break;
  }
  for (; at + 8 <= end; at += 8) {
    if (const std::uint64_t bits = differing(0); bits != 0) return at + std::countr_zero(bits) / 8;
  }
  while (at < end && here[at] == above[at]) ++at;
  return at;
}

/// Runs go down the columns, while a PNG goes along its rows. Few pixels differ from those above them, so
/// rows are compared a word at a time, and only the changes are then sorted by column. `value_at` takes a
/// pixel's bytes.
template <std::size_t kPixelBytes, class ValueAt>
std::vector<ValueChange> find_changes(const std::uint8_t* pixels, Size size, const ValueAt& value_at) {
  const std::size_t row_bytes = kPixelBytes * size.width;
  std::vector<ValueChange> changes;
  changes.reserve(std::size_t{16} * size.width);
  for (std::uint32_t column = 0; column < static_cast<std::uint32_t>(size.width); ++column)
    changes.push_back({column, 0, value_at(pixels + kPixelBytes * column)});
  for (std::uint32_t row = 1; row < static_cast<std::uint32_t>(size.height); ++row) {
    const std::uint8_t* const above = pixels + (row - 1) * row_bytes;
    const std::uint8_t* const here = above + row_bytes;
    for (std::size_t at = first_difference(here, above, 0, row_bytes); at < row_bytes;) {
      const auto column = static_cast<std::uint32_t>(at / kPixelBytes);
      changes.push_back({column, row, value_at(here + kPixelBytes * column)});
      at = first_difference(here, above, kPixelBytes * (column + std::size_t{1}), row_bytes);
    }
  }
  return changes;
}

/// Tools often save a grey mask with three equal channels, or with alpha.
template <class Value, std::size_t kChannels>
std::vector<ValueChange> find_label_changes(const std::uint8_t* pixels, Size size) {
  return find_changes<kChannels * sizeof(Value)>(pixels, size, [](const std::uint8_t* pixel) {
    const auto channels = load<std::array<Value, kChannels>>(pixel);
    if constexpr (kChannels >= 3) {
      require(channels[0] == channels[1] && channels[1] == channels[2],
              "its pixels are colours, such as {},{},{}; a label PNG is grey or has a palette", channels[0],
              channels[1], channels[2]);
    }
    return std::uint32_t{channels[0]};
  });
}

template <class Value>
constexpr std::array kLabelFinders{find_label_changes<Value, 1>, find_label_changes<Value, 2>,
                                   find_label_changes<Value, 3>, find_label_changes<Value, 4>};

std::vector<ValueChange> sorted_by_column(const std::vector<ValueChange>& changes, int width) {
  std::vector<std::uint32_t> next(width + std::size_t{1});
  for (const ValueChange& change : changes) ++next[change.column + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<ValueChange> sorted(changes.size());
  for (const ValueChange& change : changes) sorted[next[change.column]++] = change;
  return sorted;
}

OutlineNotes add_stored_runs(std::string_view text, Size image, Shapes& shapes) {
  if (text.empty()) return {};
  const std::size_t first = shapes.toggles.size();
  shapes.toggles.resize(first + text.size() / sizeof(std::uint32_t));
  std::memcpy(&shapes.toggles[first], text.data(), text.size());
  shapes.end_object(image);
  return {.drawn = true};
}

/// The outline of each value, by value. Their texts are toggles as they lie in memory, and go to
/// `labels.text`.
std::map<std::uint32_t, Outline> outline_values(const std::vector<ValueChange>& changes, Size size,
                                                LabelSet& labels) {
  std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> toggles;
  std::vector<std::uint32_t>* open = nullptr;
  std::uint32_t open_value = 0;
  // The same few values come up in every column, and this finds them without the map's division.
  std::array<decltype(toggles)::pointer, 256> recent{};
  for (const ValueChange& change : sorted_by_column(changes, size.width)) {
    if (open != nullptr && change.value == open_value) continue;
    const std::uint32_t pixel = change.column * size.height + change.row;
    if (open != nullptr) open->push_back(pixel);
    open_value = change.value;
    auto*& known = recent[(open_value ^ open_value >> 8 ^ open_value >> 16) % recent.size()];
    if (known == nullptr || known->first != open_value) known = &*toggles.try_emplace(open_value).first;
    open = &known->second;
    open->push_back(pixel);
  }
  if (open != nullptr) open->push_back(static_cast<std::uint32_t>(size.width) * size.height);

  labels.text = Bytes(2 * changes.size() * sizeof(std::uint32_t));
  std::map<std::uint32_t, Outline> outlines;
  std::size_t used = 0;
  for (const auto& [value, list] : toggles) {
    const std::size_t bytes = list.size() * sizeof(std::uint32_t);
    std::memcpy(labels.text.data() + used, list.data(), bytes);
    outlines[value] = {labels.text.text().substr(used, bytes), add_stored_runs};
    used += bytes;
  }
  return outlines;
}

Size size_of(const Array& pixels) {
  return {static_cast<int>(pixels.info.shape[1]), static_cast<int>(pixels.info.shape[0])};
}

std::size_t channels_of(const Array& pixels) {
  return pixels.info.shape.size() == 2 ? 1 : pixels.info.shape[2];
}

}  // namespace

LabelSet read_label_png(const Bytes& file, std::int64_t max_pixels, bool skips_pixels) {
  const PngHeader header = read_png_header(file);
  LabelSet labels{.format = LabelFormat::png,
                  .has_image_table = true,
                  .images = {{.width = header.width, .height = header.height}},
                  .stored_bits = std::max(header.bits, 8)};
  if (skips_pixels) return labels;
  const Array pixels = read_png_values(file, max_pixels);
  const auto& finders = header.bits == 16 ? kLabelFinders<std::uint16_t> : kLabelFinders<std::uint8_t>;
  const std::vector<ValueChange> changes =
      finders.at(channels_of(pixels) - 1)(pixels.data.data(), size_of(pixels));
  for (const auto& [value, outline] : outline_values(changes, size_of(pixels), labels)) {
    const LabelId id = std::to_string(value);
    const bool is_ignore = value == 0xff && labels.stored_bits == 8;
    labels.annotations.push_back(
        {.id = id, .category = is_ignore ? LabelId(kIgnoreLabel) : id, .outline = outline});
  }
  return labels;
}

LabelSet read_panoptic_png(const Bytes& file, std::int64_t max_pixels, std::vector<LabelledObject> segments) {
  const Array pixels = read_png_values(file, max_pixels);
  require(pixels.info.element == Element::u8 && channels_of(pixels) >= 3,
          "it is not an RGB picture of 8 bits, whose colours would be the segments' ids");
  const Size size = size_of(pixels);
  LabelSet labels{.format = LabelFormat::panoptic, .images = {{.width = size.width, .height = size.height}}};
  const auto id_at = [](const std::uint8_t* pixel) -> std::uint32_t {
    return pixel[0] | pixel[1] << 8 | pixel[2] << 16;
  };
  std::map<std::uint32_t, Outline> outlines =
      outline_values(channels_of(pixels) == 3 ? find_changes<3>(pixels.data.data(), size, id_at)
                                              : find_changes<4>(pixels.data.data(), size, id_at),
                     size, labels);
  for (LabelledObject& segment : segments) {
    const std::int64_t id = parse_integer(segment.id).value_or(-1);
    const auto found = outlines.extract(id >= 0 && id <= UINT32_MAX ? id : UINT32_MAX);
    if (!found) warn(labels.warnings, "segment {} is listed twice, or has no pixel in its PNG", segment.id);
    segment.outline = found ? found.mapped() : Outline{.read = add_stored_runs};
  }
  outlines.erase(0);  // That is panoptic's own id for pixels without a label.
  if (!outlines.empty()) {
    warn(labels.warnings,
         "its PNG has {} that its segments_info does not list, such as {}, which stay background",
         counted(outlines.size(), "id"), outlines.begin()->first);
  }
  labels.annotations = std::move(segments);
  return labels;
}

}  // namespace tensorprep
