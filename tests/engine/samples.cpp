#include "tests/engine/samples.hpp"

#include <algorithm>
#include <future>

#include "kernels/runtime/device.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "tests/support/plain_image.hpp"

namespace tensorprep::test {
namespace {

class OwnedPart : public Part {
 public:
  explicit OwnedPart(std::string file) : file_(std::move(file)) {}

  [[nodiscard]] std::uint64_t size() const override { return file_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    std::ranges::copy(std::as_bytes(std::span(file_)).subspan(offset, out.size()), out.begin());
  }

 private:
  std::string file_;
};

Values flipped(const Values& row, int width, const ImageSettings& settings) {
  const bool is_interleaved = settings.layout == Layout::nhwc && settings.channels != Channels::gray;
  const std::size_t pixel_bytes = size_of(settings.dtype) * (is_interleaved ? 3 : 1);
  Values mirrored(row.size());
  for (std::size_t pixel = 0; pixel < row.size() / pixel_bytes; ++pixel) {
    const std::size_t opposite = pixel / width * width + (width - 1 - pixel % width);
    std::copy_n(&row[opposite * pixel_bytes], pixel_bytes, &mirrored[pixel * pixel_bytes]);
  }
  return mirrored;
}

Values plain_row(const Picture& picture, const Region& region, ImageSettings settings) {
  const Rect crop = region.crop.value_or(Rect{0, 0, picture.size.width, picture.size.height});
  const std::size_t pixel_bytes = bytes_per_pixel(picture.format);
  Values pixels;
  for (std::size_t y = crop.top; pixels.size() < pixel_bytes * crop.width * crop.height; ++y) {
    const std::uint8_t* first = picture.pixels.data() + (y * picture.size.width + crop.left) * pixel_bytes;
    pixels.insert(pixels.end(), first, first + crop.width * pixel_bytes);
  }
  settings.filter = region.filter.value_or(settings.filter);
  const ImageView view{pixels.data(), pixels.size(), {crop.width, crop.height}, picture.format};
  const Placement placement = place_picture(settings, view.size, region.resized);
  const Values row = plain_preprocess(view, settings, placement);
  return region.flip ? flipped(row, placement.canvas.width, settings) : row;
}

}  // namespace

std::string random_ppm(Random& random, Size size) {
  std::string file = fmt::format("P6 {} {} 255\n", size.width, size.height);
  std::generate_n(std::back_inserter(file), 3 * size.width * size.height,
                  [&] { return static_cast<char>(random.between(0, 255)); });
  return file;
}

Sample sample_of(std::string key, std::string file, std::vector<Region> regions) {
  return {std::move(key), std::make_shared<OwnedPart>(std::move(file)), std::move(regions)};
}

std::vector<Sample> numbered_pictures(int count) {
  Random random(count);
  std::vector<Sample> samples;
  samples.reserve(count);
  for (int number = 0; number < count; ++number)
    samples.push_back(sample_of(std::to_string(number),
                                random_ppm(random, {random.between(8, 60), random.between(8, 60)})));
  return samples;
}

Picture picture_of(const Sample& sample, const ImageSettings& settings) {
  const ImageReading reading{settings.loader, settings.apply_exif};
  const Bytes file = read_whole(*sample.content);
  Warnings ignored;
  return decode_image(file, read_image_header(file, reading), reading, ignored);
}

Values plain_rows(std::span<const Sample> samples, const ImageSettings& settings) {
  Values rows;
  for (const Sample& sample : samples) {
    const Picture picture = picture_of(sample, settings);
    for (const Region& region : sample.regions.empty() ? std::vector<Region>(1) : sample.regions)
      std::ranges::copy(plain_row(picture, region, settings), std::back_inserter(rows));
  }
  return rows;
}

Values values_of(const Tensor& tensor) {
  const auto* first = static_cast<const std::uint8_t*>(tensor.data.get());
  if (tensor.device.memory == Memory::host) return {first, first + tensor.bytes};
  // On a thread of its own, so that the test's current device stays as it is.
  return std::async(std::launch::async,
                    [&] {
                      use_device(tensor.device.index);
                      const OwnedStream stream;
                      Values values(tensor.bytes);
                      copy_to_host(values.data(), first, values.size(), stream.get());
                      synchronize(stream.get());
                      return values;
                    })
      .get();
}

std::vector<Batch> batches_of(Engine& engine) {
  std::vector<Batch> batches;
  while (std::optional<Batch> batch = engine.next()) batches.push_back(std::move(*batch));
  return batches;
}

Values joined_rows(std::span<const Batch> batches) {
  Values rows;
  for (const Batch& batch : batches) {
    if (!batch.tensors.empty()) std::ranges::copy(values_of(batch.tensors[0]), std::back_inserter(rows));
  }
  return rows;
}

}  // namespace tensorprep::test
