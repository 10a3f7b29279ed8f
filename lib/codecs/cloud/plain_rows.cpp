#include "lib/codecs/cloud/plain_rows.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lib/codecs/cloud/point_rows.hpp"
#include "lib/codecs/tensor/npy.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kSweepValues = 5;

/// Whether every fifth value is a lidar's beam number, as in a raw nuScenes sweep.
bool has_ring_column(std::span<const float> values) {
  constexpr float kMaxBeams = 128;
  constexpr std::size_t kFewestPoints = 32;
  if (values.size() % kSweepValues != 0 || values.size() < kFewestPoints * kSweepValues) return false;
  float highest = 0;
  bool other_fractions = false;
  for (std::size_t at = 0; at < values.size(); at += kSweepValues) {
    const float ring = values[at + 4];
    if (ring != std::floor(ring) || ring < 0 || ring >= kMaxBeams) return false;
    highest = std::max(highest, ring);
    other_fractions |= values[at] != std::floor(values[at]);
  }
  return highest > 1 && other_fractions;
}

const std::vector<std::string>& column_names(const CloudReading& reading) {
  return reading.point_fields.empty() ? reading.fields : reading.point_fields;
}

/// How to take only the wanted values from points that have more.
std::string picking_advice(std::size_t stored_values, const CloudReading& reading) {
  constexpr std::size_t kWaymoValues = 6;
  if (!reading.point_fields.empty() || stored_values <= reading.fields.size()) return "";
  return message("; to pick among them, name them with `point-fields`{}",
                 stored_values == kWaymoValues && reading.fields.back() == "elongation"
                     ? " x,y,z,intensity,elongation,nlz"
                     : "");
}

/// The end of a message about a file that does not have the layout that was given.
std::string layout_advice(const Bytes& file, const CloudReading& reading) {
  const std::optional<PointLayout> likely = plausible_layout(file.text(), headerless_layout(reading));
  const bool has_names = !reading.point_fields.empty();
  if (!likely) {
    return message("{} and `point-dtype` give the layout, which must be little-endian, point after point",
                   has_names ? message("`point-fields`") : message("`point-values`"));
  }
  const std::string_view type = info_of(likely->element).name;
  const std::string width = has_names ? message("{} names in `point-fields`, and", likely->values)
                                      : message("`point-values` {}", likely->values);
  return message("it looks like {0} {1} values a point, which is {2} `point-dtype` {1}{3}", likely->values,
                 type, width, picking_advice(likely->values, reading));
}

void warn_if_ring_is_misread(const Bytes& data, Element element, const CloudReading& reading,
                             Warnings& warnings) {
  const std::vector<std::string>& names = column_names(reading);
  const std::string& last = names.back();
  if (element != Element::f32 || names.size() != kSweepValues || (last != "time_lag" && last != "elongation"))
    return;
  const std::size_t column = std::ranges::find(reading.fields, last) - reading.fields.begin();
  if (column == reading.fields.size() || reading.constants.contains(column)) return;
  if (!has_ring_column(data.as<const float>())) return;
  warn(warnings,
       "its fifth value looks like the ring of a raw nuScenes sweep, where models expect {}; to put 0 in its "
       "place, give `point-fields` x,y,z,intensity,ring `fields` x,y,z,intensity,{}=0",
       last == "time_lag" ? "a time lag" : "an elongation", last);
}

/// Some models take x, y, z and a time lag, where a scanner gives an intensity. A cloud has one lag for each
/// of its few sweeps.
void hint_if_intensity_is_misread(const Bytes& data, Element element, const CloudReading& reading,
                                  Warnings& warnings) {
  constexpr std::size_t kSampledPoints = 1024;
  constexpr std::size_t kMaxLags = 16;
  const std::vector<std::string>& names = reading.fields;
  if (!reading.point_fields.empty() || names.size() < 4 || names[3] != "time_lag") return;
  const std::size_t value_bytes = info_of(element).bytes;
  const std::size_t points = data.size() / value_bytes / names.size();
  std::set<std::string_view> lags;
  for (std::size_t point = 0; point < points; point += points / kSampledPoints + 1)
    lags.insert(data.text().substr((point * names.size() + 3) * value_bytes, value_bytes));
  if (lags.size() <= kMaxLags) return;
  hint(warnings,
       "its fourth value is taken for a time lag, but varies like an intensity; name the file's columns with "
       "`point-fields`, and give `fields` x,y,z,time_lag=0");
}

