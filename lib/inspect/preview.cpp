#include "lib/inspect/preview.hpp"

#include <algorithm>
#include <cmath>

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/image/png_writer.hpp"
#include "lib/common/require.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/inspect/cloud_picture.hpp"
#include "lib/inspect/planes.hpp"
#include "lib/inspect/region_picture.hpp"
#include "lib/recipes/image/image_table.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// `first_colour` is the palette's entry for the value 1.
Picture draw_mask(const Planes& planes, std::uint32_t first_colour) {
  const Bytes pixels(3 * planes.values.size());
  for (std::size_t at = 0; at < planes.values.size(); ++at) {
    const float value = planes.values[at];
    const std::uint32_t entry = value >= 0.5F && value < 0x1p24F ? std::lround(value) + first_colour - 1 : 0;
    std::copy_n(palette_colour(entry).begin(), 3, pixels.data() + 3 * at);
  }
  return {pixels, planes.axes.size};
}

Picture draw_regions_to_cut(const std::string& path, const PreviewSettings& settings) {
  ImageTable table(Framing::letterbox);
  if (settings.undoing.preset) table.settings.image = *settings.undoing.preset;
  apply_settings(table.groups, settings.regions);
  validate(table.settings);
  require<SettingError>(table.settings.cuts_regions(),
                        "to draw regions on a picture, give `tile` or `boxes`");
  return draw_planned_regions(path, table.settings);
}

class Previewer {
 public:
  Previewer(const PreviewSettings& settings, Warnings& warnings)
      : settings_(settings),
        warnings_(warnings),
        reader_(settings.raw, settings.array),
        restorer_(settings.undoing, warnings) {}

  std::vector<std::string> list(const std::string& folder) { return reader_.list(folder, false, warnings_); }

  /// None if the file is no point cloud. A .bin is taken for one if nothing says that it is a result.
  std::optional<Picture> draw_raw_cloud(const std::string& path) {
    const bool is_file = !holds_files(path) && !member_path(path);
    const FileKind kind =
        is_file ? explained(path, [&] { return recognise_file(path).kind; }) : FileKind::unknown;
    const std::string extension = is_file ? lower_case(extension_of(path)) : "";
    const bool has_header = kind == FileKind::pcd || kind == FileKind::ply || kind == FileKind::las ||
                            kind == FileKind::unread_cloud || extension == ".pcd";
    const bool has_tensor_settings = settings_.index || settings_.array || settings_.undoing.preset ||
                                     !settings_.undoing.settings.empty() || settings_.raw.element ||
                                     settings_.raw.shape;
    const bool is_guess = !has_header && !settings_.is_cloud;
    if (is_guess &&
        (extension != ".bin" || kind == FileKind::npy || kind == FileKind::png || has_tensor_settings ||
         reader_.is_described(path) || find_array(reader_.open_with_siblings(path), "coords") != nullptr))
      return std::nullopt;
    require<SettingError>(!has_tensor_settings,
                          "{}: the settings for tensors have no effect on a point cloud", path);
    require<SettingError>(!has_header || !settings_.is_cloud || settings_.cloud.fields_are_required,
                          "{}: it names its own fields, so a layout has no effect", path);
    CloudReading reading = settings_.cloud;
    if (!has_header && reading.point_fields.empty() && reading.point_values == 0 &&
        !reading.fields_are_required)
      reading.fields.emplace_back("intensity");
    return explained(
        is_guess ? message("{} (taken for a point cloud; for a tensor, give `dtype` and `shape`)", path)
                 : path,
        [&] { return draw_cloud(path, reading, warnings_); });
  }

  /// For a run that cut its pictures into regions: those pictures, with the regions outlined.
  std::optional<Picture> draw_sources(const std::string& path) {
    Warnings told_later;
    const std::vector<std::string> files =
        holds_files(path) ? reader_.list(path, false, told_later) : std::vector<std::string>();
    ManifestIndex manifests;
    const Recorded* const recorded = manifests.find(files.empty() ? path : path_below(path, files.front()));
    if (recorded == nullptr || !recorded->settings->contains("channels") ||
        !(recorded->settings->contains("tile") || recorded->settings->contains("boxes")))
      return std::nullopt;
    std::vector<Picture> pictures;
    std::size_t total = 0;
    const std::optional<std::string> fault = input_fault_of([&] {
      draw_recorded_regions(path, *recorded, settings_.drawing, kMaxPictures,
                            [&](Picture picture, std::size_t of) {
                              total = of;
                              pictures.push_back(of == 1 ? std::move(picture) : thumbnail_of(picture));
                            });
    });
    if (fault)
      hint(warnings_, "the rows are shown, and not the regions on their picture, because of {}", *fault);
    if (fault || pictures.empty()) return std::nullopt;
    if (total > pictures.size())
      warn(warnings_, "the first {} of {} pictures are shown", pictures.size(), total);
    return pictures.size() == 1 ? pictures.front() : contact_sheet(pictures);
  }

