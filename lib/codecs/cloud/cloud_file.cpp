#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/common/float_bits.hpp"
#include "lib/codecs/cloud/columns.hpp"
#include "lib/codecs/cloud/point_layout.hpp"
#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/tensor/npy.hpp"
#include "lib/common/limits.hpp"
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

/// The end of a message about a file that does not have the layout that was given.
std::string layout_advice(const Bytes& file, const PointLayout& given) {
  const std::optional<PointLayout> likely = plausible_layout(file.text(), given);
  if (!likely)
    return message(
        "`point-values` and `point-dtype` give the layout, which must be little-endian, point after point");
  const std::string_view type = info_of(likely->element).name;
  return message("it looks like {0} {1} values a point, which is `point-values` {0} `point-dtype` {1}",
                 likely->values, type);
}

Bytes read_plain_rows(const Bytes& data, Element element, const CloudReading& reading, Warnings& warnings) {
  const std::vector<Field> fields(reading.fields.size(), {"", element});
  const std::size_t points = data.size() / record_bytes(fields);
  check_point_limit(points);
  const std::string& last = reading.fields.back();
  if (element == Element::f32 && fields.size() == kSweepValues &&
      (last == "time_lag" || last == "elongation") && has_ring_column(data.as<const float>()))
    warn(warnings, "its fifth value looks like the ring of a raw nuScenes sweep, where models expect {}",
         last == "time_lag" ? "a time lag" : "an elongation");
  if (points == 0 || (element == Element::f32 && !reading.origin && reading.stored_fields == nullptr))
    return data;
  std::vector<int> picked(fields.size());
  std::iota(picked.begin(), picked.end(), 0);
  return PointRows(points, picked, reading, warnings).from_columns(record_columns(data.data(), fields));
}

Bytes read_headerless(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  constexpr std::size_t kTellingLength = 32;
  const std::string_view start = file.text().substr(0, 1024);
  require(start.size() < kTellingLength ||
              !std::all_of(start.begin(), start.end(),
                           [](char letter) { return is_blank(letter) || (letter >= ' ' && letter <= '~'); }),
          "it is text, where a .bin holds binary floats");
  const PointLayout layout{reading.headerless_element, reading.fields.size()};
  const std::string_view type = info_of(layout.element).name;
  if (file.size() % layout.bytes() != 0) {
    fail("{} bytes is not a whole number of {}-value {} points; {}", file.size(), layout.values, type,
         layout_advice(file, layout));
  }
  if (layout.element == Element::f32 && layout.values != kSweepValues &&
      has_ring_column(file.as<const float>())) {
    warn(warnings,
         "it is read as {} values a point, but looks like a nuScenes sweep of 5; see `point-values`",
         layout.values);
  } else if (!is_plausible(file.text(), layout)) {
    warn(warnings, "its layout is implausible as {} {} values a point; {}", layout.values, type,
         layout_advice(file, layout));
  }
  return read_plain_rows(file, layout.element, reading, warnings);
}

Bytes read_array(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  const Array array = read_npy(file);
  const Shape& shape = array.info.shape;
  require(shape.size() == 2, "its shape is {}; a cloud has a row for each point", shape_text(shape));
  require(shape[1] == std::ssize(reading.fields),
          "it has {} values a point where {} are expected; set `point-values`", shape[1],
          reading.fields.size());
  warn_of_further_arrays(file, warnings);
  return read_plain_rows(array.data, array.info.element, reading, warnings);
}

/// A short signature turns up by chance in headerless floats. Then the file is what it says only if it cannot
/// be a scan.
bool is_another_kind_of_file(const Bytes& file, const Recognised& recognised, const CloudReading& reading) {
  if (recognised.description.empty() || recognised.is_certain) return recognised.is_certain;
  const PointLayout layout{reading.headerless_element, reading.fields.size()};
  const bool has_three_byte_signature = recognised.kind == FileKind::jpeg ||
                                        recognised.kind == FileKind::zip || recognised.kind == FileKind::gzip;
  const float x = file.size() >= 4 && layout.element == Element::f32 ? std::abs(load<float>(file.data())) : 1;
  if (has_three_byte_signature && (std::isnan(x) || x < 1e-6F || x > 1e7F)) return true;
  return recognised.kind != FileKind::json && !is_plausible(file.text(), layout) &&
         !plausible_layout(file.text(), layout);
}

