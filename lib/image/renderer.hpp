#pragma once

#include <span>

#include "kernels/image/plan.hpp"
#include "kernels/runtime/workspace.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// One image and the place of its canvas. Unlike in the public call, canvases may differ in size.
struct ImageRequest {
  ImageView image;
  Placement placement;
  void* out = nullptr;
};

/// Plans images under one set of valid settings, and runs their passes on either back end.
class ImageRenderer {
 public:
  explicit ImageRenderer(const ImageSettings& settings);

  void render(const ImageRequest& request) const;
  void render(std::span<const ImageRequest> batch, Workspace& workspace) const;

 private:
  ImageSettings settings_;
  Encoding encoding_;
};

}  // namespace tensorprep
