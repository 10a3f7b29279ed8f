#include "lib/recipes/model/class_steps.hpp"

#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep::steps {

using nlohmann::json;

namespace {

int whole_length(double length) {
  require(length >= 1 && length <= kLongestSide, "its size would be {:.0f} pixels", length);
  return static_cast<int>(length);
}

void set_short_side(Translation& translation, double side) {
  translation.settings["short-side"] = std::to_string(whole_length(side));
}

}  // namespace

void clip_square_size(Translation& translation) {
  // transformers takes the side from the class's default here, and not from the file.
  if (translation.is_on("use_square_size")) translation.config["size"] = {224, 224};
}

void uncapped_size(Translation& translation) {
  if (translation.size_has("size", {"shortest_edge", "longest_edge"}))
    translation.config["size"].erase("longest_edge");
}

void perceiver_crop(Translation& translation) {
  const Size size = translation.size("size");
  const Size crop = translation.size("crop_size");
  require(size.width <= crop.width && size.height <= crop.height,
          "a crop_size below the size cannot be reproduced");
  translation.settings["views"] = fmt::format("perceiver:width={},height={}", crop.width, crop.height);
}

void detr_size(Translation& translation) {
  if (!translation.file.contains("do_pad") && translation.file.contains("pad_and_return_pixel_mask"))
    translation.config["do_pad"] = translation.is_on("pad_and_return_pixel_mask");
  json& size = translation.config["size"];
  if (size.is_null()) size = {{"shortest_edge", 800}, {"longest_edge", 1333}};
  if (size.is_number())
    size = {{"shortest_edge", size}, {"longest_edge", translation.config.value("max_size", json(1333))}};
  require(!translation.size_has("size", {"shortest_edge"}) || !translation.has("max_size"),
          "its max_size cannot be reproduced beside a size of {}; give the size a longest_edge", size.dump());
}

void maskformer_limits(Translation& translation) {
  if (!translation.file.value("size", json()).is_null()) return detr_size(translation);
  translation.config["size"] = translation.defaults["size"];
  if (translation.has("max_size"))
    translation.config["size"]["longest_edge"] = translation.number("max_size");
}

void maskformer_size(Translation& translation) {
  usual_size(translation);
  if (translation.number("size_divisor") == 0) return;
  const char* const rule =
      translation.settings.contains("size-rule") ? "fit:up={size_divisor}" : "multiple:up={size_divisor}";
  set("size-rule", rule)(translation);
}

void qwen_pixel_limits(Translation& translation) {
  if (!translation.has("size")) translation.config["size"] = translation.defaults["size"];
  translation.size_dictionary("size");
  for (const auto& [limit, edge] :
       {std::pair("min_pixels", "shortest_edge"), {"max_pixels", "longest_edge"}}) {
    if (translation.has(limit)) translation.config["size"][edge] = translation.number(limit);
  }
}

void convnext_size(Translation& translation) {
  constexpr int kStretchesFrom = 384;
  if (!translation.size_dictionary("size").contains("shortest_edge")) translation.refuse_size("size");
  const int side = translation.length("size.shortest_edge");
  translation.settings[side < kStretchesFrom ? "crop" : "size"] = size_text({side, side});
  if (side < kStretchesFrom) set_short_side(translation, side / translation.number("crop_pct"));
}

void levit_size(Translation& translation) {
  if (!translation.size_dictionary("size").contains("shortest_edge")) return fixed_size(translation);
  set_short_side(translation, 256.0 / 224 * translation.length("size.shortest_edge"));
}

void poolformer_size(Translation& translation) {
  if (!translation.has("crop_pct")) return usual_size(translation);
  const double share = translation.number("crop_pct");
  if (translation.size_dictionary("size").contains("shortest_edge"))
    return set_short_side(translation, translation.length("size.shortest_edge") / share);
  const Size size = translation.size("size");
  if (size.width == size.height) return set_short_side(translation, size.width / share);
  translation.settings["size"] =
      size_text({whole_length(size.width / share), whole_length(size.height / share)});
}

