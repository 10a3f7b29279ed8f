#include "lib/recipes/mask/geometry_settings.hpp"

#include "lib/recipes/catalogue.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/setting_kinds.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

// The image jobs' settings that concern a mask, by what each says of the geometry.

/// These give a geometry, which is normalize's unless another setting says otherwise.
constexpr std::string_view kNormalizing =
    "framing model size crop tile size-rule views random-crop random-flip";
/// These give one too. Since release 1.0, `short-side` alone has meant a letterbox.
constexpr std::string_view kLetterboxing = "letterbox preset short-side";
/// These adjust a geometry that another setting gives.
constexpr std::string_view kOnlyForLetterbox = "align stride no-upscale pad-to pad-to-largest";
constexpr std::string_view kAdjusting =
    "hf-backend max-side resize-rounding filter crop-pct crop-rounding tile-overlap random-crop-scale seed "
    "epoch canvases";
/// These decide the size of a paired picture.
constexpr std::string_view kReading = "exif loader";
/// A model's config or a printed one may need these, and few users will type them.
constexpr std::string_view kHidden = "framing size-rule views canvases loader pad-to";

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::count(split_words(names), name) != 0;
}

bool is_preset_of(Framing command, std::string_view name) {
  return std::ranges::count(presets_of(command), name, &Named<Preset>::name) != 0;
}

}  // namespace

Setting GeometrySettings::collecting(Setting row) {
  row.set = [this, name = row.name](std::string_view text) { given_.emplace_back(name, text); };
  if (row.get) row.get = [this, name = row.name] { return recorded(name); };
  row.is_hidden = is_among(row.name, kHidden);
  return row;
}

std::vector<Setting> GeometrySettings::rows() {
  std::vector<Setting> rows{
      collecting({"letterbox", "N|WxH", "Place masks as tensorprep letterbox places their images", nullptr,
                  [] { return std::nullopt; }})};
  for (const SettingGroup& group : table_->groups) {
    for (const Setting& row : group.settings) {
      const auto lists_row = [&](std::string_view names) { return is_among(row.name, names); };
      if (std::ranges::any_of(
              std::array{kNormalizing, kLetterboxing, kOnlyForLetterbox, kAdjusting, kReading}, lists_row))
        rows.push_back(collecting(row));
    }
  }
  const auto row_named = [&](std::string_view name) -> Setting& {
    return *std::ranges::find(rows, name, &Setting::name);
  };
  row_named("size").help = "Stretch masks to this, as tensorprep normalize does their images";
  row_named("exif").help = "The orientation tag of `images` (default: the preset's)";
  row_named("pad-to-largest").help = "Pad a stack to its largest mask";
  row_named("pad-to-largest").unrecorded_default = to_json(false);
  Setting& preset = row_named("preset");
  preset.help =
      fmt::format("The geometry of any preset of letterbox or normalize; or {}", kUltralyticsSegPreset);
  preset.choices +=
      fmt::format(" {} {}", list_names(presets_of(Framing::normalize), " "), kUltralyticsSegPreset);
  preset.get = [this] {
    return settings_.is_ultralytics_seg ? std::optional(to_json(kUltralyticsSegPreset)) : std::nullopt;
  };
  preset = and_then(preset, [this] {
    settings_.is_ultralytics_seg = given_.back().second == kUltralyticsSegPreset;
    if (!settings_.is_ultralytics_seg) return;
    settings_.mode = MaskMode::instance;
    given_.back().second = "ultralytics-val";
  });
  return rows;
}

/// A geometry that release 1.0 had is recorded as that release recorded it, so its folders can be resumed.
std::optional<Json> GeometrySettings::recorded(const std::string& name) const {
  const ImageSettings& image = settings_.pictures.image;
  const bool pads = image.framing == Framing::letterbox;
  if (is_among(name, kReading) ? !settings_.images : !settings_.is_placed) return std::nullopt;
  if (name == "framing") return pads ? std::nullopt : std::optional(to_json("normalize"));
  if (name == "pad-to-largest") return image.pad_to_largest ? std::optional(to_json(true)) : std::nullopt;
  if (name == (pads ? "size" : "letterbox")) return std::nullopt;
  return find_setting(table_->groups, name == "letterbox" ? "size" : name)->get();
}

