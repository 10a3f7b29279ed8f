#include "lib/inspect/picture_set.hpp"

#include <algorithm>
#include <set>

#include "lib/files/paths.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/sources/picture_pairing.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::array<std::string_view, 6> kTensorExtensions{".npy", ".npz", ".safetensors",
                                                            ".bin", ".raw", ".dat"};

/// The file's stem, and then the folders above it.
std::vector<std::string> parts_from_end(std::string_view path) {
  const std::string plain = safe_relative_path(path);
  const std::vector<std::string_view> parts = split(shared_stem(plain), '/');
  if (parts.empty()) return {""};
  return {parts.rbegin(), parts.rend()};
}

std::ptrdiff_t shared_parts(std::string_view first, std::string_view second) {
  const std::vector<std::string> parts = parts_from_end(first);
  const std::vector<std::string> others = parts_from_end(second);
  return std::ranges::mismatch(parts, others).in1 - parts.begin();
}

/// The paths of the pictures and tensors below a folder or in an archive.
std::set<std::string> picture_names_in(const std::string& folder, ResultReader& reader, Warnings& warnings) {
  const std::vector<std::string> results = reader.list(folder, false, warnings);
  std::set<std::string> names(results.begin(), results.end());
  const auto is_image = [](std::string_view name) {
    return has_extension(name, kImageExtensions) && !has_extension(name, kTensorExtensions);
  };
  if (is_archive(folder)) {
    std::ranges::copy_if(member_names(folder), std::inserter(names, names.end()), is_image);
    return names;
  }
  Warnings told_already;
  walk_folder(
      folder,
      {.wants = is_image,
       .found = [&](const std::string& path) { names.insert(path.substr(path_below(folder, "").size())); },
       .unreadable = [](const std::string& path, const std::string& cause) { fail("{}: {}", path, cause); }},
      told_already);
  return names;
}

}  // namespace

bool names_agree(std::string_view first, std::string_view second) {
  return shared_parts(first, second) ==
         std::min(std::ssize(parts_from_end(first)), std::ssize(parts_from_end(second)));
}

PictureSet::PictureSet(const std::string& path, const PreviewSettings& settings, Warnings& warnings)
    : settings_(settings), restorer_(settings.undoing, warnings) {
  if (!holds_files(path)) {
    add_file(path, path, false);
    return;
  }
  for (const std::string& name : picture_names_in(path, reader_, warnings))
    add_file(path_below(path, name), name, true);
  require(!pictures_.empty(), "{}: it holds no pictures", path);
}

void PictureSet::add_file(const std::string& path, const std::string& name, bool is_in_folder) {
  const std::optional<FileStatus> replaced = status_of(settings_.drawing);
  require<SettingError>(!replaced || status_of(path) != replaced, "writing {} would replace the picture {}",
                        settings_.drawing, path);
  const Recorded* recorded = reader_.manifests().find(path);
  const bool is_recorded =
      recorded != nullptr && recorded->settings->contains("channels") && !recorded->rows.empty();
  // Masks may lie among their pictures.
  if (is_in_folder && recorded != nullptr && !is_recorded) return;
  // The files of a folder are opened only if they are shown.
  std::int64_t rows = 1;
  if (has_extension(path, kTensorExtensions) && !is_in_folder) {
    rows = restorer_.axes_of(open_tensor(path)).images;
  } else if (has_extension(path, kTensorExtensions) && is_recorded) {
    rows = std::min<std::int64_t>(image_axes_of(recorded->arrays.front()).value_or(ImageAxes{}).images,
                                  kMaxRegions);
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    PictureEntry listed{path, row, name, 0, is_recorded};
    if (is_recorded) {
      const RowRecord record = reader_.manifests().record_of(*recorded, row);
      listed.name = record.name(record.fields->contains("member") ? "member" : "input");
      listed.region = record.region;
    }
    by_stem_.emplace(parts_from_end(listed.name).front(), pictures_.size());
    pictures_.push_back(std::move(listed));
  }
}

const PictureEntry* PictureSet::find(std::span<const std::string> names, std::size_t region,
                                     const std::string& mask_path) const {
  const std::optional<FileStatus> mask_status = status_of(mask_path);
  for (const std::string& name : names) {
    // The best has the most folders in common with the name, then the fewest others, and then its extension.
    std::multimap<std::tuple<std::ptrdiff_t, std::size_t, bool, bool, std::size_t>, const PictureEntry*>
        ranked;
    const auto [first, last] = by_stem_.equal_range(parts_from_end(name).front());
    for (auto entry = first; entry != last; ++entry) {
      const PictureEntry& picture = pictures_[entry->second];
      const bool is_the_mask = !picture.is_recorded && mask_status && status_of(picture.path) == mask_status;
      if (!names_agree(name, picture.name) || is_the_mask) continue;
      ranked.insert(
          {{-shared_parts(name, picture.name), parts_from_end(picture.name).size(),
            extension_of(name) != extension_of(picture.name), picture.region != region, picture.region},
           &picture});
    }
    if (ranked.empty()) continue;
    const auto best = ranked.begin();
    if (ranked.count(best->first) == 1) return best->second;
    fail("{}: its picture could be {} or {}", mask_path, best->second->path, std::next(best)->second->path);
  }
  return nullptr;
}

ResultArray PictureSet::open_tensor(const std::string& path) {
  const std::vector<ResultArray> arrays = reader_.open_loosely(path);
  require(!arrays.front().is_untyped, "{}: it has no header and no manifest to say what it holds", path);
  return main_array(arrays, std::nullopt);
}

LoadedPicture PictureSet::load(const PictureEntry& listed, bool apply_exif) {
  LoadedPicture loaded{.is_tensor = has_extension(listed.path, kTensorExtensions)};
  if (listed.is_recorded)
    loaded.record = reader_.manifests().record_of(*reader_.manifests().find(listed.path), listed.row);
  if (loaded.is_tensor) {
    require<SettingError>(!settings_.regions.contains("exif"), "{}: `exif` has no effect on a tensor",
                          listed.path);
    const ResultArray array = open_tensor(listed.path);
    const ImageAxes axes = restorer_.axes_of(array);
    require(listed.row < axes.images, "{}: it has fewer rows than its record says", listed.path);
    loaded.picture = restorer_.restore(array, Planes(load_image(array, axes, listed.row), axes));
    return loaded;
  }
  require<SettingError>(!settings_.undoing.preset && settings_.undoing.settings.empty(),
                        "{}: the settings for image tensors have no effect on a picture", listed.path);
  explained(listed.path, [&] {
    const Bytes file = bytes_of_file(listed.path).load().data;
    loaded.orientation = read_image_header(file, {.apply_exif = true}).orientation;
    loaded.picture = decode_rgb(file, {.apply_exif = apply_exif});
  });
  return loaded;
}

}  // namespace tensorprep