void pixtral_size(Translation& translation) {
  const bool has_edge = translation.size_dictionary("size").contains("longest_edge");
  (has_edge ? set("size", "{size.longest_edge}") : fixed_size)(translation);
  set("size-rule", "pixtral:patch-width={patch_size.width},patch-height={patch_size.height}")(translation);
}

void yolos_size(Translation& translation) {
  usual_size(translation);
  if (translation.settings.contains("max-side")) translation.settings["size-rule"] = "yolos";
}

void donut_size(Translation& translation) {
  json& size = translation.config["size"];
  if (size.is_array()) std::reverse(size.begin(), size.end());
  fixed_size(translation);
}

void paddleocr_size(Translation& translation) {
  only("limit_type", R"(["max", "min", "resize_long"])")(translation);
  const std::string type = translation.config["limit_type"];
  translation.settings["size-rule"] =
      fmt::format("paddleocr-{}:side={},cap={}", type == "resize_long" ? "long" : type,
                  translation.length("limit_side_len"),
                  translation.has("max_side_limit") ? translation.length("max_side_limit") : 0);
}

void eomt_canvas(Translation& translation) {
  const int height = translation.length("size.shortest_edge");
  require(translation.length("size.longest_edge") == height,
          "do_pad cannot be reproduced unless both edges of the size are equal");
  translation.settings["pad-to"] = size_text({height, height});
}

void idefics2_size(Translation& translation) {
  if (!translation.size_has("size", {"shortest_edge", "longest_edge"})) return fixed_size(translation);
  usual_size(translation);
  translation.settings["size-rule"] = "idefics2";
}

void smolvlm_views(Translation& translation) {
  const int longest = translation.is_on("do_resize") ? translation.length("size.longest_edge") : 0;
  translation.settings["views"] =
      fmt::format("smolvlm:longest={},whole={}", longest, translation.is_on("do_image_splitting") ? 0 : 1);
}

void janus_padding(Translation& translation) {
  all({set("framing", "letterbox"), set("pad-to", "{size.width}x{size.height}"), set("pad-value", "127")})(
      translation);
  if (!translation.file.value("image_mean", json()).is_null()) pad_with_mean(translation);
}

void llava_square(Translation& translation) {
  // The processor fills a crop that is too large with black, and we have one colour for all padding.
  if (translation.settings.contains("crop")) {
    const Size cut = size_value(translation.settings["crop"]);
    const auto resized =
        translation.settings.find(translation.settings.contains("size") ? "size" : "short-side");
    const Size size = resized == translation.settings.end() ? Size{} : size_value(resized->second);
    require(cut.width <= size.width && cut.height <= size.height &&
                !translation.settings.contains("size-rule") && !translation.settings.contains("max-side"),
            "do_pad cannot be reproduced with a crop_size that may be larger than the picture");
  }
  all({set("views", "square"), pad_with_mean})(translation);
}

void llava_canvases(Translation& translation) {
  const json points = translation.config.value("image_grid_pinpoints", json());
  require(points.is_array() && !points.empty(), "its image_grid_pinpoints are no list of sizes");
  std::string canvases;
  for (const json& point : points) {
    translation.config["image_grid_pinpoints"] = point;
    canvases.append(canvases.empty() ? "" : ",").append(size_text(translation.size("image_grid_pinpoints")));
  }
  translation.settings["canvases"] = canvases;
  // The tiles have the crop's size even where nothing is cropped.
  require(translation.settings.contains("crop") || !translation.has("crop_size") ||
              (translation.size_has("size", {"height", "width"}) &&
               translation.size("crop_size") == translation.size("size")),
          "a crop_size cannot be reproduced without do_center_crop");
}

void efficientnet_offset(Translation& translation) {
  require(translation.is_on("do_rescale") && !translation.is_on("do_normalize") &&
              !translation.is_on("include_top"),
          "rescale_offset can be reproduced only with do_rescale, and without do_normalize and include_top");
  translation.settings["mean"] = "1,1,1";
}

void efficientnet_second_std(Translation& translation) {
  require(!translation.settings.contains("dtype"),
          "include_top cannot be reproduced without do_rescale or do_normalize");
  translation.settings["second-std"] = channels_text(translation.per_channel("image_std"));
}

}  // namespace tensorprep::steps
