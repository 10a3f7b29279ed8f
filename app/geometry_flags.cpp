#include "app/geometry_flags.hpp"

namespace tensorprep {

std::vector<Flag> resizing_flags(ImageSettings& settings) {
  Flag short_side =
      whole_flag("short-side", "Resize by the short side instead", settings.short_side, 0, kLongestSide);
  // A letterbox has a canvas unless told otherwise, so there even 0 must be said.
  short_side.get = [&settings] {
    const bool is_set =
        settings.short_side != 0 || (settings.framing == Framing::letterbox && !settings.size);
    return is_set ? std::optional(to_json(settings.short_side)) : std::nullopt;
  };
  return {
      and_then(short_side, [&settings] { settings.size.reset(); }),
      whole_flag("max-side", "With --short-side: a cap on the long side", settings.max_side, 0, kLongestSide),
      choice_flag("resize-rounding", "Of resized sides", settings.resize_rounding,
                  {{"even", Rounding::even},
                   {"half-up", Rounding::half_up},
                   {"down", Rounding::down},
                   {"up", Rounding::up}}),
      choice_flag("filter", "The resize", settings.filter,
                  {{"cv-linear", Filter::cv_linear},
                   {"cv-area", Filter::cv_area},
                   {"cv-nearest", Filter::cv_nearest},
                   {"pil-bilinear", Filter::pil_bilinear},
                   {"pil-bicubic", Filter::pil_bicubic},
                   {"affine", Filter::affine}})};
}

std::vector<Flag> placing_flags(ImageSettings& settings) {
  return {choice_flag("align", "Where the picture lies", settings.align,
                      {{"center", Alignment::center}, {"top-left", Alignment::top_left}}),
          whole_flag("stride", "Take the canvas's padding modulo N; without one, pad to a multiple of N",
                     settings.stride, 0, kLongestSide),
          switch_flag("no-upscale", "Never enlarge a picture", settings.upscale, true)};
}

}  // namespace tensorprep
