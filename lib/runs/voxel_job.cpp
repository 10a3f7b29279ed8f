#include "lib/codecs/crc32.hpp"
#include "lib/files/paths.hpp"
#include "lib/recipes/voxel/voxel_table.hpp"
#include "lib/runs/job.hpp"
#include "lib/sources/sweep_listing.hpp"

namespace tensorprep {
namespace {

constexpr std::array<std::string_view, 6> kCloudExtensions{".bin", ".npy", ".pcd", ".ply", ".las", ".laz"};
constexpr auto kUnreadCloudExtensions =
    std::to_array<std::string_view>({".bag", ".mcap", ".db3", ".pcap", ".e57", ".xyz", ".xyzn", ".xyzrgb",
                                     ".pts", ".ptx", ".drc", ".obj", ".stl", ".off", ".pcapng", ".asc"});
/// A PCD is left out, since any text that begins with "version" passes for one.
constexpr std::array kCloudContents{FileKind::ply, FileKind::las, FileKind::unread_cloud};
constexpr std::array<std::string_view, 1> kCalibrationExtensions{".txt"};
constexpr std::array<std::string_view, 3> kPictureExtensions{".png", ".jpg", ".jpeg"};
constexpr std::array<std::string_view, 2> kLabelExtensions{".label", ".npy"};

/// Where sweeps take the place of INPUT, a lone operand is the OUTPUT, even if it was meant as a scan.
void refuse_scan_as_output(const OutputOptions& options, const Destination& destination) {
  const std::string& path = destination.path;
  require<SettingError>(
      !options.output_is_positional || !has_extension(path, kCloudExtensions) || !status_of(path) ||
          status_of(path + ".jsonl"),
      "{} exists and looks like an input, which sweeps take the place of; name the output with -o", path);
}

std::uint32_t crc32_of(const LabelMap& map) {
  std::uint32_t crc = 0;
  for (const auto& entry : map) crc = extend_crc32(crc, &entry, sizeof entry);
  return crc;
}

bool all_name_their_fields(const Listing& clouds) {
  static constexpr std::array<std::string_view, 4> kWithNames{".pcd", ".ply", ".las", ".laz"};
  return !clouds.is_growing && !clouds.items.empty() &&
         std::ranges::all_of(clouds.items,
                             [](const Item& item) { return has_extension(item.input, kWithNames); });
}

class VoxelJob : public Job {
 public:
  SettingsTable& table() override { return table_; }
  [[nodiscard]] std::string_view noun() const override { return "cloud"; }
  [[nodiscard]] bool writes_png() const override { return false; }
  [[nodiscard]] OutputDefaults output_defaults() const override { return {Format::npz}; }

  [[nodiscard]] std::vector<IdleSettings> idle_settings(const Destination& /*destination*/) const override {
    return {{"root keep-extension", own_input().has_value(),
             "on sweeps, whose clouds have names of their own", WhenIdle::refuse}};
  }

  [[nodiscard]] std::optional<std::string> own_input() const override {
    const SweepChoice& sweeps = table_.settings.sweeps;
    return sweeps.file ? sweeps.file : sweeps.nuscenes;
  }

  [[nodiscard]] std::shared_ptr<Listing> list_own_input(const InputOptions& options) const override {
    const SweepChoice& sweeps = table_.settings.sweeps;
    const bool lidar2sensor = sweeps.lidar2sensor && sweeps.rule != SweepRule::openpcdet;
    return sweeps.file ? list_sweep_file(*sweeps.file, lidar2sensor)
                       : list_nuscenes(*sweeps.nuscenes, sweeps.count, sweeps.rule, lidar2sensor,
                                       options.should_stop);
  }

  Work prepare(const OutputOptions& options, const Destination& destination,
               Pipeline& /*pipeline*/) override {
    std::ignore = batch_recipe({destination.is_stack});  // Wrong settings are refused before a long listing.
    if (own_input()) refuse_scan_as_output(options, destination);
    const std::shared_ptr<Listing> clouds =
        own_input() ? list_own_input(options)
                    : std::make_shared<FileListing>(options, file_rules(), place_of(destination));
    require<SettingError>(
        !table_.chosen.contains("point-fields") || own_input() || !all_name_their_fields(*clouds),
        "`point-fields` has no effect on PCD, PLY, LAS and LAZ files, which name their own");
    Work work{clouds, batch_recipe({destination.stacks(*clouds)})};
    if (const std::optional<LabelMap>& map = table_.settings.labelling.map)
      work.derived_settings.add("label-map_crc32", crc32_of(*map));
    return work;
  }

  [[nodiscard]] std::shared_ptr<const Recipe> batch_recipe(const BatchUse& use) const override {
    return make_voxel_recipe(use.stacks ? for_shared_rows(table_.settings) : table_.settings);
  }

  [[nodiscard]] FileRules file_rules() const override {
    const VoxelRecipeSettings& settings = table_.settings;
    FileRules rules{{kCloudExtensions, kUnreadCloudExtensions, kCloudContents}};
    const auto pair_with = [&](const std::optional<std::string>& path, const auto&... kind) {
      if (path) rules.scan_files.push_back({*path, kind...});
    };
    pair_with(settings.camera.calibration, "calibration", kCalibrationExtensions, &ScanFiles::calibration);
    pair_with(settings.camera.pictures, "picture", kPictureExtensions, &ScanFiles::picture);
    pair_with(settings.labelling.files, "label file", kLabelExtensions, &ScanFiles::labels, false);
    return rules;
  }

 private:
  VoxelTable table_;
};

}  // namespace

std::unique_ptr<Job> make_voxelize_job() { return std::make_unique<VoxelJob>(); }

}  // namespace tensorprep
