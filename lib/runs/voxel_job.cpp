#include "lib/recipes/voxel/voxel_table.hpp"
#include "lib/runs/job.hpp"

namespace tensorprep {
namespace {

constexpr std::array<std::string_view, 6> kExtensions{".bin", ".npy", ".pcd", ".ply", ".las", ".laz"};
constexpr auto kUnreadExtensions =
    std::to_array<std::string_view>({".bag", ".mcap", ".db3", ".pcap", ".e57", ".xyz", ".xyzn", ".xyzrgb",
                                     ".pts", ".ptx", ".drc", ".obj", ".stl", ".off", ".pcapng", ".asc"});
/// A PCD is left out, since any text that begins with "version" passes for one.
constexpr std::array kContents{FileKind::ply, FileKind::las, FileKind::unread_cloud};
constexpr std::array<std::string_view, 1> kCalibrationExtensions{".txt"};
constexpr std::array<std::string_view, 3> kPictureExtensions{".png", ".jpg", ".jpeg"};
constexpr std::array<std::string_view, 2> kLabelExtensions{".label", ".npy"};

class VoxelJob : public Job {
 public:
  SettingsTable& table() override { return table_; }
  [[nodiscard]] std::string_view noun() const override { return "cloud"; }
  [[nodiscard]] bool writes_png() const override { return false; }
  [[nodiscard]] OutputDefaults output_defaults() const override { return {Format::npz}; }

  Work prepare(const OutputOptions& options, const Destination& destination,
               Pipeline& /*pipeline*/) override {
    std::ignore = batch_recipe({destination.is_stack});  // Wrong settings are refused before a long listing.
    const auto files = std::make_shared<FileListing>(options, file_rules(), place_of(destination));
    return {files, batch_recipe({destination.stacks(*files)})};
  }

  [[nodiscard]] std::shared_ptr<const Recipe> batch_recipe(const BatchUse& use) const override {
    return make_voxel_recipe(use.stacks ? for_shared_rows(table_.settings) : table_.settings);
  }

  [[nodiscard]] FileRules file_rules() const override {
    const VoxelRecipeSettings& settings = table_.settings;
    FileRules rules{{kExtensions, kUnreadExtensions, kContents}};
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
