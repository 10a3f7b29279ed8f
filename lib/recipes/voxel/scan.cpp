#include "lib/recipes/voxel/scan.hpp"

#include "lib/codecs/image/image_file.hpp"
#include "lib/recipes/recipe.hpp"
#include "lib/recipes/voxel/merging.hpp"

namespace tensorprep {
namespace {

/// A calibration has a dozen lines.
constexpr std::uint64_t kMaxCalibrationBytes = std::uint64_t{1} << 20;

template <class Read>
auto read_side_file(const std::optional<NamedPart>& file, std::string_view role, const Read& read) {
  if (!file) fail("it comes without its {}", role);
  return explained(fmt::format("its {} {}", role, file->name), [&] { return read(*file->content); });
}

/// The sweeps of a cloud are nearly always alike, so each kind of warning is passed on once.
void add_new_kinds(Warnings found, const std::string& prefix, Warnings& warnings) {
  const auto earlier = std::ssize(warnings);
  for (Warning& warning : found) {
    if (std::ranges::count(warnings.begin(), warnings.begin() + earlier, warning.kind, &Warning::kind) != 0)
      continue;
    warning.text.insert(0, prefix);
    warnings.push_back(std::move(warning));
  }
}

Bytes joined(const std::vector<Bytes>& parts, std::size_t bytes) {
  if (parts.size() == 1) return parts.front();
  Bytes whole(bytes);
  std::uint8_t* next = whole.data();
  for (const Bytes& part : parts) next = std::copy_n(part.data(), part.size(), next);
  return whole;
}

}  // namespace

template <class Step>
void CloudReader::for_each_file(const Step& step) const {
  step(key_frame_, nullptr);
  for (const OlderSweep& sweep : files_->older_sweeps)
    explained("its sweep " + sweep.file.name, [&] { step(sweep.file, &sweep); });
}

CloudReader::CloudReader(const Sample& sample, const VoxelRecipeSettings& settings)
    : settings_(settings),
      key_frame_{sample.key, content_of(sample)},
      files_(sample.scan_files ? sample.scan_files : std::make_shared<ScanFiles>()) {
  const std::vector<std::string>& fields = settings.reading.fields;
  // Settled fields begin with x, y and z.
  const auto lag = std::find(fields.begin() + 3, fields.end(), "time_lag");
  if (settings.sweeps.is_on() && lag != fields.end()) lag_column_ = static_cast<int>(lag - fields.begin());
  for_each_file([&](const NamedPart& file, const OlderSweep* /*sweep*/) {
    file_bytes_ += checked_size_of(*file.content);
  });
}

std::optional<std::size_t> CloudReader::max_points() const {
  std::optional<std::size_t> total = 0;
  for_each_file([&](const NamedPart& file, const OlderSweep* /*sweep*/) {
    const std::optional<std::size_t> points =
        max_points_of(FileView(*file.content), file.name, reading_of(file));
    total = total && points ? std::optional(*total + *points) : std::nullopt;
  });
  if (total) check_point_limit(*total);
  return total;
}

CloudReading CloudReader::reading_of(const NamedPart& file) const {
  CloudReading reading = settings_.reading;
  if (lag_column_ < 0) return reading;
  // The merge replaces this column. So a file that has the wanted columns but for it needs no copy.
  if (file.name.ends_with(".bin") && reading.point_fields.size() == reading.fields.size()) {
    CloudReading as_stored = reading;
    as_stored.fields[lag_column_] = reading.point_fields[lag_column_];
    as_stored.constants.erase(lag_column_);
    if (as_stored.fields == reading.point_fields) return as_stored;
  }
  return with_constant(std::move(reading), lag_column_, 0);
}

Camera CloudReader::read_camera() const {
  const KittiCalibration calibration = read_side_file(
      files_->calibration, "calibration",
      [](const Part& file) { return read_kitti_calibration(read_whole(file, kMaxCalibrationBytes).text()); });
  if (const std::optional<Size>& given = settings_.camera.picture_size) return camera_of(calibration, *given);
  return camera_of(calibration, read_side_file(files_->picture, "picture", [](const Part& file) {
                     return read_image_header(FileView(file), {}).size();
                   }));
}

Bytes CloudReader::read_labels(const std::vector<Bytes>& of_fields, std::size_t points,
                               Warnings& warnings) const {
  const auto mapped = [&](Bytes labels) {
    if (settings_.labelling.map) map_labels(labels.as<std::int32_t>(), *settings_.labelling.map);
    return labels;
  };
  if (!settings_.labelling.files) return mapped(joined(of_fields, points * sizeof(std::int32_t)));
  return read_side_file(files_->labels, "label file", [&](const Part& file) {
    return mapped(read_point_labels(read_whole(file), points, warnings));
  });
}

Scan CloudReader::read(Warnings& warnings) const {
  const auto point_values = static_cast<int>(settings_.reading.fields.size());
  Scan scan{.merge_plan = {point_values, point_values, lag_column_}};
  if (settings_.camera.calibration) scan.merge_plan.camera = read_camera();
  std::vector<Bytes> labels;
  for_each_file([&](const NamedPart& file, const OlderSweep* older) {
    Warnings found;
    const Cloud cloud =
        read_cloud(*file.content, file.name, reading_of(file), older != nullptr ? found : warnings);
    add_new_kinds(std::move(found), fmt::format("its sweep {}: ", file.name), warnings);
    const std::span<const float> values = cloud.values.as<const float>();
    SweepWork sweep{values.data(), static_cast<std::uint32_t>(values.size() / point_values),
                    static_cast<float>(older != nullptr ? older->time_lag : files_->time_lag)};
    if (older != nullptr) sweep = as_older_sweep(sweep, older->transform, settings_.sweeps.rule);
    if (settings_.camera.calibration) sweep.filter = settings_.camera.rule;
    scan.values.push_back(cloud.values);
    scan.sweeps.push_back(sweep);
    scan.found_origin = cloud.found_origin;
    labels.push_back(cloud.labels);
    check_point_limit(points_of(scan.sweeps));
  });
  if (settings_.has_labels()) scan.labels = read_labels(labels, points_of(scan.sweeps), warnings);
  return scan;
}

}  // namespace tensorprep