bool GeometrySettings::has_any(std::string_view names) const {
  return std::ranges::any_of(given_, [&](const auto& given) { return is_among(given.first, names); });
}

std::string GeometrySettings::last_given(std::string_view name) const {
  const auto found =
      std::find_if(given_.rbegin(), given_.rend(), [&](const auto& given) { return given.first == name; });
  return found == given_.rend() ? "" : found->second;
}

Framing GeometrySettings::command() const {
  if (has_any("preset"))
    return is_preset_of(Framing::normalize, last_given("preset")) ? Framing::normalize : Framing::letterbox;
  if (has_any("framing"))
    return last_given("framing") == "normalize" ? Framing::normalize : Framing::letterbox;
  const bool pads = has_any("letterbox") || has_any(kOnlyForLetterbox) || !has_any(kNormalizing);
  return pads ? Framing::letterbox : Framing::normalize;
}

void GeometrySettings::settle(SettingsTable& owner) {
  table_ = std::make_unique<ImageTable>(command());
  table_->chosen = owner.chosen;
  for (const auto& [name, text] : given_) {
    const Setting* const row = find_setting(table_->groups, name == "letterbox" ? "size" : name);
    explained<SettingError>(spelled_setting(name), [&, &value = text] { row->set(value); });
  }
  settings_.is_placed = has_any(kNormalizing) || has_any(kLetterboxing);
  require(settings_.is_placed || !(has_any(kOnlyForLetterbox) || has_any(kAdjusting) || settings_.pad_value),
          "settings that place a mask need `letterbox`, `size`, `crop` or `preset`");
  const ImageSettings& image = table_->settings.image;
  require(!has_any("letterbox") || image.framing == Framing::letterbox,
          "`letterbox` pads, and this recipe does not; give `size`");
  table_->settle();
  settings_.pictures = table_->settings;
  if (settings_.is_ultralytics_seg) check_ultralytics_seg();
  std::ranges::copy(table_->side_inputs, std::back_inserter(owner.side_inputs));
  std::ranges::copy(table_->warnings, std::back_inserter(owner.warnings));
  // A printed config always names its filter. One that no preset has was chosen, and is as idle as on the
  // command line.
  const auto has_filter = [&](const auto& preset) { return preset.value.settings.filter == image.filter; };
  if (has_any("filter") && !has_any(kNormalizing) &&
      std::ranges::none_of(presets_of(Framing::letterbox), has_filter))
    owner.chosen.insert("filter");
}

void GeometrySettings::check_ultralytics_seg() const {
  const ImageSettings& image = settings_.pictures.image;
  const Size canvas = image.size.value_or(Size{1, 2});
  require(canvas.width == canvas.height && canvas.width % 4 == 0,
          "{} needs a square `letterbox` whose side is a multiple of 4", kUltralyticsSegPreset);
  const bool is_unchanged = !has_any("model crop tile size-rule views random-crop random-flip pad-to") &&
                            image.resize_rounding == Rounding::up && image.align == Alignment::center &&
                            image.stride == 0 && image.upscale && !traits_of(image.filter).is_warp;
  require(is_unchanged, "{} has its own geometry, of which only `letterbox` can be changed",
          kUltralyticsSegPreset);
}

std::vector<IdleSettings> GeometrySettings::idle_settings() const {
  std::vector<IdleSettings> rows = table_->idle_settings();
  rows.push_back({"filter", !traits_of(settings_.pictures.image.filter).is_warp,
                  message("on masks, which `nearest` resizes; only affine places them differently")});
  return rows;
}

}  // namespace tensorprep
