#pragma once

#include <string_view>

namespace tensorprep {

enum class FileKind {
  unknown,
  jpeg,
  png,
  gif,
  pnm,
  tiff,
  webp,
  bmp,
  npy,
  zip,
  gzip,
  pcd,
  ply,
  las,
  json,
  unread_image
};

struct Recognised {
  FileKind kind = FileKind::unknown;
  std::string_view description;  ///< Such as "a HEIC image".
};

/// What a file is, by its first bytes.
Recognised recognise(std::string_view bytes);

}  // namespace tensorprep
