#pragma once

#include "kernels/runtime/workspace.hpp"
#include "lib/codecs/image/image_file.hpp"
#include "lib/recipes/array_part.hpp"

namespace tensorprep {

/// A caller's array that the kernels read where it lies. It is packed first only if its pixels are not
/// interleaved rows.
class ArrayPicture {
 public:
  /// None if the content is no array, or has to go through its codec. @throws InputError if it is no picture.
  static std::optional<ArrayPicture> of(const Part& content, const ImageReading& reading);

  /// The view lasts for as long as this object and the array do.
  ImageView on_host();

  /// An array in device memory must be on the workspace's GPU. One on the host stays there, to be uploaded.
  ImageView for_gpu(Workspace& workspace);

  ImageHeader header;

 private:
  ArrayPicture(const ArrayPart& array, const ImageHeader& array_header)
      : header(array_header), array_(&array) {}

  [[nodiscard]] StridedArray pixels() const;
  [[nodiscard]] std::optional<ImageView> view_in_place() const;

  const ArrayPart* array_;
  Bytes packed_;
};

}  // namespace tensorprep
