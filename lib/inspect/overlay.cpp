// `preview` of masks over their pictures: which masks are shown, and over which pictures.

#include <utility>

#include "lib/files/paths.hpp"
#include "lib/inspect/mask_placement.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// The masks that lie over one picture. There are several if one record has written tiles or objects.
struct Overlay {
  const PictureEntry* picture = nullptr;
  std::string caption;
  /// Each is a file and a row. A decoded PNG is not kept, since a sheet may show thousands of objects.
  std::vector<std::pair<std::string, std::int64_t>> masks;
};

struct MaskArray {
  ResultArray array;
  ImageAxes axes;
};

class OverlayDrawer {
 public:
  OverlayDrawer(const std::string& path, const std::string& over, const PreviewSettings& settings,
                Warnings& warnings)
      : path_(path),
        over_(over),
        settings_(settings),
        warnings_(warnings),
        reader_(settings.raw, settings.array) {}

  Picture draw() {
    const std::vector<std::string> files = list_masks();
    // Opening a mask comes before any picture, so that operands in the wrong order are called wrong usage.
    open(files.front());
    PictureSet pictures(over_, settings_, warnings_);
    choose(files, pictures);
    const MaskPainter painter(counts_);
    std::vector<Picture> drawn;
    drawn.reserve(overlays_.size());
    for (const Overlay& overlay : overlays_) drawn.push_back(paint(overlay, pictures, painter));
    return painter.with_legend(drawn.size() == 1 ? drawn.front() : contact_sheet(drawn), warnings_);
  }

 private:
  std::vector<std::string> list_masks() {
    if (!holds_files(path_)) return {path_};
    std::vector<std::string> files = reader_.list(path_, false, warnings_);
    require<SettingError>(!files.empty(), "{} holds no masks to lay `over` pictures", path_);
    for (std::string& file : files) file = path_below(path_, file);
    if (!settings_.index) return files;
    require<SettingError>(*settings_.index < std::ssize(files), "{} holds {}, and `index` counts from 0",
                          path_, counted(files.size(), "mask"));
    return {files[*settings_.index]};
  }

  const MaskArray& open(const std::string& file) {
    if (opened_.array.path == file) return opened_;
    const Recognised known = explained(file, [&] { return recognise_file(file); });
    const bool may_hold_arrays = known.description.empty() || known.kind == FileKind::png ||
                                 known.kind == FileKind::npy || known.kind == FileKind::zip ||
                                 file.ends_with(".safetensors") || reader_.is_described(file);
    require<SettingError>(may_hold_arrays, "`over` needs a mask, and {} is {}", file, known.description);
    ResultArray array = main_array(reader_.open_loosely(file), settings_.array);
    require<SettingError>(!array.is_untyped, "`over` needs a mask; if {} is one, give `dtype` and `shape`",
                          file);
    const std::optional<ImageAxes> axes = mask_axes_of(array);
    require<SettingError>(axes.has_value(),
                          "`over` needs a mask, with one whole number for each pixel, and {} is {}{} of {}",
                          array.label(), array.setting("channels").empty() ? "" : "an image tensor, ",
                          shape_text(array.info.shape), info_of(array.info.element).name);
    return opened_ = {std::move(array), *axes};
  }

  Mask mask_at(const std::string& file, std::int64_t row) {
    const MaskArray& opened = open(file);
    return masks_.mask_at(opened.array, opened.axes, row);
  }

  /// What the mask's picture may be called, with the surest name first.
  [[nodiscard]] std::vector<std::string> picture_names(const std::string& file, const Mask& mask) const {
    std::vector<std::string> names;
    if (mask.record) names = {mask.record->name("picture"), mask.record->name("image")};
    // The mask's own extension says nothing about the picture's, so one that no picture has takes its place.
    const std::string_view own =
        file == path_ ? file_name_of(file) : std::string_view(file).substr(path_below(path_, "").size());
    if (!mask.record || mask.record->fields->value("outputs", nlohmann::json()).size() == 1)
      names.push_back(fmt::format("{}.*", without_extension(own)));
    // A label file is named after its picture, unless it lists its images.
    if (mask.record && !mask.record->fields->contains("image")) names.push_back(mask.record->name("input"));
    std::erase(names, "");
    return names;
  }

  /// Null if only one picture is given, and the mask is another's.
  const PictureEntry* picture_for(const std::string& file, std::int64_t row, const Mask& mask,
                                  const PictureSet& pictures) {
    const std::vector<PictureEntry>& all = pictures.all();
    const std::int64_t rows = open(file).axes.images;
    const bool is_stack = file == path_ && rows > 1;
    const bool has_many_records = mask.record && reader_.manifests().find(file)->rows.size() > 1;
    const bool is_one_picture = !has_picture_files_ && all.size() == 1;
    const bool is_picture_stack = !has_picture_files_ && all.size() > 1;
    if (is_one_picture && (settings_.index || (file == path_ && !has_many_records))) return &all.front();
    // A model gets two stacks row by row. So do rows that have no names to be paired by.
    if (is_stack && (!mask.record || (is_picture_stack && (has_many_records || !all.front().is_recorded)))) {
      require(rows == std::ssize(all), "{} holds {}, but {} holds {}", file, counted(rows, "mask"), over_,
              counted(all.size(), "picture"));
      return &all[row];
    }
    std::vector<std::string> names = picture_names(file, mask);
    // The inputs of two runs lie in different folders, such as labels/ and images/.
    if (all.front().is_recorded && !names.empty()) names.emplace_back(file_name_of(names.back()));
    const PictureEntry* found = pictures.find(names, mask.record ? mask.record->region : 0, file);
    require(found != nullptr || is_one_picture, "{}: {} has no picture named {}", file, over_,
            names.empty() ? "like it" : names.front());
    return found;
  }

