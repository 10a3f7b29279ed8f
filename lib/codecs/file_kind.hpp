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
  y4m,
  zip,
  gzip,
  pcd,
  ply,
  las,
  json,
  video,
  unread_image,
  unread_cloud
};

struct Recognised {
  FileKind kind = FileKind::unknown;
  std::string_view description;  ///< Such as "a HEIC image".
  bool is_certain = false;       ///< Its signature is too long to turn up by chance in raw numbers.
};

/// What a file is, by its first bytes.
Recognised recognise(std::string_view bytes);

}  // namespace tensorprep
