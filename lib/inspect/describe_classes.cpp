#include <fmt/format.h>

#include "lib/inspect/describe.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// A map that nothing declares to be a mask is taken for a grey picture if it has more values than this.
constexpr std::size_t kMaxUndeclaredValues = 64;

constexpr std::array<std::string_view, 4> kRoleNames{"background", "class", "", "ignore"};

}  // namespace

ClassCounts count_classes(std::span<const ResultArray> arrays, MaskReader& reader) {
  constexpr int kMinUndeclaredSide = 17;  // An array that is any narrower is more likely a table.
  const ResultArray* array = arrays.size() == 1 ? &arrays.front() : find_array(arrays, "mask");
  const std::optional<ImageAxes> axes = array == nullptr ? std::nullopt : mask_axes_of(*array);
  if (!axes || (array->format != Format::png && array->info.name != "mask" &&
                std::min(axes->size.width, axes->size.height) < kMinUndeclaredSide))
    return {};
  ClassCounts counts;
  for (std::int64_t row = 0; row < axes->images; ++row) {
    const Mask mask = reader.mask_at(*array, *axes, row);
    if (!counts.add(mask, mask.legend ? kMaxMaskValues : kMaxUndeclaredValues)) return {};
  }
  return counts;
}

Description describe_classes(const ClassCounts& counts) {
  const ClassCounts::Count& total = counts.total();
  Description description;
  const auto add_line = [&](const auto&... cells) {
    std::string& line = description.lines.emplace_back(fmt::format("{:>6} {:>13} {:>8} {:>7}  {}", cells...));
    line.erase(line.find_last_not_of(' ') + 1);
  };
  add_line("value", "pixels", "share", "images", "class");
  std::vector<Json> classes;
  for (const auto& [stored, count] : counts.by_class()) {
    const PixelClass found = counts.settled(stored);
    const double share = static_cast<double>(count.pixels) / static_cast<double>(total.pixels);
    add_line(found.value ? std::to_string(*found.value) : "-", count.pixels,
             fmt::format("{:.2f}%", 100 * share), count.images, found.name);
    classes.push_back(JsonObject()
                          .add("value", found.value ? to_json(*found.value) : Json{"null"})
                          .add("name", found.name.empty() ? Json{"null"} : to_json(found.name))
                          .add("role", kRoleNames.at(static_cast<std::size_t>(found.role)))
                          .add("pixels", count.pixels)
                          .add("share", share)
                          .add("images", count.images)
                          .json());
  }
  description.facts.add("masks", counts.masks()).add("images", total.images).add("classes", classes);
  if (total.images == 1) return description;
  constexpr std::size_t kMaxNamed = 20;
  const std::vector<std::string> absent = counts.absent_names();
  description.facts.add("absent_classes", absent);
  if (!absent.empty()) description.lines.push_back("without any pixels: " + first_few(absent, kMaxNamed));
  return description;
}

}  // namespace tensorprep