  /// At most `most` pictures, from `first` on, each handed over as it is drawn. Returns how many the file
  /// has.
  std::int64_t draw(const std::string& path, std::int64_t first, std::int64_t most,
                    const std::function<void(Picture, std::int64_t)>& take) {
    std::vector<ResultArray> arrays = reader_.open_with_siblings(path);
    if (settings_.array) {
      ResultArray chosen = main_array(arrays, settings_.array);
      const Shape& shape = chosen.info.shape;
      const bool holds_cells =
          shape.size() == 2 && (shape[1] == 3 || shape[1] == 4) && !is_real(chosen.info.element);
      chosen.info.name = "coords";
      if (holds_cells) arrays.insert(arrays.begin(), chosen);
    }
    if (const ResultArray* coords = find_array(arrays, "coords")) {
      // Only the counts tell a stack's four columns from one cloud's three.
      const ResultArray* counts = find_array(arrays, "num_points");
      const auto rows = static_cast<std::int64_t>(
          (counts == nullptr ? coords->info.bytes() / 3 : counts->info.bytes()) / sizeof(std::int32_t));
      for (ResultArray& array : arrays) {
        if (array.info.name == "coords" || array.info.name == "num_points") give_usual_type(array, rows);
      }
      std::int64_t total = 0;
      for (Picture& picture : draw_voxels(arrays, first, most, total)) take(std::move(picture), total);
      return total;
    }
    ResultArray array = main_array(arrays, settings_.array);
    reader_.give_type(array, nullptr);
    const ImageAxes axes = restorer_.axes_of(array);
    for (std::int64_t image = first; image < std::min(first + most, axes.images); ++image)
      take(draw_image(array, Planes(load_image(array, axes, image), axes), image), axes.images);
    return axes.images;
  }

 private:
  Picture draw_image(const ResultArray& array, Planes planes, std::int64_t image) {
    constexpr std::int64_t kBrightColours = 14;
    const bool is_ours = !array.setting("channels").empty() && array.info.name != "pixel_mask";
    const bool is_map = planes.axes.channels == 1 && !is_ours && array.info.shape.size() < 4;
    const bool is_binary = std::all_of(planes.values.begin(), planes.values.end(),
                                       [](float value) { return value == 0 || value == 1; });
    if (is_map && !is_real(array.info.element)) return draw_mask(planes, 1);
    if (is_map && is_binary) return draw_mask(planes, 1 + image % kBrightColours);
    return restorer_.restore(array, std::move(planes));
  }

  const PreviewSettings& settings_;
  Warnings& warnings_;
  ResultReader reader_;
  TensorRestorer restorer_;
};

}  // namespace

Picture draw_preview(const std::string& path, const PreviewSettings& settings, Warnings& warnings) {
  if (settings.over) return draw_overlay(path, *settings.over, settings, warnings);
  if (!settings.regions.empty()) return draw_regions_to_cut(path, settings);
  Previewer previewer(settings, warnings);
  if (std::optional<Picture> cloud = previewer.draw_raw_cloud(path)) return std::move(*cloud);
  if (!settings.index && !settings.array) {
    if (std::optional<Picture> sources = previewer.draw_sources(path)) return std::move(*sources);
  }
  const std::int64_t first = settings.index.value_or(0);
  const std::int64_t most = settings.index ? 1 : kMaxPictures;
  std::vector<Picture> pictures;
  const auto take = [&](Picture picture, std::int64_t of) {
    pictures.push_back(most == 1 || of == 1 ? std::move(picture) : thumbnail_of(picture));
  };
  std::int64_t total = 0;
  if (holds_files(path)) {
    const std::vector<std::string> files = previewer.list(path);
    total = std::ssize(files);
    for (std::int64_t file = first; file < std::min(first + most, total); ++file)
      previewer.draw(path_below(path, files[file]), 0, 1,
                     [&](Picture picture, std::int64_t /*of*/) { take(std::move(picture), total); });
  } else {
    total = previewer.draw(path, first, most, take);
  }
  require(total != 0, "{}: it holds nothing to draw", path);
  require<SettingError>(!pictures.empty(), "{} holds {} pictures, and `index` counts from 0", path, total);
  if (!settings.index && total > most)
    warn(warnings, "the first {} of {} are shown; `index` shows any one", most, total);
  return pictures.size() == 1 ? pictures.front() : contact_sheet(pictures);
}

}  // namespace tensorprep
