#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/common/float_bits.hpp"
#include "lib/common/limits.hpp"
#include "lib/io/cloud/columns.hpp"
#include "lib/io/file/file_kind.hpp"
#include "lib/io/tensor/npy.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kSweepValues = 5;

/// Whether every fifth value is a lidar's beam number, as in a raw nuScenes sweep.
bool has_ring_column(std::span<const float> values) {
  constexpr float kMostBeams = 128;
  constexpr std::size_t kFewestPoints = 32;
  if (values.size() % kSweepValues != 0 || values.size() < kFewestPoints * kSweepValues) return false;
  float highest = 0;
  bool other_fractions = false;
  for (std::size_t at = 0; at < values.size(); at += kSweepValues) {
    const float ring = values[at + 4];
    if (ring != std::floor(ring) || ring < 0 || ring >= kMostBeams) return false;
    highest = std::max(highest, ring);
    other_fractions |= values[at] != std::floor(values[at]);
  }
  return highest > 1 && other_fractions;
}

void warn_of_raw_sweep(std::span<const float> values, const CloudReading& reading, Warnings& warnings) {
  if (!has_ring_column(values)) return;
  if (reading.fields.size() != kSweepValues) {
    warn(warnings,
         "it is read as {} values a point, but looks like a nuScenes sweep of 5; see --point-values",
         reading.fields.size());
  } else if (reading.fields.back() == "time_lag") {
    warn(warnings,
         "its fifth value looks like the ring of a raw nuScenes sweep, where models expect a time lag");
  }
}

Bytes read_plain_rows(const Bytes& data, Element element, const CloudReading& reading, Warnings& warnings) {
  const std::vector<Field> fields(reading.fields.size(), {"", element});
  const std::size_t points = data.size() / record_bytes(fields);
  check_point_limit(points);
  if (element == Element::f32) warn_of_raw_sweep(data.as<const float>(), reading, warnings);
  if (points == 0 || (element == Element::f32 && !reading.origin)) return data;
  std::vector<int> picked(fields.size());
  std::iota(picked.begin(), picked.end(), 0);
  return PointRows(points, picked, reading).from_columns(record_columns(data.data(), fields));
}

Bytes read_headerless(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  constexpr std::size_t kTellingLength = 32;
  const std::string_view start = file.text().substr(0, 1024);
  require(start.size() < kTellingLength ||
              !std::all_of(start.begin(), start.end(),
                           [](char letter) { return is_blank(letter) || (letter >= ' ' && letter <= '~'); }),
          "it is text, where a .bin holds binary floats");
  const ElementInfo& element = info_of(reading.headerless_element);
  require(file.size() % (reading.fields.size() * element.bytes) == 0,
          "{} bytes is not a whole number of {}-value {} points; set --point-values if the layout differs",
          file.size(), reading.fields.size(), element.name);
  return read_plain_rows(file, element.element, reading, warnings);
}

Bytes read_array(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  const Array array = read_npy(file);
  const Shape& shape = array.info.shape;
  require(shape.size() == 2, "its shape is {}; a cloud has a row for each point", shape_text(shape));
  require(shape[1] == std::ssize(reading.fields),
          "it has {} values a point where {} are expected; set --point-values", shape[1],
          reading.fields.size());
  return read_plain_rows(array.data, array.info.element, reading, warnings);
}

/// A short signature turns up by chance in headerless floats; as a first x, these four bytes cannot.
bool starts_implausibly(const Bytes& file, const CloudReading& reading) {
  if (file.size() < 4 || reading.headerless_element != Element::f32) return false;
  const float x = std::abs(load<float>(file.data()));
  return std::isnan(x) || x < 1e-6F || x > 1e7F;
}

Bytes read_values(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  const auto [kind, description] = recognise(file.text());
  const std::string lower_name = lower_case(name);
  if (kind == FileKind::npy) return read_array(file, reading, warnings);
  if (kind == FileKind::ply || kind == FileKind::pcd) check_line_ends(file.text().substr(0, 512));
  if (kind == FileKind::ply) return read_ply(file, reading, warnings);
  if (kind == FileKind::pcd) return read_pcd(file, reading, warnings);
  require(kind != FileKind::las,
          "it is {}, which tensorprep does not read; convert it with: pdal translate IN.las OUT.pcd",
          description);
  const bool has_short_signature = kind == FileKind::jpeg || kind == FileKind::zip || kind == FileKind::gzip;
  const bool is_other_file = kind == FileKind::png || description.starts_with("a Git LFS") ||
                             (has_short_signature && starts_implausibly(file, reading));
  if (lower_name.ends_with(".bin") && !is_other_file) return read_headerless(file, reading, warnings);
  require(description.empty(), "it is {}, not a point cloud", description);
  without_bom(file.text());
  require(lower_name.ends_with(".pcd") || file.text().starts_with('#'),
          "it is not a point cloud in a known format (.bin, npy, PCD, PLY)");
  return read_pcd(file, reading, warnings);
}

/// The field of that name, or else the first like `scalar_Intensity`, or else the fourth.
std::size_t intensity_column(std::span<const std::string> fields) {
  std::optional<std::size_t> alike;
  for (std::size_t column = 0; column < fields.size(); ++column) {
    const std::string name = lower_case(fields[column]);
    if (name == "intensity") return column;
    if (!alike && name.ends_with("intensity")) alike = column;
  }
  return alike.value_or(3);
}

}  // namespace

Bytes read_cloud(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  Bytes rows = read_values(file, name, reading, warnings);
  if (!reading.intensity_scale) return rows;
  const std::span<float> values = rows.as<float>();
  for (std::size_t at = intensity_column(reading.fields); at < values.size(); at += reading.fields.size()) {
    values[at] = with_quiet_nan(values[at] * *reading.intensity_scale);
  }
  return rows;
}

}  // namespace tensorprep