/// Whether the file's rows are the wanted ones already, but for constants.
bool needs_no_copy(const Picks& picks, std::span<const Field> fields, const CloudReading& reading) {
  if (picks.values.size() != fields.size() || fields[0].element != Element::f32 || picks.label ||
      reading.origin || reading.finds_origin || reading.stored_fields != nullptr)
    return false;
  for (std::size_t column = 0; column < fields.size(); ++column) {
    const Pick& pick = picks.values[column];
    if (pick.colour_byte || pick.field.value_or(column) != column) return false;
  }
  return true;
}

Cloud read_rows(const Bytes& data, Element element, const CloudReading& reading, Warnings& warnings) {
  std::vector<Field> fields;
  for (const std::string& name : column_names(reading)) fields.push_back({name, element});
  const std::size_t points = data.size() / record_bytes(fields);
  check_point_limit(points);
  warn_if_ring_is_misread(data, element, reading, warnings);
  hint_if_intensity_is_misread(data, element, reading, warnings);
  const Picks picks = reading.point_fields.empty() ? pick_in_order(fields, reading, warnings)
                                                   : pick_fields(fields, reading, warnings);
  if (!needs_no_copy(picks, fields, reading))
    return PointRows(points, picks, reading, warnings).from_columns(record_columns(data.data(), fields));
  const std::span<float> values = data.as<float>();
  for (std::size_t column = 0; column < fields.size(); ++column) {
    const Pick pick = picks.values[column];
    for (std::size_t at = column; !pick.field && at < values.size(); at += fields.size())
      values[at] = pick.constant;
  }
  return {data};
}

/// The check of a layout takes the first three columns for the coordinates.
bool begins_with_coordinates(const CloudReading& reading) {
  const std::vector<std::string>& names = column_names(reading);
  return names.size() >= 3 && std::is_permutation(names.begin(), names.begin() + 3, reading.fields.begin(),
                                                  [](const std::string& one, const std::string& other) {
                                                    return lower_case(one) == lower_case(other);
                                                  });
}

}  // namespace

PointLayout headerless_layout(const CloudReading& reading) {
  return {reading.headerless_element, column_names(reading).size()};
}

Cloud read_headerless(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  constexpr std::size_t kTellingLength = 32;
  const std::string_view start = file.text().substr(0, 1024);
  require(start.size() < kTellingLength ||
              !std::all_of(start.begin(), start.end(),
                           [](char letter) { return is_blank(letter) || (letter >= ' ' && letter <= '~'); }),
          "it is text, where a .bin holds binary floats");
  const PointLayout layout = headerless_layout(reading);
  const std::string_view type = info_of(layout.element).name;
  if (file.size() % layout.bytes() != 0) {
    fail("{} bytes is not a whole number of {}-value {} points; {}", file.size(), layout.values, type,
         layout_advice(file, reading));
  }
  if (layout.element == Element::f32 && layout.values != kSweepValues &&
      has_ring_column(file.as<const float>())) {
    warn(warnings,
         "it is read as {} values a point, but looks like a nuScenes sweep of 5; see `point-values`, or give "
         "`point-fields` x,y,z,intensity,ring",
         layout.values);
  } else if (begins_with_coordinates(reading) && !is_plausible(file.text(), layout)) {
    warn(warnings, "its layout is implausible as {} {} values a point; {}", layout.values, type,
         layout_advice(file, reading));
  }
  return read_rows(file, layout.element, reading, warnings);
}

Cloud read_point_array(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  const Array array = read_npy(file);
  const Shape& shape = array.info.shape;
  require(shape.size() == 2, "its shape is {}; a cloud has a row for each point", shape_text(shape));
  const std::int64_t expected = std::ssize(column_names(reading));
  require(shape[1] == expected || reading.point_fields.empty(),
          "it has {} values a point, and `point-fields` names {}", shape[1], expected);
  require(shape[1] == expected, "it has {} values a point where {} are expected; set `point-values`{}",
          shape[1], expected, picking_advice(shape[1], reading));
  warn_of_further_arrays(file, warnings);
  return read_rows(array.data, array.info.element, reading, warnings);
}

}  // namespace tensorprep
