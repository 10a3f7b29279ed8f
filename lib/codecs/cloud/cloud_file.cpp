#include <algorithm>
#include <cmath>

#include "lib/codecs/cloud/formats.hpp"
#include "lib/codecs/cloud/intensity.hpp"
#include "lib/codecs/cloud/las_header.hpp"
#include "lib/codecs/cloud/plain_rows.hpp"
#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/tensor/npy.hpp"
#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// A short signature turns up by chance in headerless floats. Then the file is what it says only if it cannot
/// be a scan.
bool is_another_kind_of_file(const Bytes& file, const Recognised& recognised, const CloudReading& reading) {
  if (recognised.description.empty() || recognised.is_certain) return recognised.is_certain;
  const PointLayout layout = headerless_layout(reading);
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
  const bool layout_was_given = reading.point_values != 0 || !reading.point_fields.empty();
  return layout_was_given && !lower_name.ends_with(".pcd") && !lower_name.ends_with(".ply") &&
         !lower_name.ends_with(".npy");
}

/// A PCD may begin with any comment, so only its header's last line shows what a nameless one is.
bool is_commented_pcd(const Bytes& file) {
  return file.text().starts_with('#') &&
         file.text().substr(0, 4096).find("\nDATA ") != std::string_view::npos;
}

void refuse_unread_cloud(const Recognised& recognised) {
  require(recognised.kind != FileKind::unread_cloud,
          "it is {}, which tensorprep does not read; export its clouds as PCD", recognised.description);
}

Cloud read_values(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  const Recognised recognised = recognise(file.text());
  const FileKind kind = recognised.kind;
  const std::string_view description = recognised.description;
  const std::string lower_name = lower_case(name);
  if (kind == FileKind::npy) return read_point_array(file, reading, warnings);
  if (kind == FileKind::las) return read_las(file, reading, warnings);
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
          "it is not a point cloud in a known format (.bin, npy, PCD, PLY, LAS, LAZ); for a scan without a "
          "header, give `point-values`");
  return read_pcd(file, reading, warnings);
}

Cloud finished(Cloud cloud, const CloudReading& reading) {
  if (reading.finds_origin && !cloud.found_origin) cloud.found_origin.emplace();
  convert_intensities(cloud.values.as<float>(), reading);
  return cloud;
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
  } else if (recognised.kind == FileKind::las) {
    points = read_las_header(file).points;
  } else if (recognised.kind == FileKind::pcd || recognised.kind == FileKind::ply ||
             is_commented_pcd(start)) {
    check_line_ends(start.text().substr(0, 512));
    points = recognised.kind == FileKind::ply ? ply_point_count(start) : pcd_point_count(start);
  } else if (may_be_headerless(lower_case(name), reading) && !recognised.is_certain) {
    points = file.size() / headerless_layout(reading).bytes();
  } else {
    require(recognised.description.empty(), "it is {}, not a point cloud", recognised.description);
  }
  if (points) check_point_limit(*points);
  return points;
}

Cloud read_cloud(const Part& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  // A scan of the usual size is read in one call, without a look at its start.
  constexpr std::uint64_t kMaxScanBytes = std::uint64_t{8} << 20;
  const FileView view(file);
  if (view.size() > kMaxScanBytes && recognise(view.substr(0, 512)).kind == FileKind::las)
    return finished(read_las(view, reading, warnings), reading);
  return read_cloud(read_whole(file), name, reading, warnings);
}

Cloud read_cloud(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings) {
  return finished(read_values(file, name, reading, warnings), reading);
}

}  // namespace tensorprep
