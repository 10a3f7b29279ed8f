#include "lib/recipes/image/geometry_table.hpp"
#include "lib/recipes/image/filters.hpp"

namespace tensorprep {

std::vector<Setting> resizing_settings(ImageSettings& settings) {
  Setting short_side =
      whole_setting("short-side", "Resize by the short side instead", settings.short_side, 0, kLongestSide);
  // A letterbox has a canvas unless told otherwise, so there even 0 must be said.
  short_side.get = [&settings] {
    const bool is_set =
        settings.short_side != 0 || (settings.framing == Framing::letterbox && !settings.size);
    return is_set ? std::optional(to_json(settings.short_side)) : std::nullopt;
  };
  return {and_then(short_side, [&settings] { settings.size.reset(); }),
          whole_setting("max-side", "With `short-side`: a cap on the long side", settings.max_side, 0,
                        kLongestSide),
          choice_setting("resize-rounding", "How the resized sides are rounded", settings.resize_rounding,
                         {{"even", Rounding::even},
                          {"half-up", Rounding::half_up},
                          {"down", Rounding::down},
                          {"up", Rounding::up}}),
          choice_setting("filter", "The resize filter", settings.filter, filter_names())};
}

std::vector<Setting> placing_settings(ImageSettings& settings) {
  return {choice_setting("align", "Where the picture lies", settings.align,
                         {{"center", Alignment::center}, {"top-left", Alignment::top_left}}),
          whole_setting("stride", "Pad only up to a multiple of N; 32 is Ultralytics' rectangular mode",
                        settings.stride, 0, kLongestSide),
          switch_setting("no-upscale", "Never enlarge a picture", settings.upscale, true)};
}

}  // namespace tensorprep