/// A shell gives a pipe a name such as /dev/fd/63, which says nothing.
bool may_be_headerless(std::string_view lower_name, const CloudReading& reading) {
  if (lower_name.ends_with(".bin") || lower_name == "/dev/stdin") return true;
  if (lower_name.starts_with("/dev/fd/") || lower_name.starts_with("/proc/self/fd/")) return true;
  return reading.point_values != 0 && !lower_name.ends_with(".pcd") && !lower_name.ends_with(".ply") &&
         !lower_name.ends_with(".npy");
}

/// A PCD may begin with any comment, so only its header's last line shows what a nameless one is.
bool is_commented_pcd(const Bytes& file) {
  return file.text().starts_with('#') &&
         file.text().substr(0, 4096).find("\nDATA ") != std::string_view::npos;
}

void refuse_unread_cloud(const Recognised& recognised) {
  require(recognised.kind != FileKind::las,
          "it is {}, which tensorprep does not read; convert it with: pdal translate IN.las OUT.pcd",
          recognised.description);
  require(recognised.kind != FileKind::unread_cloud,
          "it is {}, which tensorprep does not read; export its clouds as PCD", recognised.description);
}

Bytes read_values(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  const Recognised recognised = recognise(file.text());
  const FileKind kind = recognised.kind;
  const std::string_view description = recognised.description;
  const std::string lower_name = lower_case(name);
  if (kind == FileKind::npy) return read_array(file, reading, warnings);
  if (kind == FileKind::ply || kind == FileKind::pcd) check_line_ends(file.text().substr(0, 512));
  if (kind == FileKind::ply) return read_ply(file, reading, warnings);
  if (kind == FileKind::pcd) return read_pcd(file, reading, warnings);
  refuse_unread_cloud(recognised);
  if (may_be_headerless(lower_name, reading) && !is_commented_pcd(file) &&
      !is_another_kind_of_file(file, recognised, reading))
    return read_headerless(file, reading, warnings);
  require(description.empty(), "it is {}, not a point cloud", description);
  without_bom(file.text());
  require(lower_name.ends_with(".pcd") || file.text().starts_with('#'),
          "it is not a point cloud in a known format (.bin, npy, PCD, PLY); for a scan without a header, "
          "give `point-values`");
  return read_pcd(file, reading, warnings);
}

}  // namespace

std::size_t intensity_column(std::span<const std::string> fields) {
  std::optional<std::size_t> alike;
  for (std::size_t column = 0; column < fields.size(); ++column) {
    const std::string name = lower_case(fields[column]);
    if (name == "intensity") return column;
    if (!alike && name.ends_with("intensity")) alike = column;
  }
  return alike.value_or(3);
}

std::optional<std::size_t> max_points_of(const FileView& file, std::string_view name,
                                         const CloudReading& reading) {
  const Bytes start = file.start();
  const Recognised recognised = recognise(start.text());
  refuse_unread_cloud(recognised);
  std::optional<std::size_t> points;
  if (recognised.kind == FileKind::npy) {
    const Shape shape = read_npy_layout(start.text(), file.size()).info.shape;
    if (shape.size() == 2) points = shape[0];
  } else if (recognised.kind == FileKind::pcd || recognised.kind == FileKind::ply ||
             is_commented_pcd(start)) {
    check_line_ends(start.text().substr(0, 512));
    points = recognised.kind == FileKind::ply ? ply_point_count(start) : pcd_point_count(start);
  } else if (may_be_headerless(lower_case(name), reading) && !recognised.is_certain) {
    points = file.size() / PointLayout{reading.headerless_element, reading.fields.size()}.bytes();
  } else {
    require(recognised.description.empty(), "it is {}, not a point cloud", recognised.description);
  }
  if (points) check_point_limit(*points);
  return points;
}

Cloud read_cloud(const Part& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  return read_cloud(read_whole(file), name, reading, warnings);
}

Cloud read_cloud(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  Bytes rows = read_values(file, name, reading, warnings);
  if (!reading.intensity_scale) return {rows};
  const std::span<float> values = rows.as<float>();
  for (std::size_t at = intensity_column(reading.fields); at < values.size(); at += reading.fields.size()) {
    values[at] = with_quiet_nan(values[at] * *reading.intensity_scale);
  }
  return {rows};
}

}  // namespace tensorprep
