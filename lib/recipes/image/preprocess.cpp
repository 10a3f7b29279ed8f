// The public calls: everything is checked, and only then does a back end start.

#include "kernels/runtime/device.hpp"
#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/renderer.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/recipes/image/yuv_planes.hpp"
#include "lib/recipes/memory_space.hpp"
#include "tensorprep/prepared.hpp"

namespace tensorprep {
namespace {

std::vector<ImageRequest> checked_requests(std::span<const ImageView> images, const ImageSettings& settings,
                                           const TensorView& out, Memory memory) {
  validate(settings);
  check_memory_space(out.memory, memory);
  const Size canvas = checked_canvas(out, settings, images.size());
  const std::size_t image_bytes = pixel_count(canvas) * channel_count(settings) * size_of(out.dtype);
  std::vector<ImageRequest> requests;
  requests.reserve(images.size());
  for (const ImageView& image : images) {
    explained(fmt::format("image {}", requests.size()), [&] {
      Placement placement = place_picture(settings, image.size, std::nullopt);
      rows_of(image, settings);
      if (is_yuv(image.format)) yuv_rows_of(image);
      check_format(settings, placement, image.format);
      const bool within = placement.canvas.width <= canvas.width && placement.canvas.height <= canvas.height;
      require(placement.canvas == canvas || (settings.pad_to_largest && within),
              "it gives {}x{}, and the tensor is {}x{}", placement.canvas.width, placement.canvas.height,
              canvas.width, canvas.height);
      placement.canvas = canvas;
      std::byte* const row = static_cast<std::byte*>(out.data) + requests.size() * image_bytes;
      requests.push_back({image, {{whole_picture(placement, settings.filter), row}}});
    });
  }
  return requests;
}

std::vector<Placement> placements_of(const std::vector<ImageRequest>& requests) {
  std::vector<Placement> placements;
  placements.reserve(requests.size());
  for (const ImageRequest& request : requests) placements.push_back(request.regions.front().region.placement);
  return placements;
}

}  // namespace

std::vector<Placement> preprocess_images(std::span<const ImageView> images, const ImageSettings& settings,
                                         const TensorView& out) {
  for (const ImageView& image : images) {
    require(image.memory == Memory::host, "an image in device memory needs the call that takes a stream");
  }
  const std::vector<ImageRequest> requests = checked_requests(images, settings, out, Memory::host);
  const ImageRenderer renderer(settings);
  for_each_index(requests.size(), [&](std::size_t index) {
    renderer.render(requests[index].image, requests[index].regions.front());
  });
  return placements_of(requests);
}

std::vector<Placement> preprocess_images(std::span<const ImageView> images, const ImageSettings& settings,
                                         const TensorView& out, Scratch& scratch, Stream stream) {
  const std::vector<ImageRequest> requests = checked_requests(images, settings, out, Memory::device);
  Workspace workspace(scratch, stream);
  ImageRenderer(settings).render(requests, workspace);
  return placements_of(requests);
}

struct PreparedImages::State {
  OwnedStream setup_stream;
  Scratch scratch;
  Workspace workspace{scratch, setup_stream.get()};
  ImageLaunch launch;
  std::vector<Placement> placements;
};

PreparedImages::PreparedImages(std::span<const ImageView> frames, const ImageSettings& settings,
                               const TensorView& out) {
  for (const ImageView& frame : frames)
    require(frame.memory == Memory::device,
            "a prepared call uploads nothing, so its frames must be in device memory");
  const std::vector<ImageRequest> requests = checked_requests(frames, settings, out, Memory::device);
  state_ = std::make_unique<State>();
  state_->launch = ImageRenderer(settings).prepare(requests, state_->workspace);
  state_->placements = placements_of(requests);
  synchronize(state_->setup_stream.get());
}

PreparedImages::~PreparedImages() = default;
PreparedImages::PreparedImages(PreparedImages&& other) noexcept = default;
PreparedImages& PreparedImages::operator=(PreparedImages&& other) noexcept = default;

void PreparedImages::enqueue(Stream stream) const { state_->launch(stream); }

const std::vector<Placement>& PreparedImages::placements() const { return state_->placements; }

}  // namespace tensorprep
