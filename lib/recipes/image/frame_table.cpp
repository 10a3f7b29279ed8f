#include "lib/recipes/image/frame_table.hpp"

#include "lib/recipes/setting_kinds.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// These are FFmpeg's names.
Names<PixelFormat> raw_formats() {
  return {{"rgb24", PixelFormat::rgb},
          {"bgr24", PixelFormat::bgr},
          {"gray", PixelFormat::gray},
          {"nv12", PixelFormat::nv12},
          {"yuv420p", PixelFormat::yuv420p}};
}

Setting raw_setting(std::optional<RawFrame>& raw) {
  const auto set = [&raw](std::string_view text) {
    require(text.find(':') != std::string_view::npos, "'{}' is not like 1920x1080:nv12", text);
    const Size size = size_value(take_until(text, ':'));
    raw = {size, value_named(raw_formats(), text)};
  };
  const auto get = [&raw]() -> std::optional<Json> {
    if (!raw) return std::nullopt;
    return to_json(
        fmt::format("{}x{}:{}", raw->size.width, raw->size.height, name_of(raw_formats(), raw->format)));
  };
  return {"raw", "WxH:FORMAT", "Inputs are frames without a header: " + list_names(raw_formats()), set, get};
}

Setting range_setting(std::optional<YuvRange>& range) {
  const Names<YuvRange> names{{"limited", YuvRange::limited}, {"full", YuvRange::full}};
  Setting row = named_setting("yuv-range", "Of 4:2:0 frames; limited, unless a Y4M header says full", names,
                              [&range](YuvRange given) { range = given; });
  row.get = [&range, names] { return range ? std::optional(to_json(name_of(names, *range))) : std::nullopt; };
  return row;
}

}  // namespace

std::vector<Setting> frame_settings(FrameReading& reading) {
  return {raw_setting(reading.raw),
          added_after_1_0(choice_setting("yuv", "The colour matrix of 4:2:0 frames", reading.matrix,
                                         {{"bt601", YuvMatrix::bt601}, {"bt709", YuvMatrix::bt709}})),
          range_setting(reading.range)};
}

}  // namespace tensorprep
