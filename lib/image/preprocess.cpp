// The public calls: everything is checked, and only then does a back end start.

#include <fmt/ranges.h>

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/image/geometry.hpp"
#include "lib/image/planner.hpp"
#include "lib/image/renderer.hpp"
#include "lib/image/settings.hpp"

namespace tensorprep {
namespace {

/// The canvas that the tensor's shape stands for.
Size checked_canvas(const TensorView& out, const ImageSettings& settings, std::size_t count) {
  const int height_axis = settings.layout == Layout::nhwc ? 1 : 2;
  const std::int64_t height = out.shape[height_axis];
  const std::int64_t width = out.shape[height_axis + 1];
  require(width > 0 && height > 0 && width <= kMostImagePixels / height,
          "the tensor's shape {} is out of range", out.shape);
  const Size canvas{static_cast<int>(width), static_cast<int>(height)};
  require(out.shape == tensor_shape(settings, canvas, count),
          "the tensor's shape is {}, which is not {} images of {} channels in the settings' layout",
          out.shape, count, channel_count(settings));
  require(out.dtype == settings.dtype, "the tensor's dtype is not the settings' dtype");
  const std::size_t bytes = pixel_count(canvas) * channel_count(settings) * size_of(out.dtype) * count;
  require(out.bytes >= bytes, "the tensor needs {} bytes and has {}", bytes, out.bytes);
  require(count == 0 || (out.data != nullptr && is_aligned(out.data, size_of(out.dtype))),
          "the tensor's data is null or not aligned");
  return canvas;
}

std::vector<ImageRequest> checked_requests(std::span<const ImageView> images, const ImageSettings& settings,
                                           const TensorView& out) {
  validate(settings);
  const Size canvas = checked_canvas(out, settings, images.size());
  const std::size_t image_bytes = pixel_count(canvas) * channel_count(settings) * size_of(out.dtype);
  std::vector<ImageRequest> requests;
  requests.reserve(images.size());
  for (const ImageView& image : images) {
    try {
      Placement placement = place_image(settings, image.size);
      rows_of(image, settings);
      check_format(settings, placement, image.format);
      const bool within = placement.canvas.width <= canvas.width && placement.canvas.height <= canvas.height;
      require(placement.canvas == canvas || (settings.pad_to_largest && within),
              "it gives {}x{}, and the tensor is {}x{}", placement.canvas.width, placement.canvas.height,
              canvas.width, canvas.height);
      placement.canvas = canvas;
      requests.push_back(
          {image, placement, static_cast<std::byte*>(out.data) + requests.size() * image_bytes});
    } catch (const Error& error) {
      fail("image {}: {}", requests.size(), error.what());
    }
  }
  return requests;
}

std::vector<Placement> placements_of(const std::vector<ImageRequest>& requests) {
  std::vector<Placement> placements;
  placements.reserve(requests.size());
  for (const ImageRequest& request : requests) placements.push_back(request.placement);
  return placements;
}

}  // namespace

std::vector<Placement> preprocess_images(std::span<const ImageView> images, const ImageSettings& settings,
                                         const TensorView& out) {
  for (const ImageView& image : images) {
    require(image.memory == Memory::host, "an image in device memory needs the call that takes a stream");
  }
  const std::vector<ImageRequest> requests = checked_requests(images, settings, out);
  const ImageRenderer renderer(settings);
  for_each_index(requests.size(), [&](std::size_t index) { renderer.render(requests[index]); });
  return placements_of(requests);
}

std::vector<Placement> preprocess_images(std::span<const ImageView> images, const ImageSettings& settings,
                                         const TensorView& out, Scratch& scratch, Stream stream) {
  const std::vector<ImageRequest> requests = checked_requests(images, settings, out);
  Workspace workspace(scratch, stream);
  ImageRenderer(settings).render(requests, workspace);
  return placements_of(requests);
}

}  // namespace tensorprep
