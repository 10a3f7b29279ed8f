#pragma once

// The pictures that masks are laid over, and which of them belongs to a mask.

#include "lib/inspect/preview.hpp"

namespace tensorprep {

/// An image file, or one row of an image tensor.
struct PictureEntry {
  std::string path;
  std::int64_t row = 0;
  std::string name;        ///< Its record's input, or else its path below the folder.
  std::size_t region = 0;  ///< Which of its record's rows it is.
  bool is_recorded = false;
};

struct LoadedPicture {
  Picture picture;
  std::optional<RowRecord> record;
  bool is_tensor = false;
  int orientation = 1;  ///< The EXIF value of an image file, whether or not it was applied.
};

class PictureSet {
 public:
  /// Lists the pictures of a file, a folder or an archive. @throws SettingError if the drawing would replace
  /// one of them.
  PictureSet(const std::string& path, const PreviewSettings& settings, Warnings& warnings);

  [[nodiscard]] const std::vector<PictureEntry>& all() const { return pictures_; }

  /// The picture with the first of these names that any has, whatever its extension; null if there is none.
  /// Of a tensor's rows it prefers `region`. @throws InputError if two pictures fit equally well.
  [[nodiscard]] const PictureEntry* find(std::span<const std::string> names, std::size_t region,
                                         const std::string& mask_path) const;

  /// @throws Error with the path and the cause.
  LoadedPicture load(const PictureEntry& listed, bool apply_exif);

 private:
  void add_file(const std::string& path, const std::string& name, bool is_in_folder);
  ResultArray open_tensor(const std::string& path);

  const PreviewSettings& settings_;
  ResultReader reader_{{}};
  TensorRestorer restorer_;
  std::vector<PictureEntry> pictures_;
  std::multimap<std::string, std::size_t, std::less<>> by_stem_;
};

/// Whether one of two paths, without their extensions, is the end of the other.
bool names_agree(std::string_view first, std::string_view second);

}  // namespace tensorprep
