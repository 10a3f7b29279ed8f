#include "lib/recipes/voxel/point_settings.hpp"

#include <cmath>

#include "lib/recipes/setting_kinds.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// Release 1.0 took any text for a name, so one that is not `NAME=NUMBER` stays a name.
std::optional<float> constant_in(std::string_view field) {
  const std::size_t sign = field.find('=');
  if (sign == 0 || sign == std::string_view::npos) return std::nullopt;
  try {
    const auto value = static_cast<float>(real_number(trimmed(field.substr(sign + 1))));
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Setting fields_setting(CloudReading& reading) {
  const auto set = [&reading](std::string_view text) {
    reading.fields = comma_list(text);
    reading.fields_are_required = true;
    reading.constants.clear();
    for (std::size_t column = 0; column < reading.fields.size(); ++column) {
      std::string& field = reading.fields[column];
      if (const std::optional<float> value = constant_in(field)) {
        reading.constants[column] = {*value, field};
        field = std::string(trimmed(std::string_view(field).substr(0, field.find('='))));
      }
    }
  };
  const auto get = [&reading] {
    std::vector<std::string> spelt = reading.fields;
    for (const auto& [column, constant] : reading.constants) {
      if (!constant.spelling.empty()) spelt[column] = constant.spelling;
    }
    return to_json(spelt);
  };
  return {"fields", "a,b,...", "The columns to take, beginning with x,y,z; NAME=VALUE is a constant", set,
          get};
}

Setting point_fields_setting(std::vector<std::string>& names) {
  const auto set = [&names](std::string_view text) {
    names = comma_list(text);
    require(names.size() >= 3 && std::ssize(names) <= kMaxPointValues, "it takes 3 to {} names",
            kMaxPointValues);
    for (const std::string& name : names) {
      require(!name.empty() && name.find('=') == std::string::npos,
              "'{}' is not a name; a constant belongs in `fields`", excerpt(name));
      require(name == "_" || std::ranges::count(names, name) == 1,
              "it names '{}' twice; only _ may stand for several columns", excerpt(name));
    }
  };
  return {"point-fields", "a,b,...", "Names the columns of a .bin or .npy, so that `fields` picks among them",
          set, [&names] { return names.empty() ? std::nullopt : std::optional(to_json(names)); }};
}

void set_point_values(CloudReading& reading, std::string_view text) {
  const auto count = static_cast<std::size_t>(whole_number(text, 3, kMaxPointValues));
  reading.point_values = count;
  if (!reading.point_fields.empty()) return;
  std::vector<std::string>& fields = reading.fields;
  require(!reading.fields_are_required || fields.size() == count,
          "`fields` names {} values, not {}; `point-fields` names a file's own, to pick among them",
          fields.size(), count);
  while (fields.size() < count) fields.push_back(fmt::format("value{}", fields.size() + 1));
  fields.resize(count);
  reading.constants.erase(reading.constants.lower_bound(count), reading.constants.end());
}

Setting origin_setting(CloudReading& reading) {
  const auto set = [&reading](std::string_view text) {
    reading.finds_origin = text == "auto";
    reading.origin.reset();
    if (reading.finds_origin) return;
    const std::vector<double> origin = real_numbers(text, 3);
    reading.origin = {origin[0], origin[1], origin[2]};
  };
  const auto get = [&reading]() -> std::optional<Json> {
    if (reading.finds_origin) return to_json("auto");
    return reading.origin ? std::optional(to_json(*reading.origin)) : std::nullopt;
  };
  return {"origin", "x,y,z|auto",
          "Subtracted from every point in f64; auto is the floor of each cloud's least coordinates", set,
          get};
}

Setting label_field_setting(std::optional<std::string>& name) {
  const auto set = [&name](std::string_view text) {
    require(!text.empty(), "it takes the name of a field");
    name = text;
  };
  return {"label-field", "NAME", "The field that holds each point's label; adds voxel_labels", set,
          [&name] { return name ? std::optional(to_json(*name)) : std::nullopt; }};
}

}  // namespace

std::vector<Setting> point_settings(CloudReading& reading) {
  return {
      fields_setting(reading),
      switch_setting("fill-missing-fields", "Fill a field that a file lacks with 0, as for a preset's",
                     reading.fields_are_required, true),
      added_after_1_0(point_fields_setting(reading.point_fields)),
      {"point-values", "N", "Values in each point of a .bin or .npy",
       [&reading](std::string_view text) { set_point_values(reading, text); }},
      choice_setting("point-dtype", "Of a .bin's values", reading.headerless_element,
                     {{"f32", Element::f32}, {"f16", Element::f16}, {"f64", Element::f64}}),
      origin_setting(reading),
      {"intensity-scale", "F", "Multiplies the intensity; a fraction such as 1/255 is accepted",
       [&reading](std::string_view text) { reading.intensity_scale = static_cast<float>(real_number(text)); },
       [&reading] {
         return reading.intensity_scale ? std::optional(to_json(*reading.intensity_scale)) : std::nullopt;
       }},
      added_after_1_0(switch_setting("intensity-tanh",
                                     "Take the tanh of the scaled intensity, as OpenPCDet does for Waymo",
                                     reading.intensity_tanh)),
      added_after_1_0(label_field_setting(reading.label_field))};
}

void settle_point_settings(CloudReading& reading) {
  const std::size_t named = reading.point_fields.size();
  require(named == 0 || reading.point_values == 0 || reading.point_values == named,
          "`point-values` is {}, but `point-fields` names {} values", reading.point_values, named);
  require(reading.fields.size() >= 3, "`fields` begins with x, y and z");
  require(!reading.intensity_scale || reading.fields.size() > 3,
          "`intensity-scale` needs points with a fourth value");
  require(!reading.intensity_tanh || reading.fields.size() > 3,
          "`intensity-tanh` has no effect on points without a fourth value");
}

}  // namespace tensorprep
