#include "lib/recipes/image/row_table.hpp"

#include "lib/recipes/image/side_arrays.hpp"
#include "lib/recipes/image/views.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

Names<Element> side_elements() {
  return {{"i64", Element::i64}, {"i32", Element::i32}, {"f32", Element::f32}};
}

std::vector<SideArray> side_arrays_in(std::string_view text) {
  std::vector<SideArray> arrays;
  if (text == "none") return arrays;
  for (const std::string& entry : comma_list(text)) {
    std::string_view type = entry;
    const std::string_view name = take_until(type, '=');
    const std::string_view kind = take_until(type, ':');
    // With several files for one result, the name becomes part of a path.
    const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    require(!kind.empty() && std::ranges::all_of(name, is_plain),
            "'{}' is not NAME=KIND, with a name of letters, digits and underscores", entry);
    require(std::ranges::count(arrays, name, &SideArray::name) == 0, "two arrays are named {}", name);
    value_named(side_array_kinds(), kind);
    arrays.push_back({name == "pixel_mask" ? std::string(name) : checked_array_name(name), std::string(kind),
                      type.empty() ? Element::i64 : value_named(side_elements(), type)});
  }
  return arrays;
}

std::string text_of(const std::vector<SideArray>& arrays) {
  std::string text;
  for (const SideArray& array : arrays) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", array.name, array.kind);
    if (array.element != Element::i64) text.append(":").append(name_of(side_elements(), array.element));
  }
  return arrays.empty() ? "none" : text;
}

Setting canvases_setting(std::vector<Size>& canvases) {
  const auto set = [&canvases](std::string_view text) {
    canvases.clear();
    for (const std::string& size : comma_list(text)) canvases.push_back(size_value(size));
  };
  const auto get = [&canvases] {
    return canvases.empty()
               ? std::nullopt
               : std::optional(to_json(canvases, [](Size size) { return size_json(size).value(); }));
  };
  return {"canvases", "WxH,...", "Those that the llava-next views choose from", set, get};
}

Setting side_arrays_setting(std::optional<std::vector<SideArray>>& arrays) {
  return {"arrays", "NAME=KIND[:TYPE],...",
          "What to write beside the pixels, or none; the kinds are " + list_names(side_array_kinds()),
          [&arrays](std::string_view text) { arrays = side_arrays_in(text); },
          [&arrays] { return arrays ? std::optional(to_json(text_of(*arrays))) : std::nullopt; }};
}

Setting share_setting(std::string name, std::string help, double& share) {
  const auto set = [&share](std::string_view text) {
    share = real_number(text);
    require(share >= 0, "'{}' is negative", text);
  };
  return added_after_1_0({std::move(name), "F", std::move(help), set, [&share] { return to_json(share); }});
}

}  // namespace

std::vector<Setting> region_settings(ImageRecipeSettings& settings) {
  return {
      {"tile", "N|WxH", "Cut each picture into SAHI's slices of this size, one row each",
       [&settings](std::string_view text) { settings.tile = size_value(text); },
       [&settings] { return size_json(settings.tile); }},
      share_setting("tile-overlap", "The share of a slice that the next one repeats (default 0.2)",
                    settings.tile_overlap),
      path_setting("boxes", "FILE", "Cut out the boxes of a JSON Lines or COCO file, one row each",
                   settings.boxes),
      share_setting("box-margin", "First grow each side of a box by this share of it", settings.box_margin)};
}

std::vector<Setting> row_settings(ImageRecipeSettings& settings) {
  return {rule_setting("size-rule", "A model's own way to choose the size", settings.size_rule,
                       defaults_of(size_rules())),
          rule_setting("views", "A model's own tiles or crops, one row each", settings.views,
                       defaults_of(view_rules())),
          canvases_setting(settings.canvases),
          added_after_1_0(switch_setting(
              "nest", "Give a picture's rows an axis of their own, padded with zeros", settings.nests)),
          rule_setting("patches", "Write the picture as a list of patches", settings.patches, patch_shapes()),
          side_arrays_setting(settings.side_arrays)};
}

std::string checked_array_name(std::string_view text) {
  constexpr std::size_t kLongestName = 200;
  const bool plain = std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
  require(plain && !text.empty() && text.size() <= kLongestName && text != "pixel_mask" &&
              text != "__metadata__" && !text.starts_with('/') && text.find("..") == std::string_view::npos,
          "'{}' cannot name a tensor: use up to {} printable ASCII characters, without '..' or a leading "
          "'/', and neither pixel_mask nor __metadata__",
          text, kLongestName);
  return std::string(text);
}

}  // namespace tensorprep
