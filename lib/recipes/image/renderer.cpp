#include "lib/recipes/image/renderer.hpp"

#include <map>
#include <tuple>
#include <utility>

#include "kernels/image/mirror.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/recipes/image/yuv_planes.hpp"

namespace tensorprep {
namespace {

constexpr std::array kEarlyPasses{&ImagePasses::to_gray, &ImagePasses::vertical_first};

std::size_t packed_bytes(const ImagePlan& plan, int channels) { return pixel_count(plan.canvas) * channels; }

Encoding packed_encoding(const ImageSettings& settings) {
  return encoding_of({.channels = settings.channels, .layout = Layout::nhwc, .dtype = DType::u8});
}

/// What an early pass wrote to `pixels`.
PixelRows packed_rows(const std::uint8_t* pixels, const ImagePlan& plan, int channels) {
  return {pixels, packed_bytes(plan, channels), static_cast<std::size_t>(plan.canvas.width) * channels,
          channels, channels == 1 ? std::array{0, 0, 0} : std::array{0, 1, 2}};
}

PixelRows cropped(PixelRows rows, const Rect& crop) {
  rows.data += rows.offset(crop.left, crop.top);
  rows.bytes = rows.offset(crop.width, crop.height - 1);
  return rows;
}

ImageWork work_on(const ImageView& image, const ImageSettings& settings, const RegionRequest& request,
                  const ImagePlan& plan) {
  const Rect& crop = request.region.crop;
  ImageWork work{cropped(rows_of(image, settings), crop), &plan, request.out};
  if (!is_yuv(image.format)) return work;
  work.yuv = yuv_rows_of(image).from(crop.left, crop.top);
  work.yuv->width = crop.width;
  return work;
}

/// Returns the work of an early pass, which takes over the source of `last` and gives it `pixels` to read.
ImageWork insert_pass(ImageWork& last, const ImagePlan& plan, std::uint8_t* pixels, int channels) {
  return {std::exchange(last.source, packed_rows(pixels, plan, channels)), &plan, pixels,
          std::exchange(last.yuv, {})};
}

ImagePasses plan_region(ImageSettings settings, const PlacedRegion& region, PixelFormat format) {
  settings.filter = region.filter;
  return plan_image(settings, region.placement, format);
}

/// Everything that `plan_region` reads, so that regions with equal keys can share their tables.
auto plan_key(const PlacedRegion& region, PixelFormat format) {
  const Placement& place = region.placement;
  return std::tuple(place.source.width, place.source.height, place.resized.width, place.resized.height,
                    place.canvas.width, place.canvas.height, place.left, place.top, region.filter, format);
}

MirrorWork mirror_work(const RegionRequest& request, const Encoding& encoding) {
  const Size canvas = request.region.placement.canvas;
  const int planes = encoding.layout == Layout::nchw ? encoding.channels : 1;
  return {static_cast<std::uint8_t*>(request.out), static_cast<std::size_t>(canvas.height) * planes,
          canvas.width, static_cast<int>(size_of(encoding.dtype)) * encoding.channels / planes};
}

}  // namespace

ImageView on_device(ImageView image, Workspace& workspace) {
  if (image.memory == Memory::device) return image;
  if (is_yuv(image.format)) image.chroma = uploaded_chroma(image, workspace);
  const PixelRows rows = rows_of(image, {});
  image.data = workspace.upload(std::span(rows.data, rows.bytes)).data();
  image.bytes = rows.bytes;
  image.memory = Memory::device;
  return image;
}

ImageRenderer::ImageRenderer(const ImageSettings& settings)
    : settings_(settings), encoding_(encoding_of(settings)) {}

void ImageRenderer::render(const ImageView& image, const RegionRequest& request) const {
  const ImagePasses passes = plan_region(settings_, request.region, image.format);
  ImageWork last = work_on(image, settings_, request, passes.last);
  std::vector<std::uint8_t> held;
  for (const auto pass : kEarlyPasses) {
    if (const std::optional<ImagePlan>& plan = passes.*pass) {
      std::vector<std::uint8_t> pixels(packed_bytes(*plan, encoding_.channels));
      render_image_cpu(insert_pass(last, *plan, pixels.data(), encoding_.channels),
                       packed_encoding(settings_));
      held = std::move(pixels);
    }
  }
  render_image_cpu(last, encoding_);
  if (request.region.flip) mirror_rows_cpu(mirror_work(request, encoding_));
}

void ImageRenderer::render(std::span<const ImageRequest> batch, Workspace& workspace) const {
  prepare(batch, workspace)(workspace.stream());
  std::vector<MirrorWork> flips;
  for (const ImageRequest& picture : batch) {
    for (const RegionRequest& request : picture.regions) {
      if (request.region.flip) flips.push_back(mirror_work(request, encoding_));
    }
  }
  mirror_rows_cuda(flips, workspace);
}

ImageLaunch ImageRenderer::prepare(std::span<const ImageRequest> batch, Workspace& workspace) const {
  std::map<decltype(plan_key({}, {})), ImagePasses> distinct;
  std::vector<const ImagePasses*> passes;
  std::vector<ImageWork> last;
  for (const ImageRequest& picture : batch) {
    const ImageView image = on_device(picture.image, workspace);
    for (const RegionRequest& request : picture.regions) {
      const auto [entry, is_new] = distinct.try_emplace(plan_key(request.region, image.format));
      if (is_new) entry->second = plan_region(settings_, request.region, image.format);
      passes.push_back(&entry->second);
      last.push_back(work_on(image, settings_, request, entry->second.last));
    }
  }
  std::vector<ImageLaunch> launches;
  for (const auto pass : kEarlyPasses) {
    std::vector<ImageWork> early;
    for (std::size_t index = 0; index < last.size(); ++index) {
      if (const std::optional<ImagePlan>& plan = passes[index]->*pass) {
        auto* pixels = workspace.allocate<std::uint8_t>(packed_bytes(*plan, encoding_.channels));
        early.push_back(insert_pass(last[index], *plan, pixels, encoding_.channels));
      }
    }
    if (!early.empty()) launches.push_back(prepare_images_cuda(early, packed_encoding(settings_), workspace));
  }
  launches.push_back(prepare_images_cuda(last, encoding_, workspace));
  return [launches = std::move(launches)](Stream stream) {
    for (const ImageLaunch& launch : launches) launch(stream);
  };
}

}  // namespace tensorprep
