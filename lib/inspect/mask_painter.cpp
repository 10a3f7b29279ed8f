#include "lib/inspect/mask_painter.hpp"

#include <algorithm>

#include "lib/inspect/distinct_colours.hpp"
#include "lib/inspect/lettering.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

// Opacities are in percent.
constexpr int kTintOpacity = 45;
constexpr int kHatchOpacity = 70;
constexpr int kShadeOpacity = 60;

// The legend's lengths are in the font's dots.
constexpr int kLegendMargin = 5;
constexpr int kSwatchSide = 9;
constexpr int kLegendLine = Lettering::kHeight + 1;
constexpr int kMaxNameWidth = 200;

/// On a thumbnail, a wider outline would cover small objects.
constexpr int kMaxPixelsOfThinOutline = 320 * 320;

constexpr std::size_t kMaxLegendEntries = 120;
constexpr std::size_t kMaxHintedBytes = 200;
constexpr int kMinLegendRows = 20;

void blend(const Picture& picture, int x, int y, Colour colour, int opacity) {
  std::uint8_t* pixel = picture.pixels.data() + 3 * (std::int64_t{y} * picture.size.width + x);
  for (int channel = 0; channel < 3; ++channel)
    pixel[channel] = (colour[channel] * opacity + pixel[channel] * (100 - opacity) + 50) / 100;
}

/// Diagonal stripes of black and white, which show on any picture and resemble no class.
void hatch(const Picture& picture, int x, int y, int stripe) {
  blend(picture, x, y, (x + y) / stripe % 2 == 0 ? kWhite : Colour{}, kHatchOpacity);
}

/// Lines and letters grow with the picture, so that they can be seen when all of it is on the screen.
int line_width_for(Size size) {
  return 1 + std::min(std::max(size.width, size.height) / 2, size.height) / 800;
}

void draw_swatch(const Picture& picture, Rect area, std::optional<Colour> colour) {
  if (colour) return fill(picture, area, *colour);
  for (int y = area.top; y < area.top + area.height; ++y) {
    for (int x = area.left; x < area.left + area.width; ++x) hatch(picture, x, y, area.width / 6);
  }
}

}  // namespace

void SegmentMap::add(const Mask& mask, const MaskLookup& lookup) {
  const Bytes values = mask.values.load().data;
  const std::size_t width = info_of(mask.values.info.element).bytes;
  const std::uint8_t* previous = nullptr;
  std::uint32_t segment = kBackground;
  for (std::size_t y = 0; y < lookup.rows.size(); ++y) {
    if (lookup.rows[y] < 0) continue;
    const std::uint8_t* row = values.data() + width * lookup.rows[y] * mask.size.width;
    for (std::size_t x = 0; x < lookup.columns.size(); ++x) {
      if (lookup.columns[x] < 0) continue;
      const std::uint8_t* pixel = row + width * lookup.columns[x];
      if (previous == nullptr || !std::equal(pixel, pixel + width, previous))
        segment = segment_of(mask, mask.value_of(pixel));
      previous = pixel;
      std::uint32_t& shown = segments_[y * size_.width + x];
      if (segment != kBackground || shown == kUncovered) shown = segment;
    }
  }
}

std::uint32_t SegmentMap::segment_of(const Mask& mask, std::int64_t value) {
  // The masks of single objects all use the same value, but tiles share their objects.
  const bool is_one_object =
      mask.record && mask.legend->is_binary && mask.record->fields->contains("instances");
  const auto [entry, is_new] =
      by_object_and_value_.try_emplace({is_one_object ? mask.record->object : 0, value}, classes_.size());
  if (is_new) classes_.push_back(mask.class_of(value));
  return classes_[entry->second].role == PixelClass::Role::background ? kBackground : entry->second;
}

bool SegmentMap::is_near_edge(int x, int y, int distance) const {
  const std::uint32_t own = at(x, y);
  return at(std::max(x - distance, 0), y) != own || at(std::min(x + distance, size_.width - 1), y) != own ||
         at(x, std::max(y - distance, 0)) != own || at(x, std::min(y + distance, size_.height - 1)) != own;
}

