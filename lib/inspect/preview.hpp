#pragma once

#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/inspect/rgb_picture.hpp"

namespace tensorprep {

/// Those that say which regions are cut from a picture.
constexpr std::array<const char*, 5> kRegionSettings{"tile", "tile-overlap", "boxes", "box-margin", "exif"};

/// The most that a contact sheet shows.
constexpr std::int64_t kMaxPictures = 64;

struct PreviewSettings {
  std::string drawing;              ///< Where the result will be saved.
  std::optional<std::string> over;  ///< The pictures to lay masks over. `undoing` is then about those.
  Undoing undoing;
  std::optional<std::int64_t> index;
  std::optional<std::string> array;
  RawLayout raw;
  SettingTexts regions;  ///< Any of `kRegionSettings`. With `tile` or `boxes`, the path is a picture.
  CloudReading cloud{{"x", "y", "z"}};
  bool is_cloud = false;  ///< A setting of `cloud` was given.
};

/// Of a file or a folder. Several pictures make a contact sheet. @throws Error with the path and the cause.
Picture draw_preview(const std::string& path, const PreviewSettings& settings, Warnings& warnings);

/// `draw_preview` for masks that are laid over their pictures.
Picture draw_overlay(const std::string& path, const std::string& over, const PreviewSettings& settings,
                     Warnings& warnings);

/// From above, with x to the right and y upwards, and brighter for more points. `voxels` holds `coords`.
/// Gives at most `most` clouds, from `first` on; `total` is how many there are.
std::vector<Picture> draw_voxels(std::span<const ResultArray> voxels, std::int64_t first, std::int64_t most,
                                 std::int64_t& total);

/// Small enough for a contact sheet.
Picture thumbnail_of(const Picture& picture);
/// With a name below it.
Picture with_caption(const Picture& thumbnail, std::string_view name);
Picture contact_sheet(std::span<const Picture> thumbnails);

}  // namespace tensorprep