  /// A picture that has no name of its own, or that lies under every mask, gets the mask's name and row.
  [[nodiscard]] std::string caption_of(const PictureEntry& picture, const std::string& file,
                                       std::int64_t row) const {
    if (picture.is_recorded) return std::string(file_name_of(picture.name));
    return has_picture_files_ ? picture.name : fmt::format("{} {}", file_name_of(file), row);
  }

  /// Fills `overlays_`, and counts their classes, since a class must have its colour before the first is
  /// painted.
  void choose(std::span<const std::string> files, const PictureSet& pictures) {
    std::string last_record;
    for (const std::string& file : files) {
      const std::int64_t rows = open(file).axes.images;
      const bool is_indexed = file == path_ && settings_.index;
      const std::int64_t first = is_indexed ? settings_.index.value_or(0) : 0;
      require<SettingError>(first < rows, "{} holds {}, and `index` counts from 0", file,
                            counted(rows, "mask"));
      for (std::int64_t row = first; row < (is_indexed ? first + 1 : rows); ++row) {
        const Mask mask = mask_at(file, row);
        const PictureEntry* picture = picture_for(file, row, mask, pictures);
        if (picture == nullptr) continue;
        const std::string record = mask.record ? mask.record->id : "";
        if (std::exchange(last_record, record) != record || record.empty() ||
            overlays_.back().picture != picture) {
          if (std::ssize(overlays_) == kMaxPictures) {
            warn(warnings_, "the first {} pictures are shown; `index` shows any one mask", kMaxPictures);
            return;
          }
          overlays_.push_back({picture, caption_of(*picture, file, row)});
        }
        overlays_.back().masks.emplace_back(file, row);
        require<SettingError>(explained(file, [&] { return counts_.add(mask, kMaxMaskValues); }),
                              "`over` needs a mask, and {} has more than {} different values", file,
                              kMaxMaskValues);
      }
    }
    require(!overlays_.empty(), "{} has no mask for {}; `index` chooses one whatever its name", path_, over_);
  }

  /// The user's word counts first, and then what the run that made the mask did.
  [[nodiscard]] bool applies_exif(const Mask& mask) const {
    if (settings_.regions.contains("exif")) return settings_.regions.at("exif") == "apply";
    return !mask.record || mask.record->fields->value("orientation", nlohmann::json()) != 1;
  }

  void warn_of_mismatch(const std::string& label, const Mask& mask, const PictureEntry& listed,
                        const LoadedPicture& loaded) {
    if (!mask.record || !loaded.record) return;
    std::string name = mask.record->name("picture");
    if (name.empty()) name = mask.record->name(mask.record->fields->contains("image") ? "image" : "input");
    if (!names_agree(file_name_of(name), listed.name)) {
      warn(warnings_, "{}: the mask is that of {}, but the picture is {}", label, name, listed.name);
    } else if (are_misaligned(mask, loaded)) {
      warn(warnings_, "{}: their records place the picture differently, so they do not line up", label);
    }
  }

  Picture paint(const Overlay& overlay, PictureSet& pictures, const MaskPainter& painter) {
    const PictureEntry& listed = *overlay.picture;
    const auto& [first_file, first_row] = overlay.masks.front();
    const LoadedPicture loaded = pictures.load(listed, applies_exif(mask_at(first_file, first_row)));
    // A thumbnail is painted after it is shrunk, so that its outlines stay sharp.
    const bool is_alone = overlays_.size() == 1;
    const Picture shown = is_alone ? loaded.picture : thumbnail_of(loaded.picture);
    SegmentMap segments(shown.size);
    for (const auto& [file, row] : overlay.masks) {
      const Mask mask = mask_at(file, row);
      const std::string label =
          fmt::format("{}{} over {}", open(file).axes.images > 1 ? fmt::format("row {} of ", row) : "", file,
                      listed.path);
      explained(label, [&] {
        segments.add(mask, mask_lookup_for(mask, loaded, shown.size));
        warn_of_mismatch(label, mask, listed, loaded);
      });
    }
    painter.paint(shown, segments);
    return is_alone ? shown : with_caption(shown, overlay.caption);
  }

  const std::string& path_;
  const std::string& over_;
  bool has_picture_files_ = holds_files(over_);
  const PreviewSettings& settings_;
  Warnings& warnings_;
  ResultReader reader_;
  MaskReader masks_{reader_.manifests()};
  MaskArray opened_;
  std::vector<Overlay> overlays_;
  ClassCounts counts_;
};

}  // namespace

Picture draw_overlay(const std::string& path, const std::string& over, const PreviewSettings& settings,
                     Warnings& warnings) {
  require<SettingError>(!settings.is_cloud && settings.regions.size() == settings.regions.count("exif"),
                        "the settings for regions and point clouds have no effect with `over`");
  return OverlayDrawer(path, over, settings, warnings).draw();
}

}  // namespace tensorprep