MaskPainter::MaskPainter(const ClassCounts& counts) {
  const std::vector<Colour> colours = distinct_colours(counts.by_class().size());
  auto next_colour = colours.begin();
  for (const auto& [stored, count] : counts.by_class()) {
    const auto [role, value, name] = counts.settled(stored);
    if (role == PixelClass::Role::background) continue;
    entries_[stored] = {value ? fmt::format("{} {}", *value, name) : name,
                        role == PixelClass::Role::ignore ? std::nullopt : std::optional(*next_colour++),
                        count.pixels};
  }
}

void MaskPainter::paint(const Picture& picture, const SegmentMap& segments) const {
  std::vector<std::optional<Colour>> colours;
  for (const PixelClass& shown : segments.classes())
    colours.push_back(entries_.contains(shown) ? entries_.at(shown).colour : std::nullopt);
  const int line = line_width_for(picture.size);
  const int outline = line + (pixel_count(picture.size) > kMaxPixelsOfThinOutline ? 1 : 0);
  for (int y = 0; y < picture.size.height; ++y) {
    for (int x = 0; x < picture.size.width; ++x) {
      const std::uint32_t segment = segments.at(x, y);
      if (segment == SegmentMap::kBackground) continue;
      const std::optional<Colour>& colour = colours[segment];
      if (segment == SegmentMap::kUncovered) {
        blend(picture, x, y, {}, kShadeOpacity);
      } else if (!colour) {
        hatch(picture, x, y, 3 * line);
      } else if (segments.is_near_edge(x, y, 1) || segments.is_near_edge(x, y, outline)) {
        blend(picture, x, y, *colour, 100);
      } else {
        blend(picture, x, y, *colour, kTintOpacity);
        // A dark line inside the outline shows it even where the picture has the class's colour.
        if (segments.is_near_edge(x, y, outline + line)) blend(picture, x, y, {}, kShadeOpacity);
      }
    }
  }
}

Picture MaskPainter::with_legend(const Picture& drawing, Warnings& warnings) const {
  std::vector<const Entry*> listed;
  listed.reserve(entries_.size());
  for (const auto& [stored, entry] : entries_) listed.push_back(&entry);
  std::vector<Lettering> lines;
  const auto add_line = [&](std::string_view text) {
    lines.emplace_back(text, kMaxNameWidth, Lettering::Keep::start);
  };
  if (listed.size() > kMaxLegendEntries) {
    std::ranges::sort(listed, std::greater(),
                      [](const Entry* entry) { return std::tie(entry->pixels, entry->text); });
    listed.resize(kMaxLegendEntries);
  }
  std::vector<std::string> unwritten;
  for (const Entry* entry : listed) {
    add_line(entry->text);
    if (lines.back().lacks_letters()) unwritten.push_back(printable(entry->text.substr(0, kMaxHintedBytes)));
  }
  if (listed.size() < entries_.size())
    add_line(fmt::format("and {} smaller", entries_.size() - listed.size()));
  if (listed.empty()) add_line("only background");
  if (!unwritten.empty())
    hint(warnings, "the legend's font lacks letters of these classes: {}",
         first_few(unwritten, kMaxLegendEntries));

  const int dot = 1 + line_width_for(drawing.size);
  const int count = static_cast<int>(lines.size());
  const int rows =
      std::min(count, std::max(kMinLegendRows, (drawing.size.height / dot - kLegendMargin) / kLegendLine));
  const int column_width =
      dot * (std::ranges::max(lines, {}, &Lettering::width).width() + kSwatchSide + 2 * kLegendMargin);
  const Size size{drawing.size.width + dot * kLegendMargin + (count + rows - 1) / rows * column_width,
                  std::max(drawing.size.height, dot * (kLegendMargin + rows * kLegendLine))};
  require(pixel_count(size) <= 2 * kDefaultMaxPixels,
          "with its legend the drawing would have {}x{} pixels, which is too many", size.width, size.height);
  Picture whole = blank_picture(size, kWhite);
  paste(whole, 0, 0, drawing);
  for (int index = 0; index < count; ++index) {
    const int left = drawing.size.width + dot * kLegendMargin + index / rows * column_width;
    const int top = dot * (kLegendMargin + index % rows * kLegendLine);
    if (index < std::ssize(listed))
      draw_swatch(whole, {left, top - dot, dot * kSwatchSide, dot * kSwatchSide}, listed[index]->colour);
    lines[index].draw(whole, left + dot * (kSwatchSide + kLegendMargin), top, dot);
  }
  return whole;
}

}  // namespace tensorprep
