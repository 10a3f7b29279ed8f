#pragma once

#include <span>

#include "kernels/image/render.hpp"
#include "tensorprep/region.hpp"

namespace tensorprep {

inline PlacedRegion whole_picture(const Placement& placement, Filter filter) {
  return {{0, 0, placement.source.width, placement.source.height}, filter, false, placement};
}

/// One region, and where its canvas is written.
struct RegionRequest {
  PlacedRegion region;
  void* out = nullptr;
};

/// One picture with all of its regions. Unlike in `preprocess_images`, the canvases of a batch may differ in
/// size.
struct ImageRequest {
  ImageView image;
  std::vector<RegionRequest> regions;
};

/// The same picture in device memory, which is uploaded unless it lies there already.
ImageView on_device(ImageView image, Workspace& workspace);

/// Plans regions under one set of valid settings, and runs their passes on either back end.
class ImageRenderer {
 public:
  explicit ImageRenderer(const ImageSettings& settings);
  ImageRenderer(const ImageSettings& settings, const Encoding& encoding)
      : settings_(settings), encoding_(encoding) {}

  /// Runs on the calling thread.
  void render(const ImageView& image, const RegionRequest& request) const;

  /// Enqueues a batch on the GPU. A picture in host memory is uploaded once, however many regions it has.
  void render(std::span<const ImageRequest> batch, Workspace& workspace) const;

  /// Does the planning, allocating and uploading of that call, and returns its launches. It leaves flips out.
  [[nodiscard]] ImageLaunch prepare(std::span<const ImageRequest> batch, Workspace& workspace) const;

 private:
  ImageSettings settings_;
  Encoding encoding_;
};

}  // namespace tensorprep
