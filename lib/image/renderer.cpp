#include "lib/image/renderer.hpp"

#include <map>
#include <tuple>

#include "kernels/image/render.hpp"
#include "lib/image/geometry.hpp"
#include "lib/image/planner.hpp"
#include "lib/image/settings.hpp"

namespace tensorprep {
namespace {

constexpr std::array kEarlyPasses{&ImagePasses::to_gray, &ImagePasses::shorten};

std::size_t packed_bytes(const ImagePlan& plan, int channels) { return pixel_count(plan.canvas) * channels; }

Encoding packed_encoding(const ImageSettings& settings) {
  return encoding_of({.channels = settings.channels, .layout = Layout::nhwc, .dtype = DType::u8});
}

/// What an early pass wrote to `pixels`.
PixelRows packed_rows(const std::uint8_t* pixels, const ImagePlan& plan, int channels) {
  return {pixels, packed_bytes(plan, channels), static_cast<std::size_t>(plan.canvas.width) * channels,
          channels, channels == 1 ? std::array{0, 0, 0} : std::array{0, 1, 2}};
}

}  // namespace

ImageRenderer::ImageRenderer(const ImageSettings& settings)
    : settings_(settings), encoding_(encoding_of(settings)) {}

void ImageRenderer::render(const ImageRequest& request) const {
  const ImagePasses passes = plan_image(settings_, request.placement, request.image.format);
  PixelRows source = rows_of(request.image, settings_);
  std::vector<std::uint8_t> held;
  for (const auto pass : kEarlyPasses) {
    if (const std::optional<ImagePlan>& plan = passes.*pass) {
      std::vector<std::uint8_t> pixels(packed_bytes(*plan, encoding_.channels));
      render_image_cpu({source, &*plan, pixels.data()}, packed_encoding(settings_));
      held = std::move(pixels);
      source = packed_rows(held.data(), *plan, encoding_.channels);
    }
  }
  render_image_cpu({source, &passes.last, request.out}, encoding_);
}

void ImageRenderer::render(std::span<const ImageRequest> batch, Workspace& workspace) const {
  std::map<std::tuple<int, int, int, int, PixelFormat>, ImagePasses> distinct;
  std::vector<const ImagePasses*> passes;
  std::vector<ImageWork> last;
  for (const auto& [image, placement, out] : batch) {
    const auto [entry, is_new] = distinct.try_emplace(
        {image.size.width, image.size.height, placement.canvas.width, placement.canvas.height, image.format});
    if (is_new) entry->second = plan_image(settings_, placement, image.format);
    PixelRows source = rows_of(image, settings_);
    source.data = workspace.on_device(std::span(source.data, source.bytes), image.memory).data();
    passes.push_back(&entry->second);
    last.push_back({source, &entry->second.last, out});
  }
  for (const auto pass : kEarlyPasses) {
    std::vector<ImageWork> early;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      if (const std::optional<ImagePlan>& plan = passes[index]->*pass) {
        auto* pixels = workspace.allocate<std::uint8_t>(packed_bytes(*plan, encoding_.channels));
        early.push_back({last[index].source, &*plan, pixels});
        last[index].source = packed_rows(pixels, *plan, encoding_.channels);
      }
    }
    if (!early.empty()) render_images_cuda(early, packed_encoding(settings_), workspace);
  }
  render_images_cuda(last, encoding_, workspace);
}

}  // namespace tensorprep
