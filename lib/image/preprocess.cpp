// The public calls: everything is checked, and only then does a back end start.

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/image/geometry.hpp"
#include "lib/image/planner.hpp"
#include "lib/image/renderer.hpp"
#include "lib/image/settings.hpp"

namespace tensorprep {
namespace {

std::vector<ImageRequest> checked_requests(std::span<const ImageView> images, const ImageSettings& settings,
                                           const TensorView& out) {
  validate(settings);
  const Size canvas = checked_canvas(out, settings, images.size());
  const std::size_t image_bytes = pixel_count(canvas) * channel_count(settings) * size_of(out.dtype);
  std::vector<ImageRequest> requests;
  requests.reserve(images.size());
  for (const ImageView& image : images) {
    explained(fmt::format("image {}", requests.size()), [&] {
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
    });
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
